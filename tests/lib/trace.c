#include "trace.h"

#include <err.h>
#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <string.h>

static void mapping_clear(void *mapping)
{
	g_free(((struct trace_mapping *)mapping)->path);
}

struct trace *trace_create(void)
{
	struct trace *trace = g_new(struct trace, 1);

	trace->mappings = g_array_new(FALSE, FALSE, sizeof(struct trace_mapping));
	trace->stacks = g_array_new(FALSE, FALSE, sizeof(struct trace_stack));
	g_array_set_clear_func(trace->mappings, mapping_clear);
	return trace;
}

void trace_destroy(struct trace *trace)
{
	if (!trace)
		return;
	g_array_unref(trace->mappings);
	g_array_unref(trace->stacks);
	g_free(trace);
}

static char **read_lines(const char *path)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *text = NULL;

	if (!g_file_get_contents(path, &text, NULL, &error))
		errx(1, "%s", error->message);
	return g_strsplit(g_strchomp(text), "\n", 0);
}

/* Reads a number and the separator after it. */
static bool parse_hex(char **cursor, char separator, uint64_t *number)
{
	char *end;

	*number = g_ascii_strtoull(*cursor, &end, 16);
	if (end == *cursor || *end != separator)
		return false;
	*cursor = end + 1;
	return true;
}

static bool parse_mapping(struct trace *trace, char *cursor)
{
	struct trace_mapping mapping;

	if (!parse_hex(&cursor, ' ', &mapping.start) || !parse_hex(&cursor, ' ', &mapping.end) ||
	    !parse_hex(&cursor, ' ', &mapping.file_offset) ||
	    !parse_hex(&cursor, ' ', &mapping.elf_vaddr))
		return false;
	mapping.path = g_strdup(cursor);
	g_array_append_val(trace->mappings, mapping);
	return true;
}

static bool parse_stack(struct trace *trace, char *cursor)
{
	struct trace_stack stack = { 0 };
	uint64_t from, to;

	while (*cursor) {
		if (stack.depth == TRACE_DEPTH || !parse_hex(&cursor, '/', &from) ||
		    !parse_hex(&cursor, '/', &to) || !*cursor || !strchr("PMW", *cursor))
			return false;
		char flag = *cursor++;

		stack.branches[stack.depth++] = (struct perf_branch_entry){
			.from = from,
			.to = to,
			.predicted = flag == 'P',
			.mispred = flag == 'M',
			.spec = flag == 'W' ? PERF_BR_SPEC_WRONG_PATH : PERF_BR_SPEC_NA,
		};
	}
	g_array_append_val(trace->stacks, stack);
	return true;
}

static bool parse_line(struct trace *trace, char *line)
{
	if (g_str_has_prefix(line, "mapping "))
		return parse_mapping(trace, line + strlen("mapping "));
	return g_str_has_prefix(line, "stack") && parse_stack(trace, line + strlen("stack"));
}

struct trace *trace_read(const char *path)
{
	g_auto(GStrv) lines = read_lines(path);
	struct trace *trace = trace_create();

	for (size_t i = 0; lines[i]; i++) {
		if (!parse_line(trace, lines[i]))
			errx(1, "%s:%zu: not a mapping or a stack; see tests/lib/trace.h", path,
			     i + 1);
	}
	return trace;
}

static char branch_flag(const struct perf_branch_entry *branch)
{
	if (branch->spec == PERF_BR_SPEC_WRONG_PATH)
		return 'W';
	return branch->mispred ? 'M' : 'P';
}

void trace_write(const struct trace *trace, const char *path)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GError) error = NULL;

	array_for_each(const struct trace_mapping, mapping, trace->mappings)
		g_string_append_printf(
			text, "mapping %" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx64 " %s\n",
			mapping->start, mapping->end, mapping->file_offset, mapping->elf_vaddr,
			mapping->path);
	array_for_each(const struct trace_stack, stack, trace->stacks) {
		g_string_append(text, "stack");
		for (size_t i = 0; i < stack->depth; i++)
			g_string_append_printf(text, " %llx/%llx/%c", stack->branches[i].from,
					       stack->branches[i].to,
					       branch_flag(&stack->branches[i]));
		g_string_append_c(text, '\n');
	}
	if (!g_file_set_contents(path, text->str, (gssize)text->len, &error))
		errx(1, "%s", error->message);
}

/* What to add to a file offset in the executable segment to get its ELF virtual address. */
static uint64_t code_vaddr_minus_offset(const char *path)
{
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
	GElf_Phdr header;

	elf_version(EV_CURRENT);
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);

	for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
		if (header.p_type == PT_LOAD && (header.p_flags & PF_X)) {
			elf_end(elf);
			return header.p_vaddr - header.p_offset;
		}
	}
	errx(1, "%s is mapped as code, but is not a readable ELF file with code", path);
}

void trace_add_listed_mappings(struct trace *trace, const char *maps)
{
	g_auto(GStrv) lines = read_lines(maps);

	for (char **line = lines; *line; line++) {
		enum {
			RANGE,
			PERMISSIONS,
			OFFSET,
			DEVICE,
			INODE,
			PATH,
			FIELDS
		};
		g_auto(GStrv) fields = g_strsplit(*line, " ", FIELDS);
		char *end;

		if (g_strv_length(fields) < FIELDS || fields[PERMISSIONS][2] != 'x' ||
		    !*g_strchug(fields[PATH]))
			continue;

		struct trace_mapping mapping = { .path = g_strdup(fields[PATH]) };

		mapping.start = g_ascii_strtoull(fields[RANGE], &end, 16);
		mapping.end = g_ascii_strtoull(end + 1, NULL, 16);
		mapping.file_offset = g_ascii_strtoull(fields[OFFSET], NULL, 16);
		mapping.elf_vaddr = mapping.file_offset;
		if (mapping.path[0] == '/')
			mapping.elf_vaddr += code_vaddr_minus_offset(mapping.path);
		g_array_append_val(trace->mappings, mapping);
	}
}

void trace_add_mappings(struct trace *trace, pid_t pid)
{
	g_autofree char *maps = g_strdup_printf("/proc/%d/maps", pid);

	trace_add_listed_mappings(trace, maps);
}

const struct trace_mapping *trace_find_mapping(const struct trace *trace, uint64_t address)
{
	array_for_each(const struct trace_mapping, mapping, trace->mappings) {
		if (address >= mapping->start && address < mapping->end)
			return mapping;
	}
	return NULL;
}
