/* Go takes a pprof profile, which is checked by its functions' names. */
#include <string.h>

#include "base/read.h"
#include "doctor/steps.h"
#include "format/pprof_reader.h"
#include "profile/outline.h"

static GPtrArray *read_names(const char *path, bool *has_start_lines)
{
	g_autoptr(GString) contents = read_untrusted_file(path, PROFILE_FILE_MAX_BYTES);
	g_autoptr(GBytes) bytes =
		contents ? g_bytes_new_static(contents->str, contents->len) : NULL;

	return bytes ? pprof_read_names(bytes, has_start_lines) : NULL;
}

/* The paths of Go's own packages, which most programs share, do not start with a domain. */
static bool tells_programs_apart(const char *name)
{
	size_t first_element = strcspn(name, "/[");

	if (g_str_has_prefix(name, "main."))
		return strcmp(name, "main.main") != 0;
	return name[first_element] == '/' && memchr(name, '.', first_element);
}

static void check_names(struct diagnosis *diagnosis, const struct subject *subject,
			const char *path, const GPtrArray *names)
{
	auto_ptr(outline) outline = outline_create();
	unsigned int judged = 0, known = 0;
	bool has_own = false;

	if (!traits_is_described(subject->traits) ||
	    !outline_add(outline, subject->binary, false, subject->threads, NULL))
		return;
	for (unsigned int i = 0; i < names->len; i++)
		has_own |= tells_programs_apart(names->pdata[i]);
	ptr_array_for_each(const char, name, names) {
		if (has_own && !tells_programs_apart(name))
			continue;
		judged++;
		known += !!outline_find(outline, name);
	}

	bool fits = known * 2 >= judged;
	struct finding *finding = diagnosis_add(
		diagnosis, fits ? "profile-match" : "wrong-binary",
		fits ? FINDING_OK : FINDING_ERROR, "%s has %u of the %u functions %sthat %s names.",
		subject->binary->path, known, judged, has_own ? "outside Go's library " : "", path);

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
