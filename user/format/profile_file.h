/* Reading the profiles that compilers read, whoever wrote them. */
#pragma once

#include "export/export.h"
#include "profile/profile.h"

/* Of a file, and of its sections once they are expanded. */
#define PROFILE_FILE_MAX_BYTES (1 << 30)

struct profile_file {
	enum format format; /* FORMAT_LLVM, FORMAT_LLVM_TEXT or FORMAT_GCC */
	struct profile *profile;

	/* Names are MD5 hashes in decimal, until profile_file_restore_names(). */
	bool has_hashed_names;
	/* Text with a byte-order mark or stray blanks, which clang misreads or refuses. */
	bool is_untidy;

	unsigned int gcc_file_version;
	/* Strings are encoded as in another version, which crashes GCC. */
	bool has_misencoded_names;
};

/* See counts/problem.h. */
int profile_file_parse(GBytes *bytes, struct profile_file **file, char **problem);

/* Reads a descriptor to its end, up to PROFILE_FILE_MAX_BYTES. See counts/problem.h. */
int profile_file_read_bytes(int fd, GBytes **bytes, char **problem);

void profile_file_destroy(struct profile_file *file);
DEFINE_AUTO_DESTROY(profile_file)

/* Replaces each hashed name with the one among `names` that has this hash, if there is one. */
void profile_file_restore_names(struct profile_file *file, const GPtrArray *names);
