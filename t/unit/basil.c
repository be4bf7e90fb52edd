/* Reading replies. Given a method's number and a file, it prints what it reads there instead. */
#include <stdio.h>

#include "alps/basil.h"
#include "base/file.h"
#include "base/units.h"
#include "check.h"

#define SUCCESS(method, body) \
	"<BasilResponse protocol='1.4'><ResponseData method='" method "' status='SUCCESS'>" body \
	"</ResponseData></BasilResponse>"

static const struct basil_reply *
read_in_pieces(enum basil_method asked, const char *text, size_t piece)
{
	static struct basil_reply reply;
	struct basil_reader *reader;

	basil_reply_free(&reply);
	reader = basil_reader_new(&reply, asked);
	for (size_t at = 0, length = strlen(text); at < length; at += piece)
		basil_read(reader, text + at, MIN(piece, length - at));
	basil_reader_end(reader);
	return &reply;
}

static const struct basil_reply *
reply_to(enum basil_method asked, const char *text)
{
	return read_in_pieces(asked, text, 3);
}

static void
test_verdicts(void)
{
	static const char *const garbage[] = { "", " \n", "<html/>", "<BasilResponse/>",
		"<BasilResponse><ResponseData status='SUCCESS' method='RELEASE'><Released/>",
		SUCCESS("CONFIRM", "<Confirmed/>"), SUCCESS("RELEASE", "<Released claims='-1'/>"),
		SUCCESS("RELEASE", "<Released claims='4294967296'/>") };
	struct buf deep = { 0 };

	for (size_t i = 0; i < COUNT(garbage); i++)
		CHECK(reply_to(BASIL_RELEASE, garbage[i])->status == BASIL_NO_ANSWER);
	CHECK(reply_to(BASIL_INVENTORY, SUCCESS("QUERY", ""))->status == BASIL_NO_ANSWER);
	CHECK(reply_to(BASIL_RESERVE, SUCCESS("RESERVE", "<Reserved reservation_id='0'/>"))
			->status == BASIL_NO_ANSWER);
	CHECK(reply_to(BASIL_RELEASE, SUCCESS("RELEASE", "<Released/>"))->claims == -1);
	CHECK(reply_to(BASIL_RELEASE,
		      "\r\n<?xml version='1.0'?>\r\n" SUCCESS(
			      "RELEASE", "<Message>slow</Message><Released claims='2'/>") "bye")
			->status == BASIL_SUCCESS);
	CHECK(reply_to(BASIL_RELEASE,
		      "\xef\xbb\xbf" SUCCESS(
			      "RELEASE", "<Released claims='2'/><New><Released claims='0'/></New>"))
			->claims == 2);
	CHECK(reply_to(
		      BASIL_ENGINE, SUCCESS("QUERY", "<Engine basil_support='2.0, 1.10,1.7,1.1'/>"))
			->versions == (1 << 7 | 1 << 1));
	for (buf_puts(&deep, "<BasilResponse>"); deep.length < 1000;)
		buf_puts(&deep, "<a>");
	CHECK(strstr(reply_to(BASIL_RELEASE, deep.data)->words.text, "nests"));
	buf_free(&deep);
}

static void
test_inventory(void)
{
	const struct basil_reply *reply = reply_to(BASIL_INVENTORY,
		SUCCESS("QUERY",
			"<Inventory><NodeArray><Node state='UP' node_id='9' role='BATCH' name='c0-0c0s2n1'>"
			"<SegmentArray><Segment><ProcessorArray><Processor/><Processor/></ProcessorArray>"
			"<LabelArray>stray text</LabelArray><Twin><Processor/></Twin></Segment></SegmentArray>"
			"<MemoryArray><Memory page_size_kb='2048' page_count='4096'>"
			"<MemoryAllocation reservation_id='5'/></Memory></MemoryArray><AcceleratorArray>"
			"<Accelerator type='GPU' state='UP'/><Accelerator type='GPU' state='DOWN'/>"
			"</AcceleratorArray></Node><Node node_id='10'/></NodeArray><ReservationArray>"
			"<Reservation reservation_id='5' batch_id='UNKNOWN'><ApplicationArray><Application/>"
			"</ApplicationArray></Reservation></ReservationArray></Inventory>"));
	const struct basil_node *node = reply->nodes;

	CHECK(reply->status == BASIL_SUCCESS && reply->node_count == 2);
	CHECK(node->nid == 9 && node->processors == 2 && node->compute_units == 0);
	CHECK(node->mem == 8 * GIB && node->gpus == 1 && node->reservation == 5);
	CHECK(reply->nodes[1].processors == 0 && reply->nodes[1].reservation == 0);
	CHECK(reply->reservation_count == 1 && same(reply->reservations->batch_id, "UNKNOWN"));
}

static int
show(enum basil_method asked, const char *path)
{
	const struct basil_reply *reply;
	struct buf text = { 0 };
	struct error e;
	int rc = file_read(AT_FDCWD, path, GIB, &text, &e);

	reply = read_in_pieces(asked, buf_text(&text), 65536);
	printf("status=%d versions=%x id=%u nodes=%zu reservations=%zu %s\n", reply->status,
		reply->versions, reply->reservation, reply->node_count, reply->reservation_count,
		rc == -1 ? e.text : reply->words.text);
	for (const struct basil_node *n = reply->nodes; n < reply->nodes + reply->node_count; n++)
		printf("%u %s sockets=%u units=%u processors=%u mem=%s\n", n->nid, n->name,
			n->sockets, n->compute_units, n->processors, size_text(n->mem).text);
	buf_free(&text);
	return reply->status != BASIL_SUCCESS;
}

int
main(int argc, char *argv[])
{
	if (argc == 3)
		return show(strtoul(argv[1], NULL, 10) % (BASIL_RELEASE + 1), argv[2]);
	test_verdicts();
	test_inventory();
	return 0;
}
