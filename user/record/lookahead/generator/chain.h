/*
 * Learns forms from the rules, as from a black box: it translates specimens that differ in one
 * field, and sees what changes. So a rule is written once, for one instruction at a time.
 */
#pragma once

#include "record/lookahead/generator/specimen.h"

/* The forms of one instruction. Each but the last has a `next` of 1, until the table links them. */
struct chain {
	unsigned int count;
	struct form forms[FORM_LONGEST_CHAIN];
};

/* What a chain is to hold for, of the instructions in its specimen's slot. */
enum reach {
	REACH_ALL,
	REACH_SAME_IMMEDIATE,
	REACH_SAME_RM,
};

/* False if no one chain holds for them all. */
bool chain_learn(const struct specimen *specimen, enum reach reach, struct chain *chain);

/* Whether the chain for a register also holds where the other source is the same register. */
bool chain_holds_for_twins(const struct chain *chain, const struct specimen *specimen);
