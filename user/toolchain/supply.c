#include "toolchain/supply.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/output_file.h"
#include "base/read.h"
#include "base/temporary.h"
#include "binary/loan.h"
#include "export/builds.h"
#include "export/manifest.h"
#include "export/programs.h"
#include "format/gcc_releases.h"
#include "format/pprof_reader.h"
#include "input/operand.h"

#define HASH_DIGITS_IN_NAME 16
/* The newest. Older ones are not in the build's tree any more. */
#define MOST_HELD_BUILDS 64

struct supply {
	struct export_request *request;
	const struct listener *listener;
	char *directory;
	bool is_temporary; /* as in a wrapped build, which alone gets .gcda files */
	int hold;	   /* of a temporary directory; or -1 */

	struct served_profile *given; /* if the input is a profile */
	struct input *input;	      /* otherwise */
	GPtrArray *builds;
	GPtrArray *loans;
	GHashTable *exports; /* struct served_profile, by format and release */
	struct gcda_source *gcda;
	bool has_tried_gcda;
	bool needs_newest_gcc;
};

static void served_profile_free(void *pointer)
{
	struct served_profile *profile = pointer;

	g_free(profile->path);
	profile_file_destroy(profile->file);
	g_clear_pointer(&profile->go_names, g_ptr_array_unref);
	json_decref(profile->shapes);
	g_free(profile);
}

void supply_destroy(struct supply *supply)
{
	if (!supply)
		return;
	temporary_release_private(supply->directory, &supply->hold);
	g_free(supply->directory);

	g_clear_pointer(&supply->given, served_profile_free);
	g_hash_table_unref(supply->exports);
	gcda_source_destroy(supply->gcda);
	g_ptr_array_unref(supply->loans);
	g_clear_pointer(&supply->builds, g_ptr_array_unref);
	input_destroy(supply->input);
	g_free(supply);
}

const char *supply_name(const struct supply *supply)
{
	return supply->request->input.names->pdata[0];
}

static bool make_directory(struct supply *supply, GError **error)
{
	if (supply->is_temporary && supply->hold < 0)
		supply->hold = temporary_hold_private(supply->directory);
	if (supply->is_temporary)
		return supply->hold >= 0 || fail_with(error,
						      "cannot use %s for the profile: %s. Set "
						      "TMPDIR to a directory of your own.",
						      supply->directory, g_strerror(-supply->hold));
	return !g_mkdir_with_parents(supply->directory, 0700) ||
	       fail_with(
		       error,
		       "cannot make %s for the profile: %m. Set XDG_CACHE_HOME to a directory that "
		       "you may write to, or give a file from `spgo-bpf export`.",
		       supply->directory);
}

/* The name follows the contents, so that a compiler's cache can tell profiles apart. */
static bool write_file(struct supply *supply, const GString *contents, const char *extension,
		       struct served_profile *profile, GError **error)
{
	if (!make_directory(supply, error))
		return false;

	g_autofree char *hash = g_compute_checksum_for_data(
		G_CHECKSUM_SHA256, (const guchar *)contents->str, contents->len);
	g_autofree char *name = g_strdup_printf("%s/%.*s.%s", supply->directory,
						HASH_DIGITS_IN_NAME, hash, extension);

	g_free(profile->path);
	profile->path = g_canonicalize_filename(name, NULL);

	return g_file_test(profile->path, G_FILE_TEST_IS_REGULAR) ||
	       output_write(profile->path, contents, error);
}

static GPtrArray *read_go_names(const GString *contents)
{
	g_autoptr(GBytes) bytes = g_bytes_new_static(contents->str, contents->len);
	bool has_start_lines;

	return pprof_is_likely(bytes) ? pprof_read_names(bytes, &has_start_lines) : NULL;
}

static char *export_key(const struct format *format, unsigned int gcc_version)
{
	return g_strdup_printf("%s %u", format->name, gcc_version);
}

static bool is_pprof(const char *path)
{
	g_autoptr(GBytes) bytes = map_regular_file(path);

	return bytes && pprof_is_likely(bytes);
}

/* Takes `file`, which is NULL for Go. */
static bool open_profile(struct supply *supply, struct profile_file *file, GError **error)
{
	const struct input_options *options = &supply->request->input;
	const char *name = supply_name(supply);
	struct served_profile *given = supply->given = g_new0(struct served_profile, 1);
	json_auto_t *manifest = manifest_find(name);

	/* The recorder may move its link in the middle of the build. */
	*given = (struct served_profile){ realpath(name, NULL), file,
					  .shapes = json_incref(
						  json_object_get(manifest, "shapes")) };
	if (filter_is_set(&options->filter) || options->binaries->len ||
	    supply->request->options.new_binaries->len)
		return fail_as(
			error, FAILURE_USAGE,
			"%s is a finished profile, so there is nothing to select in it. Give "
			"--profile the output directory instead.",
			name);
	if (!file) {
		g_autoptr(GString) contents = read_untrusted_file(name, PROFILE_FILE_MAX_BYTES);

		given->go_names = contents ? read_go_names(contents) : NULL;
		return given->go_names ||
		       fail_with(error, "%s is not a readable pprof profile. Export it again.",
				 name);
	}
	if (!profile_has_counts(file->profile))
		return fail_with(
			error,
			"%s has no counts. Export it again from a recording that took samples.",
			name);
	if (!file->is_untidy)
		return true;

	g_autoptr(GString) tidy = g_string_new(NULL);

	encode_llvm_text(file->profile, tidy);
	return write_file(supply, tidy, "prof", given, error);
}

/* NULL if this release of GCC must do with the AutoFDO profile. */
static const struct gcda_source *
find_gcda(struct supply *supply, const struct export_options *options, unsigned int gcc_version)
{
	g_autoptr(GError) cause = NULL;

	if (gcc_version > NEWEST_TESTED_GCC) {
		tell_warning(supply->listener,
			     "GCC %u gets an AutoFDO profile, which gains less than .gcda files. "
			     "Those are known only up to GCC %u.",
			     gcc_version, NEWEST_TESTED_GCC);
		return NULL;
	}
	if (!supply->has_tried_gcda &&
	    !export_gcda_source(supply->builds, options, supply->listener, &supply->gcda, &cause))
		tell_warning(supply->listener, "GCC gets an AutoFDO profile, which gains less: %s",
			     cause->message);
	supply->has_tried_gcda = true;
	return supply->gcda;
}

/* What an AutoFDO profile loses is not worth telling if .gcda files take its place. */
struct withheld {
	const struct listener *listener;
	GPtrArray *warnings;
};

static void withhold(void *context, enum message_level level, const char *message)
{
	const struct withheld *withheld = context;

	if (level == LEVEL_WARNING)
		g_ptr_array_add(withheld->warnings, g_strdup(message));
	else
		tell(withheld->listener, level, "%s", message);
}

static void pass_on_progress(void *context, const char *progress)
{
	const struct listener *listener = ((const struct withheld *)context)->listener;

	if (listener && listener->follow)
		listener->follow(listener->context, progress);
}

static bool export_with_gcda(struct supply *supply, const struct export_options *options,
			     struct export_result **exported, const struct gcda_source **gcda,
			     GError **error)
{
	g_autoptr(GPtrArray) warnings = owning_list_create();
	const struct listener listener = { withhold,
					   &(struct withheld){ supply->listener, warnings },
					   pass_on_progress };
	bool ok = export_builds(supply->builds, options, &listener, exported, error);

	if (ok && (*exported)->format == &format_gcc && supply->is_temporary)
		*gcda = find_gcda(supply, options, (*exported)->gcc_version);
	for (unsigned int i = 0; !*gcda && i < warnings->len; i++)
		tell_warning(supply->listener, "%s", (char *)warnings->pdata[i]);
	return ok;
}

/* Writes the file for `options`, unless that has been done. */
static bool export_once(struct supply *supply, struct export_options options,
			const struct served_profile **result, GError **error)
{
	g_autofree char *wanted =
		options.format ? export_key(options.format, options.gcc_version) : NULL;
	auto_ptr(export_result) exported = NULL;
	const struct gcda_source *gcda = NULL;

	if (wanted && (*result = g_hash_table_lookup(supply->exports, wanted)))
		return true;
	options.wants_shapes = true;
	if (!export_with_gcda(supply, &options, &exported, &gcda, error))
		return false;

	const GString *contents = export_result_profile(exported);
	g_autoptr(GBytes) bytes = g_bytes_new_static(contents->str, contents->len);
	struct served_profile *profile = g_new0(struct served_profile, 1);

	g_hash_table_insert(supply->exports, export_key(exported->format, exported->gcc_version),
			    profile);
	*result = profile;
	profile->gcda = gcda;
	profile->shapes = json_incref(exported->shapes);
	if (exported->format == &format_pprof)
		profile->go_names = read_go_names(contents);
	else if (!profile_file_parse(bytes, &profile->file, error))
		return fail_about(error, "the profile");
	return write_file(supply, contents, exported->extension, profile, error);
}

/*
 * An older GCC may be able to read none of an AutoFDO profile, and yet take .gcda files. The newest
 * one's profile then tells what a build covers, and what a compiler's cache may reuse.
 */
static bool export_for_build(struct supply *supply, struct export_options options,
			     const struct served_profile **result, GError **error)
{
	g_autoptr(GError) cause = NULL;

	if (!(supply->needs_newest_gcc && options.gcc_version) &&
	    export_once(supply, options, result, &cause))
		return true;
	if (cause && !(supply->is_temporary && error_is(cause, FAILURE_UNSUPPORTED)))
		return fail_from(error, &cause);
	options.format = &format_gcc;
	options.gcc_version = MAX(options.gcc_version, NEWEST_TESTED_GCC);
	if (!export_once(supply, options, result, error))
		return false;
	if (cause && !(*result)->gcda) {
		*result = NULL;
		return fail_from(error, &cause);
	}
	supply->needs_newest_gcc = true;
	return true;
}

/* A build that cleans first removes the recorded files before any compiler asks for a profile. */
static bool secure_builds(struct supply *supply, GError **error)
{
	const struct served_profile *likeliest;

	for (unsigned int i = 0; i < MIN(supply->builds->len, MOST_HELD_BUILDS); i++) {
		struct loan *loan = NULL;

		if (!binary_borrow_files(((struct build *)supply->builds->pdata[i])->binary, &loan,
					 error))
			return false;
		g_ptr_array_add(supply->loans, loan);
	}
	return export_for_build(
		supply, export_options_for(&supply->request->input, supply->request->options),
		&likeliest, error);
}

static bool open_counts(struct supply *supply, GError **error)
{
	struct export_request *request = supply->request;
	struct input_options *options = &request->input;

	if (!options->binaries->len && !options->filter.programs->len) {
		auto_ptr(input) all = NULL;

		if (!input_open(options, options->names, NULL, &all, error) ||
		    !programs_of_package(all, supply->listener, options->filter.programs, error))
			return false;
		/* An earlier build may have had no debug info, or be gone by now. */
		request->options.skip_missing = true;
	}
	return input_open(options, options->names, supply->listener, &supply->input, error) &&
	       export_choose_builds(supply->input, &request->options, &supply->builds, error) &&
	       (!supply->is_temporary || secure_builds(supply, error));
}

static bool open_input(struct supply *supply, GError **error)
{
	const char *name = supply_name(supply);
	auto_ptr(operand) operand = NULL;
	struct stat status;

	if (!strcmp(name, "-") ||
	    (!stat(name, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
		return fail_as(
			error, FAILURE_USAGE,
			"--profile is read many times, so it cannot be a pipe. Name a file or "
			"an output directory.");
	if (is_pprof(name))
		return open_profile(supply, NULL, error);
	if (!operand_open(name, &operand, error))
		return false;
	if (operand->kind == OPERAND_BINARY)
		return fail_as(error, FAILURE_USAGE,
			       "%s is a binary. Give --profile the directory that it was recorded "
			       "into, such as spgo-out, or a file from `spgo-bpf export`.",
			       name);
	return operand->kind == OPERAND_COUNTS
		       ? open_counts(supply, error)
		       : open_profile(supply, g_steal_pointer(&operand->file), error);
}

bool supply_open(struct export_request *request, const char *directory,
		 const struct listener *listener, struct supply **result, GError **error)
{
	auto_ptr(supply) supply = g_new(struct supply, 1);

	*supply = (struct supply){
		request, listener,

		/* The same each time, since caches of objects and GCC's debug info hold the path.
		 */
		g_strdup(directory)
			?: g_strdup_printf("%s/.spgo-bpf-building-%u", g_get_tmp_dir(), geteuid()),
		.is_temporary = !directory, .hold = -1,
		.loans = g_ptr_array_new_with_free_func(loan_free),
		.exports = string_map_create(served_profile_free)
	};
	if (!open_input(supply, error))
		return false;
	*result = g_steal_pointer(&supply);
	return true;
}

static bool check_given(const struct supply *supply, struct compiler compiler, GError **error)
{
	const struct profile_file *file = supply->given->file;
	g_autofree char *reader = compiler_describe(compiler);
	g_autofree char *objection = file ? profile_file_objection(file, compiler)
				     : compiler.kind == COMPILER_GO
					     ? NULL
					     : g_strdup("it is in Go's format");

	return !objection ||
	       fail_as(error, FAILURE_UNSUPPORTED,
		       "%s will not read %s: %s. Give --profile the output directory, which serves "
		       "any compiler.",
		       reader, supply_name(supply), objection);
}

bool supply_serve(struct supply *supply, struct compiler compiler,
		  const struct served_profile **result, GError **error)
{
	if (supply->given) {
		if (!check_given(supply, compiler, error))
			return false;
		*result = supply->given;
		return true;
	}

	struct export_options options =
		export_options_for(&supply->request->input, supply->request->options);

	options.gcc_version = compiler_gcc_version(compiler);
	options.format = options.gcc_version		? &format_gcc
			 : compiler.kind == COMPILER_GO ? &format_pprof
							: &format_llvm;

	return export_for_build(supply, options, result, error);
}
