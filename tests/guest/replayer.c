/*
 * Replays a trace (tests/lib/trace.h) through the replay PMU, as the program that was traced:
 *
 *	REPLAY_TRACE=FILE LD_PRELOAD=$BUILD/tests/guest/replayer.so PROGRAM
 *
 * Once the loader has mapped the program and its libraries, this moves the trace's addresses to
 * where they now are, replays the stacks on each CPU in turn, and exits before main().
 *
 *	REPLAY_ROUNDS	how often to replay the trace (default 1)
 *	REPLAY_BATCH	before each batch of this many stacks, print a line and wait to read one
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "../lib/trace.h"

#define DEVICE "/dev/replay_pmu"
#define STACKS_PER_CPU_VISIT 50

/* An address in no mapping, such as the kernel's, stays as it is. */
static uint64_t relocate(const struct trace *trace, const struct trace *self, uint64_t address)
{
	const struct trace_mapping *traced = trace_find_mapping(trace, address);

	if (!traced)
		return address;
	array_for_each(const struct trace_mapping, mapping, self->mappings) {
		if (g_str_equal(mapping->path, traced->path) &&
		    mapping->file_offset == traced->file_offset)
			return mapping->start + (address - traced->start);
	}
	errx(1, "%s is not mapped here; preload into the program that was traced", traced->path);
}

static void relocate_stacks(struct trace *trace)
{
	auto_ptr(trace) self = trace_create();

	trace_add_mappings(self, getpid());
	/* Code that has run is resident, which a look-ahead walk from there relies on. */
	array_for_each(const struct trace_mapping, mapping, self->mappings)
		madvise((void *)mapping->start, mapping->end - mapping->start, MADV_POPULATE_READ);
	array_for_each(struct trace_stack, stack, trace->stacks) {
		for (size_t i = 0; i < stack->depth; i++) {
			stack->branches[i].from = relocate(trace, self, stack->branches[i].from);
			stack->branches[i].to = relocate(trace, self, stack->branches[i].to);
		}
	}
}

static void wait_for_permission(void)
{
	char byte = '\n';

	if (write(STDOUT_FILENO, &byte, 1) != 1 || read(STDIN_FILENO, &byte, 1) != 1)
		errx(1, "with REPLAY_BATCH, answer each line of output with an empty line");
}

static void move_to_cpu(unsigned int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "cannot move to CPU %u", cpu);
}

static void replay(const struct trace *trace, unsigned int rounds, unsigned int batch)
{
	auto_fd int device = open(DEVICE, O_WRONLY | O_CLOEXEC);
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);

	if (device < 0)
		err(1, "run tests/guest/replay_pmu/load first: " DEVICE);
	for (unsigned int i = 0; i < rounds * trace->stacks->len; i++) {
		const struct trace_stack *stack =
			&g_array_index(trace->stacks, struct trace_stack, i % trace->stacks->len);

		if (batch && i % batch == 0)
			wait_for_permission();
		if (i % STACKS_PER_CPU_VISIT == 0)
			move_to_cpu(i / STACKS_PER_CPU_VISIT % cpus);
		if (write(device, stack, sizeof(*stack)) < 0)
			err(1, DEVICE);
	}
}

static unsigned int number_from_environment(const char *name, const char *by_default)
{
	guint64 number;

	if (!g_ascii_string_to_unsigned(getenv(name) ?: by_default, 10, 0, UINT_MAX, &number, NULL))
		errx(2, "%s must be a number", name);
	return number;
}

__attribute__((constructor)) static void replay_instead_of_main(void)
{
	const char *path = getenv("REPLAY_TRACE");
	unsigned int rounds = number_from_environment("REPLAY_ROUNDS", "1");
	unsigned int batch = number_from_environment("REPLAY_BATCH", "0");

	if (!path)
		errx(2, "set REPLAY_TRACE to the trace to replay");

	struct trace *trace = trace_read(path);

	relocate_stacks(trace);
	replay(trace, rounds, batch);
	exit(0);
}
