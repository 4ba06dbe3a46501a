#include "record/target/launch.h"

#include <stdlib.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/log.h"
#include "process/fork.h"

#define SIGNALLED_STATUS_BASE 128

struct order {
	char *const *command;
	const struct user *user;
};

static G_NORETURN void become_command(int gate, const void *context)
{
	const struct order *order = context;
	GError *error = NULL;
	char go;

	if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) != 1 ||
	    !user_become_for_command(order->user, &error)) {
		if (error)
			log_failure(error);
		_exit(EXIT_RECORDER_FAILED);
	}
	execvp(order->command[0], order->command);

	int reason = errno;

	send(gate, &reason, sizeof(reason), MSG_NOSIGNAL);
	_exit(reason == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE);
}

/* Of a process that has just been forked. One that cannot be watched does not run. */
static bool watch_run(struct launch *launch, GError **error)
{
	fd_close(&launch->pidfd);
	launch->pidfd = pidfd_open(launch->pid, 0);
	if (launch->pidfd < 0)
		return fail_with(error,
				 "cannot watch a process: %m. Let the sandbox allow pidfd_open.");
	launch->exit_status = -1;
	launch->runs++;
	return true;
}

bool launch_create(char *const *command, const struct user *user, bool may_repeat,
		   struct launch **result, GError **error)
{
	const struct order order = { command, user };
	auto_ptr(launch) launch = g_new(struct launch, 1);

	*launch = (struct launch){ .pidfd = -1, .gate = -1, .name = command[0], .exit_status = -1 };
	if ((may_repeat &&
	     !spawner_create(user, become_command, &order, &launch->spawner, error)) ||
	    !fork_with_socket(&launch->pid, &launch->gate, error))
		return false;
	if (!launch->pid)
		become_command(launch->gate, &order);
	if (user->uid != geteuid())
		launch->other_user = g_strdup(user->name) ?: g_strdup_printf("%u", user->uid);
	if (!watch_run(launch, error))
		return false;
	*result = g_steal_pointer(&launch);
	return true;
}

bool launch_renew(struct launch *launch, GError **error)
{
	return spawner_fork(launch->spawner, &launch->pid, &launch->gate, error) &&
	       watch_run(launch, error);
}

bool launch_release(struct launch *launch, GError **error)
{
	auto_fd int gate = g_steal_fd(&launch->gate);
	int reason;

	/* A successful exec closes the other end. */
	send(gate, "", 1, MSG_NOSIGNAL);
	if (TEMP_FAILURE_RETRY(read(gate, &reason, sizeof(reason))) != sizeof(reason))
		return true;
	launch_wait(launch);
	if (reason == EACCES && launch->other_user)
		return fail_with(error,
				 "cannot run %s as user %s: %s. Let that user execute it, or name "
				 "another, as in --user root.",
				 launch->name, launch->other_user, g_strerror(reason));
	return fail_with(error, "cannot run %s: %s. %s", launch->name, g_strerror(reason),
			 reason == ENOENT ? "Give its path, such as ./NAME; sudo has its own PATH."
					  : "Check that it is a program, and may be executed.");
}

void launch_wait(struct launch *launch)
{
	int status;

	if (launch->exit_status >= 0)
		return;
	if (TEMP_FAILURE_RETRY(waitpid(launch->pid, &status, 0)) < 0)
		launch->exit_status = EXIT_RECORDER_FAILED;
	else if (WIFSIGNALED(status))
		launch->exit_status = SIGNALLED_STATUS_BASE + WTERMSIG(status);
	else
		launch->exit_status = WEXITSTATUS(status);
}

void launch_destroy(struct launch *launch)
{
	if (!launch)
		return;
	if (launch->gate >= 0) {
		/* Closing would not do while any child of ours has a copy. */
		shutdown(launch->gate, SHUT_RDWR);
		launch_wait(launch);
	}
	spawner_destroy(launch->spawner);
	fd_close(&launch->gate);
	fd_close(&launch->pidfd);
	g_free(launch->other_user);
	g_free(launch);
}
