/*
 * Single-steps a command's first thread and writes the branch stacks that hardware would have
 * recorded, as a trace (tests/lib/trace.h). Stepping is slow, so the command runs freely between
 * bursts, and it is killed once there are enough stacks. Stacks never overlap.
 *
 * Only the flags are modelled: a branch counts as mispredicted if it went elsewhere the last time.
 */
#include <Zydis/Zydis.h>
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "../lib/trace.h"

#define MAX_START_WAITS 20

struct options {
	char *output;
	int stacks;
	int burst;
	int skip_ms;
	int gap_us;
};

struct tracee {
	pid_t pid;
	int memory_fd;
	int stop_signal;
	GHashTable *last_successors; /* a branch's address to the address that followed it */
};

static void tracee_wait(struct tracee *tracee)
{
	int status;

	if (waitpid(tracee->pid, &status, 0) < 0)
		err(1, "waitpid");
	if (!WIFSTOPPED(status))
		errx(1, "the command ended too early; give it more work, or lower --stacks or "
			"--gap-us");
	if (status >> 16 == PTRACE_EVENT_EXEC)
		errx(1, "the command ran another program; trace that one directly");
	tracee->stop_signal = WSTOPSIG(status);
}

/* The signal that stopped the tracee, unless tracing caused it. */
static int tracee_pending_signal(const struct tracee *tracee)
{
	return tracee->stop_signal == SIGTRAP || tracee->stop_signal == SIGSTOP
		       ? 0
		       : tracee->stop_signal;
}

static void tracee_resume(struct tracee *tracee, enum __ptrace_request request)
{
	if (ptrace(request, tracee->pid, 0L, (long)tracee_pending_signal(tracee)))
		err(1, "cannot resume the command");
}

static void tracee_start(struct tracee *tracee, char **command)
{
	tracee->pid = fork();
	if (tracee->pid < 0)
		err(1, "fork");
	if (tracee->pid == 0) {
		if (ptrace(PTRACE_TRACEME, 0, 0L, 0L) == 0)
			execvp(command[0], command);
		warn("cannot trace %s", command[0]);
		_exit(127);
	}
	tracee_wait(tracee);

	g_autofree char *memory = g_strdup_printf("/proc/%d/mem", tracee->pid);

	tracee->memory_fd = open(memory, O_RDONLY | O_CLOEXEC);
	if (tracee->memory_fd < 0 || ptrace(PTRACE_SETOPTIONS, tracee->pid, 0L,
					    (long)(PTRACE_O_EXITKILL | PTRACE_O_TRACEEXEC)))
		err(1, "cannot trace %s", command[0]);
	tracee->last_successors = g_hash_table_new(NULL, NULL);
}

static void tracee_kill(struct tracee *tracee)
{
	kill(tracee->pid, SIGKILL);
	waitpid(tracee->pid, NULL, 0);
	close(tracee->memory_fd);
	g_hash_table_unref(tracee->last_successors);
}

static void tracee_run_freely(struct tracee *tracee, unsigned long duration_us)
{
	if (!duration_us)
		return;
	tracee_resume(tracee, PTRACE_CONT);
	g_usleep(duration_us);
	kill(tracee->pid, SIGSTOP);
	tracee_wait(tracee);
}

/* On a busy machine, a short wait may give the tracee no time at all. */
static void tracee_skip_start(struct tracee *tracee, unsigned long duration_us)
{
	struct timespec used = { 0 };
	clockid_t clock;

	for (int i = 0;
	     i < MAX_START_WAITS && !used.tv_sec && used.tv_nsec <= (long)duration_us * 100; i++) {
		tracee_run_freely(tracee, duration_us);
		if (clock_getcpuclockid(tracee->pid, &clock) || clock_gettime(clock, &used))
			return;
	}
}

enum step {
	STEP_PLAIN,
	STEP_UNTAKEN,
	STEP_TAKEN,
};

#ifdef __aarch64__

#define IP_REGISTER pc

/* Without decoding, an untaken branch looks like any other instruction. */
static enum step tracee_judge_step(const struct tracee *tracee, uint64_t from, uint64_t to)
{
	return to == from + sizeof(uint32_t) ? STEP_PLAIN : STEP_TAKEN;
}

#else

#define IP_REGISTER rip

static enum step tracee_judge_step(const struct tracee *tracee, uint64_t from, uint64_t to)
{
	uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
	ssize_t size = pread(tracee->memory_fd, bytes, sizeof(bytes), (off_t)from);
	ZydisDecodedInstruction instruction;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (size <= 0 ||
	    ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, &instruction)))
		errx(1, "cannot decode the instruction at %#lx", from);
	if (instruction.meta.branch_type == ZYDIS_BRANCH_TYPE_NONE)
		return STEP_PLAIN;
	return instruction.meta.category == ZYDIS_CATEGORY_COND_BR &&
			       to == from + instruction.length
		       ? STEP_UNTAKEN
		       : STEP_TAKEN;
}

#endif

static uint64_t tracee_ip(const struct tracee *tracee)
{
	struct user_regs_struct registers;

	if (ptrace(PTRACE_GETREGSET, tracee->pid, NT_PRSTATUS,
		   &(struct iovec){ &registers, sizeof(registers) }))
		err(1, "cannot read the command's registers");
	return registers.IP_REGISTER;
}

/* Notes where the branch went, and tells whether that differs from the last time. */
static bool tracee_mispredicts(struct tracee *tracee, uint64_t from, uint64_t to)
{
	void *last = g_hash_table_lookup(tracee->last_successors, GSIZE_TO_POINTER(from));

	g_hash_table_insert(tracee->last_successors, GSIZE_TO_POINTER(from), GSIZE_TO_POINTER(to));
	return last && GPOINTER_TO_SIZE(last) != to;
}

/* False if a signal or a stop got in the way, which leaves a gap in the branches. */
static bool tracee_step_stack(struct tracee *tracee, struct trace_stack *stack)
{
	uint64_t to = tracee_ip(tracee);

	stack->depth = 0;
	while (stack->depth < TRACE_DEPTH) {
		uint64_t from = to;
		bool enters_handler = tracee_pending_signal(tracee);

		tracee_resume(tracee, PTRACE_SINGLESTEP);
		tracee_wait(tracee);
		if (enters_handler || tracee->stop_signal != SIGTRAP)
			return false;
		to = tracee_ip(tracee);

		enum step step = tracee_judge_step(tracee, from, to);
		bool mispredicted = step != STEP_PLAIN && tracee_mispredicts(tracee, from, to);

		if (step != STEP_TAKEN)
			continue;
		stack->branches[TRACE_DEPTH - ++stack->depth] = (struct perf_branch_entry){
			.from = from, .to = to, .mispred = mispredicted
		};
	}
	return true;
}

static void trace_command(const struct options *options, char **command)
{
	auto_ptr(trace) trace = trace_create();
	struct tracee tracee;

	tracee_start(&tracee, command);
	tracee_skip_start(&tracee, options->skip_ms * 1000UL);
	while (trace->stacks->len < (unsigned int)options->stacks) {
		struct trace_stack stack;

		if (!tracee_step_stack(&tracee, &stack))
			continue;
		g_array_append_val(trace->stacks, stack);
		if (trace->stacks->len % options->burst == 0)
			tracee_run_freely(&tracee, options->gap_us);
	}
	trace_add_mappings(trace, tracee.pid);
	tracee_kill(&tracee);
	trace_write(trace, options->output);
}

int main(int argc, char **argv)
{
	struct options options = { .stacks = 1000, .burst = 1, .skip_ms = 100, .gap_us = 500 };
	const GOptionEntry entries[] = {
		{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &options.output, "The trace", "FILE" },
		{ "stacks", 0, 0, G_OPTION_ARG_INT, &options.stacks, "Stacks in all (1000)", "N" },
		{ "burst", 0, 0, G_OPTION_ARG_INT, &options.burst, "Stacks in a row (1)", "N" },
		{ "skip-ms", 0, 0, G_OPTION_ARG_INT, &options.skip_ms, "Start-up to skip (100)",
		  "MS" },
		{ "gap-us", 0, 0, G_OPTION_ARG_INT, &options.gap_us, "Between bursts (500)", "US" },
		{ NULL },
	};
	g_autoptr(GOptionContext) context = g_option_context_new("-- COMMAND...");
	g_autoptr(GError) error = NULL;

	g_option_context_add_main_entries(context, entries, NULL);
	if (!g_option_context_parse(context, &argc, &argv, &error))
		errx(2, "%s; see --help", error->message);

	/* GLib keeps "--" if an option follows it. */
	char **command = argv + (g_strcmp0(argv[1], "--") == 0 ? 2 : 1);

	if (!options.output || !command[0])
		errx(2, "--output and a command are required; see --help");
	if (options.stacks < 1 || options.burst < 1 || options.skip_ms < 0 || options.gap_us < 0)
		errx(2, "counts must be positive, and times must not be negative");
	trace_command(&options, command);
	g_free(options.output);
	return 0;
}
