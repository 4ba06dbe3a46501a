#include "binary/build_id.h"

#include <string.h>
#include <sys/stat.h>

#define PERF_DIGITS 40

/* No linker makes an id of this length, so it cannot be taken for a real one. */
#define STAND_IN_DIGITS 36

bool build_id_matches(const char *recorded, const char *actual)
{
	size_t recorded_digits = strlen(recorded), actual_digits = strlen(actual);

	if (recorded_digits > PERF_DIGITS)
		return !strcmp(recorded, actual);
	for (size_t i = 0; i < PERF_DIGITS; i++) {
		if ((i < recorded_digits ? recorded[i] : '0') !=
		    (i < actual_digits ? actual[i] : '0'))
			return false;
	}
	return true;
}

char *build_id_stem(const char *actual)
{
	size_t digits = strnlen(actual, PERF_DIGITS);

	while (digits && actual[digits - 1] == '0')
		digits--;
	return g_strndup(actual, digits);
}

char *build_id_stand_in(const char *description)
{
	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, description, -1);

	return g_strdup_printf(STAND_IN_PREFIX "%.*s",
			       (int)(STAND_IN_DIGITS - strlen(STAND_IN_PREFIX)), digest);
}

bool build_id_is_stand_in(const char *build_id)
{
	return strlen(build_id) == STAND_IN_DIGITS && g_str_has_prefix(build_id, STAND_IN_PREFIX);
}

void binary_consider(const char *path, const char *build_id, struct binary **best)
{
	struct stat status, best_status;

	if (!path || stat(path, &status) < 0 ||
	    (*best && !fstat((*best)->fd, &best_status) && status.st_size <= best_status.st_size))
		return;

	auto_ptr(binary) binary = binary_open_quietly(path);

	if (binary && binary->segments->len && build_id_matches(build_id, binary->build_id)) {
		binary_destroy(*best);
		*best = g_steal_pointer(&binary);
	}
}
