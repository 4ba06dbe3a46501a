#include "export/destination.h"

#include <string.h>

#include "base/output_file.h"
#include "base/shell.h"
#include "base/text.h"
#include "export/builds.h"
#include "export/manifest.h"
#include "export/overwrite.h"
#include "format/format.h"

static bool is_named_like_profile(const char *path)
{
	g_autofree char *lower = g_ascii_strdown(path, -1);

	return format_of_path(lower);
}

static const struct output_kind profile_kind = { "a profile", "Name another file for the profile",
						 format_recognize, is_named_like_profile };
static const struct output_kind manifest_kind = { "a manifest", "Name another file with --manifest",
						  starts_like_manifest };

bool destination_check(const struct export_request *request, const char *output, GError **error)
{
	const struct format *format = request->options.format;

	if (output && !*output)
		return fail_as(error, FAILURE_USAGE,
			       "-o is empty. Name a file, or - for standard output.");
	if (!(format && format->is_text) && !output && isatty(STDOUT_FILENO))
		return fail_as(error, FAILURE_USAGE,
			       "the profile is binary, and standard output is a terminal. Add -o "
			       "FILE, or --format llvm-text to read it.");
	return true;
}

/* NULL for none. */
static char *manifest_path(const struct export_request *request, const char *output)
{
	if (!request->manifest_is_chosen && output_is_plain_file(output))
		return g_strconcat(output, MANIFEST_SUFFIX, NULL);
	return g_strdup(request->manifest);
}

bool destination_has_manifest(const struct export_request *request, const char *output)
{
	g_autofree char *path = manifest_path(request, output);

	return path;
}

static bool check_place(const struct output_kind *kind, const struct export_request *request,
			const GPtrArray *builds, const char *path, GError **error)
{
	if (output_is_stdout(path))
		return true;
	if (builds_use_file(builds, path))
		return overwrite_refuse_input(kind, path, error);
	return overwrite_check(kind, &request->input, path, error);
}

static void warn_of_other_extension(const struct export_options *options,
				    const struct export_result *result, const char *path,
				    const struct listener *listener)
{
	const struct format *named = format_of_path(path);

	if (options->format || options->gcc_version || !named || named == result->format)
		return;
	tell_warning(listener,
		     "%s has the format %s, which suits the binary's compiler, but %s stands for "
		     "%s. Add %s%s for that format, or end the name in .%s.",
		     path, result->format->name, strrchr(path, '.'), named->name,
		     named == &format_gcc ? "--gcc-version N" : "--format ",
		     named == &format_gcc ? "" : named->name, result->extension);
}

static void say_how_to_use(const struct export_result *result, const char *path,
			   const struct listener *listener)
{
	if (!result->compiler || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return;

	/* Kbuild compiles in a directory of its own. */
	g_autofree char *absolute = g_canonicalize_filename(path, NULL);
	g_autofree char *word = shell_word(result->is_for_kbuild ? absolute : path);

	if (result->caveat)
		tell_info(listener, "%s.", result->caveat);
	if (result->format->tool)
		tell_info(listener, "wrote %s. Use it with: %s %s%s", path, result->compiler,
			  result->use_flag, word);
	else
		tell_info(listener, "wrote %zu function%s to %s. Build with: %s %s%s",
			  result->functions, plural(result->functions), path, result->compiler,
			  result->use_flag, word);
}

bool destination_check_clashes(const struct export_request *request, const GPtrArray *builds,
			       const char *output, GError **error)
{
	g_autofree char *manifest = manifest_path(request, output);
	g_autofree char *whole_output = g_canonicalize_filename(output ?: "-", NULL);
	g_autofree char *whole_manifest = g_canonicalize_filename(manifest ?: "", NULL);

	if (manifest && (output_is_stdout(output) ? output_is_stdout(manifest)
						  : !strcmp(whole_output, whole_manifest) ||
							    output_is_same_file(output, manifest)))
		return fail_with(error, "the profile and its manifest would go to one place. Name "
					"another file with -o or --manifest.");
	return check_place(&profile_kind, request, builds, output, error) &&
	       check_place(&manifest_kind, request, builds, manifest, error);
}

/* Only the writer knows of any but the first, so their places are checked this late. */
static bool write_further_files(const struct export_request *request, const GPtrArray *builds,
				const GPtrArray *files, const char *output, GError **error)
{
	for (unsigned int i = 1; i < files->len; i++) {
		const struct format_file *file = files->pdata[i];

		if (!output_is_plain_file(output))
			return fail_as(
				error, FAILURE_USAGE,
				"this profile has several files. Name the first with -o FILE.");

		g_autofree char *path = g_strconcat(output, file->suffix, NULL);

		if (!check_place(&profile_kind, request, builds, path, error) ||
		    !output_write(path, file->contents, error))
			return false;
	}
	return true;
}

bool destination_write(const struct export_request *request, const GPtrArray *builds,
		       const struct export_result *result, const char *output,
		       const struct listener *listener, GError **error)
{
	g_autofree char *manifest = manifest_path(request, output);
	g_autoptr(GString) json =
		manifest ? manifest_create(result, &request->options, &request->input) : NULL;

	if (!write_further_files(request, builds, result->files, output, error) ||
	    !output_write(output, export_result_profile(result), error) ||
	    (json && !output_write_like(manifest, output_is_plain_file(output) ? output : NULL,
					json, error)))
		return false;
	if (!output_is_stdout(output)) {
		warn_of_other_extension(&request->options, result, output, listener);
		say_how_to_use(result, output, listener);
	}
	return true;
}
