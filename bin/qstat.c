#include <ctype.h>

#include "model/settings.h"
#include "pbs.h"
#include "pbs/query.h"
#include "pbs/queues.h"
#include "pbs/rows.h"

static const char help[] = "usage: qstat [OPTION...] [ID | QUEUE | @SERVER]...\n"
			   "       qstat -Q | -q | -B [-f] [QUEUE...]\n"
			   "Shows jobs, queues or the server, in PBS's layouts.\n"
			   "\n"
			   "  -x, -H      finished jobs too; finished jobs only\n"
			   "  -t, -J      subjobs too; arrays only\n"
			   "  -i, -r      waiting jobs only; running jobs only\n"
			   "  -u USER,... these users' jobs only\n"
			   "  -a          the layout with requested resources\n"
			   "  -n, -s, -1  add hosts; add the comment; on the job's own line\n"
			   "  -p, -T      show how much of an array is done; show expected starts\n"
			   "  -f          every attribute\n"
			   "  -F json|dsv with -f: in that format\n"
			   "  -w          wide columns, and no wrapping\n";

struct wish {
	int subject; /* Q, q or B; 0 for jobs */
	bool full;
	struct query query;
	struct rows rows;
	struct pbs_report report;
};

/* False if the option is not about the layout. */
static bool
take_layout(struct wish *wish, int option)
{
	struct rows *rows = &wish->rows;

	wish->full |= option == 'f';
	rows->alternative |= option < OPTION_HELP && strchr("airnsuHT", option) != NULL;
	rows->wide |= option == 'w';
	rows->percent |= option == 'p';
	rows->estimate |= option == 'T';
	rows->hosts |= option == 'n';
	rows->comment |= option == 's';
	rows->one_line |= option == '1';
	return option < OPTION_HELP && strchr("fawpTns1E", option) != NULL;
}

static void
parse(int argc, char *argv[], struct wish *wish)
{
	struct error e;
	int option;

	while ((option = getopt_long(argc, argv, "1aBEfF:HiJnpqQrstTu:wx", pbs_options, NULL)) !=
		-1) {
		if (take_layout(wish, option))
			continue;
		if (option == 'Q' || option == 'q' || option == 'B')
			wish->subject = option;
		else if (option == 'F')
			well_used(pbs_report_format_parse(optarg, &wish->report.format, &e), &e);
		else if (option == 'i' || option == 'r')
			wish->query.states = option == 'i' ? "QHW" : "RBE";
		else if (option == 't')
			wish->query.subjobs = true;
		else if (!well_used(query_option(&wish->query, option, optarg, &e), &e))
			common_option(option, help);
	}
	if (wish->report.format != REPORT_TEXT && !wish->full)
		misused("-F goes with -f");
	wish->report.wide = wish->rows.wide || wish->rows.one_line;
}

static void
print_jobs(const struct spool *spool, struct wish *wish, const struct ids *ids, bool named)
{
	struct pbs_view view = { spool, clock_now(), .variables = named,
		.explainer = { .rows = ids->count, .thorough = wish->rows.estimate } };
	struct attributes attributes = { 0 };
	struct buf row = { 0 };
	struct target target;
	struct error e;

	for (size_t i = 0; i < ids->count; i++) {
		if (target_find(&spool->state, ids->id[i], &target, &e) == -1)
			fail(&e);
		if (wish->full) {
			pbs_job_attributes(&attributes, &view, &target);
			pbs_report_add(
				&wish->report, pbs_id(&spool->state, target.id).text, &attributes);
		} else {
			rows_add(&row, &wish->rows, &view, &target);
			fputs(row.data, stdout);
			buf_resize(&row, 0);
		}
	}
	buf_free(&row);
	pbs_view_free(&view);
}

static int
show_jobs(const struct spool *spool, struct wish *wish, char **operands)
{
	bool named = *operands != NULL && isdigit((unsigned char)**operands);
	enum pbs_code last = PBS_OK, code;
	struct ids ids = { 0 };
	struct error e;

	do {
		if ((code = query_find(&wish->query, &spool->state, *operands, &ids, &e)) !=
			PBS_OK) {
			warnx("%s", e.text);
			last = code;
		}
	} while (*operands != NULL && *++operands != NULL);
	print_jobs(spool, wish, &ids, named);
	free(ids.id);
	return last;
}

static int
show_queues(const struct state *state, struct wish *wish, char **operands)
{
	struct words queues = { 0 };
	enum pbs_code last = PBS_OK;
	struct pool pool = { 0 };
	bool every = *operands == NULL;
	const char *queue;
	struct error e;

	for (; *operands != NULL; operands++) {
		if (pbs_destination(state, *operands, &queue, &e) != PBS_OK) {
			warnx("%s", e.text);
			last = PBS_UNKNOWN_QUEUE;
		} else if (queue != NULL) {
			words_add(&queues, &pool, queue);
		} else {
			every = true;
		}
	}
	if (every)
		queues = words_split(&pool, setting_text(state, "queues"), ",");
	wish->report.subject = REPORT_QUEUES;
	if (wish->full)
		pbs_queues_report(&wish->report, state, &queues);
	else if (queues.count > 0)
		(wish->subject == 'Q' ? pbs_queues_brief : pbs_queues_limits)(
			stdout, state, &queues);
	pool_free(&pool);
	return last;
}

int
main(int argc, char *argv[])
{
	struct wish wish = { .report.stream = stdout };
	struct spool spool;
	int status = PBS_OK;

	/* Clients put options after operands, which getopt would otherwise stop at. */
	unsetenv("POSIXLY_CORRECT");
	parse(argc, argv, &wish);
	connect_to_server(&spool, false);
	if (wish.subject == 0) {
		status = show_jobs(&spool, &wish, argv + optind);
	} else if (wish.subject != 'B') {
		status = show_queues(&spool.state, &wish, argv + optind);
	} else if (wish.full) {
		wish.report.subject = REPORT_SERVER;
		pbs_server_report(&wish.report, &spool.state);
	} else {
		pbs_server_brief(stdout, &spool.state);
	}
	pbs_report_close(&wish.report);
	selection_free(&wish.query.selection);
	spool_close(&spool);
	return finish(status);
}
