/* Whether two builds of one name are releases of one program, or different programs. */
#pragma once

#include "input/build.h"

/* The functions of a build, and how its counts fall on them. */
struct makeup *makeup_create(const struct build *build);
void makeup_destroy(struct makeup *makeup);
DEFINE_AUTO_PTR(makeup)

/* True too if either has no symbols to tell by. */
bool makeups_are_akin(const struct makeup *a, const struct makeup *b);
