/* libFuzzer target for pseudo-probes. The input is the descriptors, SEPARATOR, and the bodies. */
#include <string.h>

#include "binary/probes.h"

#define SEPARATOR "NEXT"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Those of the seed, a clone, an alias and a namesake. */
static const struct symbol defined[] = {
	{ 0x1000, "decide", true },	  { 0x1040, "decide.cold", true },
	{ 0x1080, "alias", true },	  { 0x1080, "decide_inlined", true },
	{ 0x1100, "call_through", true }, { 0x1140, "call_through", true },
	{ 0x1180, "main", true },
};

static void check_probe(void *context, const struct probe *probe)
{
	const struct probes *probes = context;

	for (const struct probe_scope *scope = probe->scope; scope; scope = scope->caller) {
		g_assert(probes_function(probes, scope->function->name) == scope->function);
		g_assert(scope->function->checksum);
		g_assert(!scope->caller == !scope->call_index);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const uint8_t *separator = memmem(data, size, SEPARATOR, strlen(SEPARATOR));

	if (!separator)
		return 0;

	const uint8_t *bodies = separator + strlen(SEPARATOR);
	g_autoptr(GBytes) descriptors = g_bytes_new(data, separator - data);
	g_autoptr(GBytes) section = g_bytes_new(bodies, data + size - bodies);
	g_autoptr(GArray) symbols =
		g_array_append_vals(array_create(struct symbol), defined, G_N_ELEMENTS(defined));
	auto_ptr(probes) probes = NULL;
	const char *flaw =
		probes_parse(descriptors, section, &(struct symbols){ symbols }, &probes);

	g_assert(!flaw != !probes);
	if (flaw)
		return 0;
	array_for_each(const struct probed_body, body, probes->bodies) {
		g_assert(body->start < body->end && !body->function->is_ambiguous);
		g_assert(probes_body_at(probes, body->end - 1)->start == body->start);
		probes_visit(probes, body, check_probe, probes);
	}
	return 0;
}
