/* The numbers are those of the kernel's tools/perf/pmu-events/arch. */
#include "perfdata/raw_events.h"

enum meaning {
	MEANING_UNKNOWN,
	MEANING_EXECUTION,
	MEANING_MISHAP,
};

struct vendor {
	uint64_t selector;	 /* the bits of `config` that choose the event */
	uint64_t executions[12]; /* cycles, instructions, operations and branches; 0 ends them */
	uint64_t mishaps[20];	 /* mispredictions, loads, caches, TLBs and stalls */
};

static const struct vendor intel = {
	0xff,
	{ 0x3c, 0x88, 0xc0, 0xc2, 0xc4, 0xcc, 0xe4 },
	{ 0x08, 0x24, 0x2e, 0x49, 0x51, 0x85, 0x89, 0xa3, 0xc3, 0xc5, 0xc6, 0xcd, 0xd0, 0xd1, 0xd2,
	  0xd3, 0xe6 },
};

static const struct vendor amd = {
	0xf000000ff,
	{ 0x76, 0xc0, 0xc1, 0xc2, 0xc4, 0xd1 },
	{ 0x40, 0x41, 0x43, 0x44, 0x45, 0x60, 0x64, 0x84, 0x85, 0x87, 0xc3, 0xc5, 0xc7, 0xc9,
	  0xca },
};

static const struct vendor arm = {
	0xffff,
	{ 0x08, 0x0c, 0x0d, 0x11, 0x1b, 0x21, 0x3a },
	{ 0x01, 0x02, 0x03, 0x04, 0x05, 0x10, 0x13, 0x16, 0x17, 0x22, 0x23, 0x24, 0x2a, 0x37,
	  0x3c },
};

static const struct vendor other;

/* A recording that was cut short does not say, and most come from Intel's processors. */
static const struct vendor *find_vendor(const struct origin *origin)
{
	const char *machine = origin->machine ?: "x86_64";

	if (g_str_equal(origin->cpu.vendor, "AuthenticAMD") ||
	    g_str_equal(origin->cpu.vendor, "HygonGenuine"))
		return &amd;
	if (g_str_equal(machine, "aarch64") || g_str_has_prefix(machine, "arm"))
		return &arm;
	return strstr(machine, "86") ? &intel : &other;
}

static bool lists(const uint64_t *numbers, uint64_t number)
{
	while (*numbers && *numbers != number)
		numbers++;
	return *numbers;
}

static bool is_named(const char *pattern, const char *name)
{
	return g_regex_match_simple(pattern, name, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static enum meaning find_meaning(const struct event *event, const struct origin *origin)
{
	const struct vendor *vendor = find_vendor(origin);
	uint64_t number = event->attr.config & vendor->selector;
	const char *name = origin_event_name(origin, &event->attr);

	/* Events of the kernel's own numbering have been judged already. */
	if (event->attr.type < PERF_TYPE_RAW)
		return MEANING_EXECUTION;
	/* Masks can make a mishap of a good number, as in uops_retired.stall_cycles. */
	if (lists(vendor->mishaps, number) ||
	    is_named("misp|miss|ldlat|latency|mem[-_]|stall|refill", name))
		return MEANING_MISHAP;
	return lists(vendor->executions, number) ||
			       is_named("^ibs_op|inst_retired|instructions|cycles|clk_unhalted",
					name)
		       ? MEANING_EXECUTION
		       : MEANING_UNKNOWN;
}

void raw_events_judge(struct events *events, const struct origin *origin)
{
	bool has_addresses = false, has_branches = false;

	ptr_array_for_each(struct event, event, events->all) {
		if (event->objection)
			continue;

		enum meaning meaning = find_meaning(event, origin);

		event->is_doubtful = meaning == MEANING_UNKNOWN;
		if (meaning == MEANING_MISHAP)
			event->objection = g_strdup(OBJECTION_TO_MISHAPS);
		if (meaning == MEANING_EXECUTION && event->samples) {
			has_addresses = true;
			has_branches |= event->source == SOURCE_LBR;
		}
	}
	ptr_array_for_each(struct event, event, events->all) {
		if (event->is_doubtful &&
		    (event->source == SOURCE_LBR ? has_branches : has_addresses))
			event->objection = g_strdup("is not known to tell how often code runs, as "
						    "another one here does");
	}
}
