/* The order of the fields is that of the comments in linux/perf_event.h. */
#include "perfdata/events.h"

#include <inttypes.h>

#include "base/clock.h"

#define MEAN_PERIOD_BITS 6
/* The periods with which the kernel starts are tiny, and would inflate all other weights. */
#define MOST_BELOW_MEAN_PERIOD 8
#define WORD sizeof(uint64_t)

#define KNOWN_READ_FORMATS                                                                  \
	(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID | \
	 PERF_FORMAT_GROUP | PERF_FORMAT_LOST)

/* As perf record -j spells them. */
static const struct {
	uint64_t bit;
	const char *name;
	bool narrows_any;
} branch_filters[] = {
	{ PERF_SAMPLE_BRANCH_ANY_CALL, "any_call" }, { PERF_SAMPLE_BRANCH_ANY_RETURN, "any_ret" },
	{ PERF_SAMPLE_BRANCH_IND_CALL, "ind_call" }, { PERF_SAMPLE_BRANCH_ABORT_TX, "abort_tx" },
	{ PERF_SAMPLE_BRANCH_COND, "cond" },	     { PERF_SAMPLE_BRANCH_IND_JUMP, "ind_jmp" },
	{ PERF_SAMPLE_BRANCH_CALL, "call" },	     { PERF_SAMPLE_BRANCH_IN_TX, "in_tx", true },
};

static void event_destroy(void *pointer)
{
	struct event *event = pointer;

	g_free(event->name);
	g_free(event->objection);
	g_free(event);
}

void events_init(struct events *events)
{
	*events = (struct events){
		.all = g_ptr_array_new_with_free_func(event_destroy),
		.by_id = g_hash_table_new(NULL, NULL),
	};
}

void events_deinit(struct events *events)
{
	g_ptr_array_unref(events->all);
	g_hash_table_unref(events->by_id);
}

static bool is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						    attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

/* It samples nothing, and is there to report mappings. */
static bool is_dummy(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY;
}

/* From the numbers, since users spell one event in many ways. */
static char *name_event(const struct perf_event_attr *attr)
{
	static const char *const generic[] = {
		"cycles",	"instructions", "cache-references",
		"cache-misses", "branches",	"branch-misses",
	};
	uint64_t generic_id = attr->config & PERF_HW_EVENT_MASK;

	if (is_clock(attr))
		return g_strdup("cpu-clock");
	if (attr->type == PERF_TYPE_HARDWARE && generic_id < G_N_ELEMENTS(generic))
		return g_strdup(generic[generic_id]);
	if (attr->type == PERF_TYPE_RAW)
		return g_strdup_printf("r%" PRIx64, (uint64_t)attr->config);
	return g_strdup_printf("%" PRIu32 "/config=0x%" PRIx64 "/", attr->type,
			       (uint64_t)attr->config);
}

static char *object_to_filter(uint64_t filter)
{
	if (filter & PERF_SAMPLE_BRANCH_CALL_STACK)
		return g_strdup("was recorded in call-stack mode (--call-graph lbr), whose stacks "
				"hold only calls; record with perf record -b instead");
	for (size_t i = 0; i < G_N_ELEMENTS(branch_filters); i++) {
		if (filter & branch_filters[i].bit &&
		    (branch_filters[i].narrows_any || !(filter & PERF_SAMPLE_BRANCH_ANY)))
			return g_strdup_printf(
				"was recorded with the branch filter %s, which hides what ran "
				"between two entries; record with perf record -b instead",
				branch_filters[i].name);
	}
	return NULL;
}

static bool counts_misses(const struct perf_event_attr *attr)
{
	uint32_t id = (uint32_t)attr->config; /* the rest names a hybrid's PMU */

	return attr->type == PERF_TYPE_HW_CACHE ||
	       (attr->type == PERF_TYPE_HARDWARE &&
		(id == PERF_COUNT_HW_CACHE_REFERENCES || id == PERF_COUNT_HW_CACHE_MISSES ||
		 id == PERF_COUNT_HW_BRANCH_MISSES || id == PERF_COUNT_HW_STALLED_CYCLES_FRONTEND ||
		 id == PERF_COUNT_HW_STALLED_CYCLES_BACKEND));
}

static char *object_to_event(const struct perf_event_attr *attr)
{
	bool has_branches = attr->sample_type & PERF_SAMPLE_BRANCH_STACK;

	if (attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT ||
	    (attr->type == PERF_TYPE_SOFTWARE && !is_clock(attr)))
		return g_strdup(
			"samples a tracepoint, breakpoint or software event, which does not follow "
			"where code runs; record with perf record -b, or -e cpu-clock");
	if (counts_misses(attr))
		return g_strdup(OBJECTION_TO_MISHAPS);
	if (!(attr->sample_type & PERF_SAMPLE_TID) ||
	    !(has_branches || attr->sample_type & PERF_SAMPLE_IP))
		return g_strdup("has samples without a process or an address; record with perf "
				"record -b, or -e cpu-clock");
	if (attr->sample_type & PERF_SAMPLE_READ && attr->read_format & ~KNOWN_READ_FORMATS)
		return g_strdup("has samples with counter values in an unknown format; record "
				"without the :S modifier, or upgrade spgo-bpf");
	return has_branches ? object_to_filter(attr->branch_sample_type) : NULL;
}

bool events_add(struct events *events, struct reader attr, struct reader ids, GError **error)
{
	if (attr.left < PERF_ATTR_SIZE_VER0)
		return damaged(error, "an event's description is too short");
	if (events->all->len == MAX_EVENTS)
		return past_limit(error, MAX_EVENTS, "events");
	if (ids.left / WORD > MAX_EVENT_IDS - g_hash_table_size(events->by_id))
		return past_limit(error, MAX_EVENT_IDS, "event ids");

	struct event *event = g_new0(struct event, 1);

	/* Fields are only ever appended, and one that is absent is 0. */
	memcpy(&event->attr, attr.next, MIN(attr.left, sizeof(event->attr)));
	event->index = events->all->len;
	event->name = name_event(&event->attr);
	event->source = event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK ? SOURCE_LBR : SOURCE_IP;
	event->objection = object_to_event(&event->attr);
	events->any_runs_backward |= event->attr.write_backward;
	g_ptr_array_add(events->all, event);
	while (ids.left >= WORD)
		g_hash_table_insert(events->by_id, GSIZE_TO_POINTER(read_as(&ids, uint64_t)),
				    event);
	return true;
}

bool events_check(const struct events *events, GError **error)
{
	const char *objection = NULL;

	ptr_array_for_each(const struct event, event, events->all) {
		if (!event->objection)
			return true;
		if (!objection && !is_dummy(&event->attr))
			objection = event->objection;
	}
	return fail_with(error, "%s",
			 objection
				 ?: "has no event that takes samples; record with perf record -b");
}

/* The filter's modes default to the event's own. */
static bool has_only_kernel_branches(const struct perf_event_attr *attr)
{
	uint64_t modes = attr->branch_sample_type & PERF_SAMPLE_BRANCH_PLM_ALL;

	return attr->sample_type & PERF_SAMPLE_BRANCH_STACK &&
	       (modes ? !(modes & PERF_SAMPLE_BRANCH_USER) : attr->exclude_user);
}

bool events_are_of_kernel(const struct events *events)
{
	ptr_array_for_each(const struct event, event, events->all) {
		if (!event->objection && !has_only_kernel_branches(&event->attr))
			return false;
	}
	return true;
}

static unsigned int count_fields(uint64_t present, uint64_t fields)
{
	return __builtin_popcountll(present & fields);
}

/* perf lays its events out so that the first one tells where every record has its id. */
static struct event *find_sample_event(const struct events *events, struct reader body)
{
	struct event *first = events->all->pdata[0];
	uint64_t type = first->attr.sample_type;

	if (events->all->len == 1 || !(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
		return first;
	if (!(type & PERF_SAMPLE_IDENTIFIER))
		read_array(&body,
			   count_fields(type, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
						      PERF_SAMPLE_ADDR),
			   WORD);

	uint64_t id = read_as(&body, uint64_t);

	return id ? g_hash_table_lookup(events->by_id, GSIZE_TO_POINTER(id)) : first;
}

static void skip_counter_values(struct reader *body, uint64_t format)
{
	uint64_t values = format & PERF_FORMAT_GROUP ? read_as(body, uint64_t) : 1;

	read_array(body,
		   count_fields(format,
				PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING),
		   WORD);
	read_array(body, values,
		   (1 + count_fields(format, PERF_FORMAT_ID | PERF_FORMAT_LOST)) * WORD);
}

/* Whatever newer kernels add, such as branch counters, comes after the entries. */
static void read_branches(const struct perf_event_attr *attr, struct reader *body,
			  struct sample *sample)
{
	if (attr->sample_type & PERF_SAMPLE_READ)
		skip_counter_values(body, attr->read_format);
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		read_array(body, read_as(body, uint64_t), WORD);
	if (attr->sample_type & PERF_SAMPLE_RAW)
		read_array(body, read_as(body, uint32_t), 1);
	sample->depth = read_as(body, uint64_t);
	if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		read_array(body, 1, WORD);
	sample->branches = read_array(body, sample->depth, sizeof(struct perf_branch_entry));
}

/* Cycles pass at much the same rate whatever runs, so the kernel has no cause to vary the period.
 */
static unsigned int choose_band(const struct perf_event_attr *attr, uint64_t period)
{
	bool counts_cycles = attr->type == PERF_TYPE_HARDWARE &&
			     (attr->config & PERF_HW_EVENT_MASK) == PERF_COUNT_HW_CPU_CYCLES;

	if (!attr->freq || is_clock(attr) || counts_cycles || period < 2)
		return 0;

	unsigned int octave = g_bit_storage(period) - 1;

	return 2 * octave + (period >> (octave - 1) & 1);
}

bool events_parse_sample(const struct events *events, struct reader body, struct sample *sample,
			 GError **error)
{
	struct event *event = events->all->len ? find_sample_event(events, body) : NULL;

	if (!event)
		return damaged(error, "a sample belongs to no event");
	*sample = (struct sample){ event, .time_ns = TIME_UNKNOWN, .depth = 1 };
	if (event->objection)
		return true;

	uint64_t type = event->attr.sample_type;

	read_array(&body, count_fields(type, PERF_SAMPLE_IDENTIFIER), WORD);
	if (type & PERF_SAMPLE_IP)
		sample->ip = read_as(&body, uint64_t);
	sample->pid = read_as(&body, uint32_t);
	read_array(&body, 1, sizeof(uint32_t));
	if (type & PERF_SAMPLE_TIME)
		sample->time_ns = read_as(&body, uint64_t);
	read_array(&body,
		   count_fields(type, PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
					      PERF_SAMPLE_CPU),
		   WORD);
	if (type & PERF_SAMPLE_PERIOD)
		sample->period = read_as(&body, uint64_t);
	sample->band = choose_band(&event->attr, sample->period);
	if (event->source == SOURCE_LBR)
		read_branches(&event->attr, &body, sample);
	return !body.flaw || damaged(error, "a sample is shorter than its fields");
}

static uint64_t word_from_end(struct reader body, size_t index, uint64_t fallback)
{
	if (body.left < (index + 1) * WORD)
		return fallback;
	read_array(&body, body.left - (index + 1) * WORD, 1);
	return read_as(&body, uint64_t);
}

uint64_t events_record_time(const struct events *events, struct reader body)
{
	const struct event *event = events->all->len ? events->all->pdata[0] : NULL;

	if (!event || !event->attr.sample_id_all)
		return TIME_UNKNOWN;
	/* Without identifiers all events end their records alike. perf's own records have id 0. */
	if (event->attr.sample_type & PERF_SAMPLE_IDENTIFIER)
		event = g_hash_table_lookup(events->by_id,
					    GSIZE_TO_POINTER(word_from_end(body, 0, 0)))
				?: event;

	uint64_t type = event->attr.sample_type;
	unsigned int after_time =
		count_fields(type, PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
					   PERF_SAMPLE_IDENTIFIER);

	return type & PERF_SAMPLE_TIME ? word_from_end(body, after_time, TIME_UNKNOWN)
				       : TIME_UNKNOWN;
}

static uint64_t mean_period(const struct band *bands, size_t count)
{
	double samples = 0, sum = 0;

	for (size_t i = 0; i < count; i++) {
		samples += (double)bands[i].samples;
		sum += bands[i].period_sum;
	}
	return (uint64_t)CLAMP(sum / MAX(samples, 1), 1, 0x1p63);
}

uint64_t event_period(const struct event *event, unsigned int band)
{
	if (!event->attr.freq)
		return MAX(event->attr.sample_period, 1);
	/* The kernel gives a timer a fixed period. */
	if (is_clock(&event->attr))
		return MAX(NS_PER_SECOND / MAX(event->attr.sample_freq, 1), 1);

	uint64_t least =
		mean_period(event->bands, G_N_ELEMENTS(event->bands)) / MOST_BELOW_MEAN_PERIOD;
	uint64_t mean = MAX(mean_period(&event->bands[band], 1), least);
	int dropped_bits = MAX((int)g_bit_storage(mean) - MEAN_PERIOD_BITS, 0);

	return mean >> dropped_bits << dropped_bits;
}

uint64_t event_sample_ns(const struct event *event)
{
	if (is_clock(&event->attr))
		return event_period(event, 0);
	return event->attr.freq ? NS_PER_SECOND / MAX(event->attr.sample_freq, 1) : 0;
}
