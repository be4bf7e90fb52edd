#include <errno.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/hostlist.h"
#include "client/mail.h"
#include "node/arrivals.h"
#include "node/cray.h"
#include "node/daemon.h"
#include "node/gather.h"
#include "node/linger.h"
#include "spool/lease.h"

enum course { FAILED = -1, LEAVE, GO_ON };

struct daemon {
	const struct daemon_options *options;
	int signals;
	bool served, remote; /* once it has opened the spool */
	struct host host;
	struct health health;
	struct cray cray;
	struct lease lease;
	struct pool pool;

	/* These last for as long as the spool can be reached. */
	struct spool spool;
	struct tenancies tenancies;
	struct report report;
	struct gathering gathering;
	usec_t beat_due;
	usec_t upkeep_due; /* a lull after its own appends */
	int refusals;      /* appends in a row of which nothing was accepted */
};

static enum course
leave(const struct daemon *daemon, const char *why, const char *detail)
{
	struct error message;

	error_write(&message, "", "%s: %s%s", daemon->host.node, why, detail);
	daemon->options->log(message.text);
	return LEAVE;
}

/* Cron mails whatever is printed, and a rival is its normal case. */
static enum course
leave_to_rival(const struct daemon *daemon)
{
	if (!daemon->served && !isatty(STDERR_FILENO))
		return LEAVE;
	return leave(daemon, "already served by ", daemon->lease.rival);
}

/* Jobs inherit nothing of how the daemon was started, such as the signals that & ignores. */
static int
take_process(struct daemon *daemon, struct error *e)
{
	sigset_t heeded, all;

	if (streams_fill(e) == -1)
		return -1;
	sigfillset(&all);
	sigdelset(&all, SIGTSTP);
	sigprocmask(SIG_SETMASK, &all, NULL);
	/* The C library will not reset its own two, which its posix_spawn leaves ignored. */
	for (int number = 1; number < NSIG; number++)
		syscall(SYS_rt_sigaction, number, &(struct sigaction){ 0 }, NULL, NSIG / 8);
	sigemptyset(&heeded);
	sigaddset(&heeded, SIGCHLD);
	sigaddset(&heeded, SIGINT);
	sigaddset(&heeded, SIGTERM);
	umask(022);
	/* The daemon keeps a file open for each running job. */
	daemon->host.files = files_unlimit();
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	daemon->signals = signalfd(-1, &heeded, SFD_NONBLOCK | SFD_CLOEXEC);
	return daemon->signals == -1 ? error_sys(e, "signalfd") : 0;
}

static bool
told_to_stop(struct daemon *daemon)
{
	struct signalfd_siginfo taken[4];
	ssize_t length = read(daemon->signals, taken, sizeof taken);
	bool stop = false;

	for (ssize_t i = 0; i < length / (ssize_t)sizeof *taken; i++)
		stop = stop || taken[i].ssi_signo != SIGCHLD;
	daemon->tenancies.poked = true;
	return stop;
}

static void
reap(struct daemon *daemon)
{
	for (;;) {
		siginfo_t end = { 0 };
		int status = 0;

		if (waitid(P_ALL, 0, &end, WEXITED | WNOHANG | WNOWAIT) == -1 || end.si_pid == 0)
			return;
		if (end.si_pid != daemon->health.checker)
			tenancies_bury(&daemon->tenancies, &daemon->host, &end);
		waitpid(end.si_pid, &status, 0);
		if (end.si_pid == daemon->health.checker)
			health_collect(&daemon->health, status, &daemon->spool.conf);
	}
}

static void
log_verdict(struct daemon *daemon, const struct record *record, const struct verdict *verdict)
{
	struct error message;

	if (verdict->ruling == REFUSED || verdict->ruling == FORBIDDEN) {
		error_write(&message, verdict->why, "%s: the journal refused a %s record",
			daemon->host.node, record_type_name(record->type));
		daemon->options->log(message.text);
	} else if (verdict->ruling == ACCEPTED && record->type == RECORD_DRAIN) {
		error_write(&message, record->reason, "%s: drained", daemon->host.node);
		daemon->options->log(message.text);
	}
}

/* Appends the report's records. Returns 1 if there were any. */
static int
send_records(struct daemon *daemon, struct error *e)
{
	struct report *report = &daemon->report;
	struct verdict *verdicts;

	if (report->count == 0)
		return 0;
	verdicts = pool_alloc(&report->pool, report->count, sizeof *verdicts);
	if (mail_append(&daemon->spool, report->records, report->count, verdicts, e) == -1)
		return -1;
	daemon->upkeep_due = clock_steady() + LULL;
	daemon->refusals++;
	for (size_t i = 0; i < report->count; i++) {
		log_verdict(daemon, &report->records[i], &verdicts[i]);
		if (verdicts[i].ruling == ACCEPTED)
			daemon->refusals = 0;
	}
	report_clear(report);
	/* Records that keep being void must not fill the journal. */
	if (daemon->refusals > 3)
		clock_sleep(SECOND);
	return 1;
}

static int
send_status(struct daemon *daemon, struct error *e)
{
	struct report *report = &daemon->report;
	struct node_status *status = &report->status;
	usec_t now = clock_steady(), period = status_period(&daemon->spool.state);

	daemon->beat_due = MIN(daemon->beat_due, now + period);
	if (!report->news && now < daemon->beat_due)
		return 0;
	status->beat = now;
	status->clock = clock_now();
	gethostname(status->host, sizeof status->host - 1);
	if (status_write(&daemon->spool, daemon->host.node, status, e) == -1)
		return -1;
	if (report->news || status->count > 0)
		spool_ring(&daemon->spool, BELL_STATUS);
	report->news = false;
	daemon->beat_due = now + period;
	return 0;
}

/* Brings the host into line with the state. Returns when to do so again. */
static usec_t
tend_runs(struct daemon *daemon, const struct node *node)
{
	struct tenancies *tenancies = &daemon->tenancies;
	usec_t admit_due, tend_due;

	tenancies_match(tenancies, &daemon->spool.state, node);
	admit_due = arrivals_admit(tenancies, &daemon->host, &daemon->spool, node);
	tend_due = tenancies_tend(tenancies, &daemon->host, &daemon->spool);
	return MIN(admit_due, tend_due);
}

/* So that no job is placed here meanwhile. Those that run are not touched. */
static void
sign_off(struct daemon *daemon, struct error *e)
{
	const struct node *node = node_find(&daemon->spool.state, daemon->host.node);

	if (node != NULL && node->up && host_is_node(&daemon->host, &daemon->spool.state, node) &&
		host_current(&daemon->host))
		report_add(&daemon->report,
			(struct record){ .type = RECORD_DOWN,
				.node = daemon->host.node,
				.cites = node->hello,
				.reason = "its daemon was stopped" });
	if (send_records(daemon, e) == -1)
		daemon->options->log(e->text);
	/* Runs may have been claimed for it just before. */
	if ((node = node_find(&daemon->spool.state, daemon->host.node)) != NULL) {
		act_on_host(&daemon->spool);
		for (usec_t due = tend_runs(daemon, node); daemon->tenancies.in_line > 0;
			due = tend_runs(daemon, node))
			clock_sleep(due - clock_steady());
		act_on_spool(&daemon->spool);
	}
}

/* Sets *due to when the next round must be, even if nothing happens before. */
static enum course
play_round(struct daemon *daemon, usec_t *due, struct error *e)
{
	struct spool *spool = &daemon->spool;
	const struct state *state = &spool->state;
	const struct node *node = node_find(state, daemon->host.node);
	usec_t tend_due, health_due, cray_due, linger_due;
	int sent_own, sent_gathered;

	if (node == NULL || (!node->configured && !node->first_share && !daemon->tenancies.count)) {
		sign_off(daemon, e);
		return leave(daemon, "the node is no longer in cluster.yaml", "");
	}
	if (daemon->report.greeted && !host_is_node(&daemon->host, state, node))
		return leave(daemon, "a daemon on another host has taken over", "");
	act_on_host(spool);
	if (daemon->tenancies.poked)
		reap(daemon);
	tend_due = tend_runs(daemon, node);
	health_due = health_tend(&daemon->health, &daemon->host, &spool->conf);
	cray_due = cray_tend(&daemon->cray, spool, daemon->host.node);
	act_on_spool(spool);

	report_compose(
		&daemon->report, &daemon->tenancies, &daemon->health, &daemon->host, state, node);
	linger_due = ends_linger(&daemon->report, &daemon->tenancies, node);
	gather_follow(&daemon->gathering, state, node);
	if (!host_current(&daemon->host))
		return leave(daemon, "another daemon has taken over", "");
	if ((sent_own = send_records(daemon, e)) == -1 || send_status(daemon, e) == -1)
		return FAILED;
	gather(&daemon->gathering, &daemon->tenancies, spool, &daemon->report);
	if ((sent_gathered = send_records(daemon, e)) == -1)
		return FAILED;
	*due = MIN(MIN(tend_due, health_due), MIN(daemon->gathering.due, daemon->beat_due));
	*due = sent_own || sent_gathered ? 0 : MIN(*due, MIN(cray_due, linger_due));
	return GO_ON;
}

static enum course
await_events(struct daemon *daemon, usec_t due)
{
	struct tenancies *tenancies = &daemon->tenancies;
	struct pollfd *fds = xcalloc(tenancies->count + 1, sizeof *fds);
	int bells = BELL_JOURNAL | (daemon->gathering.waiting ? BELL_STATUS : 0);
	enum course course = GO_ON;

	fds[0] = (struct pollfd){ daemon->signals, .events = POLLIN };
	for (size_t i = 0; i < tenancies->count; i++)
		fds[i + 1] = (struct pollfd){ tenancy_watch(&tenancies->all[i]), .events = POLLIN };
	spool_wait(&daemon->spool, bells, fds, tenancies->count + 1, MAX(due - clock_steady(), 0),
		NULL);
	if (fds[0].revents != 0 && told_to_stop(daemon))
		course = LEAVE;
	for (size_t i = 0; i < tenancies->count; i++)
		if (fds[i + 1].revents != 0)
			tenancy_unattended(tenancies, &tenancies->all[i]);
	free(fds);
	return course;
}

static enum course
serve(struct daemon *daemon, struct error *e)
{
	for (;;) {
		enum course course = lease_renew(&daemon->lease, e);
		usec_t due = 0;

		if (course == LEAVE)
			return leave(
				daemon, "another daemon has taken over, or the spool is gone", "");
		if (course == FAILED || (course = play_round(daemon, &due, e)) != GO_ON)
			return course;
		daemon->served = true;
		if (clock_steady() >= daemon->upkeep_due)
			daemon->upkeep_due = spool_upkeep(&daemon->spool);
		due = MIN(due, daemon->upkeep_due);
		if (await_events(daemon, MIN(due, daemon->lease.due)) == LEAVE) {
			sign_off(daemon, e);
			return LEAVE;
		}
		if (spool_sync(&daemon->spool, e) == -1)
			return FAILED;
	}
}

static enum course
settle_in(struct daemon *daemon, struct error *e)
{
	struct spool *spool = &daemon->spool;
	struct host *host = &daemon->host;
	enum course course;

	daemon->remote = spool->remote;
	if (!daemon->served && node_find(&spool->state, host->node) == NULL)
		return error_set(e, "there is no node %s in %s/cluster.yaml; name one with --node",
			host->node, spool->conf.spool);
	if (spool_become_owner(spool, e) == -1)
		return FAILED;
	course = lease_take_spool(&daemon->lease, spool, status_period(&spool->state), e);
	if (course != GO_ON)
		return course == LEAVE ? leave_to_rival(daemon) : FAILED;
	act_on_host(spool);
	if (host_open(host, spool, e) == -1 || tenancies_load(&daemon->tenancies, host, e) == -1)
		return FAILED;
	/* It may have a logbook locked. Once awake, it sees that it was replaced, and leaves. */
	if (daemon->lease.displaced != 0)
		kill(daemon->lease.displaced, SIGCONT);
	daemon->lease.displaced = 0;
	act_on_spool(spool);
	daemon->tenancies.poked = true;
	return spool_sync(spool, e) == -1 ? FAILED : serve(daemon, e);
}

/* Serves for as long as the spool can be reached. */
static enum course
attend_spool(struct daemon *daemon, struct error *e)
{
	enum course course;

	if (spool_open(&daemon->spool, e) == 0)
		course = settle_in(daemon, e);
	else if (errno == ENOENT && daemon->served && !daemon->remote)
		course = leave(daemon, "the spool is gone", "");
	else
		course = FAILED;
	gather_free(&daemon->gathering);
	report_free(&daemon->report);
	tenancies_free(&daemon->tenancies);
	host_close(&daemon->host);
	lease_yield_spool(&daemon->lease);
	spool_close(&daemon->spool);
	daemon->beat_due = 0;
	daemon->health.fresh = daemon->health.known;
	return getuid() == 0 && seteuid(0) == -1 ? error_sys(e, "become root again") : course;
}

static enum course
persist(struct daemon *daemon, struct error *e)
{
	struct pollfd signals = { daemon->signals, .events = POLLIN };
	struct error last = { "" };
	enum course course;

	while ((course = attend_spool(daemon, e)) == FAILED && daemon->served) {
		if (!same(e->text, last.text)) {
			last = *e;
			error_write(e, "jobs go on, and the daemon keeps trying", "%s", last.text);
			daemon->options->log(e->text);
		}
		if (poll(&signals, 1, 1000) == 1 && told_to_stop(daemon))
			return LEAVE;
	}
	return course;
}

/* The host's half of the lease is kept through an outage, or a second daemon would be started. */
static enum course
occupy_host(struct daemon *daemon, struct error *e)
{
	const char *name = pool_printf(&daemon->pool, NODE_LEASE_PREFIX "%s", daemon->host.node);
	enum course course = lease_take_host(&daemon->lease, name, e);

	if (course == GO_ON)
		course = persist(daemon, e);
	else if (course == LEAVE)
		leave_to_rival(daemon);
	lease_release(&daemon->lease);
	return course;
}

/* Only a host whose name has dots needs the spool to learn which form the site uses. */
static const char *
default_node(struct pool *pool)
{
	const char *name = host_node_name(NULL, pool);
	char whole[HOST_NAME_MAX + 1] = "";
	struct spool spool;
	struct error later;

	gethostname(whole, sizeof whole - 1);
	if (same(whole, name))
		return name;
	if (spool_open(&spool, &later) == 0)
		name = host_node_name(&spool.state, pool);
	spool_close(&spool);
	return name;
}

int
daemon_run(const struct daemon_options *options, struct error *e)
{
	struct daemon daemon = { .options = options,
		.signals = -1,
		.upkeep_due = FOREVER,
		.host = { .title = options->title, .dir = -1, .current = -1 } };
	int rc = take_process(&daemon, e);

	daemon.host.node = options->node != NULL ? pool_strdup(&daemon.pool, options->node)
						 : default_node(&daemon.pool);
	if (rc == 0 && !name_valid(daemon.host.node))
		rc = error_set(e, "'%s' cannot be the name of a node", daemon.host.node);
	if (rc == 0 && (rc = machine_detect(&daemon.host.machine, e)) == 0)
		rc = occupy_host(&daemon, e);
	close_quietly(daemon.signals);
	health_free(&daemon.health);
	machine_free(&daemon.host.machine);
	pool_free(&daemon.pool);
	return rc;
}
