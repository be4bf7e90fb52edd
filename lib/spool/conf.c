#include <confuse.h>
#include <errno.h>
#include <pwd.h>
#include <sys/stat.h>

#include "base/directory.h"
#include "base/units.h"
#include "model/state.h"
#include "spool/conf.h"

enum { CONF_SIZE_MAX = 65536 };

enum kind { PATH, FLAG, SPAN, SPAN_OR_ZERO, SMALL_NUMBER };

#define KEY(member, kind, fallback) \
	{ \
		.name = #member, offsetof(struct conf, member), kind, fallback \
	}

static const struct key {
	const char *name;
	size_t offset;
	enum kind kind;
	int64_t fallback;
} keys[] = {
	KEY(spool, PATH, 0),
	KEY(state_dir, PATH, 0),
	KEY(tmp_dir, PATH, 0),
	KEY(no_cgroups, FLAG, 0),
	KEY(prologue, PATH, 0),
	KEY(epilogue, PATH, 0),
	KEY(health_check, PATH, 0),
	KEY(hook_timeout, SPAN, 5 * MINUTE),
	KEY(health_interval, SPAN, 5 * MINUTE),
	KEY(sendmail, PATH, 0),
	KEY(apbasil, PATH, 0),
	KEY(alps_release_wait_time, SPAN, 400 * MILLISECOND),
	KEY(alps_release_jitter, SPAN_OR_ZERO, 120 * MILLISECOND),
	KEY(alps_release_timeout, SPAN, 10 * MINUTE),
	KEY(alps_request_timeout, SPAN, 0),
	KEY(alps_inventory_interval, SPAN, MINUTE),
	KEY(alps_max_requests, SMALL_NUMBER, 16),
};

static int
key_set(struct conf *conf, const struct key *key, const char *value, struct error *e)
{
	void *member = (char *)conf + key->offset;

	switch (key->kind) {
	case PATH:
		*(const char **)member = empty(value) ? NULL : pool_strdup(&conf->pool, value);
		if (!empty(value) && *value != '/')
			return error_set(e, "'%s' is not a path that starts with /", value);
		return 0;
	case FLAG:
		return bool_parse(value, member, e);
	case SMALL_NUMBER:
		return number_parse(value, 1, 256, member, e);
	default:
		if (duration_parse(value, member, e) == -1)
			return -1;
		if (key->kind == SPAN && *(usec_t *)member == 0)
			return error_set(e, "'%s' is less than a microsecond", value);
		return 0;
	}
}

static const struct key *
key_named(const char *name)
{
	for (const struct key *key = keys; key < keys + COUNT(keys); key++)
		if (strcasecmp(key->name, name) == 0)
			return key;
	return NULL;
}

int
conf_set(struct conf *conf, const char *name, const char *value, struct error *e)
{
	const struct key *key = key_named(name);

	return key != NULL ? key_set(conf, key, value, e) : error_set(e, "no such key '%s'", name);
}

/* libconfuse passes no context to this, so the message travels in the comment that it frees. */
static void
keep_complaint(cfg_t *parser, const char *format, va_list args)
{
	if (parser->comment == NULL && vasprintf(&parser->comment, format, args) == -1)
		abort();
}

static int
complaint(const cfg_t *parser, const char *line, const char *typed, struct error *e)
{
	const char *names[COUNT(keys)], *nearest;

	if (strstr(line, "\xc2\xa0") != NULL)
		return error_set(e, "the line holds a no-break space; use a plain one");
	for (size_t i = 0; i < COUNT(keys); i++)
		names[i] = keys[i].name;
	if ((nearest = text_nearest(typed, names, COUNT(keys))) == NULL)
		return error_set(e, "no such key '%s'", typed);
	if (strcasecmp(nearest, typed) != 0)
		return error_set(e, "no such key '%s'; did you mean '%s'?", typed, nearest);
	return error_set(e, "%s; write %s = \"VALUE\", alone on its line",
		parser->comment ?: "malformed", nearest);
}

/* libconfuse copies each key that it is told of, so it is told only of the line's own. */
static int
line_parse(struct conf *conf, const char *line, struct error *e)
{
	const char *typed = pool_strndup(&conf->pool, line, strcspn(line, "=: \t\r"));
	const struct key *key = key_named(typed);
	cfg_opt_t options[] = { CFG_STR(key != NULL ? key->name : NULL, NULL, CFGF_NODEFAULT),
		CFG_END() };
	cfg_t *parser = cfg_init(options, CFGF_NOCASE);
	int rc = 0;

	if (parser == NULL)
		abort();
	cfg_set_error_function(parser, keep_complaint);
	if (cfg_parse_buf(parser, line) != CFG_SUCCESS)
		rc = complaint(parser, line, typed, e);
	else if (key != NULL && key_set(conf, key, cfg_getstr(parser, key->name) ?: "", e) == -1)
		rc = error_wrap(e, "%s", key->name);
	cfg_free(parser);
	return rc;
}

/* Line by line, because libconfuse miscounts lines after a comment. */
static int
text_parse(struct conf *conf, struct buf *text, struct error *e)
{
	char *rest = text_of_file(text, conf->path, e), *line;
	const char *line_end;

	if (rest == NULL)
		return -1;
	line_end = text_line_end(rest);
	for (int number = 1; (line = strsep(&rest, line_end)) != NULL; number++) {
		line += strspn(line, " \t\r");
		if (*line != '\0' && *line != '#' && line_parse(conf, line, e) == -1)
			return error_wrap(e, "%s:%d", conf->path, number);
	}
	return 0;
}

/* Returns 1 if it was read, and 0 if it is not there and need not be. */
static int
file_load(struct conf *conf, const char *path, bool needed, struct error *e)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), rc;
	struct buf text = { 0 };
	struct stat info;

	if (fd == -1 && !needed && (errno == ENOENT || errno == ENOTDIR || errno == EACCES))
		return 0;
	conf->path = pool_strdup(&conf->pool, path);
	if (fd == -1 || fstat(fd, &info) == -1 || read_all(fd, CONF_SIZE_MAX, &text) == -1)
		rc = error_sys(e, "%s", path);
	else if (getuid() == 0 && text.length > 0 && S_ISREG(info.st_mode) &&
		(info.st_uid != 0 || info.st_mode & S_IWOTH ||
			(info.st_mode & S_IWGRP && info.st_gid != 0)))
		rc = error_set(
			e, "%s names programs that root runs, so only root may write to it", path);
	else
		rc = text_parse(conf, &text, e);
	close_quietly(fd);
	buf_free(&text);
	errno = EINVAL;
	return rc == -1 ? -1 : 1;
}

static const char *
xdg_path(struct conf *conf, const char *variable, const char *in_home, const char *name)
{
	const char *base = getenv(variable), *home = getenv("HOME");
	const struct passwd *account;

	if (base != NULL && *base == '/')
		return pool_printf(&conf->pool, "%s/creel/%s", base, name);
	if (empty(home))
		home = (account = getpwuid(getuid())) != NULL ? account->pw_dir : "";
	return pool_printf(&conf->pool, "%s/%s/creel/%s", home, in_home, name);
}

int
conf_load(struct conf *conf, struct error *e)
{
	const char *named = getenv("CREEL_CONF"), *spool = getenv("CREEL_SPOOL");
	char *here;
	int found;

	*conf = (struct conf){ 0 };
	for (const struct key *key = keys; key < keys + COUNT(keys); key++)
		if (key->fallback != 0)
			*(int64_t *)((char *)conf + key->offset) = key->fallback;
	if (!empty(named))
		found = file_load(conf, named, true, e);
	else
		found = file_load(
			conf, xdg_path(conf, "XDG_CONFIG_HOME", ".config", "creel.conf"), false, e);
	if (found == 0)
		found = file_load(conf, SYSCONFDIR "/creel.conf", false, e);
	if (found == -1)
		return -1;
	conf->sendmail = conf->sendmail ?: "/usr/sbin/sendmail";
	if (empty(spool))
		spool = conf->spool ? conf->spool
				    : xdg_path(conf, "XDG_STATE_HOME", ".local/state", "spool");
	if (*spool == '/') {
		conf->spool = pool_strdup(&conf->pool, spool);
		return 0;
	}
	if ((here = getcwd(NULL, 0)) == NULL)
		return error_sys(e, "find the spool %s", spool);
	conf->spool = path_join(&conf->pool, here, spool);
	free(here);
	return 0;
}

void
conf_free(struct conf *conf)
{
	pool_free(&conf->pool);
	*conf = (struct conf){ 0 };
}

/* Anyone could have made it first in a directory such as /var/tmp. */
static int
private_dir_make(const char *path, struct error *e)
{
	struct stat info;

	if (lstat(path, &info) == -1 &&
		(directory_make(path, 0711, e) == -1 || lstat(path, &info) == -1))
		return error_sys(e, "make directory %s", path);
	if (!S_ISDIR(info.st_mode) || info.st_uid != geteuid() || info.st_mode & 022)
		return error_set(e,
			"%s is not yours alone; remove it, or set state_dir in creel.conf", path);
	return 0;
}

int
conf_private_dir(const struct conf *conf, const char *name, struct buf *path, struct error *e)
{
	const char *usual = geteuid() == 0 ? "/var/lib" : "/var/tmp";
	struct buf whole = { 0 };
	int fd = -1;

	buf_printf(&whole, "%s/creel-%u", conf->state_dir ? conf->state_dir : usual, geteuid());
	if (private_dir_make(whole.data, e) == 0) {
		buf_join(&whole, '/', name);
		if (private_dir_make(whole.data, e) == 0 &&
			(fd = open(whole.data, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) == -1)
			(void)error_sys(e, "%s", whole.data);
	}
	if (path != NULL)
		buf_puts(path, whole.data);
	buf_free(&whole);
	return fd;
}

int
conf_host_dir(const struct conf *conf, struct buf *path, struct error *e)
{
	char name[32];

	snprintf(name, sizeof name, "path-%08x", text_hash(conf->spool));
	return conf_private_dir(conf, name, path, e);
}
