/*
 * Runs an AArch64 program under qemu-aarch64, and writes the branch stacks that hardware would have
 * recorded in its first thread, as a trace (tests/lib/trace.h). Nothing is decoded: a branch was
 * taken wherever an instruction is not followed by the next, which misses the jumps to the next one
 * that unoptimized code has. Only the program itself gets a mapping, which is the one that a kernel
 * with pages of the given size would make.
 */
#include <err.h>
#include <fcntl.h>
#include <gelf.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "../lib/trace.h"

#define INSTRUCTION_BYTES 4
#define LOG_FD 3

struct options {
	char *output;
	int stacks;
	int skip;
	int gap;
	int page_kb;
};

static FILE *start_emulator(char **command, GPid *pid)
{
	static const char *const emulator[] = {
		"qemu-aarch64", "-singlestep", "-d", "page,exec,nochain", "-D", "/dev/fd/3", NULL
	};
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_autoptr(GError) error = NULL;
	int ends[2];

	g_strv_builder_addv(builder, (const char **)emulator);
	g_strv_builder_addv(builder, (const char **)command);

	g_auto(GStrv) words = g_strv_builder_end(builder);

	if (pipe2(ends, O_CLOEXEC))
		err(1, "pipe");
	if (!g_spawn_async_with_pipes_and_fds(NULL, (const char *const *)words, NULL,
					      G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL,
					      NULL, -1, -1, -1, &ends[1], &(int){ LOG_FD }, 1, pid,
					      NULL, NULL, NULL, &error))
		errx(1, "%s", error->message);
	close(ends[1]);
	return fdopen(ends[0], "r");
}

/* The number after `marker`, on the log's next line that starts with `start`. */
static uint64_t next_number(FILE *log, const char *start, char marker)
{
	char line[1024];

	while (fgets(line, sizeof(line), log)) {
		const char *at = g_str_has_prefix(line, start) ? strchr(line, marker) : NULL;

		if (at)
			return strtoull(at + 1, NULL, 16);
	}
	errx(1, "the command ended too early; give it more work, or lower --stacks");
}

static void add_mapping(struct trace *trace, const char *path, uint64_t code_start, uint64_t page)
{
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
	GElf_Phdr code = { 0 };

	elf_version(EV_CURRENT);

	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);

	for (int i = 0; code.p_type != PT_LOAD || !(code.p_flags & PF_X); i++) {
		if (!gelf_getphdr(elf, i, &code))
			errx(1, "%s has no code", path);
	}
	elf_end(elf);

	uint64_t lead = code.p_vaddr % page, start = code_start - lead;
	struct trace_mapping mapping = { start, start + ((lead + code.p_filesz + page - 1) & -page),
					 code.p_offset - lead, code.p_vaddr - lead,
					 g_strdup(path) };

	g_array_append_val(trace->mappings, mapping);
}

static struct perf_branch_entry next_branch(FILE *log, uint64_t *address)
{
	uint64_t from;

	do {
		from = *address;
		*address = next_number(log, "Trace 0:", '/');
	} while (*address == from + INSTRUCTION_BYTES);
	return (struct perf_branch_entry){ .from = from, .to = *address };
}

static void trace_command(const struct options *options, char **command)
{
	auto_ptr(trace) trace = trace_create();
	GPid pid;
	FILE *log = start_emulator(command, &pid);
	uint64_t address = 0;

	add_mapping(trace, command[0], next_number(log, "start_code", 'x'),
		    options->page_kb * 1024ULL);
	for (int stacks = 0; stacks < options->stacks; stacks++) {
		struct trace_stack stack = { TRACE_DEPTH };

		for (int i = 0; i < (stacks ? options->gap : 1 + options->skip); i++)
			next_branch(log, &address);
		for (int i = TRACE_DEPTH; i--;)
			stack.branches[i] = next_branch(log, &address);
		g_array_append_val(trace->stacks, stack);
	}
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
	fclose(log);
	trace_write(trace, options->output);
}

int main(int argc, char **argv)
{
	struct options options = { .stacks = 300, .page_kb = 4 };
	const GOptionEntry entries[] = {
		{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &options.output, "The trace", "FILE" },
		{ "stacks", 0, 0, G_OPTION_ARG_INT, &options.stacks, "Stacks in all (300)", "N" },
		{ "skip", 0, 0, G_OPTION_ARG_INT, &options.skip, "Branches before the first", "N" },
		{ "gap", 0, 0, G_OPTION_ARG_INT, &options.gap, "Branches between two stacks", "N" },
		{ "page-kb", 0, 0, G_OPTION_ARG_INT, &options.page_kb, "4 (default), 16 or 64",
		  "N" },
		{ NULL },
	};
	g_autoptr(GOptionContext) context = g_option_context_new("PROGRAM [ARGUMENT...]");

	g_option_context_add_main_entries(context, entries, NULL);
	g_option_context_set_strict_posix(context, true);
	if (!g_option_context_parse(context, &argc, &argv, NULL) || !options.output || argc < 2)
		errx(2, "--output and a program's absolute path are required; see --help");
	trace_command(&options, argv + 1);
	g_free(options.output);
	return 0;
}
