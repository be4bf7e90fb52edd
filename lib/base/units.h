/* Numbers, durations, sizes, times and signals, as people type and read them. */
#ifndef CREEL_BASE_UNITS_H
#define CREEL_BASE_UNITS_H

#include <stdbool.h>

#include "base/clock.h"
#include "base/error.h"

#define KIB ((uint64_t)1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)
#define DURATION_MAX (36500 * DAY)

/* Reads the digits at *at and moves past them. False if there are none, or too many. */
bool digits_scan(const char **at, uint64_t *number);

int number_parse(const char *text, int64_t least, int64_t most, int64_t *number, struct error *e);
/* true, yes, on, 1 and their opposites, in any case. */
int bool_parse(const char *text, bool *value, struct error *e);
/* 0.4, 50ms, 15m, 1h30m, "2 hours", M:S, H:M:S, D-H:M:S. A bare number is seconds. */
int duration_parse(const char *text, usec_t *span, struct error *e);
/* The same where days or months may be meant, so that neither 7 nor 3m will do. */
int age_parse(const char *text, usec_t *span, struct error *e);
/* 512mb, 1.5G, 4GiB: powers of 1024. Only 0 needs no unit. */
int size_parse(const char *text, uint64_t *bytes, struct error *e);
/* A size, or a count, which has no unit. */
bool quantity_parse(const char *text, uint64_t *quantity);
/* HH:MM (the next one), an ISO date or time (local unless it says), "now" or +DURATION. */
int time_parse(const char *text, usec_t now, usec_t *when, struct error *e);
/* USR1, sigusr1 or 10. */
int signal_parse(const char *text, int *signal, struct error *e);

/* Returned by value, for use within one expression: printf("%s", size_text(n).text). */
struct short_text {
	char text[40];
};

struct short_text duration_text(usec_t span);   /* 1h30m, 0.4s: exact, and parses back */
struct short_text size_text(uint64_t bytes);    /* 4gb, 1536mb: exact, and parses back */
struct short_text size_rounded(uint64_t bytes); /* 1.5gb */
struct short_text time_text(usec_t when);       /* 2027-01-02T11:30:00, local */
struct short_text signal_text(int signal);      /* TERM */
/* Local time, in a form of strftime's that fits. */
struct short_text time_in_form(usec_t when, const char *form);

#endif
