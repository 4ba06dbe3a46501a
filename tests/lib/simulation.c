#include "simulation.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>

/* Padding, and then the step's instruction. */
#define STEP_BYTES 8
#define CODE_ELF_VADDR 0x400000

#define WALK_DEPTH 16
#define WALK_WEIGHT 4
#define TICK_ODDS 0.002
#define TICK_ODDS_AFTER_SYSTEM_CALL 0.9

#define STATEMENTS 12

static const struct {
	uint8_t size;
	bool has_displacement;
	uint8_t opcode[2];
} encodings[] = {
	[STEP_WORK] = { 2, false, { 0xff, 0xc0 } },
	[STEP_SYSTEM_CALL] = { 2, false, { 0x0f, 0x05 } },
	[STEP_IF] = { 6, true, { 0x0f, 0x84 } },
	[STEP_OPAQUE_IF] = { 6, true, { 0x0f, 0x8a } },
	[STEP_JUMP] = { 5, true, { 0xe9 } },
	[STEP_CALL] = { 5, true, { 0xe8 } },
	[STEP_CALL_ANY] = { 2, false, { 0xff, 0xd0 } },
	[STEP_RETURN] = { 1, false, { 0xc3 } },
	[STEP_THROW] = { 2, false, { 0xff, 0xe0 } },
};

static struct binary *assemble(const struct step *steps, size_t count)
{
	const struct segment segment = { 0, CODE_ELF_VADDR, count * STEP_BYTES };
	g_autofree uint8_t *code = memset(g_malloc(segment.size), 0x90, segment.size);
	struct binary *binary = g_new(struct binary, 1);

	for (size_t i = 0; i < count; i++) {
		uint8_t size = encodings[steps[i].kind].size, *end = code + (i + 1) * STEP_BYTES;
		int32_t displacement = GINT32_TO_LE((steps[i].target - i - 1) * STEP_BYTES);

		memcpy(end - size, encodings[steps[i].kind].opcode, MIN(size, 2));
		if (encodings[steps[i].kind].has_displacement)
			memcpy(end - sizeof(displacement), &displacement, sizeof(displacement));
	}
	*binary = (struct binary){ memfd_create("simulation", MFD_CLOEXEC),
				   g_strdup("/simulation"),
				   g_strdup("51"),
				   .arch = &arch_x86_64,
				   .segments = array_create(segment),
				   .debug.fd = -1,
				   .supplement.fd = -1 };
	g_array_append_val(binary->segments, segment);
	if (write(binary->fd, code, segment.size) != (ssize_t)segment.size)
		g_error("cannot write the code: %s", g_strerror(errno));
	return binary;
}

struct machine {
	const struct step *steps;
	GRand *random;
	GArray *stack; /* these two hold uint32_t: indices of steps */
	GArray *functions;
	struct stratum *stratum;

	bool is_walking;
	unsigned int half;
	unsigned int depth;
	struct edge first_run; /* which counts only if the walk is cut short */
	struct edge run;
};

static uint64_t offset_of_instruction(const struct machine *machine, uint32_t index)
{
	return ((uint64_t)index + 1) * STEP_BYTES - encodings[machine->steps[index].kind].size;
}

/* The index of the step to which it branches, or -1. */
static int64_t execute(struct machine *machine, uint32_t index)
{
	const struct step *step = &machine->steps[index];
	GArray *stack = machine->stack;
	uint32_t next = index + 1;

	if (step->kind == STEP_CALL || step->kind == STEP_CALL_ANY)
		g_array_append_val(stack, next);
	switch (step->kind) {
	case STEP_IF:
	case STEP_OPAQUE_IF:
		return g_rand_double(machine->random) < step->odds ? (int64_t)step->target : -1;
	case STEP_CALL_ANY: {
		double place = g_rand_double(machine->random);

		return g_array_index(machine->functions, uint32_t,
				     (size_t)(place * place * machine->functions->len));
	}
	case STEP_RETURN:
		next = g_array_index(stack, uint32_t, stack->len - 1);
		g_array_set_size(stack, stack->len - 1);
		return next;
	case STEP_THROW:
		g_array_set_size(stack, 0);
		return step->target;
	case STEP_JUMP:
	case STEP_CALL:
		return step->target;
	default:
		return -1;
	}
}

static void count_edge(struct machine *machine, struct edge edge)
{
	struct edge_count addend = { edge };

	addend.count[machine->half] = WALK_WEIGHT;
	stratum_add(machine->stratum, &addend);
}

static void start_walk(struct machine *machine, uint32_t index)
{
	machine->is_walking = true;
	machine->half = g_rand_int_range(machine->random, 0, HALVES);
	machine->depth = 0;
	machine->run = (struct edge){ EDGE_NONE, (uint64_t)index * STEP_BYTES };
	machine->stratum->samples[machine->half]++;
}

static void end_run(struct machine *machine, uint32_t index)
{
	machine->run.next = offset_of_instruction(machine, index);
	if (machine->depth)
		count_edge(machine, machine->run);
	else
		machine->first_run = machine->run;
}

static void follow(struct machine *machine, uint32_t index, int64_t target)
{
	enum step_kind kind = machine->steps[index].kind;

	if (kind == STEP_SYSTEM_CALL || kind == STEP_OPAQUE_IF) {
		end_run(machine, index);
		count_edge(machine, machine->first_run);
		machine->is_walking = false;
	} else if (target >= 0) {
		end_run(machine, index);
		machine->run = (struct edge){ machine->run.next, target * STEP_BYTES, EDGE_NONE };
		machine->is_walking = ++machine->depth < WALK_DEPTH;
		if (!machine->is_walking)
			count_edge(machine, machine->run);
	}
}

struct simulation *simulation_create(const struct step *steps, size_t count, uint64_t duration,
				     uint32_t seed)
{
	struct simulation *simulation = g_new(struct simulation, 1);

	*simulation =
		(struct simulation){ assemble(steps, count), counts_create("51", "/simulation"),
				     count, g_new0(uint64_t, count) };

	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	g_autoptr(GArray) stack = array_create(uint32_t);
	g_autoptr(GArray) functions = array_create(uint32_t);
	struct machine machine = { steps, random, stack, functions,
				   counts_stratum(simulation->counts, SOURCE_LOOKAHEAD, "cpu-clock",
						  1000003, WALK_DEPTH) };
	double tick_odds = TICK_ODDS;

	for (uint32_t index = 1; index < count; index++) {
		if (steps[index - 1].kind == STEP_RETURN)
			g_array_append_val(functions, index);
	}
	for (uint32_t index = 0; duration--;) {
		if (!machine.is_walking && g_rand_double(random) < tick_odds)
			start_walk(&machine, index);

		int64_t target = execute(&machine, index);

		if (machine.is_walking)
			follow(&machine, index, target);
		simulation->exact[index]++;
		tick_odds = steps[index].kind == STEP_SYSTEM_CALL ? TICK_ODDS_AFTER_SYSTEM_CALL
								  : TICK_ODDS;
		index = target < 0 ? index + 1 : target;
	}
	return simulation;
}

void simulation_destroy(struct simulation *simulation)
{
	if (!simulation)
		return;
	binary_destroy(simulation->binary);
	counts_destroy(simulation->counts);
	g_free(simulation->exact);
	g_free(simulation);
}

/* Calls have a function's number for a target, until all are placed. */
static void add_statement(GArray *steps, unsigned int functions, GRand *random)
{
	double kind = g_rand_double(random), odds = g_rand_double(random),
	       place = g_rand_double(random);
	struct step pair[] = { { STEP_IF, steps->len + 2, odds }, { STEP_WORK } };

	if (kind < 0.15) {
		/* A function makes just under one call on average, so that recursion ends. */
		pair[1] = (struct step){ STEP_CALL, (uint32_t)(place * place * functions) };
		pair[0].odds = 0.3 + 0.6 * odds;
	} else if (kind < 0.25) {
		pair[0] = (struct step){ STEP_WORK };
		pair[1] = (struct step){ STEP_IF, steps->len, 0.8 * odds };
	} else if (kind < 0.26) {
		pair[1].kind = STEP_SYSTEM_CALL;
	}
	g_array_append_vals(steps, pair, G_N_ELEMENTS(pair));
}

GArray *simulation_random_steps(unsigned int functions, uint32_t seed)
{
	static const struct step loop[] = { { STEP_CALL_ANY }, { STEP_JUMP, 0 }, { STEP_RETURN } };
	GArray *steps = array_create(struct step);
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);

	g_array_append_vals(steps, loop, G_N_ELEMENTS(loop));
	for (unsigned int function = 0; function < functions; function++) {
		for (int i = 0; i < STATEMENTS; i++)
			add_statement(steps, functions, random);
		g_array_append_val(steps, (struct step){ STEP_RETURN });
	}
	array_for_each(struct step, step, steps) {
		if (step->kind == STEP_CALL)
			step->target = G_N_ELEMENTS(loop) + step->target * (2 * STATEMENTS + 1);
	}
	return steps;
}

double *simulation_step_counts(const struct simulation *simulation,
			       const struct weighted_edges *weighed)
{
	double *counts = g_new0(double, simulation->step_count);

	array_for_each(const struct weighted_edge, item, weighed->edges) {
		if (item->edge.next == EDGE_NONE)
			continue;
		/* A run counts for a step if it includes the step's first byte. */
		for (uint64_t i = (item->edge.to + STEP_BYTES - 1) / STEP_BYTES;
		     i <= item->edge.next / STEP_BYTES; i++)
			counts[i] += (double)item->count;
	}
	return counts;
}

double simulation_overlap(const struct simulation *simulation, const struct weighted_edges *weighed)
{
	g_autofree double *counts = simulation_step_counts(simulation, weighed);
	double exact_sum = 0, sum = 0, overlap = 0;

	for (size_t i = 0; i < simulation->step_count; i++) {
		exact_sum += (double)simulation->exact[i];
		sum += counts[i];
	}
	for (size_t i = 0; i < simulation->step_count; i++)
		overlap += fmin((double)simulation->exact[i] / exact_sum, counts[i] / sum);
	return overlap;
}
