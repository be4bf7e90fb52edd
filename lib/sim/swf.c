#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#include "base/units.h"
#include "sim/swf.h"

enum {
	FIELD_NUMBER,
	FIELD_SUBMIT,
	FIELD_WAIT,
	FIELD_RUN,
	FIELD_GIVEN,
	FIELD_CPU_TIME,
	FIELD_USED_KB,
	FIELD_ASKED,
	FIELD_ESTIMATE,
	FIELD_ASKED_KB,
	FIELD_STATUS,
	FIELD_USER,
	FIELD_QUEUE = 14,
	FIELDS = 18
};

#define BLANKS " \t\r\n"
#define VALUE_MAX 1e12

static void
read_comment(struct trace *trace, const char *line)
{
	const char *at;
	uint64_t number;

	line += strspn(line, BLANKS);
	if ((at = strchr(line, ':')) == NULL)
		return;
	at += 1 + strspn(at + 1, BLANKS);
	if (!digits_scan(&at, &number))
		return;
	at += strspn(at, BLANKS);
	if (strncasecmp(line, "MaxProcs:", strlen("MaxProcs:")) == 0 && number <= INT32_MAX)
		trace->processors = number;
	else if (strncasecmp(line, "Queue:", strlen("Queue:")) == 0 && number < SWF_QUEUES_MAX)
		trace->queues[number] = pool_strndup(&trace->pool, at, strcspn(at, BLANKS));
}

static int
read_fields(const char *line, double field[FIELDS], struct error *e)
{
	int count = 0;

	for (char *end; *(line += strspn(line, BLANKS)) != '\0' && *line != ';'; line = end) {
		const char *digits = line + (*line == '-');
		uint64_t whole;

		if (count == FIELDS)
			return error_set(e, "a job has %d fields, and here are more", FIELDS);
		/* Nearly all are whole numbers, and strtod takes ten times as long over them. */
		if (digits_scan(&digits, &whole) && isspace((unsigned char)*digits)) {
			field[count] = *line == '-' ? -(double)whole : (double)whole;
			end = (char *)digits;
		} else {
			field[count] = strtod(line, &end);
		}
		if (end == line || strchr(BLANKS ";", *end) == NULL ||
			!(fabs(field[count]) <= VALUE_MAX))
			return error_set(e, "field %d, '%.*s', is not a number within %g",
				count + 1, (int)MIN(strcspn(line, BLANKS), 40), line, VALUE_MAX);
		count++;
	}
	return count < FIELDS ? error_set(e, "a job has %d fields, not %d", FIELDS, count) : 0;
}

static int
read_job(struct trace *trace, const char *line, size_t number, struct error *e)
{
	double field[FIELDS];

	if (read_fields(line, field, e) == -1)
		return -1;
	if (trace->count == SWF_JOBS_MAX)
		return error_set(e, "more than the limit of %d jobs", SWF_JOBS_MAX);
	if (fmax(field[FIELD_SUBMIT], fmax(field[FIELD_RUN], field[FIELD_ESTIMATE])) * SECOND >
		DURATION_MAX)
		return error_set(e, "a time is over 100 years: they must be in seconds");
	*PUSH(trace->jobs, trace->count) = (struct swf_job){
		.submit = llround(field[FIELD_SUBMIT] * SECOND),
		.run = llround(field[FIELD_RUN] * SECOND),
		.estimate = llround(field[FIELD_ESTIMATE] * SECOND),
		.size = field[FIELD_ASKED] > 0 ? field[FIELD_ASKED] : field[FIELD_GIVEN],
		.user = field[FIELD_USER],
		.queue = field[FIELD_QUEUE],
		.asked_kb = field[FIELD_ASKED_KB],
		.line = number,
	};
	return 0;
}

static int
read_line(struct trace *trace, const char *line, size_t number, struct error *e)
{
	if (number == 1 &&
		(text_after(line, "\x1f\x8b") || text_after(line, "\3757zXZ") ||
			text_after(line, "BZh")))
		return error_set(e, "it is compressed: pipe it from gzip, xz or bzip2 -dc to '-'");
	if (number == 1 && text_is_wide(line))
		return error_set(e, "it is UTF-16: save it as UTF-8");
	line = text_after(line, BYTE_ORDER_MARK) ?: line;
	line += strspn(line, BLANKS);
	if (*line == ';')
		read_comment(trace, line + 1);
	return *line == ';' || *line == '\0' ? 0 : read_job(trace, line, number, e);
}

/* A line may end in LF, CRLF or CR. Returns its length, or -1 at the end of the file. */
static ssize_t
next_line(FILE *stream, char line[SWF_LINE_MAX + 2])
{
	ssize_t length = 0;
	int byte = 0;

	while (length < SWF_LINE_MAX && (byte = getc_unlocked(stream)) != EOF && byte != '\n' &&
		byte != '\r')
		line[length++] = byte;
	if (byte == '\r' && (byte = getc(stream)) != '\n')
		ungetc(byte, stream);
	line[length] = '\n';
	line[length + 1] = '\0';
	return byte == EOF && length == 0 ? -1 : length;
}

int
swf_read(struct trace *trace, FILE *stream, const char *name, struct error *e)
{
	char line[SWF_LINE_MAX + 2];
	ssize_t length;

	for (size_t number = 1; (length = next_line(stream, line)) != -1; number++) {
		if (read_line(trace, line, number, e) == -1)
			return error_wrap(e, "%s:%zu", name, number);
		if (memchr(line, '\0', length) != NULL)
			return error_set(
				e, "%s:%zu: it holds a NUL byte, so it is not text", name, number);
		if (length == SWF_LINE_MAX)
			return error_set(e, "%s:%zu: a line must be under %d bytes", name, number,
				SWF_LINE_MAX);
	}
	if (ferror(stream))
		return error_sys(e, "read %s", name);
	trace_sort(trace);
	return 0;
}

static int
by_arrival(const void *a, const void *b)
{
	const struct swf_job *x = a, *y = b;

	if (x->submit != y->submit)
		return x->submit < y->submit ? -1 : 1;
	return (x->line > y->line) - (x->line < y->line);
}

void
trace_sort(struct trace *trace)
{
	if (trace->count > 0)
		qsort(trace->jobs, trace->count, sizeof *trace->jobs, by_arrival);
}

/* Upwards, since a job that took no time would be dropped. */
static int64_t
seconds_up(usec_t span)
{
	return span < 0 ? -1 : howmany(span, SECOND);
}

void
swf_write(const struct trace *trace, FILE *stream)
{
	fprintf(stream, "; Version: 2.2\n; Conversion: creel-acct %s\n", VERSION);
	fprintf(stream, "; UnixStartTime: %" PRId64 "\n; MaxJobs: %zu\n; MaxProcs: %" PRId64 "\n",
		trace->start / SECOND, trace->count, trace->processors);
	for (size_t i = 0; i < SWF_QUEUES_MAX; i++)
		if (trace->queues[i] != NULL)
			fprintf(stream, "; Queue: %zu %s\n", i, trace->queues[i]);
	for (size_t i = 0; i < trace->count; i++) {
		const struct swf_job *job = &trace->jobs[i];
		const int64_t fields[FIELDS] = { i + 1, job->submit / SECOND, job->wait / SECOND,
			seconds_up(job->run), job->size, seconds_up(job->cpu_time), job->used_kb,
			job->size, seconds_up(job->estimate), job->asked_kb, job->status, job->user,
			-1, -1, job->queue, -1, -1, -1 };

		for (int field = 0; field < FIELDS; field++)
			fprintf(stream, "%" PRId64 "%c", fields[field],
				field + 1 < FIELDS ? ' ' : '\n');
	}
}

void
trace_free(struct trace *trace)
{
	free(trace->jobs);
	pool_free(&trace->pool);
}
