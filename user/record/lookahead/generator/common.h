/* Which forms nearly every walk needs. */
#pragma once

#include "bpf/form.h"

/* Fills `common`, in a table that is otherwise complete. */
void form_table_list_common(struct form_table *table);
