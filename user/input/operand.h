/* An operand that may be counts, perf.data, a profile file or a binary. */
#pragma once

#include "format/profile_file.h"

enum operand_kind {
	OPERAND_COUNTS, /* or perf.data */
	OPERAND_PROFILE,
	OPERAND_BINARY,
};

struct operand {
	const char *name; /* for messages */
	enum operand_kind kind;
	char *path;		   /* where counts or a binary can be opened */
	int fd;			   /* keeps that path valid for standard input and pipes */
	struct profile_file *file; /* of OPERAND_PROFILE */
};

/* Finds out what it is, and reads it if it is a profile. */
bool operand_open(const char *typed, struct operand **result, GError **error);
void operand_destroy(struct operand *operand);
DEFINE_AUTO_PTR(operand)
