/* Scope guards, containers and loops that GLib 2.74 lacks. */
#pragma once

#include <errno.h>
#include <glib.h>
#include <unistd.h>

static inline void fd_close(int *fd)
{
	int saved_errno = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved_errno;
}

/* `auto_fd int fd` is closed at the end of its scope, unless g_steal_fd() takes it. */
#define auto_fd __attribute__((cleanup(fd_close)))

/*
 * `auto_ptr(counts) c` is a struct counts * that calls counts_destroy() at the end of its scope.
 * counts_free() does the same for GLib's containers.
 */
#define auto_ptr(type) __attribute__((cleanup(type##_cleanup))) struct type *
#define DEFINE_AUTO_PTR(type)                                       \
	static inline void type##_cleanup(struct type **pointer)    \
	{                                                           \
		type##_destroy(*pointer);                           \
	}                                                           \
	G_GNUC_UNUSED static inline void type##_free(void *pointer) \
	{                                                           \
		type##_destroy(pointer);                            \
	}

#define array_create(type) g_array_new(false, false, sizeof(type))

/* It frees its elements with g_free(). */
static inline GPtrArray *owning_list_create(void)
{
	return g_ptr_array_new_with_free_func(g_free);
}

/* These own their keys. */
static inline GHashTable *string_map_create(GDestroyNotify free_value)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

/* For a string map whose values are GPtrArrays. */
static inline void string_map_append(GHashTable *map, const char *key, void *item)
{
	if (!g_hash_table_contains(map, key))
		g_hash_table_insert(map, g_strdup(key), g_ptr_array_new());
	g_ptr_array_add(g_hash_table_lookup(map, key), item);
}

static inline GHashTable *string_set_create(void)
{
	return string_map_create(NULL);
}

/* Points `item` at each element of a GArray of `type`, which must not grow meanwhile. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define array_for_each(type, item, array)                \
	for (type *item = (type *)(void *)(array)->data; \
	     item && item < (type *)(void *)(array)->data + (array)->len; item++)

/* Likewise, each element of a GPtrArray of `type *`. None may be NULL. */
#define ptr_array_for_each(type, item, array)                                   \
	for (type **item##_at = (type **)(array)->pdata, *item;                 \
	     item##_at && item##_at < (type **)(array)->pdata + (array)->len && \
	     (item = *item##_at);                                               \
	     item##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* These define a comparison function for one member of a type, in a GArray or a GPtrArray. */
#define DEFINE_ORDER(name, direction, first, second)         \
	static int name(const void *left, const void *right) \
	{                                                    \
		return (direction) * COMPARE(first, second); \
	}
#define ORDER_VALUES(name, type, member, direction) \
	DEFINE_ORDER(name, direction, ((const type *)left)->member, ((const type *)right)->member)
#define ORDER_POINTERS(name, type, member, direction)                       \
	DEFINE_ORDER(name, direction, (*(const type *const *)left)->member, \
		     (*(const type *const *)right)->member)

enum {
	RISING = 1,
	FALLING = -1
};
