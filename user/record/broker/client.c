/* The recorder's side of the broker. */
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>

#include "base/clock.h"
#include "base/log.h"
#include "process/fork.h"
#include "record/broker/privilege.h"
#include "record/broker/protocol.h"

#define PATIENCE_MS 3000

struct broker {
	pid_t pid;
	int socket;
	int command_pidfd; /* not ours to close */
	bool impatient;
	bool abandoned;
};

static int compare_descriptors(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

/* The fork has copied all of the recorder's, such as those of its maps. */
static void close_other_descriptors(int socket, const struct broker_mandate *mandate)
{
	g_autoptr(GArray) kept = array_create(int);
	int first = STDERR_FILENO + 1;

	g_array_append_val(kept, socket);
	g_array_append_val(kept, mandate->command_pidfd);
	for (size_t i = 0; i < mandate->event_count; i++)
		g_array_append_val(kept, mandate->events[i].program_fd);
	g_array_sort(kept, compare_descriptors);
	array_for_each(const int, fd, kept) {
		if (*fd > first)
			close_range(first, *fd - 1, 0);
		first = MAX(first, *fd + 1);
	}
	close_range(first, ~0U, 0);
}

static G_NORETURN void become_broker(int socket, const struct broker_mandate *mandate)
{
	GError *error = NULL;
	sigset_t all;

	/* Ctrl-C reaches the whole group, and the last drain still needs us. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	prctl(PR_SET_NAME, "spgo-broker");
	close_other_descriptors(socket, mandate);
	if (!privilege_keep_for_broker(mandate->command_pidfd >= 0, &error)) {
		log_failure(error);
		_exit(EXIT_FAILURE);
	}
	broker_serve(socket, mandate);
	_exit(EXIT_SUCCESS);
}

bool broker_start(const struct broker_mandate *mandate, struct broker **result, GError **error)
{
	int socket;
	pid_t pid;

	if (!fork_with_socket(&pid, &socket, error))
		return false;
	if (!pid)
		become_broker(socket, mandate);
	*result = g_new(struct broker, 1);
	**result = (struct broker){ pid, socket, mandate->command_pidfd };
	return true;
}

void broker_lose_patience(struct broker *broker)
{
	broker->impatient = true;
}

bool broker_has_died(const struct broker *broker)
{
	struct pollfd hangup = { .fd = broker->socket };

	return !broker->abandoned && poll(&hangup, 1, 0) > 0;
}

static bool stop_is_pending(void)
{
	sigset_t pending;

	sigpending(&pending);
	return sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) ||
	       sigismember(&pending, SIGHUP);
}

/* False if the broker has been given up. */
static bool await_answer(struct broker *broker)
{
	struct pollfd answer = { broker->socket, POLLIN };

	while (!broker->abandoned && TEMP_FAILURE_RETRY(poll(&answer, 1, PATIENCE_MS)) == 0) {
		if (!broker->impatient && !stop_is_pending())
			continue;
		log_warning("the broker does not answer, perhaps because a file system has "
			    "stalled. Ending without it.");
		kill(broker->pid, SIGKILL);
		broker->abandoned = true;
	}
	return !broker->abandoned;
}

void broker_destroy(struct broker *broker)
{
	if (!broker)
		return;
	shutdown(broker->socket, SHUT_WR);
	if (await_answer(broker))
		waitpid(broker->pid, NULL, 0);
	close(broker->socket);
	g_free(broker);
}

static int ask(struct broker *broker, const struct request *request)
{
	if (broker->abandoned ||
	    TEMP_FAILURE_RETRY(send(broker->socket, request, sizeof(*request), MSG_NOSIGNAL)) < 0 ||
	    !await_answer(broker))
		return -EPIPE;
	return protocol_receive_result(broker->socket);
}

int broker_open_event(struct broker *broker, const struct event_request *event)
{
	return ask(broker, &(struct request){ .operation = OPERATION_OPEN_EVENT, .event = *event });
}

int broker_open_file(struct broker *broker, const struct file_location *location, const char *path)
{
	struct request request = { .operation = OPERATION_OPEN_FILE, .file = *location };

	g_strlcpy(request.path, path, sizeof(request.path));
	return ask(broker, &request);
}

int broker_open_debug_file(struct broker *broker, pid_t pid, const char *path)
{
	struct request request = { .operation = OPERATION_OPEN_DEBUG_FILE, .file.pid = pid };

	g_strlcpy(request.path, path, sizeof(request.path));
	return ask(broker, &request);
}

char *broker_resolve_program(struct broker *broker)
{
	auto_fd int fd = ask(broker, &(struct request){ .operation = OPERATION_RESOLVE_PROGRAM });
	char path[PATH_MAX - 1];
	ssize_t length = fd < 0 ? 0 : pread(fd, path, sizeof(path), 0);

	return length > 0 ? g_strndup(path, length) : NULL;
}

GArray *broker_find_program(struct broker *broker)
{
	auto_fd int fd = ask(broker, &(struct request){ .operation = OPERATION_FIND_PROGRAM });
	GArray *pids = array_create(pid_t);

	for (pid_t pid;
	     fd >= 0 && pread(fd, &pid, sizeof(pid), (off_t)(pids->len * sizeof(pid))) > 0;)
		g_array_append_val(pids, pid);
	return pids;
}

void broker_signal_command(struct broker *broker, int signal)
{
	struct request request = { .operation = OPERATION_SIGNAL_COMMAND, .signal = signal };

	if (ask(broker, &request) == -EPIPE)
		pidfd_send_signal(broker->command_pidfd, signal, NULL, 0);
}

uint64_t broker_cpu_time_ns(const struct broker *broker)
{
	clockid_t clock;

	return clock_getcpuclockid(broker->pid, &clock) ? 0 : clock_ns(clock);
}
