/* A failing function returns -1 and leaves a message here for a command to print. */
#ifndef CREEL_BASE_ERROR_H
#define CREEL_BASE_ERROR_H

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

struct error {
	char text[1024]; /* one line, with control characters made visible */
};

/* Shows a line, as warnx does: for library code that has something to say and goes on. */
typedef void teller(const char *format, ...) PRINTF_LIKE(1);

void error_write(struct error *e, const char *tail, const char *format, ...) PRINTF_LIKE(3);
const char *error_errno(void);

/* Each is -1 and keeps errno. They are macros so that the analyser sees the value. */
#define error_set(e, ...) (error_write(e, "", __VA_ARGS__), -1)
/* Adds ": " and the meaning of errno. */
#define error_sys(e, ...) (error_write(e, error_errno(), __VA_ARGS__), -1)
/* Puts a context and ": " before the message that is there. */
#define error_wrap(e, ...) (error_write(e, (e)->text, __VA_ARGS__), -1)

#endif
