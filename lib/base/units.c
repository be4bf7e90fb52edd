#include <ctype.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

#include "base/text.h"
#include "base/units.h"

static const char SIZE_PREFIXES[] = "kmgtp";

static const struct {
	const char *names;
	usec_t span;
} time_units[] = {
	{ "w,week,weeks", 7 * DAY },
	{ "d,day,days", DAY },
	{ "h,hr,hrs,hour,hours", HOUR },
	{ "m,min,mins,minute,minutes", MINUTE },
	{ "s,sec,secs,second,seconds", SECOND },
	{ "ms,msec", MILLISECOND },
	{ "us,usec", 1 },
};

static const char *
skip_blanks(const char *at)
{
	return at + strspn(at, " \t\r\n");
}

bool
digits_scan(const char **at, uint64_t *number)
{
	const char *first = *at;

	for (*number = 0; **at >= '0' && **at <= '9'; ++*at)
		if (__builtin_mul_overflow(*number, 10, number) ||
			__builtin_add_overflow(*number, **at - '0', number))
			return false;
	return *at != first;
}

/* strtold would also take "nan", "0x1d" and "1e3", and costs a command two page faults. */
static bool
decimal_scan(const char **at, long double *value)
{
	const char *point = *at + strspn(*at, DIGITS);
	size_t decimals = *point == '.' ? strspn(point + 1, DIGITS) : 0;
	const char *end = point + (*point == '.') + decimals;
	long double fraction = 0;

	*value = 0;
	if ((point == *at && decimals == 0) || *end == '.')
		return false;
	for (; *at < point; ++*at)
		*value = *value * 10 + (**at - '0');
	for (; decimals > 0; decimals--)
		fraction = (fraction + (point[decimals] - '0')) / 10;
	*value += fraction;
	*at = end;
	return true;
}

/* Copies the next run of letters in lower case, and moves past it and its blanks. */
static struct short_text
word_scan(const char **at)
{
	struct short_text word = { 0 };

	*at = skip_blanks(*at);
	for (size_t i = 0; isalpha((unsigned char)**at) && i < sizeof word.text - 1; i++)
		word.text[i] = tolower((unsigned char)*(*at)++);
	*at = skip_blanks(*at);
	return word;
}

int
number_parse(const char *text, int64_t least, int64_t most, int64_t *number, struct error *e)
{
	const char *sign = skip_blanks(text), *at = sign + (*sign == '-' || *sign == '+');
	uint64_t digits;

	if (digits_scan(&at, &digits) && *skip_blanks(at) == '\0' && digits <= INT64_MAX) {
		*number = *sign == '-' ? -(int64_t)digits : (int64_t)digits;
		if (*number >= least && *number <= most)
			return 0;
	}
	return error_set(
		e, "'%s' is not a whole number from %" PRId64 " to %" PRId64, text, least, most);
}

int
bool_parse(const char *text, bool *value, struct error *e)
{
	const char *rest = text;
	struct short_text word = word_scan(&rest);
	const char *said = *rest == '\0' ? word.text : strchr(text, ',') ? "" : text;

	*value = list_has("true,t,yes,y,on,1", said);
	if (*value || list_has("false,f,no,n,off,0", said))
		return 0;
	return error_set(e, "'%s' is neither true nor false", text);
}

/* M:S, H:M:S or D-H:M:S. */
static bool
clock_face_scan(const char *at, long double *total)
{
	long double days = 0, field;
	bool dated = strchr(at, '-') != NULL;
	int fields = 0;

	if (dated && (!decimal_scan(&at, &days) || *at++ != '-'))
		return false;
	for (*total = 0; decimal_scan(&at, &field); at++) {
		*total = *total * 60 + field * SECOND;
		fields++;
		if (*at != ':') {
			*total += days * DAY;
			return *skip_blanks(at) == '\0' && (fields == 3 || (fields == 2 && !dated));
		}
	}
	return false;
}

/* Amounts with units, largest first, or one bare number of seconds. */
static bool
amounts_scan(const char *at, long double *total)
{
	size_t unit = 0;
	long double amount;

	for (*total = 0; decimal_scan(&at, &amount); unit++) {
		struct short_text word = word_scan(&at);

		if (unit == 0 && *word.text == '\0' && *at == '\0')
			word = (struct short_text){ "s" };
		while (unit < COUNT(time_units) && !list_has(time_units[unit].names, word.text))
			unit++;
		if (unit == COUNT(time_units))
			return false;
		*total += amount * time_units[unit].span;
		if (*at == '\0')
			return true;
	}
	return false;
}

int
duration_parse(const char *text, usec_t *span, struct error *e)
{
	long double total;

	if (!(strchr(text, ':') ? clock_face_scan : amounts_scan)(skip_blanks(text), &total))
		return error_set(
			e, "'%s' is not a duration, such as 90s, 15m, 2h or 1:30:00", text);
	if (total > DURATION_MAX)
		return error_set(e, "'%s' is longer than the limit of 100 years", text);
	*span = total + 0.5L;
	return 0;
}

int
age_parse(const char *text, usec_t *span, struct error *e)
{
	const char *unit = skip_blanks(text);
	struct short_text word;
	long double amount;

	if (duration_parse(text, span, e) == -1)
		return -1;
	decimal_scan(&unit, &amount);
	word = word_scan(&unit);
	if (amount == 0 || *unit != '\0')
		return 0;
	if (*word.text == '\0')
		return error_set(e, "'%s' could mean seconds or days: write %Lgs or %Lgd", text,
			amount, amount);
	if (same(word.text, "m"))
		return error_set(e, "'%s' could mean minutes or months: write %Lgmin or %Lgd", text,
			amount, 30 * amount);
	return 0;
}

int
size_parse(const char *text, uint64_t *bytes, struct error *e)
{
	const char *at = skip_blanks(text), *prefix, *suffix;
	struct short_text unit;
	long double amount;
	bool numeric = decimal_scan(&at, &amount);

	unit = word_scan(&at);
	suffix = unit.text;
	if (numeric && *at == '\0' && *suffix == '\0' && amount != 0)
		return error_set(
			e, "the size '%s' needs a unit, as in %smb or %sgb", text, text, text);
	if (*suffix != '\0' && (prefix = strchr(SIZE_PREFIXES, *suffix)) != NULL) {
		amount *= KIB << 10 * (prefix - SIZE_PREFIXES);
		suffix += 1 + (suffix[1] == 'i');
	}
	if (!numeric || *at != '\0' || (*suffix != '\0' && !same(suffix, "b")))
		return error_set(e, "'%s' is not a size, such as 512mb or 4gb", text);
	if (amount > GIB * GIB)
		return error_set(e, "'%s' is larger than the limit of 1024pb", text);
	*bytes = amount + 0.5L;
	return 0;
}

bool
quantity_parse(const char *text, uint64_t *quantity)
{
	const char *end = text;
	struct error e;

	return (digits_scan(&end, quantity) && *end == '\0') || size_parse(text, quantity, &e) == 0;
}

/* False for a day that the month lacks, which mktime would carry into the next. */
static bool
seconds_of(struct tm fields, bool zoned, time_t *seconds)
{
	long offset = fields.tm_gmtoff;
	int day = fields.tm_mday;

	fields.tm_isdst = -1;
	*seconds = zoned ? timegm(&fields) - offset : mktime(&fields);
	return fields.tm_mday == day && *seconds > 0;
}

int
time_parse(const char *text, usec_t now, usec_t *when, struct error *e)
{
	static const char *const forms[] = { "%H:%M", "%H:%M:%S", "%F", "%FT%H:%M", "%F %H:%M",
		"%FT%T", "%F %T", "%FT%H:%M%z", "%FT%T%z", "%F %T %z" };
	time_t seconds, today = now / SECOND;
	usec_t span = 0;

	if (*text == '+' && duration_parse(text + 1, &span, e) == -1)
		return -1;
	*when = now + span;
	if (*text == '+' || strcasecmp(text, "now") == 0)
		return 0;
	for (size_t i = 0; i < COUNT(forms); i++) {
		struct tm fields;
		const char *end;

		localtime_r(&today, &fields);
		fields.tm_hour = fields.tm_min = fields.tm_sec = 0;
		if ((end = strptime(text, forms[i], &fields)) == NULL || *end != '\0' ||
			!seconds_of(fields, strstr(forms[i], "%z") != NULL, &seconds))
			continue;
		if (seconds < today && strstr(forms[i], "%F") == NULL) {
			fields.tm_mday++;
			seconds_of(fields, false, &seconds);
		}
		*when = seconds * SECOND;
		return 0;
	}
	return error_set(e, "'%s' is not a time, such as 18:00, 2027-03-01T18:00 or +2h", text);
}

int
signal_parse(const char *text, int *signal, struct error *e)
{
	const char *name = strncasecmp(text, "SIG", 3) == 0 ? text + 3 : text;
	int64_t number = 0;

	if (number_parse(text, 1, SIGRTMAX, &number, e) == 0) {
		*signal = number;
		return 0;
	}
	for (*signal = 1; *signal < SIGRTMIN; ++*signal)
		if (strcasecmp(name, signal_text(*signal).text) == 0)
			return 0;
	return error_set(e, "'%s' is not a signal, such as TERM, USR1 or 10", text);
}

struct short_text
duration_text(usec_t span)
{
	struct short_text out = { "0s" };
	char *at = out.text;

	for (size_t i = 1; time_units[i].span > SECOND; i++) {
		if (span >= time_units[i].span)
			at += sprintf(
				at, "%d%c", (int)(span / time_units[i].span), *time_units[i].names);
		span %= time_units[i].span;
	}
	if (span > 0) {
		at += sprintf(at, "%d.%06d", (int)(span / SECOND), (int)(span % SECOND));
		while (at[-1] == '0')
			at--;
		memcpy(at - (at[-1] == '.'), "s", 2);
	}
	return out;
}

struct short_text
size_text(uint64_t bytes)
{
	const char *prefix = SIZE_PREFIXES;
	struct short_text out;
	int scaled = 0;

	for (; bytes > 0 && bytes % KIB == 0 && prefix[scaled] != '\0'; scaled++)
		bytes /= KIB;
	snprintf(out.text, sizeof out.text, "%" PRIu64 "%.*sb", bytes, scaled > 0,
		&prefix[MAX(scaled, 1) - 1]);
	return out;
}

struct short_text
size_rounded(uint64_t bytes)
{
	const char *prefix = SIZE_PREFIXES;
	double amount = (double)bytes / KIB;
	struct short_text out;

	if (bytes < KIB)
		return size_text(bytes);
	for (; amount >= KIB && prefix[1] != '\0'; prefix++)
		amount /= KIB;
	snprintf(out.text, sizeof out.text, "%.*g%cb", amount < 100 ? 3 : 4, amount, *prefix);
	return out;
}

struct short_text
time_in_form(usec_t when, const char *form)
{
	time_t seconds = when / SECOND;
	struct short_text out;
	struct tm fields;

	strftime(out.text, sizeof out.text, form, localtime_r(&seconds, &fields));
	return out;
}

struct short_text
time_text(usec_t when)
{
	return time_in_form(when, "%FT%T");
}

struct short_text
signal_text(int signal)
{
	const char *name = sigabbrev_np(signal);
	struct short_text out;

	if (name != NULL)
		snprintf(out.text, sizeof out.text, "%s", name);
	else
		snprintf(out.text, sizeof out.text, "%d", signal);
	return out;
}
