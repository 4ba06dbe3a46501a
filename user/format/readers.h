/* The readers behind profile_file_parse(), one to a file. Each fills in an empty `file`. */
#pragma once

#include "counts/wire.h"
#include "format/profile_file.h"

#define MAX_INLINE_DEPTH 1024
#define FLAW_TOO_DEEP "calls are inlined more than " G_STRINGIFY(MAX_INLINE_DEPTH) " deep"

#define REMEDY_EXPORT "write a sample profile with spgo-bpf export"
#define PROBLEM_CONTEXTS                                                                         \
	"is a context-sensitive profile, which is not supported; flatten it with llvm-profdata " \
	"merge --sample --convert-sample-profile-layout=flat"

bool read_llvm_binary(struct reader *reader, struct profile_file *file, GError **error);
bool read_llvm_text(const char *text, size_t size, struct profile_file *file, GError **error);
bool read_gcc(struct reader *reader, struct profile_file *file, GError **error);

/* The numbered names of a binary file. */
struct name_list {
	GPtrArray *names;
	uint64_t bytes_used; /* a long name can be used often, so the file does not bound this */
};

/* On failure this is "", and `reader` has the flaw. */
const char *name_list_get(struct name_list *list, uint64_t index, struct reader *reader);

bool check_flaw(const struct reader *reader, const char *kind, GError **error);
