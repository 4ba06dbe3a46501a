/* Taking apart one line of a function in GCC's dump. No document specifies that text. */
#pragma once

#include "arch/instruction.h"
#include "gimple/sketch.h"

/* Removes each "[file:line:column] " from the line and adds it to `sketch`. Returns the first. */
uint64_t statement_take_places(char *line, struct sketch *sketch);

/* Cuts "a = b" after a, and returns b. NULL if the statement assigns nothing. */
char *statement_split(char *text);

/* If the expression is a call, the length of what stands before its arguments. Or else 0. */
size_t expression_callee_length(const char *expression);

/*
 * What an expression tests, through the casts and hints between a comparison and its branch.
 * `known` maps names to the struct condition that each holds. False if it is no truth value.
 */
bool expression_condition(const char *expression, GHashTable *known, struct condition *condition);
