#include "doctor/steps.h"

#include <stdlib.h>
#include <string.h>

#include "base/shell.h"
#include "record/broker/privilege.h"
#include "store/store.h"

#define OUTPUT "spgo-out"

const char *steps_sudo(void)
{
	return !geteuid() || privilege_check(NULL) ? "" : "sudo ";
}

char *steps_path(const char *path)
{
	g_autofree char *explicit = g_strconcat(*path == '-' ? "./" : "", path, NULL);

	return shell_word(explicit);
}

char *steps_output(const char *profile)
{
	if (!profile)
		return g_strdup(OUTPUT);

	g_autofree char *parent = g_path_get_dirname(profile);
	auto_ptr(store) itself = store_create(profile, NULL);
	auto_ptr(store) around = store_create(parent, NULL);

	if (store_has(itself, STORE_COUNTS))
		return g_strdup(profile);
	return g_strdup(store_recognize(around) == STORE_WHOLE ? parent : OUTPUT);
}

static void append_options(GString *command, const char *option, const GPtrArray *paths)
{
	for (unsigned int i = 0; paths && i < paths->len; i++) {
		g_autofree char *word = steps_path(paths->pdata[i]);

		g_string_append_printf(command, " %s %s", option, word);
	}
}

static char *profile_options(const struct subject *subject)
{
	struct compiler built_with = subject->traits->compiler, reader = subject->reader;
	GString *options = g_string_new(NULL);

	append_options(options, "--debug-file", subject->debug->files);
	append_options(options, "--debug-dir", subject->debug->directories);
	if (reader.kind == COMPILER_GCC &&
	    (built_with.kind != reader.kind || built_with.major != reader.major))
		g_string_append_printf(options, " --gcc-version %u", reader.major);
	/* With cgo, the default would follow whichever language ran more. */
	if (reader.kind == COMPILER_GO && subject->traits->other.kind)
		g_string_append(options, " --format pprof");
	return g_string_free(options, false);
}

char *steps_record(const struct subject *subject)
{
	const char *path = subject->binary->path;
	g_autofree char *options = profile_options(subject);
	g_autofree char *explicit = g_strconcat(strchr(path, '/') ? "" : "./", path, NULL);
	g_autofree char *program = steps_path(explicit);
	g_autofree char *output = steps_path(subject->output);

	if (subject->binary->kernel_path) {
		g_autofree char *tree = g_path_get_dirname(path);
		g_autofree char *word = steps_path(tree);

		return g_strdup_printf("%sspgo-bpf -o %s%s --kernel --debug-dir %s", steps_sudo(),
				       output, options, word);
	}
	return g_strdup_printf("%sspgo-bpf -o %s%s -- %s", steps_sudo(), output, options,
			       subject->binary->is_program ? program : "PROGRAM");
}

char *steps_export(const struct subject *subject, const char *output)
{
	g_autofree char *options = profile_options(subject);
	g_autofree char *binary = steps_path(subject->binary->path);
	g_autofree char *from = steps_path(subject->counts ?: subject->output);
	g_autofree char *to = steps_path(output);

	return g_strdup_printf("spgo-bpf export %s --binary %s%s -o %s", from, binary, options, to);
}

void finding_fix_by_recording(struct finding *finding, const struct subject *subject)
{
	g_autofree char *command = steps_record(subject);

	finding_fix_by_command(finding, "Record this build", "%s", command);
}

static void append_flags(GString *command, const char *flags)
{
	if (*flags)
		g_string_append_printf(command, " %s", flags);
}

/* For a binary of another architecture than this machine's, it is a cross compiler. */
static char *name_compiler(const struct subject *subject, const struct recipe *recipe)
{
	const struct arch *arch = subject->binary->arch;
	bool is_cross = arch && arch != arch_host();
	const char *plain =
		subject->traits->is_cxx && recipe->cxx_driver ? recipe->cxx_driver : recipe->driver;
	g_autofree char *driver = is_cross && recipe->kind == COMPILER_GCC
					  ? g_strconcat(arch->machine, "-linux-gnu-", plain, NULL)
					  : g_strdup(plain);
	g_autofree char *versioned = g_strdup_printf("%s-%u", driver, subject->reader.major);
	g_autofree char *installed = recipe->cxx_driver ? g_find_program_in_path(versioned) : NULL;
	const char *name = installed ? versioned : driver;

	if (!is_cross || recipe->kind == COMPILER_GCC)
		return g_strdup(name);
	if (recipe->kind == COMPILER_GO)
		return g_strdup_printf("GOARCH=%s %s", arch->go_name, name);
	return g_strdup_printf("%s --target=%s-%slinux-gnu", name, arch->machine,
			       recipe->kind == COMPILER_RUSTC ? "unknown-" : "");
}

/* What both builds share, since it decides names and discriminators. */
static GString *compile_command(const struct subject *subject, const struct recipe *recipe)
{
	const struct traits *traits = subject->traits;
	g_autofree char *compiler = name_compiler(subject, recipe);
	GString *command = g_string_new(recipe->environment);
	struct profile_kind kind = { .has_probes = traits->has_probes,
				     .has_unique_names = traits->has_unique_names };

	g_string_append_printf(command, "%s%s", command->len ? " " : "", compiler);
	append_flags(command, recipe->optimize);
	append_flags(command, recipe->debug);
	append_flags(command, recipe_probe_flags(recipe, kind));
	if (recipe->kind == COMPILER_CLANG && traits->has_unique_names && !traits->has_probes)
		append_flags(command, "-funique-internal-linkage-names");
	if (recipe->kind == COMPILER_CLANG && traits->is_flow_sensitive)
		append_flags(command, FLOW_SENSITIVE_FLAGS);
	if (subject->binary->build_id_is_hash)
		append_flags(command, recipe->build_id);
	return command;
}

/* The recorder keeps a link for a program that it records, and may alter an odd name. */
static char *future_profile(const struct subject *subject, bool *needs_export)
{
	g_autofree char *real_path = realpath(subject->binary->path, NULL);
	g_autofree char *name = g_path_get_basename(subject->binary->kernel_path ?: real_path ?: subject->binary->path);

	*needs_export = subject->counts || !subject->binary->is_program ||
			!g_regex_match_simple("\\A\\w[\\w.+-]{0,63}\\z", name, G_REGEX_RAW, 0);
	return g_strconcat(*needs_export ? "" : subject->output, *needs_export ? "" : "/", name,
			   ".", recipe_for(subject->reader)->extension, NULL);
}

void steps_add(struct diagnosis *diagnosis, const struct subject *subject, const char *profile)
{
	const struct recipe *recipe = recipe_for(subject->reader);
	bool is_kernel = subject->binary->kernel_path;
	GString *command =
		is_kernel ? g_string_new(KBUILD_COMMAND) : compile_command(subject, recipe);
	bool needs_export = false;
	g_autofree char *future = profile ? NULL : future_profile(subject, &needs_export);
	/* Build systems compile in directories of their own. */
	g_autofree char *absolute = g_canonicalize_filename(profile ?: future, NULL);
	g_autofree char *word = steps_path(absolute);

	diagnosis->commands[STEP_BUILD] = g_strdup(command->str);
	diagnosis->commands[STEP_RECORD] = steps_record(subject);
	if (needs_export)
		diagnosis->commands[STEP_EXPORT] = steps_export(subject, future);
	append_flags(command, is_kernel ? "" : recipe->tuning);
	g_string_append_printf(command, " %s%s", is_kernel ? KBUILD_USE : recipe->use, word);
	diagnosis->commands[STEP_REBUILD] = g_string_free(command, false);
}

void steps_add_general(struct diagnosis *diagnosis, enum source source)
{
	diagnosis->commands[STEP_RECORD] =
		g_strdup_printf("%sspgo-bpf -o " OUTPUT "%s%s -- PROGRAM", steps_sudo(),
				source ? " --source " : "", source ? source_name(source) : "");
	diagnosis->commands[STEP_REBUILD] =
		g_strdup("spgo-bpf doctor PROGRAM  # prints the command for its compiler");
}
