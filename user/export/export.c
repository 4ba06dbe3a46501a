#include "export/export.h"

#include <string.h>

#include "base/log.h"
#include "correction/correction.h"
#include "counts/balance.h"
#include "export/recipe.h"
#include "format/writers.h"
#include "profile/gcc_fit.h"
#include "profile/symbolize.h"

/* One binary with less than this share of the counts cannot make the whole profile fail. */
#define NEGLIGIBLE_ONE_IN 1000

/* What a compiler reads gets the rest of its traits from that compiler's recipe. */
static const struct {
	const char *name;
	struct exported traits;
} formats[] = {
	[FORMAT_AUTO] = { "auto" },
	[FORMAT_LLVM] = { "llvm", { FORMAT_LLVM } },
	[FORMAT_LLVM_TEXT] = { "llvm-text", { FORMAT_LLVM_TEXT, true } },
	[FORMAT_GCC] = { "gcc", { FORMAT_GCC } },
	[FORMAT_COUNTS] = { "counts", { FORMAT_COUNTS, true, "counts" } },
	[FORMAT_BOLT] = { "bolt",
			  { FORMAT_BOLT, true, "preagg", .compiler = "llvm-bolt",
			    .use_flag = "PROGRAM -o OUTPUT --reorder-blocks=ext-tsp --pa -p " } },
	[FORMAT_PPROF] = { "pprof", { FORMAT_PPROF, false, "pprof" } },
};

/* Of the counts. Less that is left out goes unmentioned. */
#define NOTABLE_PERCENT 5

/* A profile in the making, and whom it is for. */
struct draft {
	enum format format;
	struct compiler reader;
	struct profile *profile;
	GPtrArray *stacks;    /* for FORMAT_PPROF, in place of `profile`: struct stacks */
	GPtrArray *used;      /* struct counts */
	double removed_share; /* of the counts, by remove_what_misleads() */
};

int format_parse(const char *name, enum format *format)
{
	g_autoptr(GString) valid = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		if (!g_ascii_strcasecmp(name, formats[i].name)) {
			*format = (enum format)i;
			return 0;
		}
		g_string_append_printf(valid, "%s%s", i ? ", " : "", formats[i].name);
	}
	return log_error(-EINVAL, "there is no format \"%s\". Use one of: %s.", name, valid->str);
}

const char *format_name(enum format format)
{
	return formats[format].name;
}

bool format_holds_addresses(enum format format)
{
	return format == FORMAT_COUNTS || format == FORMAT_BOLT;
}

void exported_destroy(struct exported *exported)
{
	if (!exported)
		return;
	g_free(exported->caveat);
	g_bytes_unref(exported->bytes);
	g_ptr_array_unref(exported->used);
	g_free(exported);
}

static struct exported *exported_create(enum format format, size_t functions, GString *bytes,
					GPtrArray *used)
{
	struct exported *exported = g_memdup2(&formats[format].traits, sizeof(*exported));

	exported->functions = functions;
	exported->bytes = g_string_free_to_bytes(bytes);
	exported->used = g_ptr_array_ref(used);
	return exported;
}

static struct weighted_edges *weigh_source(const struct export_source *source,
					   const struct export_options *options)
{
	struct correction correction;
	struct weighted_edges *weighed =
		correction_weigh(source->counts, source->binary, options->keep_raw, &correction);

	if (correction.state == CORRECTION_FAILED)
		log_warning(
			"the counts of %s are biased, and no flow through its code fits them, so "
			"they are used as they are. Record for longer, or with another --source.",
			source->counts->path);
	else if (correction.state == CORRECTION_UNCHECKED && source->binary && source->binary->arch)
		log_warning("%s does not hold the code that ran, so its counts are not corrected "
			    "for bias. "
			    "If it was changed afterwards, name the original with --binary.",
			    source->binary->path);
	return weighed;
}

static int export_counts(const struct export_source *source, const struct export_options *options,
			 GPtrArray *used, struct exported **exported)
{
	const struct binary *binary = source->binary;
	auto_destroy(weighted_edges) struct weighted_edges *weighed = weigh_source(source, options);
	auto_destroy(flow) struct flow *flow =
		flow_from_edges(weighed, binary ? binary->segments : NULL);

	if (binary && binary->arch) {
		auto_destroy(symbols) struct symbols *symbols = symbols_read(binary);
		auto_destroy(code) struct code *code = code_create(binary, symbols);

		/* Without symbols, nothing says where instructions start. */
		if (symbols->defined->len)
			flow_drop_impossible_runs(flow, code);
	}
	if (!flow->runs->len && !flow->branches->len)
		return log_error(-ENOMSG,
				 "the counts of %s would be empty: no samples fall in its code. "
				 "Record for longer, while it is busy.",
				 source->counts->path);

	GString *out = g_string_new(NULL);

	write_counts(flow, out);
	*exported = exported_create(FORMAT_COUNTS, 0, out, used);
	return 0;
}

static int export_bolt(const struct export_source *source, const struct export_options *options,
		       GPtrArray *used, struct exported **exported)
{
	const struct binary *binary = source->binary;
	auto_destroy(weighted_edges) struct weighted_edges *weighed = weigh_source(source, options);
	auto_destroy(symbols) struct symbols *symbols = symbols_read(binary);

	if (weighed->addresses_only)
		return log_error(
			-ENOTSUP,
			"--format bolt needs branches, but %s has only ip samples. Record it "
			"with a source of branches, or export for its compiler.",
			binary->path);
	if (!binary->arch || !symbols->defined->len)
		return log_error(
			-ENODATA,
			"--format bolt needs an x86-64 binary with its symbols, which %s is "
			"not. Name the unstripped build with --binary ELF.",
			binary->path);

	auto_destroy(code) struct code *code = code_create(binary, symbols);
	g_autoptr(GString) out = g_string_new(NULL);

	write_bolt(weighed, binary->segments, code, out);
	if (!out->len)
		return log_error(-ENOMSG,
				 "the profile of %s would be empty: no samples fall in its code. "
				 "Record for longer, while it is busy.",
				 binary->path);
	*exported = exported_create(FORMAT_BOLT, 0, g_steal_pointer(&out), used);
	return 0;
}

static unsigned int nearest_gcc_to_read(unsigned int file_version, unsigned int built_with)
{
	unsigned int version = CLAMP(built_with, OLDEST_TESTED_GCC, NEWEST_TESTED_GCC);

	if (built_with && gcc_file_version(built_with) != file_version)
		log_warning(
			"GCC %u built the program, and reads only version %u of this format, not "
			"%u. Leave out --gcov_version, unless another GCC is to read it.",
			built_with, gcc_file_version(built_with), file_version);
	while (gcc_file_version(version) < file_version && version < NEWEST_TESTED_GCC)
		version++;
	while (gcc_file_version(version) > file_version)
		version--;
	return version;
}

static void choose_reader(struct draft *draft, const struct export_options *options,
			  struct compiler compiler)
{
	unsigned int gcc_version = options->gcc_version ?: compiler_gcc_version(compiler);

	if (options->gcc_file_version)
		gcc_version = nearest_gcc_to_read(options->gcc_file_version, gcc_version);
	draft->format = options->format;
	if (draft->format == FORMAT_AUTO && options->symbol_list)
		draft->format = FORMAT_LLVM;
	else if (draft->format == FORMAT_AUTO && gcc_version)
		draft->format = FORMAT_GCC;
	else if (draft->format == FORMAT_AUTO)
		draft->format = compiler.kind == COMPILER_GO ? FORMAT_PPROF : FORMAT_LLVM;

	if (draft->format == FORMAT_GCC)
		draft->reader = (struct compiler){ COMPILER_GCC, gcc_version };
	else if (draft->format == FORMAT_PPROF)
		draft->reader = (struct compiler){ COMPILER_UNKNOWN };
	else
		draft->reader =
			compiler_is_llvm(compiler) ? compiler : (struct compiler){ COMPILER_CLANG };
}

static int add_stacks(struct draft *draft, const struct symbolizer *symbolizer)
{
	struct stacks *stacks;
	int error = symbolizer_stacks(symbolizer, &stacks);

	if (error)
		return error;
	if (stacks->has_go)
		draft->reader.kind = COMPILER_GO;
	g_ptr_array_add(draft->stacks, stacks);
	return 0;
}

static int add_source(struct draft *draft, const struct binary *binary,
		      const struct weighted_edges *weighed, const struct export_options *options)
{
	auto_destroy(symbolizer) struct symbolizer *symbolizer = NULL;
	auto_destroy(profile) struct profile *profile = NULL;
	int error = symbolizer_create(binary, weighed, options->threads, &symbolizer);

	if (error)
		return error;
	if (!draft->used->len)
		choose_reader(draft, options, symbolizer_compiler(symbolizer));
	if (draft->format == FORMAT_PPROF)
		return add_stacks(draft, symbolizer);
	error = symbolizer_profile(symbolizer, draft->reader, &profile);
	if (error)
		return error;
	if (draft->profile && draft->profile->flow_sensitive != profile->flow_sensitive)
		log_warning(
			"%s (build id %s) and the binaries before it differ in "
			"-enable-fs-discriminator, which blurs the counts within lines. Leave out "
			"one kind, as with --since.",
			binary->path, binary->build_id);
	if (draft->profile)
		profile_add(draft->profile, profile);
	else
		draft->profile = g_steal_pointer(&profile);
	if (options->symbol_list)
		symbolizer_list_symbols(symbolizer, draft->profile);
	return 0;
}

static void collect_message(enum log_level level, const char *message, void *messages)
{
	g_ptr_array_add(messages, g_strdup(message));
}

/* As add_source(), but what would be an error is a warning. */
static int try_source(struct draft *draft, const struct binary *binary,
		      const struct weighted_edges *weighed, const struct export_options *options)
{
	g_autoptr(GPtrArray) messages = g_ptr_array_new_with_free_func(g_free);

	log_set_handler(collect_message, messages);

	int error = add_source(draft, binary, weighed, options);

	log_set_handler(NULL, NULL);
	for (unsigned int i = 0; i < messages->len; i++)
		log_warning("%s", (const char *)messages->pdata[i]);
	if (error)
		log_warning("build %s of %s is left out", binary->build_id, binary->path);
	return error;
}

static int add_sources(struct draft *draft, const struct export_source *sources, size_t count,
		       const GPtrArray *builds, const struct export_options *options)
{
	g_autoptr(GPtrArray) balanced = g_ptr_array_new_with_free_func(weighted_edges_free);
	uint64_t total = 0;

	for (size_t i = 0; i < count; i++)
		g_ptr_array_add(balanced, weigh_source(&sources[i], options));
	counts_balance(builds, balanced);
	for (size_t i = 0; i < count; i++)
		total = saturating_add(total, weighted_edges_total(balanced->pdata[i]));
	for (size_t i = 0; i < count; i++) {
		const struct weighted_edges *weighed = balanced->pdata[i];
		bool is_optional =
			count > 1 && (options->skip_missing ||
				      weighted_edges_total(weighed) < total / NEGLIGIBLE_ONE_IN);

		if (total && !weighed->edges->len)
			continue;

		int error = (is_optional ? try_source : add_source)(draft, sources[i].binary,
								    weighed, options);

		if (!error)
			g_ptr_array_add(draft->used, builds->pdata[i]);
		else if (!is_optional)
			return error;
	}
	if (!draft->used->len)
		return log_error(-ENOMSG, "no build is left. Mend one of those above.");
	return 0;
}

static int check_gcc_version(unsigned int version, const struct binary *binary)
{
	if (!version)
		return log_error(-EINVAL,
				 "GCC did not build %s, so the GCC version that is to read the "
				 "profile is unknown. Name it: spgo-bpf export --gcc-version N.",
				 binary->path);
	if (version < OLDEST_TESTED_GCC || version > NEWEST_TESTED_GCC)
		log_warning("only GCC %u to %u are known to read these profiles. GCC %u gets the "
			    "format of the nearest one.",
			    OLDEST_TESTED_GCC, NEWEST_TESTED_GCC, version);
	return 0;
}

/* After all binaries are summed, or a function would keep only the counts of some. */
static int remove_what_misleads(struct draft *draft, const struct binary *binary)
{
	if (!gcc_needs_fitting(draft->reader))
		return 0;
	draft->removed_share = gcc_remove_blurred_functions(draft->profile);
	tree_for_each(const struct instance, function, draft->profile->functions) {
		if (function->total)
			return 0;
	}
	return log_error(
		-ENOMSG,
		"the profile of %s would be empty: GCC %u cannot tell apart the branches within a "
		"line, and would misread every function that ran. Build with GCC 16 or clang.",
		binary->path, draft->reader.major);
}

static void name_compiler(struct exported *exported, struct compiler reader, bool is_flow_sensitive)
{
	const struct recipe *recipe = recipe_for(reader);

	exported->gcc_version = compiler_gcc_version(reader);
	exported->extension = recipe->extension;
	exported->compiler = recipe->driver;
	exported->caveat = g_strdup(recipe->caveat);
	exported->use_flag = recipe_use_flags(recipe, is_flow_sensitive);
}

static struct exported *write_stacks(const struct draft *draft)
{
	GString *out = g_string_new(NULL);
	size_t functions = write_pprof(draft->stacks, out);
	struct exported *exported = exported_create(FORMAT_PPROF, functions, out, draft->used);

	if (draft->reader.kind != COMPILER_GO)
		return exported;
	name_compiler(exported, draft->reader, false);
	if (((const struct stacks *)draft->stacks->pdata[0])->is_estimate)
		log_warning(
			"ip samples do not show where indirect calls go, so Go can inline by this "
			"profile, but not devirtualize. Record with another --source for that.");
	return exported;
}

static struct exported *write_draft(const struct draft *draft)
{
	GString *out = g_string_new(NULL);

	if (draft->format == FORMAT_GCC)
		gcc_spell_out_cold_lines(draft->profile);
	profile_scale(draft->profile);
	if (draft->format == FORMAT_GCC)
		write_gcc(draft->profile, draft->reader.major, out);
	else if (draft->format == FORMAT_LLVM)
		write_llvm_binary(draft->profile, out);
	else
		write_llvm_text(draft->profile, out);
	if (draft->format == FORMAT_LLVM_TEXT && draft->profile->flow_sensitive)
		log_warning("text cannot mark discriminators as flow-sensitive. Build with -mllvm "
			    "-profile-isfs, or use --format llvm.");

	struct exported *exported = exported_create(
		draft->format, g_tree_nnodes(draft->profile->functions), out, draft->used);

	name_compiler(exported, draft->reader,
		      draft->format == FORMAT_LLVM && draft->profile->flow_sensitive);
	if (draft->removed_share * 100 >= NOTABLE_PERCENT) {
		g_autofree char *general = exported->caveat;

		exported->caveat = g_strdup_printf(
			"%s. Functions with %.0f%% of the counts are left out, since GCC %u would "
			"misread their branches",
			general, draft->removed_share * 100, draft->reader.major);
	}
	return exported;
}

int export_profiles(const struct export_source *sources, size_t count,
		    const struct export_options *options, struct exported **exported)
{
	g_autoptr(GPtrArray) builds = g_ptr_array_new();
	g_autoptr(GPtrArray) used = g_ptr_array_new();
	g_autoptr(GPtrArray) stacks = g_ptr_array_new_with_free_func(stacks_free);
	struct draft draft = { .stacks = stacks, .used = used };

	g_assert(count == 1 || (count && !format_holds_addresses(options->format)));
	for (size_t i = 0; i < count; i++)
		g_ptr_array_add(builds, (void *)sources[i].counts);
	if (options->format == FORMAT_COUNTS)
		return export_counts(sources, options, builds, exported);
	if (options->format == FORMAT_BOLT)
		return export_bolt(sources, options, builds, exported);

	int error = add_sources(&draft, sources, count, builds, options);

	if (!error && draft.format == FORMAT_GCC)
		error = check_gcc_version(draft.reader.major, sources->binary)
				?: remove_what_misleads(&draft, sources->binary);
	if (!error)
		*exported =
			draft.format == FORMAT_PPROF ? write_stacks(&draft) : write_draft(&draft);
	profile_destroy(draft.profile);
	return error;
}

int export_profile(const struct counts *counts, const struct binary *binary,
		   const struct export_options *options, struct exported **exported)
{
	const struct export_source source = { counts, binary };

	return export_profiles(&source, 1, options, exported);
}
