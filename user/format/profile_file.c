#include "format/profile_file.h"

#include <inttypes.h>
#include <string.h>

#include "binary/probes.h"
#include "format/gcc_layout.h"
#include "format/gcc_releases.h"
#include "format/llvm_layout.h"
#include "format/pprof_reader.h"
#include "format/readers.h"

#define INSTRUMENTED                                                                    \
	"is an LLVM profile from an instrumented build, for -fprofile-use rather than " \
	"-fprofile-sample-use; " REMEDY_EXPORT
#define UTF_16 "is UTF-16 text, which no compiler reads; convert it with iconv -f UTF-16 -t UTF-8"

/* What people take for a sample profile, by how it starts. */
static const struct {
	const char *start;
	const char *message;
} lookalikes[] = {
	{ "\xfflprofi\x81", INSTRUMENTED },
	{ "\x81rforpl\xff", INSTRUMENTED },
	{ "\x81Rforpl\xff", INSTRUMENTED },
	{ "# IR level Instrumentation", INSTRUMENTED },
	{ "oncg", "is a .gcno file of coverage notes, not a profile; " REMEDY_EXPORT },
	{ "\177ELF", "is an ELF file, not a profile; " REMEDY_EXPORT },
	{ "PERFILE", "is a recording, not a profile; convert it with spgo-bpf export" },
	{ "\x1f\x8b", "is compressed with gzip; expand it with gunzip" },
	{ "\x28\xb5\x2f\xfd", "is compressed with zstd; expand it with unzstd" },
	{ "\3757zXZ", "is compressed with xz; expand it with unxz" },
	{ "PK\3\4", "is a zip archive; take the profile out with unzip" },
	{ "\xff\xfe", UTF_16 },
	{ "\xfe\xff", UTF_16 },
	{ "version https://git-lfs",
	  "is only a Git LFS pointer; get the profile with git lfs pull" },
};

void profile_file_destroy(struct profile_file *file)
{
	if (!file)
		return;
	profile_destroy(file->profile);
	g_free(file);
}

static bool parse(struct reader *reader, struct profile_file *file, GError **error)
{
	struct reader as_llvm = *reader, as_gcc = *reader;

	if (!reader->left)
		return fail_with(error, "is empty; " REMEDY_EXPORT);
	if (read_number(&as_llvm) >> 8 == LLVM_MAGIC(0) >> 8)
		return read_llvm_binary(reader, file, error);
	for (size_t i = 0; i < G_N_ELEMENTS(lookalikes); i++) {
		size_t length = strlen(lookalikes[i].start);

		if (reader->left >= length && !memcmp(reader->next, lookalikes[i].start, length))
			return fail_with(error, "%s", lookalikes[i].message);
	}
	/* GCC's magic is four letters, with which a function's name may start as well. */
	if (!memchr(reader->next, '\0', reader->left))
		return read_llvm_text((const char *)reader->next, reader->left, file, error);
	if (read_fixed(&as_gcc, 4) == GCC_MAGIC)
		return read_gcc(reader, file, error);
	return fail_with(error, "is not a sample profile for LLVM or GCC; " REMEDY_EXPORT);
}

bool profile_file_parse(GBytes *bytes, struct profile_file **result, GError **error)
{
	auto_ptr(profile_file) file = g_new0(struct profile_file, 1);
	struct reader reader = reader_of(bytes);

	file->profile = profile_create();
	if (parse(&reader, file, error)) {
		*result = g_steal_pointer(&file);
		return true;
	}
	if (!pprof_is_likely(bytes))
		return false;
	g_clear_error(error);
	return fail_with(error, "is a pprof profile, for Go and go tool pprof; use the counts that "
				"it came from, or a profile for clang or GCC");
}

static const char *restored(GHashTable *by_hash, const char *name)
{
	return g_hash_table_lookup(by_hash, name) ?: name;
}

static void copy_restored(struct profile *profile, GHashTable *by_hash, struct instance *copy,
			  const struct instance *original)
{
	copy->total = original->total;
	copy->head = original->head;
	copy->checksum = original->checksum;
	tree_for_each(const struct line, line, original->lines) {
		struct line *line_copy = profile_line(copy, line->location);

		line_copy->count = line->count;
		tree_for_each(const struct call_target, target, line->targets)
			profile_target(profile, line_copy, restored(by_hash, target->name))->count =
				target->count;
	}
	tree_for_each(const struct instance, callee, original->callees)
		copy_restored(profile, by_hash,
			      profile_callee(profile, copy, callee->call_site,
					     restored(by_hash, callee->name)),
			      callee);
}

void profile_file_restore_names(struct profile_file *file, const GPtrArray *names)
{
	if (!file->has_hashed_names)
		return;

	g_autoptr(GHashTable) by_hash = string_set_create();
	struct profile *profile = profile_create();

	for (unsigned int i = 0; i < names->len; i++)
		g_hash_table_insert(by_hash,
				    g_strdup_printf("%" PRIu64, llvm_guid(names->pdata[i])),
				    names->pdata[i]);
	profile->flow_sensitive = file->profile->flow_sensitive;
	profile->has_probes = file->profile->has_probes;
	profile->has_unique_names = file->profile->has_unique_names;
	tree_for_each(const struct instance, function, file->profile->functions)
		copy_restored(profile, by_hash,
			      profile_function(profile, restored(by_hash, function->name)),
			      function);
	profile_destroy(file->profile);
	file->profile = profile;
}

static const char *readers_of(unsigned int file_version)
{
	switch (file_version) {
	case VERSION_PADDED_STRINGS:
		return "GCC 11 and older";
	case VERSION_PLAIN_STRINGS:
		return "GCC 12 to 15";
	case VERSION_WITH_SUMMARY:
		return "GCC 16";
	default:
		return "Google's branch of GCC 4";
	}
}

char *profile_file_objection(const struct profile_file *file, struct compiler reader)
{
	bool is_for_gcc = file->format == &format_gcc;

	if (is_for_gcc != (reader.kind == COMPILER_GCC) || reader.kind == COMPILER_GO)
		return g_strdup_printf("it is in %s's format", is_for_gcc ? "GCC" : "LLVM");
	if (is_for_gcc && file->gcc_file_version != gcc_file_version(reader.major))
		return g_strdup_printf("it is for %s, and each GCC takes only its own version",
				       readers_of(file->gcc_file_version));
	if (file->has_misencoded_names)
		return g_strdup("its names are encoded as in version 1, as create_gcov 0.19 writes "
				"them, which crashes the compiler");
	return NULL;
}
