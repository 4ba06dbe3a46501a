/* The text that llvm-profgen reads with --unsymbolized-profile and --use-offset=false. */
#include <inttypes.h>

#include "format/writers.h"

#define LLVM_EXTERNAL_ADDRESS 1

static void put_list(GString *out, const GArray *counts, const char *separator)
{
	g_string_append_printf(out, "%u\n", counts->len);
	array_for_each(const struct flow_count, item, counts) {
		uint64_t from = item->from == EDGE_OUTSIDE ? LLVM_EXTERNAL_ADDRESS : item->from;

		g_string_append_printf(out, "%" PRIx64 "%s%" PRIx64 ":%" PRIu64 "\n", from,
				       separator, item->to, item->count);
	}
}

void write_counts(const struct flow *flow, GString *out)
{
	put_list(out, flow->runs, "-");
	put_list(out, flow->branches, "->");
}
