#include "base/wording.h"

#include <glib.h>
#include <string.h>

static G_GNUC_PRINTF(1, 2) struct words words_printf(const char *format, ...)
{
	struct words words;
	va_list arguments;

	va_start(arguments, format);
	g_vsnprintf(words.text, sizeof(words.text), format, arguments);
	va_end(arguments);
	return words;
}

struct words words_for_share(double share)
{
	if (share > 0 && share < 0.0005)
		return (struct words){ "<0.1%" };
	if (share >= 0.9995 && share < 1 - 1e-9)
		return (struct words){ ">99.9%" };
	return words_printf("%.1f%%", 100 * share);
}

struct words words_for_count(double count)
{
	struct words digits = words_printf("%.0f", CLAMP(count, 0, 1e20)), words = { "" };
	size_t length = strlen(digits.text), used = 0;

	for (size_t i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			words.text[used++] = ',';
		words.text[used++] = digits.text[i];
	}
	return words;
}

struct words words_for_magnitude(double count)
{
	const char *unit = " kMGTPE";

	if (count < 1000)
		return words_printf("%.0f", count);
	for (; count >= 999.5 && unit[1]; unit++)
		count /= 1000;
	return words_printf("%.*f%c", count < 9.995 ? 2 : count < 99.95, count, *unit);
}

struct words words_for_seconds(double seconds)
{
	if (seconds < 10)
		return words_printf("%.*f s", seconds < 0.1 ? 3 : 1, seconds);
	if (seconds < 120)
		return words_printf("%.0f s", seconds);
	if (seconds < 2 * 3600)
		return words_printf("%.0f min", seconds / 60);
	if (seconds < 2 * 86400)
		return words_printf("%.0f h", seconds / 3600);
	return words_printf("%.0f days", seconds / 86400);
}
