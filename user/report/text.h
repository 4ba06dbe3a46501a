/* A report for a terminal. Nothing from a target reaches it unescaped. */
#pragma once

#include <glib.h>
#include <jansson.h>

struct text_options {
	size_t rows;	/* of each table */
	size_t columns; /* to wrap sentences at; 0 for no wrapping */
};

/* The tables, or the source of the chosen functions if there are any. The verdict comes first. */
GString *report_as_text(const json_t *report, const struct text_options *options);
