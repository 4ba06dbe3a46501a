#include "record/sample/pmu.h"

#include <glob.h>
#include <linux/perf_event.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/sysfs.h"

#define TAKEN_BRANCHES "taken-branches"

/* [PMU/]BODY[/][:][MODIFIERS], up to the next comma. We always sample user mode, imprecisely. */
#define SPEC_PATTERN "\\G\\s*(?|([\\w]+)/([^/]+)/[uppP]*|()([\\w.:-]+?)(?::[upP]+)?)\\s*(?:,|$)"

static const struct {
	const char *name;
	enum perf_hw_id id;
} generic_events[] = {
	{ ALL_BRANCHES, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "branch-instructions", PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "branch_insn", PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "instructions", PERF_COUNT_HW_INSTRUCTIONS },
	{ "cycles", PERF_COUNT_HW_CPU_CYCLES },
	{ "cpu-cycles", PERF_COUNT_HW_CPU_CYCLES },
};

static void add_pmu(struct pmus *pmus, const char *name)
{
	int64_t type = sysfs_number(-1, "%s/%s/type", pmus->directory, name);

	if (type < 0 || pmus->count == MAX_PMUS)
		return;

	g_autofree char *list = sysfs_text("%s/%s/cpus", pmus->directory, name);
	g_autoptr(GArray) cpus = list ? sysfs_parse_list(list) : NULL;
	struct pmu *pmu = &pmus->pmus[pmus->count++];

	*pmu = (struct pmu){
		.name = g_intern_string(name),
		.type = type,
		.depth = sysfs_number(0, "%s/%s/caps/branches", pmus->directory, name),
		.serves_all_cpus = !cpus,
	};
	for (size_t i = 0; cpus && i < cpus->len; i++)
		CPU_SET(g_array_index(cpus, int, i), &pmu->cpus);
}

/* The kernel registers a hybrid model's PMU for small cores even on parts that have none. */
static bool is_empty(const struct pmu *pmu)
{
	return !pmu->serves_all_cpus && !CPU_COUNT(&pmu->cpus);
}

bool pmu_visit(const struct pmu *pmu, struct visit *visit)
{
	return pmu->serves_all_cpus || visit_begin(visit, &pmu->cpus);
}

void pmus_find(struct pmus *pmus, const char *directory)
{
	*pmus = (struct pmus){ .directory = directory };
	for (const char *const *name = cpu_pmu_names; *name; name++) {
		g_autofree char *pattern = g_build_filename(directory, *name, NULL);
		glob_t found = { 0 };

		glob(pattern, 0, NULL, &found);
		for (size_t i = 0; i < found.gl_pathc; i++)
			add_pmu(pmus, basename(found.gl_pathv[i]));
		globfree(&found);
	}
}

uint32_t pmus_depth(const struct pmus *pmus)
{
	uint32_t depth = 0;

	for (size_t i = 0; i < pmus->count; i++)
		depth = MAX(depth, pmus->pmus[i].depth);
	return depth;
}

/* A term's file reads like "config:0-7,32-35": the bits that its value fills, lowest first. */
static bool apply_term(const char *directory, struct pmu *pmu, const char *term)
{
	static const char field[] = "config:";
	g_auto(GStrv) sides = g_strsplit(term, "=", 2);
	char *end = NULL;

	if (!sides[0])
		return false;

	uint64_t value = sides[1] ? g_ascii_strtoull(sides[1], &end, 0) : 1;
	const char *name = g_strstrip(sides[0]);

	if (!strcmp(name, "name"))
		return true;
	if (end && (end == sides[1] || *end))
		return false;
	if (!strcmp(name, "config")) {
		pmu->event_config |= value;
		return true;
	}

	g_autofree char *format = sysfs_text("%s/%s/format/%s", directory, pmu->name, name);
	g_autoptr(GArray) bits = format && g_str_has_prefix(format, field)
					 ? sysfs_parse_list(format + strlen(field))
					 : NULL;

	if (!bits)
		return false;
	array_for_each(const int, bit, bits) {
		pmu->event_config |= (value & 1) << (*bit & 63);
		value >>= 1;
	}
	return !value;
}

/* `body` is an event's name, a raw number such as r20c4, or terms such as event=0xc4,umask=0x20. */
static bool apply_event(const struct pmus *pmus, const struct cpu *cpu, struct pmu *pmu,
			const char *body)
{
	g_autofree char *taken = NULL;

	pmu->event_type = pmu->type;
	pmu->event_config = 0;
	if (!strcmp(body, TAKEN_BRANCHES) || g_strv_contains(cpu_taken_branch_names, body))
		body = taken = cpu_taken_branch_event(cpu, pmu->name);
	if (!body)
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(generic_events); i++) {
		if (strcmp(body, generic_events[i].name) != 0)
			continue;
		pmu->event_type = PERF_TYPE_HARDWARE;
		pmu->event_config = generic_events[i].id;
		if (pmus->count > 1)
			pmu->event_config |= (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT;
		return true;
	}
	if (g_regex_match_simple("^r(0x)?[0-9a-f]{1,16}$", body, 0, 0)) {
		pmu->event_config = g_ascii_strtoull(body + 1, NULL, 16);
		return true;
	}

	g_autofree char *alias = sysfs_text("%s/%s/events/%s", pmus->directory, pmu->name, body);
	g_auto(GStrv) terms = g_strsplit(alias ?: body, ",", 0);

	if (!alias && !strchr(body, '='))
		return false;
	for (char **term = terms; *term; term++) {
		if (!apply_term(pmus->directory, pmu, *term))
			return false;
	}
	return true;
}

/* Counts the event in `*chosen`. A PMU without CPUs may lack its files, which is no obstacle. */
static bool offer_event(const struct pmus *pmus, const struct cpu *cpu, struct pmu *pmu,
			const char *body, unsigned int *chosen)
{
	bool is_known = apply_event(pmus, cpu, pmu, body);

	*chosen += is_known;
	return is_known || is_empty(pmu);
}

static bool offer_everywhere(struct pmus *pmus, const struct cpu *cpu, const char *body,
			     unsigned int chosen[MAX_PMUS])
{
	for (size_t i = 0; i < pmus->count; i++) {
		chosen[i] = 0;
		if (!offer_event(pmus, cpu, &pmus->pmus[i], body, &chosen[i]))
			return false;
	}
	return true;
}

static void drop_unchosen(struct pmus *pmus, const unsigned int chosen[MAX_PMUS])
{
	size_t kept = 0;

	for (size_t i = 0; i < pmus->count; i++) {
		if (chosen[i] == 1)
			pmus->pmus[kept++] = pmus->pmus[i];
	}
	pmus->count = kept;
}

/* Counts in `chosen` how many events each PMU is given. */
static bool apply_list(struct pmus *pmus, const struct cpu *cpu, const char *list,
		       unsigned int chosen[MAX_PMUS])
{
	g_autoptr(GRegex) pattern = g_regex_new(SPEC_PATTERN, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	int end = 0;

	for (g_regex_match(pattern, list, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *pmu_name = g_match_info_fetch(match, 1);
		g_autofree char *body = g_match_info_fetch(match, 2);
		bool used = false;

		for (size_t i = 0; i < pmus->count; i++) {
			if (*pmu_name && strcmp(pmu_name, pmus->pmus[i].name) != 0)
				continue;
			if (!offer_event(pmus, cpu, &pmus->pmus[i], body, &chosen[i]))
				return false;
			used = true;
		}
		if (!used)
			return false;
		g_match_info_fetch_pos(match, 0, NULL, &end);
	}
	return end && !list[end];
}

bool pmus_choose_event(struct pmus *pmus, const struct cpu *cpu, const GPtrArray *specs,
		       char **name, GError **error)
{
	unsigned int chosen[MAX_PMUS] = { 0 };

	if (!specs->len) {
		bool taken = offer_everywhere(pmus, cpu, TAKEN_BRANCHES, chosen);

		/* Untaken branches then count towards the period too, which skews the weights. */
		if (!taken)
			offer_everywhere(pmus, cpu, ALL_BRANCHES, chosen);
		drop_unchosen(pmus, chosen);
		*name = g_strdup(taken ? TAKEN_BRANCHES : ALL_BRANCHES);
		return true;
	}

	g_autoptr(GString) list = g_string_new(NULL);

	for (size_t i = 0; i < specs->len; i++)
		g_string_append_printf(list, i ? ",%s" : "%s", (char *)specs->pdata[i]);
	if (!apply_list(pmus, cpu, g_string_ascii_down(list)->str, chosen))
		return fail_with(error,
				 "-e %s is no hardware event that we know on this processor. "
				 "Use " TAKEN_BRANCHES ", " ALL_BRANCHES
				 ", instructions, cycles, a raw number such as r20c4, or "
				 "%s/event=0xc4/; or leave -e out.",
				 list->str, pmus->pmus[0].name);
	for (size_t i = 0; i < pmus->count; i++) {
		if (chosen[i] != 1 && !is_empty(&pmus->pmus[i]))
			return fail_with(error,
					 "-e %s gives the PMU '%s' %u events. Name exactly one for "
					 "each PMU.",
					 list->str, pmus->pmus[i].name, chosen[i]);
	}
	drop_unchosen(pmus, chosen);
	*name = g_strdup(list->str);
	return true;
}
