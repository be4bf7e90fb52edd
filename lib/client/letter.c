#include <ctype.h>
#include <grp.h>
#include <pwd.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/program.h"
#include "base/units.h"
#include "client/letter.h"
#include "describe/notes.h"

enum { SUBJECT_NAME_MAX = 60, VALUE_COLUMN = 9, SENDMAIL_SECONDS = 600 };

/* Only letters, digits and a few marks of a user's text reach a header. */
static void
add_headers(struct buf *out, const struct letter *letter, const struct words *to)
{
	const char *name = state_text(letter->state, letter->job->name);

	for (size_t i = 0; i < to->count; i++)
		buf_printf(out, "%s%s", i == 0 ? "To: " : ",\n ", to->word[i]);
	buf_printf(out, "\nSubject: creel job %u", letter->job->id);
	if (letter->job->array && letter->run != NULL)
		buf_printf(out, ".%u", letter->run->task);
	buf_puts(out, " (");
	for (const char *at = name; *at != '\0' && at < name + SUBJECT_NAME_MAX; at++)
		buf_putc(out, isalnum((unsigned char)*at) || strchr(" .+-_", *at) ? *at : '_');
	buf_printf(out, ") %s\n",
		letter->outcome == JOB_RUNNING ? "started" : job_state_name(letter->outcome));
	buf_puts(out,
		"Auto-Submitted: auto-generated\nMIME-Version: 1.0\n"
		"Content-Type: text/plain; charset=UTF-8\nContent-Transfer-Encoding: 8bit\n\n");
}

static void
add_facts(struct buf *out, const struct letter *letter)
{
	const struct state *state = letter->state;
	const struct job *job = letter->job;
	const struct run *run = letter->run;

	text_labelled(out, VALUE_COLUMN, "Name", state_text(state, job->name));
	text_labelled(out, VALUE_COLUMN, "State", job_state_name(letter->outcome));
	if (run == NULL) {
		text_labelled(out, VALUE_COLUMN, "Reason", state_text(state, job->reason));
		if (job->array)
			buf_printf(out, "Tasks:   %u\n", job->tasks);
		return;
	}
	text_labelled(out, VALUE_COLUMN, "Nodes", state_text(state, run->nodes));
	if (letter->outcome == JOB_RUNNING)
		return;
	text_labelled(out, VALUE_COLUMN, "Reason", state_text(state, run->reason));
	if (run->result.ran) {
		buf_printf(out, "Exit:    %u\n",
			run->result.signal ? 128 + run->result.signal : run->result.exit);
		text_labelled(out, VALUE_COLUMN, "Elapsed",
			duration_text(run->result.ended - run->result.started).text);
	}
	/* Until its other nodes have reported, these would be the first one's alone. */
	if (run->result.ran && job_state_final(run->state)) {
		text_labelled(out, VALUE_COLUMN, "CPU", duration_text(run->result.cpu_time).text);
		text_labelled(out, VALUE_COLUMN, "Memory", size_rounded(run->result.peak_mem).text);
	}
}

/* Root, though it has lent its powers to the spool's account, sends as the job's owner. */
static bool
become(const struct passwd *owner)
{
	if (getuid() != 0)
		return true;
	return seteuid(0) == 0 && initgroups(owner->pw_name, owner->pw_gid) == 0 &&
		setgid(owner->pw_gid) == 0 && setuid(owner->pw_uid) == 0;
}

/* Returns only if sendmail cannot be run. */
static void
exec_sendmail(const char *sendmail, const struct letter *letter, struct pool *pool)
{
	const struct passwd *owner = getpwuid(letter->job->uid);
	struct words to, command = words_split(pool, "sendmail -i --", " ");
	int input = memfd_create("mail", 0);
	struct buf message = { 0 };

	if (owner == NULL || !become(owner))
		return;
	to = words_split(pool, letter->recipients ? letter->recipients : owner->pw_name, ",");
	/* Any user can write any note, so what submission checked is checked again. */
	for (size_t i = 0; i < to.count; i++) {
		if (!mail_address_valid(to.word[i]))
			return;
		words_add(&command, pool, to.word[i]);
	}
	add_headers(&message, letter, &to);
	add_facts(&message, letter);
	if (write_all(input, message.data, message.length) == 0 && lseek(input, 0, SEEK_SET) == 0 &&
		dup2(input, STDIN_FILENO) != -1 &&
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO) != -1) {
		closefrom(STDERR_FILENO + 1);
		signals_unblock();
		alarm(SENDMAIL_SECONDS);
		execve(sendmail, command.word,
			(char *[]){ "PATH=/usr/sbin:/usr/bin:/sbin:/bin", NULL });
	}
	buf_free(&message);
}

/* The grandchild is nobody's to wait for, so a slow mail system holds nothing up. */
void
letter_post(const char *sendmail, const struct letter *letter)
{
	pid_t child = fork();

	if (child == 0) {
		if (fork() == 0)
			exec_sendmail(sendmail, letter, &(struct pool){ 0 });
		_exit(0);
	}
	if (child != -1)
		waitpid(child, NULL, 0);
}
