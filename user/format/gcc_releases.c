#include "format/gcc_releases.h"

#include <stdint.h>
#include <string.h>

#include "format/gcc_layout.h"

#define MAX_GCC_VERSION 99

unsigned int gcc_file_version(unsigned int gcc_version)
{
	if (gcc_version <= 11)
		return VERSION_PADDED_STRINGS;
	return gcc_version <= 15 ? VERSION_PLAIN_STRINGS : VERSION_WITH_SUMMARY;
}

unsigned int gcc_nearest_reader(unsigned int file_version, unsigned int gcc_version)
{
	unsigned int version = CLAMP(gcc_version, OLDEST_TESTED_GCC, NEWEST_TESTED_GCC);

	while (gcc_file_version(version) < file_version && version < NEWEST_TESTED_GCC)
		version++;
	while (gcc_file_version(version) > file_version && version > OLDEST_TESTED_GCC)
		version--;
	return version;
}

bool parse_gcc_version(const char *option, const char *text, void *version, GError **error)
{
	g_autofree char *major = g_strndup(text, strcspn(text, "."));
	uint64_t value;

	if (text[strspn(text, "0123456789.")] ||
	    !g_ascii_string_to_unsigned(major, 10, OLDEST_TESTED_GCC, MAX_GCC_VERSION, &value,
					NULL))
		return fail_with(error,
				 "--gcc-version takes the release of GCC that will read the "
				 "profile, %u or later, not \"%s\". gcc -dumpversion prints it.",
				 OLDEST_TESTED_GCC, text);
	*(unsigned int *)version = (unsigned int)value;
	return true;
}
