/*
 * Usage: demo [ROUNDS]
 *
 * The workload of scripts/demo: parses generated JSON again and again, and prints a checksum. Like
 * most real code it checks for rare cases at every step, and only a profile tells the compiler that
 * they are rare.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RECORDS 2000
#define TEXT_BYTES (RECORDS * 256)
#define BUFFER_BYTES 4096
#define END (-1)

struct reader {
	const char *text;
	size_t text_left;
	char buffer[BUFFER_BYTES];
	size_t position, filled;
	unsigned int line;
	int current;
};

struct sink {
	void (*on_character)(struct sink *sink, uint32_t character);
	void (*on_number)(struct sink *sink, int64_t number);
	uint64_t checksum;
};

static void fail(const struct reader *reader, const char *expected)
{
	fprintf(stderr, "line %u: expected %s\n", reader->line, expected);
	exit(EXIT_FAILURE);
}

static void advance(struct reader *reader)
{
	if (reader->position == reader->filled) {
		reader->filled =
			reader->text_left < BUFFER_BYTES ? reader->text_left : BUFFER_BYTES;
		for (size_t i = 0; i < reader->filled; i++)
			reader->buffer[i] = reader->text[i] == '\r' ? ' ' : reader->text[i];
		reader->text += reader->filled;
		reader->text_left -= reader->filled;
		reader->position = 0;
	}
	reader->current = reader->filled ? (unsigned char)reader->buffer[reader->position++] : END;
	if (reader->current == '\n')
		reader->line++;
}

static void skip_space(struct reader *reader)
{
	while (reader->current == ' ' || reader->current == '\n' || reader->current == '\t')
		advance(reader);
}

static int accept(struct reader *reader, int wanted)
{
	skip_space(reader);
	if (reader->current != wanted)
		return 0;
	advance(reader);
	return 1;
}

static uint32_t parse_escape(struct reader *reader)
{
	static const char digits[] = "0123456789abcdef";
	uint32_t character = 0;

	advance(reader);
	if (reader->current != 'u')
		return reader->current == 'n' ? '\n' : reader->current;
	for (int i = 0; i < 4; i++) {
		advance(reader);

		const char *digit = strchr(digits, reader->current);

		if (!digit)
			fail(reader, "a hexadecimal digit");
		character = character * 16 + (digit - digits);
	}
	return character;
}

static void parse_string(struct reader *reader, struct sink *sink)
{
	for (; reader->current != '"'; advance(reader)) {
		if (reader->current < ' ')
			fail(reader, "a closing quote");
		sink->on_character(sink, reader->current == '\\' ? parse_escape(reader)
								 : (uint32_t)reader->current);
	}
	advance(reader);
}

static void parse_number(struct reader *reader, struct sink *sink)
{
	int64_t sign = accept(reader, '-') ? -1 : 1;
	int64_t number = 0;

	if (reader->current < '0' || reader->current > '9')
		fail(reader, "a value");
	for (; reader->current >= '0' && reader->current <= '9'; advance(reader)) {
		if (number >= INT64_MAX / 10)
			fail(reader, "a smaller number");
		number = number * 10 + (reader->current - '0');
	}
	sink->on_number(sink, sign * number);
}

static void parse_value(struct reader *reader, struct sink *sink)
{
	if (accept(reader, '[')) {
		do
			parse_value(reader, sink);
		while (accept(reader, ','));
		if (!accept(reader, ']'))
			fail(reader, "]");
	} else if (accept(reader, '{')) {
		do
			parse_value(reader, sink);
		while (accept(reader, ':') || accept(reader, ','));
		if (!accept(reader, '}'))
			fail(reader, "}");
	} else if (accept(reader, '"')) {
		parse_string(reader, sink);
	} else {
		parse_number(reader, sink);
	}
}

static void hash_character(struct sink *sink, uint32_t character)
{
	sink->checksum = sink->checksum * 31 + character;
}

static void hash_number(struct sink *sink, int64_t number)
{
	sink->checksum ^= (uint64_t)number;
}

static void print_character(struct sink *sink, uint32_t character)
{
	putchar(character < 128 ? (int)character : '?');
}

static void print_number(struct sink *sink, int64_t number)
{
	printf(" %lld ", (long long)number);
}

static size_t generate(char *text)
{
	static const char *const paths[] = { "/index.html", "/api/v1/orders/recent",
					     "/static/images/logo.png", "/search?q=caf\\u00e9" };
	size_t length = 0;
	uint32_t random = 1;

	for (int i = 0; i < RECORDS; i++) {
		random = random * 1664525 + 1013904223;
		length += snprintf(
			text + length, TEXT_BYTES - length,
			"%c{\"timestamp\":%d,\"path\":\"%s\",\"status\":%d,\"timings\":[%u,%u]}\n",
			i ? ',' : '[', 1700000000 + i, paths[i % 50 ? random >> 30 & 2 : 3],
			random >> 26 ? 200 : 404, 100 + (random >> 8) % 900,
			10 + (random >> 16) % 90);
	}
	text[length] = ']';
	return length + 1;
}

int main(int argc, char **argv)
{
	static char text[TEXT_BYTES];
	size_t length = generate(text);
	long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
	struct sink sink = { hash_character, hash_number, 0 };

	/* Without ROUNDS, show what is parsed. */
	if (argc == 1)
		sink = (struct sink){ print_character, print_number, 0 };
	for (long round = 0; round < rounds; round++) {
		struct reader reader = { .text = text, .text_left = length, .line = 1 };

		advance(&reader);
		parse_value(&reader, &sink);
	}
	printf("%016llx\n", (unsigned long long)sink.checksum);
	return EXIT_SUCCESS;
}
