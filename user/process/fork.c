#include "process/fork.h"

#include <signal.h>
#include <sys/socket.h>

#include "base/cleanup.h"

bool fork_with_socket(pid_t *child, int *socket, GError **error)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_with(error, "cannot create a socket pair: %m. Check `ulimit -n`.");

	auto_fd int parent_end = ends[0];
	auto_fd int child_end = ends[1];
	pid_t pid = fork();

	if (pid < 0)
		return fail_with(error, "cannot start a process: %m. Check `ulimit -u`.");
	/* If our own parent ignored it, the kernel would discard the child's status. */
	if (pid)
		signal(SIGCHLD, SIG_DFL);
	*socket = g_steal_fd(pid ? &parent_end : &child_end);
	*child = pid;
	return true;
}
