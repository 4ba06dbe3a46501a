/* Keeping two recorders from counting one process into one output directory. */
#pragma once

#include "record/target/scope.h"

/*
 * Claims the scope in the current directory until `*claims` is closed, unless another recorder
 * there follows some of it. `shown` names the directory in the message. Takes privilege.
 */
bool exclusion_claim(const struct scope *scope, const char *shown, int *claims, GError **error);
