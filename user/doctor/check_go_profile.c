/* Go takes a pprof profile, which is checked by its functions' names. */
#include "base/read.h"
#include "diff/go_match.h"
#include "doctor/steps.h"
#include "format/pprof_reader.h"

static GPtrArray *read_names(const char *path, bool *has_start_lines)
{
	g_autoptr(GString) contents = read_untrusted_file(path, PROFILE_FILE_MAX_BYTES);
	g_autoptr(GBytes) bytes =
		contents ? g_bytes_new_static(contents->str, contents->len) : NULL;

	return bytes ? pprof_read_names(bytes, has_start_lines) : NULL;
}

static void check_names(struct diagnosis *diagnosis, const struct subject *subject,
			const char *path, const GPtrArray *names)
{
	auto_ptr(outline) outline = outline_create();

	if (!traits_is_described(subject->traits) ||
	    !outline_add(outline, subject->binary, false, subject->threads, NULL))
		return;

	struct go_match match = go_match_create(names, outline);
	bool fits = match.known * 2 >= match.judged;
	struct finding *finding = diagnosis_add(
		diagnosis, fits ? "profile-match" : "wrong-binary",
		fits ? FINDING_OK : FINDING_ERROR, "%s has %u of the %u functions %sthat %s names.",
		subject->binary->path, match.known, match.judged,
		match.leaves_out_library ? "outside Go's library " : "", path);

	if (!fits)
		finding_fix_by_recording(finding, subject);
}

void check_go_profile(struct diagnosis *diagnosis, const struct subject *subject, const char *path)
{
	g_autofree char *export = steps_export(subject, "default.pgo");
	bool has_start_lines = false;
	g_autoptr(GPtrArray) names = read_names(path, &has_start_lines);

	if (!names || !has_start_lines) {
		finding_fix_by_command(
			diagnosis_add(diagnosis, "profile-format", FINDING_ERROR,
				      "Go will not use %s: %s.", path,
				      names ? "its functions lack their first lines"
					    : "it is not a readable pprof profile with names"),
			"Export one from the recording", "%s", export);
		return;
	}
	diagnosis_add(diagnosis, "profile-format", FINDING_OK, "Go reads the format of %s.", path);
	check_names(diagnosis, subject, path, names);
}
