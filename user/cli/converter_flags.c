/* What each flag of the older converters means to `export`. */
#include <string.h>

#include "base/log.h"
#include "cli/converter.h"
#include "format/gcc_releases.h"

#define SWITCH false
#define VALUE true
#define QUIET_HELP "or -q: show only warnings and errors"
#define FIELD(member) offsetof(struct conversion, member)

static bool is_true(const char *value)
{
	return !strcmp(value, "true");
}

static bool set_switch(const char *name, const char *value, void *field, GError **error)
{
	*(bool *)field = is_true(value);
	return true;
}

static bool set_llvm_format(const char *name, const char *value, void *field, GError **error)
{
	const struct format **format = field;

	/* Every reader of the plain binary format also reads the extensible one. */
	if (!strcmp(value, "extbinary") || !strcmp(value, "binary"))
		*format = &format_llvm;
	else if (!strcmp(value, "text"))
		*format = &format_llvm_text;
	else
		return fail_with(error,
				 "spgo-bpf does not implement --%s=%s. Use text or extbinary.",
				 name, value);
	return true;
}

static bool set_gcov_version(const char *name, const char *value, void *field, GError **error)
{
	char *end;
	uint64_t version = g_ascii_strtoull(value, &end, 0);

	if (*end || !version || version > NEWEST_GCOV_VERSION)
		return fail_with(error,
				 "spgo-bpf does not implement --%s=%s. Use 1 for GCC 11, 2 for GCC "
				 "12 to 15 or 3 for GCC 16, or leave it out to follow the binary.",
				 name, value);
	*(unsigned int *)field = version;
	return true;
}

static bool require_perf(const char *name, const char *value, void *field, GError **error)
{
	return !strcmp(value, "perf") || fail_with(error,
						   "spgo-bpf does not implement --%s=%s. Give "
						   "--profile a perf.data file or stored counts.",
						   name, value);
}

static bool require_off(const char *name, const char *value, void *field, GError **error)
{
	return !is_true(value) ||
	       fail_with(error, "spgo-bpf does not implement --%s. Leave it out.", name);
}

static bool set_quiet(const char *name, const char *value, void *field, GError **error)
{
	log_set_quiet(is_true(value));
	return true;
}

/* For flags about logging, and those that ask for what we do anyway. */
static bool ignore(const char *name, const char *value, void *field, GError **error)
{
	return true;
}

static const struct flag autofdo_flags[] = {
	{ "profile", VALUE, set_text, FIELD(input), "perf.data",
	  "a perf.data file, or stored counts" },
	{ "profiler", VALUE, require_perf, 0, NULL, "only perf" },
	{ "use_lbr", SWITCH, ignore, 0, NULL, "no effect: branches are used if there are any" },
	{ "quiet", SWITCH, set_quiet, 0, NULL, QUIET_HELP },
	{ "q", SWITCH, set_quiet },
	{ "ignore_build_id", SWITCH, require_off },
	{ "logtostderr", SWITCH, ignore },
	{ "alsologtostderr", SWITCH, ignore },
	{ "stderrthreshold", VALUE, ignore },
	{ "minloglevel", VALUE, ignore },
	{ "v", VALUE, ignore },
	{ 0 },
};

static const struct flag create_gcov_flags[] = {
	{ "binary", VALUE, set_text, FIELD(binary), "data.binary", "the recorded program" },
	{ "gcov", VALUE, set_text, FIELD(output), "fbdata.afdo", "where to write" },
	{ "gcov_version", VALUE, set_gcov_version, FIELD(request.options.gcc_file_version), NULL,
	  "1, 2 or 3 (what the binary's GCC reads)" },
	{ 0 },
};

static const struct flag create_llvm_prof_flags[] = {
	{ "binary", VALUE, set_text, FIELD(binary), "a.out", "the recorded program" },
	{ "out", VALUE, set_text, FIELD(output), NULL, "where to write" },
	{ "gcov", VALUE, set_text, FIELD(output), NULL, "the same" },
	{ "format", VALUE, set_llvm_format, FIELD(request.options.format), "text",
	  "text, binary or extbinary" },
	{ "prof_sym_list", SWITCH, set_switch, FIELD(request.options.symbol_list), NULL,
	  "name the functions that never ran" },
	{ 0 },
};

#define USE_PERFDATA "Give --perfdata the recording itself."

static const struct flag llvm_profgen_flags[] = {
	{ "binary", VALUE, set_text, FIELD(binary), NULL, "the recorded program" },
	{ "debug-binary", VALUE, parse_debug_file, FIELD(request.input.debug.files), NULL,
	  "its separate debug file" },
	{ "perfdata", VALUE, set_text, FIELD(input), NULL, "a perf.data file, or stored counts" },
	{ "pd", VALUE, set_text, FIELD(input) },
	{ "perfscript", VALUE, set_text, FIELD(input), NULL,
	  "the text of perf script -F ip,brstack --show-mmap-events" },
	{ "ps", VALUE, set_text, FIELD(input) },
	{ "output", VALUE, set_text, FIELD(output), NULL, "where to write" },
	{ "o", VALUE, set_text, FIELD(output) },
	{ "format", VALUE, set_llvm_format, FIELD(request.options.format), "extbinary",
	  "text, binary or extbinary" },
	{ "populate-profile-symbol-list", SWITCH, set_switch, FIELD(request.options.symbol_list),
	  NULL, "name the functions that never ran" },
	{ "kernel", SWITCH, set_switch, FIELD(is_of_kernel), NULL,
	  "insist that --binary is a kernel, which is noticed anyway" },
	{ "skip-symbolization", SWITCH, set_switch, FIELD(skips_symbolization), NULL,
	  "write runs and branches" },
	{ "use-offset", SWITCH, set_switch, FIELD(uses_offsets), NULL,
	  "must be false with --skip-symbolization" },
	{ "ignore-stack-samples", SWITCH, ignore, 0, NULL,
	  "no effect: call stacks are never used" },
	{ "quiet", SWITCH, set_quiet, 0, NULL, QUIET_HELP },
	{ "q", SWITCH, set_quiet },
	{ "show-detailed-warning", SWITCH, ignore },
	{ "fill-zero-for-all-funcs", SWITCH, require_off },
	{ "trim-cold-profile", SWITCH, require_off },
	{ "update-total-samples", SWITCH, require_off },

	{ "unsymbolized-profile", VALUE, .help = USE_PERFDATA },
	{ "up", VALUE, .help = USE_PERFDATA },
	{ "dwp", VALUE, .help = "Put the package beside the binary, as BINARY.dwp." },
	{ "pid", VALUE, .help = "Leave it out to count all processes of the binary." },
	{ 0 },
};

static bool require(const void *value, const char *flag, GError **error)
{
	return value || fail_with(error, "%s is missing. Add it; see --help.", flag);
}

static bool finish_create_llvm_prof(struct conversion *conversion, GError **error)
{
	return require(conversion->output, "--out FILE", error);
}

/* A file that cannot be opened gets its own message later. */
static bool check_kernel(const struct conversion *conversion, GError **error)
{
	auto_ptr(binary) binary =
		conversion->is_of_kernel ? binary_open_quietly(conversion->binary) : NULL;

	return !binary || binary->kernel_path ||
	       fail_with(
		       error,
		       "%s is neither a kernel nor a module. Name vmlinux, or leave out --kernel.",
		       conversion->binary);
}

static bool finish_llvm_profgen(struct conversion *conversion, GError **error)
{
	if (conversion->skips_symbolization && conversion->uses_offsets)
		return fail_with(error,
				 "spgo-bpf does not implement --skip-symbolization with offsets. "
				 "Add --use-offset=false, here and where the file is read.");
	if (conversion->skips_symbolization)
		conversion->request.options.format = &format_counts;
	/* llvm-profgen writes text without the list, rather than refusing. */
	if (conversion->request.options.format != &format_llvm)
		conversion->request.options.symbol_list = false;
	return require(conversion->binary, "--binary ELF", error) &&
	       require(conversion->input, "--perfdata FILE or --perfscript FILE", error) &&
	       require(conversion->output, "--output FILE", error) &&
	       check_kernel(conversion, error);
}

static const struct converter converters[] = {
	{ "create_gcov", create_gcov_flags, autofdo_flags, &format_gcc },
	{ "create_llvm_prof", create_llvm_prof_flags, autofdo_flags, &format_llvm_text,
	  finish_create_llvm_prof },
	{ "llvm-profgen", llvm_profgen_flags, NULL, &format_llvm, finish_llvm_profgen },
};

const struct converter *converter_find(const char *command)
{
	g_autofree char *name = g_path_get_basename(command);

	for (size_t i = 0; i < G_N_ELEMENTS(converters); i++) {
		if (!g_str_has_prefix(name, converters[i].name))
			continue;

		/* Distributions add a version, as in llvm-profgen-19. */
		const char *suffix = name + strlen(converters[i].name);

		if (!suffix[strspn(suffix, "-.0123456789")])
			return &converters[i];
	}
	return NULL;
}
