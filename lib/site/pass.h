/* Runs the scheduler: gathers what plan() must know, and appends what it decides. */
#ifndef CREEL_SITE_PASS_H
#define CREEL_SITE_PASS_H

#include "sched/plan.h"
#include "site/config.h"
#include "site/sightings.h"
#include "spool/lease.h"

/* The caller fills in the first part, and zeroes the rest. */
struct scheduler {
	bool dry_run;
	void (*warn)(const char *message);
	/* If not NULL, told of each record before it is appended. */
	void (*decided)(const struct record *record);

	struct spool spool;
	struct lease lease;
	struct plan plan;
	struct config_watch config;
	struct sightings sightings;
	int host_dir;
	bool opened, watching;
	uint64_t planned; /* how many records the last plan that changed nothing had seen */
	usec_t look_due, clean_due, upkeep_due;
};

/* Returns 0 if another scheduler is at work; lease.rival then says which. */
int scheduler_open(struct scheduler *scheduler, struct error *e);
int scheduler_pass(struct scheduler *scheduler, struct error *e);
/* Makes a pass at each change or deadline, until it is replaced or stop_fd can be read. */
int scheduler_watch(struct scheduler *scheduler, int stop_fd, struct error *e);
void scheduler_close(struct scheduler *scheduler);

#endif
