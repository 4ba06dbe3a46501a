/* Building, reading and writing JSON. A missing value reads as 0 or NULL. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* JSON holds only UTF-8, and a name or path may be any bytes. NULL gives null. */
static inline json_t *json_text(const char *bytes)
{
	g_autofree char *valid = bytes ? g_utf8_make_valid(bytes, -1) : NULL;

	return valid ? json_string(valid) : json_null();
}

/* For our own processes, which need every byte back: see json_bytes_value(). NULL gives null. */
static inline json_t *json_bytes(const char *bytes)
{
	g_autofree char *escaped = bytes ? g_strescape(bytes, NULL) : NULL;

	return json_text(escaped);
}

/* NULL unless it is a string. The caller frees it. */
static inline char *json_bytes_value(const json_t *json)
{
	return json_is_string(json) ? g_strcompress(json_string_value(json)) : NULL;
}

static inline json_t *json_count(uint64_t count)
{
	return json_integer((json_int_t)MIN(count, (uint64_t)INT64_MAX));
}

/* NAN, for a figure that is not known, gives null. */
static inline json_t *json_figure(double figure)
{
	return isfinite(figure) ? json_real(figure) : json_null();
}

struct json_member {
	const char *key;
	json_t *value;
};

/* Takes the values of `members`, which end with one that has no key. */
static inline json_t *json_object_of(const struct json_member *members)
{
	json_t *object = json_object();

	for (; members->key; members++)
		json_object_set_new(object, members->key, members->value);
	return object;
}

static inline const char *text_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static inline double number_at(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static inline bool is_true_at(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

static inline bool has_number(const json_t *object, const char *key)
{
	return json_is_number(json_object_get(object, key));
}

/* Points `item` at each element of the array that `object` has under `key`. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define member_for_each(item, object, key)                                                      \
	for (size_t item##_index = 0;                                                           \
	     item##_index < json_array_size(json_object_get(object, key)); item##_index++)      \
		for (json_t *item = json_array_get(json_object_get(object, key), item##_index); \
		     item; item = NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

enum json_style {
	JSON_FOR_OUTPUT, /* ASCII, so that no name can steer a terminal */
	JSON_FOR_FILE,
	JSON_COMPACTED,
};

/* With a final newline. */
GString *json_write(const json_t *json, enum json_style style);

/* An object takes a kilobyte, so a very long list holds each row as its text. Takes `row`. */
json_t *json_pack_row(json_t *row);

/* A row as an object, whether it is packed or not. NULL past the end. The caller releases it. */
json_t *json_row_at(const json_t *rows, size_t index);

/* As json_write() for output, of an object that has other members and packed rows under `key`. */
GString *json_write_with_rows(const json_t *object, const char *key);
