/*
 * Usage: trace_counts TRACE BINARY [--one-stretch]
 *
 * Prints what a trace says about one binary, at ELF virtual addresses. It shares no code with the
 * recorder, whose counts it judges. Wrong-path branches never ran, and entering or leaving the
 * kernel is no branch of the program, so both are left out.
 *
 * With --one-stretch, each stack goes on where the one before it ended, so the range between them
 * counts too. A loop whose length divides a stack's would otherwise always lose one range.
 *
 *	branch FROM TO COUNT MISPREDICTS	either end may be "outside"
 *	range START END COUNT			ran straight through, END included
 */
#include <err.h>
#include <inttypes.h>

#include "../lib/trace.h"

struct tally {
	uint64_t count;
	uint64_t mispredicts;
};

struct tallies {
	const struct trace *trace;
	const char *binary;
	GTree *by_line; /* the start of an output line to its struct tally */
};

static bool is_inside(const struct tallies *tallies, uint64_t address)
{
	const struct trace_mapping *mapping = trace_find_mapping(tallies->trace, address);

	return mapping && g_str_equal(mapping->path, tallies->binary);
}

static bool is_mapped(const struct trace *trace, const char *path)
{
	array_for_each(const struct trace_mapping, mapping, trace->mappings) {
		if (g_str_equal(mapping->path, path))
			return true;
	}
	return false;
}

static char *name_address(const struct tallies *tallies, uint64_t address)
{
	if (!is_inside(tallies, address))
		return g_strdup("outside");

	const struct trace_mapping *mapping = trace_find_mapping(tallies->trace, address);

	return g_strdup_printf("%" PRIx64, address - mapping->start + mapping->elf_vaddr);
}

static struct tally *find_tally(struct tallies *tallies, const char *kind, uint64_t first,
				uint64_t second)
{
	g_autofree char *first_name = name_address(tallies, first);
	g_autofree char *second_name = name_address(tallies, second);
	g_autofree char *line = g_strjoin(" ", kind, first_name, second_name, NULL);
	struct tally *tally = g_tree_lookup(tallies->by_line, line);

	if (!tally) {
		tally = g_new0(struct tally, 1);
		g_tree_insert(tallies->by_line, g_steal_pointer(&line), tally);
	}
	return tally;
}

static bool is_user_branch(const struct perf_branch_entry *branch)
{
	return branch->from <= INT64_MAX && branch->to <= INT64_MAX;
}

/* `newer` is the branch after the stack, or NULL. Returns the stack's oldest. */
static const struct perf_branch_entry *add_stack(struct tallies *tallies,
						 const struct trace_stack *stack,
						 const struct perf_branch_entry *newer)
{

	for (size_t i = 0; i < stack->depth; i++) {
		const struct perf_branch_entry *branch = &stack->branches[i];

		if (branch->spec == PERF_BR_SPEC_WRONG_PATH)
			continue;
		if (is_user_branch(branch) &&
		    (is_inside(tallies, branch->from) || is_inside(tallies, branch->to))) {
			struct tally *tally =
				find_tally(tallies, "branch", branch->from, branch->to);

			tally->count++;
			tally->mispredicts += branch->mispred;
		}
		if (newer && branch->to <= newer->from && is_inside(tallies, branch->to) &&
		    is_inside(tallies, newer->from))
			find_tally(tallies, "range", branch->to, newer->from)->count++;
		newer = branch;
	}
	return newer;
}

static gboolean print_tally(void *line, void *value, void *unused)
{
	const struct tally *tally = value;

	printf("%s %" PRIu64, (char *)line, tally->count);
	if (g_str_has_prefix(line, "branch"))
		printf(" %" PRIu64, tally->mispredicts);
	printf("\n");
	return FALSE;
}

static int compare_lines(const void *a, const void *b, void *unused)
{
	return strcmp(a, b);
}

int main(int argc, char **argv)
{
	bool is_one_stretch = argc == 4 && g_str_equal(argv[3], "--one-stretch");
	const struct perf_branch_entry *newer = NULL;

	if (argc != 3 + is_one_stretch)
		errx(2, "usage: trace_counts TRACE BINARY [--one-stretch]");

	auto_ptr(trace) trace = trace_read(argv[1]);
	g_autoptr(GTree) by_line = g_tree_new_full(compare_lines, NULL, g_free, g_free);
	struct tallies tallies = { .trace = trace, .binary = argv[2], .by_line = by_line };

	if (!is_mapped(trace, argv[2]))
		errx(1, "%s does not map %s; name a path from one of its mapping lines", argv[1],
		     argv[2]);
	for (unsigned int i = trace->stacks->len; i--;)
		newer = add_stack(&tallies, &g_array_index(trace->stacks, struct trace_stack, i),
				  is_one_stretch ? newer : NULL);
	g_tree_foreach(by_line, print_tally, NULL);
	return 0;
}
