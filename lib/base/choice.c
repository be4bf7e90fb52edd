#include "base/choice.h"

int
choice_parse(const char *noun, const char *typed, const char *const *choices, size_t count,
	struct error *e)
{
	struct buf list = { 0 };
	const char *nearest;

	for (size_t i = 0; i < count; i++)
		if (strcasecmp(typed, choices[i]) == 0)
			return i;
	if ((nearest = text_nearest(typed, choices, count)) != NULL)
		return error_set(
			e, "there is no %s '%s': did you mean '%s'?", noun, typed, nearest);
	for (size_t i = 0; i < count; i++)
		buf_join(&list, ' ', choices[i]);
	error_write(e, buf_text(&list), "there is no %s '%s'; choose from", noun, typed);
	buf_free(&list);
	return -1;
}
