/* Which of the recorded programs a build is about. A recording also holds shells and other tools.
 */
#pragma once

#include "input/input.h"

/*
 * Appends to `paths` the recorded path of the busiest program that has debug info, and those of the
 * programs that were built with it. If there is none, a library serves, as a plug-in would.
 */
bool programs_of_package(const struct input *input, const struct listener *listener,
			 GPtrArray *paths, GError **error);
