#include "gimple/statement.h"

#include <stdlib.h>

/* Moves `*end` back over a separator and a number, if the text from `start` ends so. */
static bool take_last_number(const char *start, const char **end, const char *separator,
			     uint64_t *number)
{
	const char *digits = *end;
	size_t length = strlen(separator);

	while (digits > start && g_ascii_isdigit(digits[-1]))
		digits--;
	if (digits == *end || (size_t)(digits - start) < length ||
	    memcmp(digits - length, separator, length) != 0)
		return false;
	*number = strtoull(digits, NULL, 10);
	*end = digits - length;
	return true;
}

/* What stands between two brackets. */
static bool parse_place(const char *start, const char *end, uint64_t *place)
{
	uint64_t line, column;

	take_last_number(start, &end, " discrim ", &column);
	if (!take_last_number(start, &end, ":", &column))
		return false;
	if (!take_last_number(start, &end, ":", &line)) {
		*place = 0;
		return end == start + 1 && *start == '0';
	}
	*place = line ? place_at(place_file_of_path(start, end - start), line, column) : 0;
	return true;
}

uint64_t statement_take_places(char *line, struct sketch *sketch)
{
	const char *from = line + strspn(line, " ");
	uint64_t first = 0, place;
	char *to = line;

	while (*from) {
		const char *end = *from == '[' ? from + 1 + strcspn(from + 1, "[]") : from;

		if (end == from || *end != ']' || !parse_place(from + 1, end, &place)) {
			*to++ = *from++;
			continue;
		}
		sketch_add_code(sketch, place);
		first = first ?: place;
		from = end + 1 + (end[1] == ' ');
	}
	*to = '\0';
	return first;
}

char *statement_split(char *text)
{
	for (char *at = text; *(at += strcspn(at, "=\"")) == '='; at++) {
		size_t length = g_str_has_prefix(at, "={v} ") ? strlen("={v} ") : strlen("= ");

		if (at > text && at[-1] == ' ' && at[length - 1] == ' ') {
			at[-1] = '\0';
			return at + length;
		}
	}
	return NULL;
}

/* With the marks of an SSA name. Bytes beyond ASCII are those of UTF-8. */
static size_t name_length(const char *text)
{
	const char *end = text;

	while (g_ascii_isalnum(*end) || (*end && strchr("_.$*", *end)) || (uint8_t)*end >= 0x80)
		end++;
	end += g_str_has_prefix(end, "(D)") ? strlen("(D)") : 0;
	end += g_str_has_prefix(end, "(ab)") ? strlen("(ab)") : 0;
	return end - text;
}

size_t expression_callee_length(const char *expression)
{
	size_t length = name_length(expression);

	return g_str_has_prefix(expression, "OBJ_TYPE_REF(") ||
			       g_str_has_prefix(expression + length, " (")
		       ? length
		       : 0;
}

static enum relation take_relation(const char **text)
{
	static const char *const signs[] = {
		[RELATION_EQUAL] = " == ",  [RELATION_NOT_EQUAL] = " != ",
		[RELATION_LESS] = " < ",    [RELATION_NOT_LESS] = " >= ",
		[RELATION_GREATER] = " > ", [RELATION_NOT_GREATER] = " <= ",
	};

	for (size_t relation = RELATION_EQUAL; relation < G_N_ELEMENTS(signs); relation++) {
		if (g_str_has_prefix(*text, signs[relation])) {
			*text += strlen(signs[relation]);
			return relation;
		}
	}
	return RELATION_UNKNOWN;
}

static const struct condition *look_up(GHashTable *known, const char *name)
{
	char copy[64];
	size_t length = name_length(name);

	if (length >= sizeof(copy))
		return NULL;
	memcpy(copy, name, length);
	copy[length] = '\0';
	return g_hash_table_lookup(known, copy);
}

static struct condition negate(struct condition condition)
{
	/* Opposites are neighbours. */
	if (condition.relation >= RELATION_EQUAL)
		condition.relation ^= 1;
	return condition;
}

static const char *skip_cast_or_hint(const char *expression)
{
	const char *inside = strchr(expression, *expression == '(' ? ')' : '(');

	if (inside && *expression == '(')
		return inside + 1 + (inside[1] == ' ');
	return inside && g_str_has_prefix(expression, "__builtin_expect") ? inside + 1 : expression;
}

bool expression_condition(const char *expression, GHashTable *known, struct condition *condition)
{
	bool is_negated = *expression == '~';
	const char *operand = skip_cast_or_hint(expression) + is_negated;
	const char *rest = operand + name_length(operand);
	enum relation relation = take_relation(&rest);
	const struct condition *held = look_up(known, operand);
	char *end;

	if (!relation) {
		/* Nothing is known of two tests that were joined, except that they are tests. */
		if (held)
			*condition = *rest == ' ' ? (struct condition){ 0 }
				     : is_negated ? negate(*held)
						  : *held;
		return held;
	}

	int64_t constant = (int64_t)strtoull(rest, &end, 10);

	*condition = (struct condition){ relation, end > rest && strchr("B);", *end), constant };
	if (held && condition->has_constant && !constant && relation <= RELATION_NOT_EQUAL)
		*condition = relation == RELATION_EQUAL ? negate(*held) : *held;
	return true;
}
