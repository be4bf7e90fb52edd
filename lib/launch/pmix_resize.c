#include <inttypes.h>

#include "client/target.h"
#include "launch/pmix_resize.h"

#ifndef PMIX_ALLOC_REQ_CANCEL
#define PMIX_ALLOC_REQ_CANCEL 5 /* named from OpenPMIx 5, but passed on by earlier versions too */
#endif

/* An offer, as an event: see creel-pmix(1). */
#define CREEL_EVENT_OFFER (PMIX_EXTERNAL_ERR_BASE - 1)
#define CREEL_OFFER_KIND "creel.offer.kind"
#define CREEL_OFFER_DEADLINE "creel.offer.deadline"

#define RETRY_PERIOD SECOND /* while the spool cannot be read */

static void
release_request(void *answered)
{
	struct allocation *request = answered;

	PMIx_Data_array_destruct(&request->results);
	resize_free(&request->resize);
	free(request);
}

static void
call_back(pmix_status_t hopped, void *answered)
{
	struct allocation *request = answered;

	(void)hopped;
	request->callback(request->status, request->results.array, request->results.size,
		request->callback_data, release_request, request);
}

static void
add_nodes(void *list, uint64_t id, const char *nodes)
{
	uint64_t count = *nodes != '\0';
	char name[24];

	for (const char *at = nodes; *at != '\0'; at++)
		count += *at == ',';
	snprintf(name, sizeof name, "%" PRIu64, id);
	PMIx_Info_list_add(list, PMIX_ALLOC_ID, name, PMIX_STRING);
	PMIx_Info_list_add(list, PMIX_ALLOC_NUM_NODES, &count, PMIX_UINT64);
	PMIx_Info_list_add(list, PMIX_ALLOC_NODE_LIST, nodes, PMIX_STRING);
}

static void
answer(struct allocation *request, pmix_status_t status)
{
	const struct resize *resize = &request->resize;

	request->status = status;
	if (status == PMIX_SUCCESS && request->directive != PMIX_ALLOC_REQ_CANCEL) {
		void *list = PMIx_Info_list_start();
		uint64_t id = MAX(request->offer, resize->request);

		add_nodes(list, id != 0 ? id : resize->decision, buf_text(&resize->nodes));
		if (request->name != NULL)
			PMIx_Info_list_add(list, PMIX_ALLOC_REQ_ID, request->name, PMIX_STRING);
		request->results = info_array(list);
	}
	/* The callback is safe only on the library's thread, which registering nothing reaches. */
	if (PMIx_server_register_resources(NULL, 0, call_back, request) != PMIX_SUCCESS)
		call_back(PMIX_SUCCESS, request);
}

/* The library passes on no results with a failure, so the reason goes to standard error. */
static pmix_status_t
refuse(struct allocator *allocator, const struct allocation *request, pmix_status_t status,
	const struct error *why)
{
	char *line = xasprintf("creel-pmix: rank %u: %s\n", request->rank, why->text);

	link_say(allocator->link, FRAME_OUTPUT, request->rank, STDERR_FILENO, line);
	link_drain(allocator->link);
	free(line);
	return status;
}

static bool
read_number(const pmix_value_t *value, uint64_t *number)
{
	pmix_status_t status;
	int64_t read = 0;

	PMIX_VALUE_GET_NUMBER(status, value, read, int64_t);
	*number = read;
	return status == PMIX_SUCCESS && read >= 0 && read <= INT32_MAX;
}

static bool
read_text(const pmix_value_t *value, const char **text)
{
	*text = value->type == PMIX_STRING ? value->data.string : NULL;
	return *text != NULL;
}

static pmix_status_t
read_attribute(struct allocation *request, const pmix_info_t *info, struct error *why)
{
	const char *text;
	uint64_t seconds;
	bool sound = true;

	if (same(info->key, PMIX_ALLOC_REQ_ID)) {
		sound = read_text(&info->value, &request->name);
	} else if (same(info->key, PMIX_ALLOC_NODE_LIST)) {
		sound = read_text(&info->value, &request->nodes);
	} else if (same(info->key, PMIX_ALLOC_NUM_NODES)) {
		sound = read_number(&info->value, &request->node_count);
	} else if (same(info->key, PMIX_ALLOC_NUM_CPUS)) {
		sound = read_number(&info->value, &request->cores);
	} else if (same(info->key, PMIX_ALLOC_ID)) {
		sound = read_text(&info->value, &text) && digits_scan(&text, &request->offer) &&
			*text == '\0' && request->offer != 0;
	} else if (same(info->key, PMIX_TIMEOUT)) {
		if ((sound = read_number(&info->value, &seconds)) && seconds > 0)
			request->deadline = clock_steady() + (usec_t)seconds * SECOND;
	} else if (text_after(info->key, "pmix.alloc.") != NULL || PMIX_INFO_IS_REQUIRED(info)) {
		error_write(why, "", "the attribute %s is not supported", info->key);
		return PMIX_ERR_NOT_SUPPORTED;
	}
	if (!sound)
		error_write(why, "", "the attribute %s has a bad type or value", info->key);
	return sound ? PMIX_SUCCESS : PMIX_ERR_BAD_PARAM;
}

static int
catch_up(struct allocator *allocator, struct error *e)
{
	if (allocator->open)
		return spool_sync(&allocator->spool, e);
	if (!(allocator->open = spool_open(&allocator->spool, e) == 0))
		spool_close(&allocator->spool);
	return allocator->open ? 0 : -1;
}

static pmix_status_t
extend(struct allocator *allocator, struct allocation *request, struct error *why)
{
	const struct state *state = &allocator->spool.state;
	const struct run *run;

	if (request->nodes != NULL || request->cores != 0 || request->node_count == 0) {
		error_write(why, "", "a job grows by PMIX_ALLOC_NUM_NODES, and nothing else");
		return request->nodes != NULL || request->cores != 0 ? PMIX_ERR_NOT_SUPPORTED
								     : PMIX_ERR_BAD_PARAM;
	}
	if (resize_grow(&allocator->spool, allocator->step->run, request->node_count,
		    &request->resize, why) == 0)
		return PMIX_SUCCESS;
	run = run_find(state, allocator->step->run);
	return run != NULL && run_request(state, run) != NULL ? PMIX_ERR_RESOURCE_BUSY
							      : PMIX_ERR_OUT_OF_RESOURCE;
}

static int
release(struct allocator *allocator, struct allocation *request, struct error *why)
{
	uint64_t run = allocator->step->run;

	if (request->cores != 0)
		return resize_return_cores(&allocator->spool, run,
			request->nodes ?: allocator->step->nodes.word[allocator->self.rank],
			request->cores, &request->resize, why);
	if (request->nodes == NULL && request->node_count == 0)
		return error_set(why, "say which nodes to release, or how many nodes or cores");
	return resize_shrink(
		&allocator->spool, run, request->node_count, request->nodes, &request->resize, why);
}

/* If the grant came first, it stands, and there is no request left to find. */
static pmix_status_t
cancel(struct allocator *allocator, struct allocation *request)
{
	struct allocation *target;
	struct resize *resize = &request->resize;
	struct error why;

	TAILQ_FOREACH (target, &allocator->pending, entry)
		if (target->resize.stage == RESIZE_ASKED &&
			(request->name == NULL ||
				(target->name && same(target->name, request->name))))
			break;
	if (target != NULL)
		resize = &target->resize;
	else if (request->name != NULL)
		return PMIX_ERR_NOT_FOUND;
	if (resize_withdraw(&allocator->spool, allocator->step->run, resize, &why) == -1)
		return target != NULL ? refuse(allocator, request, PMIX_ERROR, &why)
				      : PMIX_ERR_NOT_FOUND;
	return resize->stage == RESIZE_VOID ? PMIX_SUCCESS : PMIX_ERR_NOT_FOUND;
}

static pmix_status_t
outcome_of(struct allocator *allocator, const struct allocation *request)
{
	const struct change *change = change_find(&allocator->spool.state, request->resize.request);

	if (request->resize.stage == RESIZE_DONE)
		return PMIX_SUCCESS;
	if (change != NULL && change->outcome == OUTCOME_WITHDRAWN)
		return request->timed_out ? PMIX_ERR_TIMEOUT : PMIX_ERR_JOB_CANCELED;
	return refuse(allocator, request,
		request->offer != 0 ? PMIX_ERR_NOT_FOUND : PMIX_ERR_JOB_ALLOC_FAILED,
		&request->resize.why);
}

/* Answers the requests that have an outcome. Returns the next deadline among the rest. */
static usec_t
settle(struct allocator *allocator)
{
	struct allocation *request, *next;
	usec_t deadline = FOREVER;
	struct error why;

	TAILQ_FOREACH_SAFE (request, &allocator->pending, entry, next) {
		struct resize *resize = &request->resize;

		if (resize->stage == RESIZE_ASKED && clock_steady() >= request->deadline) {
			request->timed_out = true;
			request->deadline = clock_steady() + RETRY_PERIOD;
			resize_withdraw(&allocator->spool, resize->run, resize, &why);
		}
		if (resize_poll(&allocator->spool, resize) >= RESIZE_DONE) {
			TAILQ_REMOVE(&allocator->pending, request, entry);
			answer(request, outcome_of(allocator, request));
		} else if (resize->stage == RESIZE_ASKED) {
			deadline = MIN(deadline, request->deadline);
		}
	}
	return deadline;
}

/* Success means only that the change is under way. */
static pmix_status_t
begin(struct allocator *allocator, struct allocation *request, struct error *why)
{
	bool cancels = request->directive == PMIX_ALLOC_REQ_CANCEL;

	if (!cancels && request->directive != PMIX_ALLOC_EXTEND &&
		request->directive != PMIX_ALLOC_RELEASE) {
		error_write(
			why, "", "allocation directive %u is not supported", request->directive);
		return PMIX_ERR_NOT_SUPPORTED;
	}
	if (request->offer != 0) {
		int rc = resize_answer(&allocator->spool, allocator->step->run, request->offer,
			!cancels, &request->resize, why);

		return rc == 0 ? PMIX_SUCCESS : PMIX_ERR_NOT_FOUND;
	}
	if (request->directive == PMIX_ALLOC_EXTEND)
		return extend(allocator, request, why);
	return release(allocator, request, why) == 0 ? PMIX_SUCCESS : PMIX_ERR_BAD_PARAM;
}

void
allocator_take(struct allocator *allocator, struct allocation *request)
{
	pmix_status_t status = PMIX_SUCCESS;
	struct error why;

	request->deadline = FOREVER;
	for (size_t i = 0; i < request->info_count && status == PMIX_SUCCESS; i++)
		status = read_attribute(request, &request->info[i], &why);
	if (status == PMIX_SUCCESS && catch_up(allocator, &why) == -1)
		status = PMIX_ERR_UNREACH;
	if (status == PMIX_SUCCESS && request->directive == PMIX_ALLOC_REQ_CANCEL &&
		request->offer == 0) {
		status = cancel(allocator, request);
		settle(allocator);
		answer(request, status);
	} else if (status == PMIX_SUCCESS &&
		(status = begin(allocator, request, &why)) == PMIX_SUCCESS) {
		TAILQ_INSERT_TAIL(&allocator->pending, request, entry);
	} else {
		answer(request, refuse(allocator, request, status, &why));
	}
}

static void
release_event(pmix_status_t status, void *info)
{
	(void)status;
	PMIx_Data_array_destruct(info);
	free(info);
}

static void
announce_offer(struct allocator *allocator)
{
	const struct state *state = &allocator->spool.state;
	const struct run *run = run_find(state, allocator->step->run);
	const struct change *offer = run != NULL ? run_offer(state, run) : NULL;
	pmix_data_array_t *info;
	void *list;

	if (offer == NULL || offer->id == allocator->offer)
		return;
	allocator->offer = offer->id;
	info = xcalloc(1, sizeof *info);
	list = PMIx_Info_list_start();
	/* With any other range, an event from before a rank had its handler comes twice. */
	PMIx_Info_list_add(list, PMIX_EVENT_CUSTOM_RANGE, &allocator->clients, PMIX_PROC);
	PMIx_Info_list_add(list, PMIX_EVENT_NON_DEFAULT, &(bool){ true }, PMIX_BOOL);
	add_nodes(list, offer->id, state_text(state, offer->nodes));
	PMIx_Info_list_add(list, CREEL_OFFER_KIND, offer_verb(offer), PMIX_STRING);
	PMIx_Info_list_add(list, CREEL_OFFER_DEADLINE,
		&(double){ (double)offer->deadline / SECOND }, PMIX_DOUBLE);
	*info = info_array(list);
	if (PMIx_Notify_event(CREEL_EVENT_OFFER, &allocator->self, PMIX_RANGE_CUSTOM, info->array,
		    info->size, release_event, info) != PMIX_SUCCESS)
		release_event(PMIX_ERROR, info);
}

void
allocator_wait(struct allocator *allocator, struct pollfd *fds, size_t count)
{
	bool offers = allocator->step->flags & STEP_OFFERS;
	struct error ignored;
	usec_t deadline;

	if (!offers && TAILQ_EMPTY(&allocator->pending)) {
		poll(fds, count, -1);
	} else if (catch_up(allocator, &ignored) == -1) {
		poll(fds, count, RETRY_PERIOD / MILLISECOND);
	} else {
		deadline = settle(allocator);
		announce_offer(allocator);
		spool_wait(&allocator->spool,
			BELL_JOURNAL | (TAILQ_EMPTY(&allocator->pending) ? 0 : BELL_STATUS), fds,
			count, deadline - clock_steady(), NULL);
	}
}

void
allocator_close(struct allocator *allocator)
{
	struct allocation *request;
	struct error ignored; /* the job's end withdraws it too */

	TAILQ_FOREACH (request, &allocator->pending, entry)
		if (request->resize.stage == RESIZE_ASKED)
			resize_withdraw(&allocator->spool, allocator->step->run, &request->resize,
				&ignored);
	if (allocator->open)
		spool_close(&allocator->spool);
}
