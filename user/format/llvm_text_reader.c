/* Reads LLVM's text format. Names may hold colons and blanks, so numbers are found from the end. */
#include <string.h>

#include "format/llvm_layout.h"
#include "format/readers.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define DIGITS "0123456789"
#define MAX_LINE_MIB 16
#define SHOWN_BYTES 60

struct parser {
	struct profile *profile;
	struct instance *stack[MAX_INLINE_DEPTH + 1]; /* a function, and what is inlined into it */
	size_t depth;
	const char *refusal; /* of a sound file that cannot be used */
};

static bool parse_count(const char *text, uint64_t most, uint64_t *number)
{
	return g_ascii_string_to_unsigned(text, 10, 0, most, number, NULL);
}

/* Cuts ":NUMBER" off the end of `text`. */
static bool take_last_count(char *text, uint64_t *number)
{
	char *colon = strrchr(text, ':');

	if (!colon || colon == text || !parse_count(colon + 1, UINT64_MAX, number))
		return false;
	*colon = '\0';
	return true;
}

/* These return what is wrong with the line, or NULL. */
static const char *parse_function(struct parser *parser, char *text)
{
	uint64_t total, head;

	if (!take_last_count(text, &head) || !take_last_count(text, &total))
		return "a function should be NAME:TOTAL:HEAD";
	if (*text == '[')
		parser->refusal = PROBLEM_CONTEXTS;
	parser->stack[0] = profile_function(parser->profile, text);
	parser->depth = 1;
	add_count(&parser->stack[0]->total, total);
	add_count(&parser->stack[0]->head, head);
	return NULL;
}

static const char *parse_targets(struct parser *parser, struct line *line, char *text)
{
	for (char *name = text + strspn(text, " "), *colon = name; *name;) {
		colon = strchr(colon + 1, ':');
		if (!colon)
			return "a call target should be NAME:COUNT";

		char *end = colon + 1 + strspn(colon + 1, DIGITS);
		char *next = end + strspn(end, " ");
		uint64_t count;

		if (end == colon + 1 || (*end && *end != ' '))
			continue;
		*end = '\0';
		if (!take_last_count(name, &count))
			return "a count has more than 64 bits";
		add_count(&profile_target(parser->profile, line, name)->count, count);
		name = colon = next;
	}
	return NULL;
}

static bool parse_location(char *text, struct location *location)
{
	char *dot = strchr(text, '.');
	uint64_t line_offset = 0, discriminator = 0;

	if (dot)
		*dot = '\0';

	bool is_valid = parse_count(text, UINT16_MAX, &line_offset) &&
			(!dot || parse_count(dot + 1, UINT32_MAX, &discriminator));

	*location = (struct location){ line_offset, discriminator };
	return is_valid;
}

static const char *parse_body(struct parser *parser, char *text)
{
	struct instance *instance = parser->stack[parser->depth - 1];
	char *rest = strchr(text, ':');
	struct location location;
	uint64_t count;

	if (rest)
		*rest++ = '\0';
	if (!rest || !parse_location(text, &location))
		return "it should start with OFFSET: or OFFSET.DISCRIMINATOR:, and OFFSET be 0 to "
		       "65535";
	rest += strspn(rest, " \t");

	char *after = rest + strspn(rest, DIGITS);

	if (!*after || *after == ' ') {
		struct line *line = profile_line(instance, location);
		char *targets = after + !!*after;

		*after = '\0';
		if (!parse_count(rest, UINT64_MAX, &count))
			return "the count is missing, or has more than 64 bits";
		add_count(&line->count, count);
		return parse_targets(parser, line, targets);
	}
	if (!take_last_count(rest, &count))
		return "a whole number, or NAME:TOTAL of an inlined call, should follow the offset";
	if (parser->depth > MAX_INLINE_DEPTH)
		return FLAW_TOO_DEEP;
	instance = profile_callee(parser->profile, instance, location, rest);
	add_count(&instance->total, count);
	parser->stack[parser->depth++] = instance;
	return NULL;
}

static const char *parse_checksum(struct parser *parser, char *text)
{
	parser->profile->has_probes = true;
	return parse_count(g_strchug(text), UINT64_MAX, &parser->stack[parser->depth - 1]->checksum)
		       ? NULL
		       : "a checksum should be a whole number of at most 64 bits";
}

static const char *parse_line(struct parser *parser, char *line)
{
	size_t indent = strspn(line, " ");
	char first = line[strspn(line, " \t")];

	if (!first || first == '#')
		return NULL;
	if (line[indent] == '\t')
		return "indent with one space for each level, not with tabs";
	if (!indent)
		return parse_function(parser, line);
	if (indent > parser->depth)
		return parser->depth ? "it is indented too far; each level is one space"
				     : "it is indented, but no function comes before it";
	parser->depth = indent;
	if (g_str_has_prefix(line + indent, CHECKSUM_KEY))
		return parse_checksum(parser, line + indent + strlen(CHECKSUM_KEY));
	return first == '!' ? NULL : parse_body(parser, line + indent);
}

/* Returns whether there were blanks at the end of a line that is no comment. */
static bool trim(GString *line)
{
	if (line->len && line->str[line->len - 1] == '\r')
		g_string_truncate(line, line->len - 1);

	size_t length = strlen(g_strchomp(line->str));

	return length && length < line->len && line->str[strspn(line->str, " ")] != '#';
}

bool read_llvm_text(const char *text, size_t size, struct profile_file *file, GError **error)
{
	g_autoptr(GString) line = g_string_new(NULL);
	struct parser parser = { file->profile };
	size_t start = 0;

	if (size >= strlen(BYTE_ORDER_MARK) &&
	    !memcmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK))) {
		start = strlen(BYTE_ORDER_MARK);
		file->is_untidy = true;
	}
	for (size_t number = 1; start < size; number++) {
		const char *end = memchr(text + start, '\n', size - start) ?: text + size;
		size_t length = end - (text + start);

		if (length > MAX_LINE_MIB << 20)
			return fail_with(error,
					 "is not a sample profile: line %zu is longer than %d "
					 "MiB; " REMEDY_EXPORT,
					 number, MAX_LINE_MIB);
		g_string_append_len(g_string_truncate(line, 0), text + start, (gssize)length);
		file->is_untidy |= trim(line);

		g_autofree char *shown = g_strndup(line->str, SHOWN_BYTES);
		const char *flaw = parse_line(&parser, line->str);

		if (parser.refusal)
			return fail_with(error, "%s", parser.refusal);
		if (flaw && !parser.depth)
			return fail_with(error,
					 "is not a sample profile: line %zu is \"%s\", but in "
					 "LLVM's text format %s; " REMEDY_EXPORT,
					 number, shown, flaw);
		if (flaw)
			return fail_with(error,
					 "has a fault in line %zu, \"%s\": %s; correct it, or "
					 "export the profile again",
					 number, shown, flaw);
		start += length + 1;
	}
	file->format = &format_llvm_text;
	return true;
}
