/* The table of forms that the build has made. */
#pragma once

#include "bpf/form.h"

/* Unpacks it, and fits it to this CPU. */
void form_table_load(struct form_table *table);
