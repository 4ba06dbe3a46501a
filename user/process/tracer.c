/* ptrace(2) describes the kinds of stop. No system call is traced, so a build hardly slows. */
#include "process/tracer.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "process/fork.h"
#include "process/relay.h"

/* Cargo, Go and others start their children from threads. */
#define FOLLOW_ALL \
	(PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE)
#define EVENT_SHIFT 16
#define OUR_TRACEES (__WALL | __WNOTHREAD)

struct trace {
	const struct tracer *tracer;
	pid_t command;
	bool has_started;
	int wait_status;
	GError **error;
};

static long order(enum __ptrace_request request, pid_t pid, long value)
{
	return ptrace(request, pid, NULL, value);
}

static G_NORETURN void become_command(const struct tracer *tracer, int gate)
{
	char go;

	/* After giving up root, a process cannot be traced until it says so. */
	prctl(PR_SET_DUMPABLE, 1);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (send(gate, "", 1, MSG_NOSIGNAL) != 1 || TEMP_FAILURE_RETRY(read(gate, &go, 1)) != 1)
		_exit(EXIT_CANNOT_RUN);
	if (tracer->output_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	execvp(tracer->command[0], tracer->command);

	int reason = errno;

	send(gate, &reason, sizeof(reason), MSG_NOSIGNAL);
	_exit(reason == ENOENT ? EXIT_NO_SUCH_COMMAND : EXIT_CANNOT_RUN);
}

void tracer_release(pid_t pid, enum tracing tracing)
{
	if (tracing == TRACING_KILL)
		kill(pid, SIGKILL);
	if (tracing == TRACING_AWAIT)
		order(PTRACE_SETOPTIONS, pid, 0);
	order(tracing == TRACING_LEAVE ? PTRACE_DETACH : PTRACE_CONT, pid, 0);
}

static void meet_program(struct trace *trace, pid_t pid)
{
	const struct tracer *tracer = trace->tracer;
	auto_ptr(newborn) newborn = newborn_read(pid);
	enum tracing tracing = newborn ? tracer->born(tracer->context, newborn, !trace->has_started)
				       : TRACING_FOLLOW;

	trace->has_started = true;
	if (tracing != TRACING_HOLD)
		tracer_release(pid, tracing);
}

static void resume(struct trace *trace, pid_t pid, int status)
{
	int event = status >> EVENT_SHIFT;

	if (event == PTRACE_EVENT_EXEC)
		meet_program(trace, pid);
	else if (event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP)
		order(PTRACE_LISTEN, pid, 0);
	else
		order(PTRACE_CONT, pid, event ? 0 : WSTOPSIG(status));
}

static void follow(struct trace *trace)
{
	siginfo_t next;
	int status;

	/* A parent learns of its child's end only once we have taken the status. */
	while (!TEMP_FAILURE_RETRY(waitid(P_ALL, 0, &next, WEXITED | WNOWAIT | OUR_TRACEES))) {
		pid_t pid = next.si_pid;
		bool had_ended = next.si_code != CLD_TRAPPED && next.si_code != CLD_STOPPED;

		if (had_ended)
			trace->tracer->ended(trace->tracer->context, pid,
					     next.si_code == CLD_EXITED && !next.si_status);
		if (waitpid(pid, &status, WNOHANG | OUR_TRACEES) != pid)
			continue;
		if (WIFSTOPPED(status)) {
			resume(trace, pid, status);
			continue;
		}
		/* It was killed in between. */
		if (!had_ended)
			trace->tracer->ended(trace->tracer->context, pid, false);
		if (pid == trace->command) {
			trace->wait_status = status;
			return;
		}
	}
}

static bool run(struct trace *trace, GError **error)
{
	const char *name = trace->tracer->command[0];
	auto_fd int gate = -1;
	int reason;
	char ready;

	if (!fork_with_socket(&trace->command, &gate, error))
		return false;
	if (!trace->command)
		become_command(trace->tracer, gate);
	if (TEMP_FAILURE_RETRY(read(gate, &ready, 1)) != 1 ||
	    order(PTRACE_SEIZE, trace->command, FOLLOW_ALL) < 0) {
		fail_with(error,
			  "cannot follow the build's processes with ptrace: %m. A debugger, a "
			  "sandbox or kernel.yama.ptrace_scope may forbid it. Put the flags of "
			  "`spgo-bpf flags` into the build's files instead.");
		fd_close(&gate);
		waitpid(trace->command, NULL, 0);
		return false;
	}

	auto_ptr(relay) relay = relay_create(trace->command);

	send(gate, "", 1, MSG_NOSIGNAL);
	follow(trace);
	return recv(gate, &reason, sizeof(reason), MSG_DONTWAIT) != sizeof(reason) ||
	       fail_with(error, "cannot run %s: %s. %s", name, g_strerror(reason),
			 reason == ENOENT ? "Install it, or give its path."
					  : "Check that it is a program, and may be executed.");
}

static void *run_thread(void *context)
{
	struct trace *trace = context;

	return GINT_TO_POINTER(run(trace, trace->error));
}

/* When the thread ends, the kernel lets go of any daemon that the build has left running. */
bool tracer_run(const struct tracer *tracer, int *wait_status, GError **error)
{
	struct trace trace = { tracer, .wait_status = W_EXITCODE(1, 0), .error = error };
	bool ok = g_thread_join(g_thread_new("tracer", run_thread, &trace));

	*wait_status = trace.wait_status;
	return ok;
}
