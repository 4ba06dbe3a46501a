/* libFuzzer target for ELF and DWARF. A binary gives a profile that reads back, or a message. */
#include <sys/mman.h>

#include "arch/instruction.h"
#include "export/export.h"
#include "format/profile_file.h"

/* More than the seeds have, and little enough to keep the fuzzer fast. */
#define COUNTED_CODE_BYTES 4096

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int open_nothing(void *context, const char *path)
{
	return -ENOENT;
}

/* Counts each run of instructions up to a branch, as if the previous branch led to it. */
static void count_runs(struct stratum *stratum, const uint8_t *data, uint64_t start, uint64_t end)
{
	struct edge edge = { EDGE_OUTSIDE, start, start };
	struct instruction instruction;

	while (edge.next < end) {
		/* The segment may begin with headers. */
		if (!arch_x86_64.decode(data + edge.next, end - edge.next, edge.next,
					&instruction)) {
			edge = (struct edge){ EDGE_OUTSIDE, edge.next + 1, edge.next + 1 };
			continue;
		}
		if (instruction.kind != INSTRUCTION_PLAIN &&
		    instruction.kind != INSTRUCTION_PADDING) {
			stratum_add(stratum, &(struct edge_count){ edge, { 100, 100 } });
			edge.from = edge.next;
			edge.to = instruction_end(&instruction);
		}
		edge.next = instruction_end(&instruction);
	}
}

/* Has each direct branch taken and none return, so that the counts need correcting. */
static void take_branches(struct stratum *stratum, const uint8_t *data, uint64_t start,
			  uint64_t end)
{
	struct instruction instruction;

	for (uint64_t at = start; at < end; at++) {
		if (!arch_x86_64.decode(data + at, end - at, at, &instruction) ||
		    !instruction.displacement || instruction_target(&instruction) >= end)
			continue;

		struct edge edge = { at, instruction_target(&instruction), end - 1 };

		stratum_add(stratum, &(struct edge_count){ edge, { 100 + at % 7, 100 } });
	}
}

static struct counts *make_counts(const struct binary *binary, enum source source,
				  const uint8_t *data, size_t size)
{
	struct counts *counts = counts_create(binary->build_id, binary->path);
	struct stratum *stratum = counts_stratum(counts, source, "taken-branches", 10007, 32);

	g_array_append_vals(counts->segments, binary->segments->data, binary->segments->len);
	stratum->samples[0] = stratum->samples[1] = 100;
	if (binary->segments->len) {
		const struct segment *code = &g_array_index(binary->segments, struct segment, 0);
		uint64_t start = MIN(code->file_offset, size);

		(source == SOURCE_LBR ? count_runs : take_branches)(
			stratum, data, start,
			MIN(start + MIN(code->size, COUNTED_CODE_BYTES), size));
	}
	return counts;
}

static void export_as(const struct format *format, const struct counts *counts,
		      struct binary *binary)
{
	const struct export_options options = { format, .symbol_list = format == &format_llvm };
	auto_ptr(export_result) result = NULL;
	auto_ptr(profile_file) file = NULL;
	g_autoptr(GPtrArray) builds = g_ptr_array_new();
	g_autoptr(GError) error = NULL;

	g_ptr_array_add(builds, &(struct build){ counts, binary });

	bool ok = export_builds(builds, &options, NULL, &result, &error);

	g_assert(ok ? !error && result : error && !result);
	if (ok && result->format == &format_llvm) {
		const GString *profile = export_result_profile(result);
		g_autoptr(GBytes) bytes = g_bytes_new_static(profile->str, profile->len);

		profile_file_parse(bytes, &file, &error);
		g_assert_no_error(error);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_ptr(binary) binary = NULL;
	auto_fd int fd = memfd_create("binary", MFD_CLOEXEC);

	g_assert_cmpint(write(fd, data, size), ==, (ssize_t)size);
	if (binary_open_fd(fd, "/nonexistent/binary", &binary) < 0)
		return 0;
	debug_search_root(open_nothing, NULL, binary);

	auto_ptr(counts) counts = make_counts(binary, SOURCE_LBR, data, size);
	auto_ptr(counts) walks = make_counts(binary, SOURCE_LOOKAHEAD, data, size);

	export_as(NULL, counts, binary);
	export_as(&format_llvm, counts, binary);
	export_as(&format_pprof, counts, binary);
	export_as(&format_counts, walks, binary);
	return 0;
}
