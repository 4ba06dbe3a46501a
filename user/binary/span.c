#include "binary/span.h"

int address_compare(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

unsigned int array_count_up_to(const GArray *array, size_t key_offset, uint64_t limit)
{
	size_t element_size = g_array_get_element_size((GArray *)array);
	unsigned int low = 0;

	for (unsigned int high = array->len; low < high;) {
		unsigned int middle = low + (high - low) / 2;

		if (address_compare(array->data + middle * element_size + key_offset, &limit) > 0)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

unsigned int address_lower_bound(const GArray *array, uint64_t address)
{
	return address ? array_count_up_to(array, 0, address - 1) : 0;
}

GArray *spans_create(void)
{
	return array_create(struct span);
}

void spans_append(GArray *spans, uint64_t start, uint64_t end, void *owner)
{
	struct span span = { start, end, owner };

	g_array_append_val(spans, span);
}

void spans_make_disjoint(GArray *spans)
{
	unsigned int kept = 0;
	uint64_t covered = 0;

	g_array_sort(spans, address_compare); /* stable */
	array_for_each(struct span, span, spans) {
		span->start = MAX(span->start, covered);
		if (span->start >= span->end)
			continue;
		covered = span->end;
		g_array_index(spans, struct span, kept++) = *span;
	}
	g_array_set_size(spans, kept);
}

struct span *spans_find(const GArray *spans, uint64_t address)
{
	unsigned int after = address_lower_bound(spans, address + 1);

	if (!after || address >= g_array_index(spans, struct span, after - 1).end)
		return NULL;
	return &g_array_index(spans, struct span, after - 1);
}

GArray *spans_between(GArray *boundaries)
{
	GArray *spans = spans_create();

	g_array_sort(boundaries, address_compare);
	for (unsigned int i = 1; i < boundaries->len; i++) {
		uint64_t start = g_array_index(boundaries, uint64_t, i - 1);
		uint64_t end = g_array_index(boundaries, uint64_t, i);

		if (start < end)
			spans_append(spans, start, end, NULL);
	}
	return spans;
}
