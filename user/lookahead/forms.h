/* The table of forms that the build has made. */
#pragma once

#include "form.h"

/* Unpacks it, and fits it to this CPU. */
void form_table_load(struct form_table *table);
