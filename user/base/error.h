/*
 * How a function fails: it returns false and sets a GError, which may be NULL. Its outputs stay
 * untouched. Wrappers of a system call give -errno instead, for their caller to explain.
 *
 * A message names the object, the cause and the remedy. It is printable whatever went into it, so a
 * path or name from a target may be passed as it is. Functions that are given bytes or a descriptor
 * do not know the file's name. Their messages read on from it, as in "is empty; ...", and the
 * caller adds it with fail_about().
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Only what some caller must tell apart. */
enum failure {
	FAILURE_OTHER,
	FAILURE_USAGE, /* of the request, whatever the files hold */
	FAILURE_MISSING,
	FAILURE_CHANGED, /* a file was replaced or removed meanwhile, so another try may work */
	FAILURE_DAMAGED,
	FAILURE_TRUNCATED,
	FAILURE_UNWRITABLE,
	FAILURE_OCCUPIED, /* by a file of the user's */
	FAILURE_NO_DEBUG_INFO,
	FAILURE_NO_PROBES,
	FAILURE_IMPOSSIBLE_RUNS,
	FAILURE_DENIED,
	FAILURE_UNSUPPORTED, /* by this machine */
};

#define FAILURE_DOMAIN g_quark_from_static_string("spgo-bpf")

/* These yield false. */
#define fail_as(error, failure, ...)                    \
	({                                              \
		error_set(error, failure, __VA_ARGS__); \
		false;                                  \
	})
#define fail_with(error, ...) fail_as(error, FAILURE_OTHER, __VA_ARGS__)
#define fail_about(error, name)                   \
	({                                        \
		error_prefix(error, "%s ", name); \
		false;                            \
	})
/* Moves `*cause` into `error`. */
#define fail_from(error, cause)                                   \
	({                                                        \
		g_propagate_error(error, g_steal_pointer(cause)); \
		false;                                            \
	})

/* Gives the error, if there is one, another kind. */
#define fail_for_usage(error)                       \
	({                                          \
		error_change(error, FAILURE_USAGE); \
		false;                              \
	})

void error_change(GError **error, enum failure failure);
void error_set(GError **error, enum failure failure, const char *format, ...) G_GNUC_PRINTF(3, 4);
void error_prefix(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The lines after a message's first list the choices that there are. */
void error_add_line(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline bool error_is(const GError *error, enum failure failure)
{
	return error && error->domain == FAILURE_DOMAIN && error->code == (int)failure;
}
