#include "export/destination.h"

#include <string.h>

#include "base/log.h"
#include "base/output_file.h"
#include "base/text.h"
#include "export/builds.h"
#include "export/manifest.h"
#include "export/overwrite.h"
#include "format/recognize.h"

static const struct output_kind profile_kind = { "a profile", "Name another file for the profile",
						 starts_like_profile, PROFILE_ENDING };
static const struct output_kind manifest_kind = { "a manifest", "Name another file with --manifest",
						  starts_like_manifest };

int destination_check(const struct export_request *request, const char *output)
{
	enum format format = request->options.format;

	if (output && !*output)
		return log_error(-EINVAL, "-o is empty. Name a file, or - for standard output.");
	if (format != FORMAT_LLVM_TEXT && !format_holds_addresses(format) && !output &&
	    isatty(STDOUT_FILENO))
		return log_error(-EINVAL,
				 "the profile is binary, and standard output is a terminal. "
				 "Add -o FILE, or --format llvm-text to read it.");
	return 0;
}

/* NULL for none. */
static char *manifest_path(const struct export_request *request, const char *output)
{
	if (!request->manifest_is_chosen && output_is_plain_file(output))
		return g_strconcat(output, MANIFEST_SUFFIX, NULL);
	return g_strdup(request->manifest);
}

static int check_place(const struct output_kind *kind, const struct export_request *request,
		       const GArray *sources, const char *path)
{
	if (output_is_stdout(path))
		return 0;
	array_for_each(const struct export_source, source, sources) {
		if (source->binary && (output_is_same_file(path, source->binary->path) ||
				       export_source_has_debug_file(source, path)))
			return overwrite_refuse_input(kind, path);
	}
	return overwrite_check(kind, &request->reading, path);
}

static void warn_of_other_extension(const struct export_options *options,
				    const struct exported *exported, const char *path)
{
	static const struct {
		const char *suffix;
		enum format format;
		const char *option;
	} extensions[] = {
		{ ".prof", FORMAT_LLVM, "--format llvm" },
		{ ".afdo", FORMAT_GCC, "--gcc-version N" },
		{ ".pgo", FORMAT_PPROF, "--format pprof" },
		{ ".pprof", FORMAT_PPROF, "--format pprof" },
		{ ".preagg", FORMAT_BOLT, "--format bolt" },
		{ ".counts", FORMAT_COUNTS, "--format counts" },
	};

	if (options->format != FORMAT_AUTO || options->gcc_version)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++) {
		if (g_str_has_suffix(path, extensions[i].suffix) &&
		    extensions[i].format != exported->format)
			log_warning(
				"%s has the format %s, which suits the binary's compiler, but "
				"%s stands for %s. Add %s for that format, or end the name in .%s.",
				path, format_name(exported->format), extensions[i].suffix,
				format_name(extensions[i].format), extensions[i].option,
				exported->extension);
	}
}

static void say_how_to_use(const struct exported *exported, const char *path)
{
	if (!exported->compiler || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return;
	if (exported->caveat)
		log_info("%s.", exported->caveat);
	if (format_holds_addresses(exported->format))
		log_info("wrote %s. Use it with: %s %s%s", path, exported->compiler,
			 exported->use_flag, path);
	else
		log_info("wrote %zu function%s to %s. Build with: %s %s%s", exported->functions,
			 plural(exported->functions), path, exported->compiler, exported->use_flag,
			 path);
}

int destination_check_clashes(const struct export_request *request, const GArray *sources,
			      const char *output)
{
	g_autofree char *manifest = manifest_path(request, output);
	g_autofree char *whole_output = g_canonicalize_filename(output ?: "-", NULL);
	g_autofree char *whole_manifest = g_canonicalize_filename(manifest ?: "", NULL);

	if (manifest && (output_is_stdout(output) ? output_is_stdout(manifest)
						  : !strcmp(whole_output, whole_manifest) ||
							    output_is_same_file(output, manifest)))
		return log_error(-EINVAL,
				 "the profile and its manifest would go to one place. Name "
				 "another file with -o or --manifest.");
	return check_place(&profile_kind, request, sources, output)
		       ?: check_place(&manifest_kind, request, sources, manifest);
}

int destination_write(const struct export_request *request, const struct exported *exported,
		      const char *output)
{
	g_autofree char *manifest = manifest_path(request, output);
	int error = output_write(output, exported->bytes);

	if (!error && manifest) {
		g_autoptr(GBytes) json =
			manifest_create(exported, &request->options, &request->reading);

		error = output_write(manifest, json);
	}
	if (!error && !output_is_stdout(output)) {
		warn_of_other_extension(&request->options, exported, output);
		say_how_to_use(exported, output);
	}
	return error;
}
