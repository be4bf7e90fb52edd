/*
 * A job that changes its own size through PMIx: see creel-pmix(1).
 *
 *	cc -o pmix-resize pmix-resize.c $(pkg-config --cflags --libs pmix)
 *	creel-run ./pmix-resize grow 2 release 1
 *	creel-run ./pmix-resize ask 2 cancel
 *	creel-run --nodes 1-4 --offers ask ./pmix-resize accept
 *
 * Rank 0 does what the words say, in order, and prints each outcome. "accept" waits for an
 * offer, which comes only once other jobs want its nodes, or leave some.
 */
#include <err.h>
#include <pmix.h>
#include <semaphore.h>
#include <stdio.h>

#ifndef PMIX_ALLOC_REQ_CANCEL
#define PMIX_ALLOC_REQ_CANCEL 5
#endif
#define CREEL_EVENT_OFFER (PMIX_EXTERNAL_ERR_BASE - 1)

/* Callbacks run on the library's thread, so they only hand things to the main one. */
struct reply {
	sem_t ready;
	pmix_status_t status;
	char id[32], kind[16], nodes[1024];
};

static struct reply offer;

static void
keep(struct reply *reply, const pmix_info_t *info, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const char *text = info[i].value.data.string;

		if (PMIX_CHECK_KEY(&info[i], PMIX_ALLOC_ID))
			snprintf(reply->id, sizeof reply->id, "%s", text);
		else if (PMIX_CHECK_KEY(&info[i], PMIX_ALLOC_NODE_LIST))
			snprintf(reply->nodes, sizeof reply->nodes, "%s", text);
		else if (PMIX_CHECK_KEY(&info[i], "creel.offer.kind"))
			snprintf(reply->kind, sizeof reply->kind, "%s", text);
	}
	sem_post(&reply->ready);
}

static void
on_reply(pmix_status_t status, pmix_info_t *info, size_t count, void *reply,
	pmix_release_cbfunc_t release, void *release_data)
{
	((struct reply *)reply)->status = status;
	keep(reply, info, count);
	if (release != NULL)
		release(release_data);
}

static void
on_offer(size_t handler, pmix_status_t code, const pmix_proc_t *source, pmix_info_t *info,
	size_t count, pmix_info_t *results, size_t result_count,
	pmix_event_notification_cbfunc_fn_t done, void *data)
{
	(void)handler, (void)code, (void)source, (void)results, (void)result_count;
	keep(&offer, info, count);
	done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, data);
}

/* Sends a request with one attribute, and does not wait. */
static void
ask(struct reply *reply, pmix_alloc_directive_t directive, const char *key, const void *value,
	pmix_data_type_t type)
{
	pmix_info_t info = { 0 };

	*reply = (struct reply){ 0 };
	sem_init(&reply->ready, 0, 0);
	if (key != NULL)
		PMIx_Info_load(&info, key, value, type);
	if (PMIx_Allocation_request_nb(directive, &info, key != NULL, on_reply, reply) !=
		PMIX_SUCCESS)
		errx(1, "the request could not be sent");
	PMIX_INFO_DESTRUCT(&info);
}

static void
show(const char *what, struct reply *reply)
{
	sem_wait(&reply->ready);
	if (reply->status == PMIX_SUCCESS)
		printf("%s: %s\n", what, *reply->nodes != '\0' ? reply->nodes : "done");
	else if (reply->status == PMIX_ERR_JOB_CANCELED)
		printf("%s: withdrawn\n", what);
	else if (reply->status == PMIX_ERR_NOT_FOUND)
		printf("%s: too late\n", what);
	else
		printf("%s: failed with status %d\n", what, reply->status);
	fflush(stdout);
}

static void
act(char **words)
{
	struct reply reply, pending;

	for (const char *word; (word = *words++) != NULL;) {
		uint64_t nodes = *words != NULL ? strtoull(*words, NULL, 10) : 0;
		pmix_alloc_directive_t directive = PMIX_ALLOC_EXTEND;

		words += nodes > 0;
		if (strcmp(word, "release") == 0)
			directive = PMIX_ALLOC_RELEASE;
		if (strcmp(word, "cancel") == 0 || strcmp(word, "decline") == 0)
			directive = PMIX_ALLOC_REQ_CANCEL;

		if (strcmp(word, "grow") == 0 || strcmp(word, "release") == 0) {
			ask(&reply, directive, PMIX_ALLOC_NUM_NODES, &nodes, PMIX_UINT64);
			show(word, &reply);
		} else if (strcmp(word, "ask") == 0 && *words != NULL &&
			strcmp(*words, "cancel") == 0) {
			/* Either the cancel wins, or the nodes are the job's: never both. */
			ask(&pending, PMIX_ALLOC_EXTEND, PMIX_ALLOC_NUM_NODES, &nodes, PMIX_UINT64);
			ask(&reply, PMIX_ALLOC_REQ_CANCEL, NULL, NULL, PMIX_UNDEF);
			show(word, &pending);
			show(*words++, &reply);
		} else if (strcmp(word, "accept") == 0 || strcmp(word, "decline") == 0) {
			sem_wait(&offer.ready);
			printf("offer: %s %s\n", offer.kind, offer.nodes);
			ask(&reply, directive, PMIX_ALLOC_ID, offer.id, PMIX_STRING);
			show(word, &reply);
		} else {
			errx(2, "usage: pmix-resize {grow N | release N | ask N cancel | accept | decline}...");
		}
	}
}

int
main(int argc, char *argv[])
{
	pmix_status_t code = CREEL_EVENT_OFFER;
	pmix_proc_t self;

	if (PMIx_Init(&self, NULL, 0) != PMIX_SUCCESS)
		errx(1, "no PMIx host: start this with creel-run");
	if (self.rank == 0 && argc > 1) {
		sem_init(&offer.ready, 0, 0);
		PMIx_Register_event_handler(&code, 1, NULL, 0, on_offer, NULL, NULL);
		act(argv + 1);
	}
	return PMIx_Finalize(NULL, 0) != PMIX_SUCCESS;
}
