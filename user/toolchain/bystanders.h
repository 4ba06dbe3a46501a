/* The processes of a build that are not compilers. A few of them need care. */
#pragma once

#include "process/tracer.h"
#include "toolchain/ledger.h"

/* `profile` is the INPUT of --profile, or NULL. */
struct bystanders *bystanders_create(struct ledger *ledger, const char *profile,
				     const struct listener *listener);
void bystanders_destroy(struct bystanders *bystanders);
DEFINE_AUTO_PTR(bystanders)

enum tracing bystanders_meet(struct bystanders *bystanders, struct newborn *newborn,
			     bool is_command);
