#include "doctor/build.h"

#include <string.h>

#include "binary/debug_link.h"
#include "binary/elf_file.h"
#include "doctor/build_units.h"
#include "doctor/diagnosis.h"

/* The start-up code of nearly every program is GCC's, so any other compiler counts for more. */
static struct compiler read_comments(Elf *elf)
{
	const Elf_Data *data = elf_getdata(elf_section_named(elf, ".comment"), NULL);
	struct compiler best = { COMPILER_UNKNOWN };

	if (elf_section_named(elf, ".go.buildinfo"))
		return (struct compiler){ COMPILER_GO };
	for (size_t at = 0; data && data->d_buf && at < MIN(data->d_size, 1 << 16);) {
		g_autofree char *comment =
			g_strndup((const char *)data->d_buf + at, MIN(data->d_size - at, 1 << 10));
		struct compiler named = compiler_parse(comment);

		if (named.kind > best.kind || (named.kind == best.kind && named.major > best.major))
			best = named;
		at += strlen(comment) + 1;
	}
	return best;
}

static void examine_symbols(struct build *build, const struct symbols *symbols)
{
	static const struct {
		const char *symbol;
		const char *flag;
	} instrumentations[] = {
		{ "__gcov_init", "-fprofile-generate or --coverage" },
		{ "__llvm_profile_write_file", "-fprofile-generate or -fprofile-instr-generate" },
		{ "asan.module_ctor", "-fsanitize=address" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(instrumentations); i++) {
		if (symbols_have(symbols, instrumentations[i].symbol))
			build->instrumentation = instrumentations[i].flag;
	}
	build->is_flow_sensitive = symbols_have(symbols, "__llvm_fs_discriminator__");
	array_for_each(const struct symbol, symbol, symbols->defined) {
		bool is_unique = strstr(symbol->name, ".__uniq.");

		build->has_unique_names |= is_unique;
		build->is_cxx |= !is_unique && g_str_has_prefix(symbol->name, "_Z");
	}
}

struct build *build_examine(const struct binary *binary, unsigned int threads)
{
	auto_destroy(debug_links) struct debug_links *links =
		debug_links_read(binary_dwarf_fd(binary));
	auto_destroy(symbols) struct symbols *symbols = symbols_read(binary);
	struct build *build = g_new0(struct build, 1);
	Elf *elf = elf_begin(binary->fd, ELF_C_READ, NULL);

	build->compiler = read_comments(elf);
	build->is_stripped = links->debug_name || !elf_section_named(elf, ".symtab");
	build->has_dwarf = links->has_dwarf;
	elf_end(elf);
	examine_symbols(build, symbols);

	GString *heard = overhear_start();
	int error = build_examine_units(build, binary, symbols, threads);
	g_autofree char *said = overhear_end(heard);

	if (error)
		build->obstacle = g_steal_pointer(&said);
	return build;
}

void build_destroy(struct build *build)
{
	if (!build)
		return;
	g_free(build->obstacle);
	g_free(build->undescribed_example);
	g_free(build->unit_without_profiling_info);
	g_free(build);
}
