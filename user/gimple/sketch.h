/* What one build shows of its source files, by which to find each line again in another build. */
#pragma once

#include "gimple/place.h"

struct heading {
	uint64_t row; /* where a function is declared */
	const char *name;
};

struct sketch {
	GArray *marks;	  /* places whose columns are the marks of profile/outline.h */
	GArray *headings; /* struct heading */
	unsigned int ordered_marks;
};

void sketch_init(struct sketch *sketch);
void sketch_deinit(struct sketch *sketch);

/* These ignore what has no place. `name` must outlive the sketch. */
void sketch_add_code(struct sketch *sketch, uint64_t place);
void sketch_add_call(struct sketch *sketch, uint64_t place, const char *callee);
void sketch_add_heading(struct sketch *sketch, uint64_t place, const char *name);

/* After the last addition. */
void sketch_order(struct sketch *sketch);
