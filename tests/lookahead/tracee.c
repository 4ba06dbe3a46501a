#include "tracee.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/personality.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/cleanup.h"

bool tracee_has_ended(const struct tracee *tracee)
{
	return !tracee->pid;
}

/* Returns the signal that stopped it, with any ptrace event above it; 0 if it has ended. */
static int wait_for_stop(struct tracee *tracee)
{
	int status;

	if (waitpid(tracee->pid, &status, __WALL) < 0 || !WIFSTOPPED(status)) {
		tracee->pid = 0;
		return 0;
	}
	ptrace(PTRACE_GETREGS, tracee->pid, NULL, &tracee->regs);
	tracee->pending_signal = WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status);
	return status >> 8;
}

void tracee_start(struct tracee *tracee, char **command)
{
	cpu_set_t here;

	/* Stepping is several times faster without wake-ups across CPUs. */
	CPU_ZERO(&here);
	CPU_SET(sched_getcpu(), &here);
	sched_setaffinity(0, sizeof(here), &here);

	pid_t pid = fork();

	if (!pid) {
		if (!freopen("/dev/null", "w", stdout))
			_exit(127);
		personality(ADDR_NO_RANDOMIZE);
		raise(SIGSTOP);
		execvp(command[0], command);
		g_printerr("cannot run %s: %s\n", command[0], g_strerror(errno));
		_exit(127);
	}
	*tracee = (struct tracee){ .pid = pid, .frozen = array_create(pid_t) };

	int status;

	waitpid(pid, &status, WUNTRACED);
	if (ptrace(PTRACE_SEIZE, pid, NULL, PTRACE_O_EXITKILL | PTRACE_O_TRACEEXEC) < 0) {
		kill(pid, SIGKILL);
		g_error("cannot trace %s: %s", command[0], g_strerror(errno));
	}
	kill(pid, SIGCONT);
	while (waitpid(pid, &status, 0) > 0 && WIFSTOPPED(status) &&
	       status >> 16 != PTRACE_EVENT_EXEC)
		ptrace(PTRACE_CONT, pid, NULL, NULL);
	tracee_step(tracee); /* out of execve() */
}

/* Another thread's stores could take the main thread off a path that was right when walked. */
static void freeze_other_threads(struct tracee *tracee)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task", tracee->pid);
	g_autoptr(GDir) tasks = g_dir_open(path, 0, NULL);

	for (const char *name; tasks && (name = g_dir_read_name(tasks));) {
		pid_t tid = (pid_t)strtol(name, NULL, 10);

		if (tid == tracee->pid || ptrace(PTRACE_SEIZE, tid, NULL, NULL) < 0)
			continue;
		ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
		waitpid(tid, NULL, __WALL);
		g_array_append_val(tracee->frozen, tid);
	}
}

static void thaw_other_threads(struct tracee *tracee)
{
	array_for_each(pid_t, tid, tracee->frozen)
		ptrace(PTRACE_DETACH, *tid, NULL, NULL);
	g_array_set_size(tracee->frozen, 0);
}

bool tracee_run(struct tracee *tracee, unsigned int microseconds)
{
	thaw_other_threads(tracee);
	ptrace(PTRACE_CONT, tracee->pid, NULL, (long)tracee->pending_signal);
	g_usleep(microseconds);
	/* If a signal has stopped it already, the interruption remains for the next step to meet.
	 */
	ptrace(PTRACE_INTERRUPT, tracee->pid, NULL, NULL);
	if (!wait_for_stop(tracee))
		return false;
	freeze_other_threads(tracee);
	return true;
}

bool tracee_step(struct tracee *tracee)
{
	ptrace(PTRACE_SINGLESTEP, tracee->pid, NULL, (long)tracee->pending_signal);
	return wait_for_stop(tracee) == SIGTRAP;
}

void tracee_set_registers(const struct tracee *tracee)
{
	ptrace(PTRACE_SETREGS, tracee->pid, NULL, &tracee->regs);
}

void tracee_kill(struct tracee *tracee)
{
	if (tracee->pid) {
		thaw_other_threads(tracee);
		kill(tracee->pid, SIGKILL);
		waitpid(tracee->pid, NULL, 0);
	}
	g_array_unref(tracee->frozen);
	*tracee = (struct tracee){ 0 };
}
