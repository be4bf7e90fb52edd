#include <malloc.h>
#include <sys/socket.h>

#include "node/crew.h"
#include "node/scratch.h"
#include "node/shepherd.h"

static const struct timeval idle_most = { .tv_sec = 1 };

/* One byte, and one open file. */
struct parcel {
	struct msghdr message;
	struct iovec part;
	char byte;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static struct msghdr *
parcel_wrap(struct parcel *parcel)
{
	*parcel = (struct parcel){ .part = { &parcel->byte, 1 },
		.message = { .msg_iov = &parcel->part,
			.msg_iovlen = 1,
			.msg_control = parcel->control,
			.msg_controllen = sizeof parcel->control } };
	return &parcel->message;
}

void
hand_assign(struct hand *hand, int logbook)
{
	struct parcel parcel;
	struct cmsghdr *file = CMSG_FIRSTHDR(parcel_wrap(&parcel));

	file->cmsg_len = CMSG_LEN(sizeof logbook);
	file->cmsg_level = SOL_SOCKET;
	file->cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(file), &logbook, sizeof logbook);
	if (sendmsg(hand->line, &parcel.message, MSG_NOSIGNAL) != 1)
		shutdown(hand->line, SHUT_WR);
}

static int
await_logbook(int line)
{
	struct parcel parcel;
	int logbook = -1;

	if (recvmsg(line, parcel_wrap(&parcel), MSG_CMSG_CLOEXEC) == 1 &&
		CMSG_FIRSTHDR(&parcel.message) != NULL)
		memcpy(&logbook, CMSG_DATA(CMSG_FIRSTHDR(&parcel.message)), sizeof logbook);
	return logbook;
}

static void
drop_spare(char **spare)
{
	if (*spare != NULL)
		scratch_discard(*spare);
	free(*spare);
	*spare = NULL;
}

/* It stays only for the daemon that started it; another is waiting for it to exit. */
static _Noreturn void
work(const struct host *host, int line)
{
	struct logbook book = { 0 };
	struct cgroup group = { .dir = -1 };
	char *spare = NULL;
	int fd;

	setsockopt(line, SOL_SOCKET, SO_RCVTIMEO, &idle_most, sizeof idle_most);
	while ((fd = await_logbook(line)) != -1) {
		drop_spare(&spare);
		logbook_free(&book);
		shepherd_serve(host, &book, fd, &group);
		close(fd);
		spare = scratch_spare(book.scratch);
		if (book.daemon != getppid() || send(line, "", 1, MSG_NOSIGNAL) != 1)
			break;
	}
	drop_spare(&spare);
	cgroup_remove(&group);
	_exit(0);
}

static struct hand
hire(const struct host *host, struct spool *spool)
{
	int ends[2];
	pid_t child;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == -1)
		return (struct hand){ 0 };
	if ((child = fork()) == 0) {
		spool_disown(spool);
		malloc_trim(0); /* or each job's fork would copy what was freed */
		work(host, host_detach(host, ends[1], SHEPHERD_NAME));
	}
	close(ends[1]);
	if (child == -1)
		close(ends[0]);
	return (struct hand){ .pid = MAX(child, 0), .line = ends[0] };
}

struct hand
crew_take(struct crew *crew, const struct host *host, struct spool *spool, uid_t uid)
{
	struct hand hand = crew->count > 0 ? crew->idle[--crew->count] : hire(host, spool);

	if (hand.spare_owner != uid)
		drop_spare(&hand.spare);
	return hand;
}

void
hand_dismiss(struct hand *hand)
{
	if (hand->pid != 0)
		close(hand->line);
	free(hand->spare);
	*hand = (struct hand){ 0 };
}

void
crew_return(struct crew *crew, struct hand *hand, const struct logbook *book)
{
	char finished;

	if (recv(hand->line, &finished, 1, MSG_DONTWAIT) == 1) {
		*PUSH(crew->idle, crew->count) = (struct hand){ hand->pid, hand->line,
			scratch_spare(book->scratch), book->uid };
		hand->pid = 0;
	}
	hand_dismiss(hand);
}

bool
crew_bury(struct crew *crew, pid_t pid)
{
	for (size_t i = 0; i < crew->count; i++)
		if (crew->idle[i].pid == pid) {
			drop_spare(&crew->idle[i].spare);
			hand_dismiss(&crew->idle[i]);
			crew->idle[i] = crew->idle[--crew->count];
			return true;
		}
	return false;
}

void
crew_free(struct crew *crew)
{
	while (crew->count > 0)
		hand_dismiss(&crew->idle[--crew->count]);
	free(crew->idle);
	*crew = (struct crew){ 0 };
}
