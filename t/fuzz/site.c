/* Reads each input as a cluster.yaml, and as a PBS site to import. */
#include "site/cluster.h"
#include "site/import.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct buf text = { 0 }, yaml = { 0 };
	struct cluster cluster = { 0 };
	struct words left = { 0 };
	struct dump dump = { 0 };
	struct error e;

	buf_add(&text, data, size);
	cluster_parse(&cluster, "input", &text, &e);
	if (dump_parse(&dump, "input", &text, &e) == 0)
		import_site(&dump, &yaml, &left, &e);
	dump_free(&dump);
	cluster_free(&cluster);
	buf_free(&yaml);
	buf_free(&text);
	return 0;
}
