/* Whether two builds of one name are releases of one program, or different programs. */
#pragma once

#include "input/build.h"

/* The functions of a build, and how its counts fall on them. */
struct roster *roster_create(const struct build *build);
void roster_destroy(struct roster *roster);
DEFINE_AUTO_PTR(roster)

/* True too if either has no symbols to tell by. */
bool rosters_are_akin(const struct roster *a, const struct roster *b);
