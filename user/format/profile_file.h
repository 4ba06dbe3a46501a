/* Reading the profiles that compilers read, whoever wrote them. */
#pragma once

#include "format/format.h"
#include "profile/profile.h"

/* Of a file, and of what its compressed parts expand to. */
#define PROFILE_FILE_MAX_BYTES (1 << 30)

struct profile_file {
	const struct format *format; /* llvm, llvm-text or gcc */
	struct profile *profile;

	/* Names are MD5 hashes in decimal, until profile_file_restore_names(). */
	bool has_hashed_names;
	/* Text with a byte-order mark or stray blanks, which clang misreads or refuses. */
	bool is_untidy;

	unsigned int gcc_file_version;
	/* Strings are encoded as in another version, which crashes GCC. */
	bool has_misencoded_names;
};

/* Failures read on from the file's name. */
bool profile_file_parse(GBytes *bytes, struct profile_file **file, GError **error);

void profile_file_destroy(struct profile_file *file);
DEFINE_AUTO_PTR(profile_file)

/* Why the compiler will not read it, as in "it is in GCC's format"; or NULL. The caller frees it.
 */
char *profile_file_objection(const struct profile_file *file, struct compiler reader);

/* Replaces each hashed name with the one among `names` that has this hash, if there is one. */
void profile_file_restore_names(struct profile_file *file, const GPtrArray *names);

/* The opposite of parsing. Unlike the formats' writers, these take the counts as they are. */
void encode_llvm_binary(const struct profile *profile, GString *out);
void encode_llvm_text(const struct profile *profile, GString *out);
void encode_gcc(const struct profile *profile, unsigned int gcc_version, GString *out);
