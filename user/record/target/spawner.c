#include "record/target/spawner.h"

#include <linux/sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "process/fork.h"
#include "record/broker/protocol.h"

/* Any other request is the number of a signal. */
#define REQUEST_CHILD 0

struct spawner {
	pid_t pid;
	int socket;
};

struct server {
	int socket;
	spawned_function *function;
	const void *context;
	sigset_t first_mask;
	pid_t child;
	int child_pidfd;
};

/* Returns the recorder's end of the child's socket, or -errno. */
static int start_child(struct server *server)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return -errno;

	auto_fd int recorder_end = ends[0];
	auto_fd int child_end = ends[1];

	fd_close(&server->child_pidfd);
	server->child = (pid_t)syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0);
	if (server->child < 0)
		return -errno;
	if (!server->child) {
		fd_close(&recorder_end);
		sigprocmask(SIG_SETMASK, &server->first_mask, NULL);
		server->function(child_end, server->context);
	}
	server->child_pidfd = pidfd_open(server->child, 0);
	return g_steal_fd(&recorder_end);
}

static void answer(struct server *server, int request)
{
	if (request != REQUEST_CHILD) {
		pidfd_send_signal(server->child_pidfd, request, NULL, 0);
		return;
	}

	auto_fd int result = start_child(server);

	if (!protocol_send_result(server->socket, result) && result >= 0)
		send(server->socket, &server->child, sizeof(server->child), MSG_NOSIGNAL);
}

/* A command would lose them at its exec. Root's would get them all back. */
static bool drop_capabilities(void)
{
	cap_t none = cap_init();
	bool ok = !geteuid() || !cap_set_proc(none);

	cap_free(none);
	return ok;
}

static G_NORETURN void serve(struct server *server, const struct user *user)
{
	sigset_t all;
	int request;

	/* Ctrl-C reaches the whole group. We end when the recorder does. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &server->first_mask);
	prctl(PR_SET_NAME, "spgo-spawner");
	/* The first run meets the same trouble, and reports it. */
	if (!user_become_for_command(user, NULL) || !drop_capabilities())
		_exit(EXIT_FAILURE);
	while (TEMP_FAILURE_RETRY(recv(server->socket, &request, sizeof(request), 0)) ==
	       sizeof(request))
		answer(server, request);
	_exit(EXIT_SUCCESS);
}

bool spawner_create(const struct user *user, spawned_function *function, const void *context,
		    struct spawner **result, GError **error)
{
	struct spawner spawner;

	if (!fork_with_socket(&spawner.pid, &spawner.socket, error))
		return false;
	if (!spawner.pid)
		serve(&(struct server){ spawner.socket, function, context, .child_pidfd = -1 },
		      user);
	*result = g_memdup2(&spawner, sizeof(spawner));
	return true;
}

void spawner_destroy(struct spawner *spawner)
{
	if (!spawner)
		return;
	shutdown(spawner->socket, SHUT_RDWR);
	TEMP_FAILURE_RETRY(waitpid(spawner->pid, NULL, 0));
	close(spawner->socket);
	g_free(spawner);
}

static void ask(struct spawner *spawner, int request)
{
	TEMP_FAILURE_RETRY(send(spawner->socket, &request, sizeof(request), MSG_NOSIGNAL));
}

bool spawner_fork(struct spawner *spawner, pid_t *child, int *socket, GError **error)
{
	ask(spawner, REQUEST_CHILD);

	auto_fd int result = protocol_receive_result(spawner->socket);

	if (result < 0 && result != -EPIPE)
		return fail_with(error,
				 "cannot start a process: %s. Check `ulimit -u` and `ulimit -n`.",
				 g_strerror(-result));
	if (result < 0 ||
	    TEMP_FAILURE_RETRY(recv(spawner->socket, child, sizeof(*child), 0)) != sizeof(*child))
		return fail_with(error,
				 "the process spgo-spawner was killed, so the command cannot "
				 "run again. Start spgo-bpf again.");
	*socket = g_steal_fd(&result);
	return true;
}

void spawner_signal(struct spawner *spawner, int signal)
{
	ask(spawner, signal);
}
