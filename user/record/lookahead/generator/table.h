/* Goes through every row, opcode and slot, and fills the table by which walks decode. */
#pragma once

#include "bpf/form.h"

/* `table` must be all zeros. */
void form_table_generate(struct form_table *table);
