/* The numbers, strings and sections that a .spgo file is made of, and its one checked reader. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * The first failure sticks. From then on every read gives zeros or "" and consumes nothing, so a
 * caller may check once, at the end.
 */
struct reader {
	const uint8_t *next;
	size_t left;
	const char *flaw; /* a clause that says what is wrong; NULL while all is well */
};

void reader_fail(struct reader *reader, const char *flaw);

/* Fails if bytes are left. */
void reader_finish(struct reader *reader);

void read_bytes(struct reader *reader, void *bytes, size_t size);
uint64_t read_number(struct reader *reader);
uint64_t read_number_up_to(struct reader *reader, uint64_t limit, const char *flaw);

/* A signed number, in two's complement. */
uint64_t read_signed(struct reader *reader);

/* The caller frees it. */
char *read_string(struct reader *reader);

/* Consumes a length and that many bytes, which the result reads. */
struct reader read_nested(struct reader *reader);

void write_number(GByteArray *out, uint64_t number);
void write_signed(GByteArray *out, uint64_t twos_complement);
void write_string(GByteArray *out, const char *text);
void write_nested(GByteArray *out, const void *bytes, size_t size);
