#include "record/broker/fork.h"

#include <signal.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "base/log.h"

pid_t fork_with_socket(int *socket)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return log_error(-errno, "cannot create a socket pair: %m. Check `ulimit -n`.");

	auto_fd int parent_end = ends[0];
	auto_fd int child_end = ends[1];
	pid_t pid = fork();

	if (pid < 0)
		return log_error(-errno, "cannot start a process: %m. Check `ulimit -u`.");
	/* If our own parent ignored it, the kernel would discard the child's status. */
	if (pid)
		signal(SIGCHLD, SIG_DFL);
	*socket = g_steal_fd(pid ? &parent_end : &child_end);
	return pid;
}
