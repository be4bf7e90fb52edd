/*
 * pmix-probe exchange: ranks fence in pairs, then fetch each other's data on demand.
 * pmix-probe DIRECTIVE [KEY=VALUE...]: one blocking allocation request; prints its status.
 */
#include <err.h>
#include <pmix.h>
#include <stdio.h>

static void
must(pmix_status_t status, const char *what)
{
	if (status != PMIX_SUCCESS)
		errx(1, "%s: %s", what, PMIx_Error_string(status));
}

static uint32_t
number_at(pmix_proc_t proc, pmix_rank_t rank, const char *key)
{
	pmix_value_t *value;

	proc.rank = rank;
	must(PMIx_Get(&proc, key, NULL, 0, &value), key);
	return value->data.uint32;
}

static void
exchange(pmix_proc_t self)
{
	uint32_t size = number_at(self, PMIX_RANK_WILDCARD, PMIX_JOB_SIZE);
	pmix_value_t mine = { .type = PMIX_UINT32, .data.uint32 = 100 + self.rank };
	pmix_proc_t pair[] = { self, self };

	pair[1].rank = (self.rank + size / 2) % size;
	must(PMIx_Put(PMIX_GLOBAL, "probe", &mine), "put");
	must(PMIx_Commit(), "commit");
	must(PMIx_Fence(pair, 2, NULL, 0), "fence");
	printf("%u got %u\n", self.rank, number_at(self, size - 1 - self.rank, "probe"));
	must(PMIx_Fence(NULL, 0, NULL, 0), "fence");
}

static void
request(char **words)
{
	pmix_alloc_directive_t directive = strtoul(*words++, NULL, 10);
	pmix_info_t info[8] = { 0 }, *results = NULL;
	size_t count = 0, result_count = 0;

	for (; *words != NULL && count < 8; words++) {
		char *value = *words, *key = strsep(&value, "="), *end;
		uint64_t number = strtoull(value, &end, 10);

		if (*end == '\0')
			PMIx_Info_load(&info[count++], key, &number, PMIX_UINT64);
		else
			PMIx_Info_load(&info[count++], key, value, PMIX_STRING);
	}
	printf("%d", PMIx_Allocation_request(directive, info, count, &results, &result_count));
	for (size_t i = 0; i < result_count; i++)
		if (PMIX_CHECK_KEY(&results[i], PMIX_ALLOC_NODE_LIST))
			printf(" %s", results[i].value.data.string);
	printf("\n");
}

int
main(int argc, char *argv[])
{
	pmix_proc_t self;

	must(PMIx_Init(&self, NULL, 0), "init");
	if (argc > 1 && strcmp(argv[1], "exchange") == 0)
		exchange(self);
	else if (argc > 1)
		request(argv + 1);
	must(PMIx_Finalize(NULL, 0), "finalize");
	return 0;
}
