/*
 * Other systems' words, as creel's options. The readers of #PBS and #SBATCH lines, SAGA, JSDL and
 * RSL each cut their source into phrases, and have a table that says what each name means.
 */
#ifndef CREEL_DESCRIBE_PHRASE_H
#define CREEL_DESCRIBE_PHRASE_H

#include "base/document.h"
#include "describe/description.h"

/* One name, and its value. */
struct phrase {
	struct description *job;
	struct pool *pool;
	struct error *e;
	const char *origin; /* for messages: "job.sh:3: #PBS -N", "job.rsl:1:2: count" */
	const char *name;
	const char *value;  /* NULL for a flag; several are joined with commas */
	const char *option; /* from its meaning */
	void *context;      /* what a dialect keeps between phrases */

	struct words words; /* the several texts of a value */

	/* Only in a job file. */
	struct jobfile *file;
	const struct item *item; /* the value as it was parsed */
};

/* It may rewrite the phrase and pass it on to another. Its messages leave out the origin. */
typedef int translator(struct phrase *phrase);

/* A table of these ends with NULL names, for any other name. */
struct meaning {
	const char *names; /* with commas */
	translator *translate;
	const char *option; /* creel's, unless the translator says otherwise */
};

const struct meaning *meaning_find(const struct meaning *table, const char *name);
int phrase_translate(struct phrase phrase, const struct meaning *meaning);

/* Sets an option. A job file may set each only once. */
int phrase_set(const struct phrase *phrase, const char *option, const char *value);
#define phrase_setf(phrase, option, ...) \
	phrase_set(phrase, option, pool_printf((phrase)->pool, __VA_ARGS__))
/* Notes what creel cannot do. That refuses the job later, unless the site ignores the name. */
int phrase_unmet(const struct phrase *phrase, const char *name, const char *why);

/* The value is the option's; or so it is, once a bare number has been given this unit. */
translator as_option, as_seconds, as_minutes, as_bytes, as_megabytes;
/* Each of the words is a value of the option. */
translator as_each;
translator as_nothing;
/* For these, the meaning's option is the reason. The last two are met by the submitter's own. */
translator as_unmet, as_user, as_group;

#endif
