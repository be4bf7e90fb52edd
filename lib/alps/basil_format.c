#include "alps/basil.h"
#include "base/ranges.h"
#include "base/text.h"

int
basil_version_parse(const char *text, unsigned *version, struct error *e)
{
	const char *minor = text_after(text, "1.");

	if (minor == NULL || minor[0] < '0' || minor[0] > '0' + BASIL_NEWEST || minor[1] != '\0')
		return error_set(e, "'%s' is not one of 1.0 to 1.%d", text, BASIL_NEWEST);
	*version = minor[0] - '0';
	return 0;
}

static void
add_attribute(struct buf *out, const char *name, const char *value)
{
	buf_printf(out, " %s=\"", name);
	text_xml(out, value);
	buf_putc(out, '"');
}

static void
add_shape(struct buf *out, const struct basil_shape *shape, unsigned version)
{
	buf_printf(out, "<ReserveParam architecture=\"XT\" width=\"%zu\" depth=\"%u\" nppn=\"%u\"",
		shape->count * shape->nppn, shape->depth, shape->nppn);
	if (version >= 3)
		buf_printf(out, " nppcu=\"%u\"", shape->nppcu);
	if (version >= 2)
		add_attribute(out, "reservation_mode", "EXCLUSIVE");
	buf_puts(out, "><NodeParamArray><NodeParam>");
	ranges_format(out, shape->nids, shape->count);
	buf_puts(out, "</NodeParam></NodeParamArray></ReserveParam>\n");
}

void
basil_format(struct buf *out, const struct basil_request *request)
{
	buf_printf(out, "<?xml version=\"1.0\"?>\n<BasilRequest protocol=\"1.%u\" method=",
		request->version);
	switch (request->method) {
	case BASIL_ENGINE:
		buf_puts(out, "\"QUERY\" type=\"ENGINE\"/>\n");
		break;
	case BASIL_INVENTORY:
		buf_puts(out, "\"QUERY\" type=\"INVENTORY\"/>\n");
		break;
	case BASIL_RESERVE:
		buf_puts(out, "\"RESERVE\">\n<ReserveParamArray");
		add_attribute(out, "user_name", request->user);
		add_attribute(out, "batch_id", request->batch_id);
		buf_puts(out, ">\n");
		for (size_t i = 0; i < request->shape_count; i++)
			add_shape(out, &request->shapes[i], request->version);
		buf_puts(out, "</ReserveParamArray>\n</BasilRequest>\n");
		break;
	case BASIL_CONFIRM:
		buf_printf(out, "\"CONFIRM\" reservation_id=\"%u\" %s=\"%u\"/>\n",
			request->reservation, request->version == 0 ? "admin_cookie" : "pagg_id",
			request->session);
		break;
	case BASIL_RELEASE:
		buf_printf(out, "\"RELEASE\" reservation_id=\"%u\"/>\n", request->reservation);
		break;
	}
}
