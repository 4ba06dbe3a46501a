#include "perfdata/origin.h"

#include "base/text.h"
#include "perfdata/kernel_space.h"

void origin_init(struct origin *origin)
{
	*origin = (struct origin){
		.build_ids = string_map_create(g_free),
		.event_names = string_map_create(g_free),
	};
}

void origin_deinit(struct origin *origin)
{
	g_free(origin->hostname);
	g_free(origin->machine);
	g_free(origin->cpu_model);
	g_hash_table_unref(origin->event_names);
	g_hash_table_unref(origin->build_ids);
}

char *perf_build_id_text(const uint8_t bytes[PERF_BUILD_ID_BYTES], size_t size)
{
	static const uint8_t padding[4];

	/* Old versions pad shorter ids, and a real one hardly ever ends in four zero bytes. */
	if (size >= PERF_BUILD_ID_BYTES) {
		size = PERF_BUILD_ID_BYTES;
		while (size && !memcmp(bytes + size - sizeof(padding), padding, sizeof(padding)))
			size -= sizeof(padding);
	}
	return size ? hex_encode(bytes, size) : NULL;
}

void build_ids_add(GHashTable *by_path, const char *path, const char *build_id)
{
	const char *known = g_hash_table_lookup(by_path, path);

	g_hash_table_insert(by_path, g_strdup(path),
			    g_strdup(known && strcmp(known, build_id) != 0 ? "" : build_id));
}

bool origin_add_build_id(struct origin *origin, struct record record, GError **error)
{
	unsigned int mode = record.header.misc & PERF_RECORD_MISC_CPUMODE_MASK;

	read_array(&record.body, 1, sizeof(uint32_t)); /* which machine */

	const uint8_t *field = read_array(&record.body, PERF_BUILD_ID_BYTES + 4, 1);
	const char *path = peek_text(&record.body);

	if (!field || record.body.flaw)
		return damaged(error, "a build id lacks its path");
	if (mode == PERF_RECORD_MISC_GUEST_USER || mode == PERF_RECORD_MISC_GUEST_KERNEL)
		return true;
	if (g_hash_table_size(origin->build_ids) == MAX_FILES)
		return past_limit(error, MAX_FILES, "build ids");

	bool has_size = record.header.misc & MISC_BUILD_ID_SIZE;
	g_autofree char *id = perf_build_id_text(field, has_size ? field[PERF_BUILD_ID_BYTES]
								 : PERF_BUILD_ID_BYTES);
	g_autofree char *kernel_path =
		mode == PERF_RECORD_MISC_KERNEL ? kernel_space_path(path) : NULL;

	if (id)
		build_ids_add(origin->build_ids, kernel_path ?: path, id);
	return true;
}

static bool add_build_ids(struct origin *origin, struct reader table, GError **error)
{
	while (table.left) {
		struct record record = { read_as(&table, struct perf_event_header) };

		record.body.left = record.header.size - sizeof(record.header);
		record.body.next = read_array(&table, record.body.left, 1);
		if (table.flaw)
			return damaged(error, "a build id runs past the end of its table");
		if (!origin_add_build_id(origin, record, error))
			return false;
	}
	return true;
}

static void read_text(struct reader *contents, char **text)
{
	read_array(contents, 1, sizeof(uint32_t)); /* the length, with padding */
	g_free(*text);
	*text = g_strstrip(g_strdup(peek_text(contents)));
}

/* On x86 it is "VENDOR,FAMILY,MODEL,STEPPING". */
static void read_cpu_id(struct cpu *cpu, struct reader *contents)
{
	g_autofree char *text = NULL;

	read_text(contents, &text);

	g_auto(GStrv) fields = g_strsplit(text, ",", 0);

	if (g_strv_length(fields) < 3)
		return;
	g_strlcpy(cpu->vendor, fields[0], sizeof(cpu->vendor));
	cpu->family = g_ascii_strtoull(fields[1], NULL, 10);
	cpu->model = g_ascii_strtoull(fields[2], NULL, 10);
}

static char *event_key(const struct perf_event_attr *attr)
{
	return g_strdup_printf("%x %llx %llx", attr->type, attr->config, attr->config1);
}

/* perf inject lists events that it has removed too, so the order does not tell which is which. */
static void read_event_names(struct origin *origin, struct reader *contents)
{
	uint32_t events = read_as(contents, uint32_t);
	uint32_t attr_size = read_as(contents, uint32_t);

	for (uint32_t i = 0;
	     i < MIN(events, MAX_EVENTS) && g_hash_table_size(origin->event_names) < MAX_EVENTS;
	     i++) {
		struct perf_event_attr attr = { 0 };
		const void *attr_bytes = read_array(contents, attr_size, 1);
		uint32_t ids = read_as(contents, uint32_t);
		uint32_t name_size = read_as(contents, uint32_t);
		const char *name = peek_text(contents);

		read_array(contents, name_size, 1);
		read_array(contents, ids, sizeof(uint64_t));
		if (!attr_bytes || contents->flaw)
			return;
		memcpy(&attr, attr_bytes, MIN(attr_size, sizeof(attr)));
		g_hash_table_insert(origin->event_names, event_key(&attr), g_strdup(name));
	}
}

const char *origin_event_name(const struct origin *origin, const struct perf_event_attr *attr)
{
	g_autofree char *key = event_key(attr);

	return g_hash_table_lookup(origin->event_names, key) ?: "";
}

static void read_clock(struct origin *origin, struct reader *contents)
{
	read_array(contents, 2, sizeof(uint32_t)); /* version and clock id */

	uint64_t unix_ns = read_as(contents, uint64_t);

	origin->clock_to_unix_ns = unix_ns - read_as(contents, uint64_t);
	origin->has_clock = unix_ns && !contents->flaw;
}

bool origin_wants_feature(uint64_t feature)
{
	return feature == FEATURE_BUILD_ID || feature == FEATURE_HOSTNAME ||
	       feature == FEATURE_MACHINE || feature == FEATURE_CPU_DESCRIPTION ||
	       feature == FEATURE_CPU_ID || feature == FEATURE_EVENT_NAMES ||
	       feature == FEATURE_CLOCK;
}

bool origin_add_feature(struct origin *origin, uint64_t feature, struct reader contents,
			GError **error)
{
	if (feature == FEATURE_BUILD_ID)
		return add_build_ids(origin, contents, error);
	if (feature == FEATURE_HOSTNAME)
		read_text(&contents, &origin->hostname);
	if (feature == FEATURE_CPU_DESCRIPTION)
		read_text(&contents, &origin->cpu_model);
	if (feature == FEATURE_MACHINE)
		read_text(&contents, &origin->machine);
	if (feature == FEATURE_CPU_ID)
		read_cpu_id(&origin->cpu, &contents);
	if (feature == FEATURE_EVENT_NAMES)
		read_event_names(origin, &contents);
	if (feature == FEATURE_CLOCK)
		read_clock(origin, &contents);
	return true;
}
