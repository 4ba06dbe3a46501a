/* Go takes a pprof profile: a protocol buffer, usually in gzip (pprof's proto/profile.proto). */
#include <string.h>
#include <zlib.h>

#include "compare/outline.h"
#include "counts/wire.h"
#include "doctor/steps.h"
#include "format/readers.h"

enum wire_type {
	WIRE_NUMBER = 0,
	WIRE_64_BITS = 1,
	WIRE_NESTED = 2,
	WIRE_32_BITS = 5
};
enum {
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6
};
enum {
	FUNCTION_NAME = 2,
	FUNCTION_START_LINE = 5
};

struct field {
	uint64_t id;
	uint64_t number;
	struct reader nested;
};

struct pprof {
	GPtrArray *strings;
	GArray *function_names; /* uint64_t: indexes of strings */
	bool has_start_lines;
};

static struct field read_field(struct reader *reader)
{
	uint64_t key = read_number(reader);
	struct field field = { key >> 3 };

	if ((key & 7) == WIRE_NUMBER)
		field.number = read_number(reader);
	else if ((key & 7) == WIRE_NESTED)
		field.nested = read_nested(reader);
	else if ((key & 7) == WIRE_64_BITS || (key & 7) == WIRE_32_BITS)
		read_slice(reader, (key & 7) == WIRE_64_BITS ? 8 : 4);
	else
		reader_fail(reader, "a field has an unknown type");
	return field;
}

static void read_function(struct pprof *pprof, struct reader *reader)
{
	while (reader->left) {
		struct field field = read_field(reader);

		if (field.id == FUNCTION_NAME)
			g_array_append_val(pprof->function_names, field.number);
		pprof->has_start_lines |= field.id == FUNCTION_START_LINE && field.number;
	}
}

static bool read_pprof(const char *path, struct pprof *pprof)
{
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	gzFile file = gzopen(path, "rbe");
	uint8_t chunk[1 << 16];

	for (int length; bytes->len < PROFILE_FILE_MAX_BYTES &&
			 (length = gzread(file, chunk, sizeof(chunk))) > 0;)
		g_byte_array_append(bytes, chunk, length);
	if (gzclose(file) != Z_OK)
		return false;

	struct reader reader = { bytes->data, bytes->len };

	while (reader.left) {
		struct field field = read_field(&reader);

		if (field.id == PROFILE_FUNCTION)
			read_function(pprof, &field.nested);
		else if (field.id == PROFILE_STRING)
			g_ptr_array_add(pprof->strings, g_strndup((const char *)field.nested.next,
								  field.nested.left));
	}
	return !reader.flaw && pprof->function_names->len;
}

/* The paths of Go's own packages, which most programs share, do not start with a domain. */
static bool tells_programs_apart(const char *name)
{
	size_t first_element = strcspn(name, "/[");

	if (g_str_has_prefix(name, "main."))
		return strcmp(name, "main.main") != 0;
	return name[first_element] == '/' && memchr(name, '.', first_element);
}

static void check_names(struct diagnosis *diagnosis, const struct patient *patient,
			const char *path, const struct pprof *pprof)
{
	auto_destroy(outline) struct outline *outline = outline_create();
	unsigned int own = 0, known = 0;

	if (!build_is_described(patient->build) ||
	    outline_add(outline, patient->binary, false, patient->threads))
		return;
	array_for_each(const uint64_t, index, pprof->function_names) {
		const char *name =
			*index < pprof->strings->len ? pprof->strings->pdata[*index] : NULL;

		if (!name || !tells_programs_apart(name))
			continue;
		own++;
		known += !!outline_find(outline, name);
	}

	bool fits = known * 2 >= own;
	struct finding *finding =
		diagnosis_add(diagnosis, fits ? "profile-match" : "wrong-binary",
			      fits ? FINDING_OK : FINDING_ERROR,
			      "%s has %u of the %u functions outside Go's library that %s names.",
			      patient->binary->path, known, own, path);

	if (!fits)
		finding_fix_by_recording(finding, patient);
}

void check_go_profile(struct diagnosis *diagnosis, const struct patient *patient, const char *path)
{
	g_autoptr(GPtrArray) strings = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GArray) function_names = g_array_new(false, false, sizeof(uint64_t));
	g_autofree char *export = steps_export(patient, "default.pgo");
	struct pprof pprof = { strings, function_names };
	bool is_pprof = read_pprof(path, &pprof);

	if (!is_pprof || !pprof.has_start_lines) {
		finding_fix_by_command(
			diagnosis_add(diagnosis, "profile-format", FINDING_ERROR,
				      "Go will not use %s: %s.", path,
				      is_pprof ? "its functions lack their first lines"
					       : "it is not a readable pprof profile with names"),
			"Export one from the recording", "%s", export);
		return;
	}
	diagnosis_add(diagnosis, "profile-format", FINDING_OK, "Go reads the format of %s.", path);
	check_names(diagnosis, patient, path, &pprof);
}
