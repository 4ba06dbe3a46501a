/*
 * What a raw event counts. That depends on the processor, which a recording names only at its end.
 */
#pragma once

#include "perfdata/events.h"
#include "perfdata/origin.h"

/*
 * Objects to raw events that do not tell how often code runs, and to unknown ones where the
 * recording has a better one. Any other unknown one is marked as `is_doubtful`.
 */
void raw_events_judge(struct events *events, const struct origin *origin);
