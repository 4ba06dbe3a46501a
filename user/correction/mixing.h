/*
 * How far a branch's odds can be trusted. They are fair only if walks see all the ways to it
 * equally well. Where they see one caller or one round of a loop more, its choices count too much.
 */
#pragma once

#include "correction/network.h"

/* `network` outlives the result. */
struct mixing *mixing_create(const struct network *network);
void mixing_destroy(struct mixing *mixing);
DEFINE_AUTO_PTR(mixing)

/* Follows a change of the nodes' flows. */
void mixing_update(struct mixing *mixing);

/* The variance of log(flow / raw count), over the ways by which flow comes to the node. */
double mixing_at(const struct mixing *mixing, uint32_t node);
