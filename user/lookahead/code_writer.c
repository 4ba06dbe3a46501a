#include "lookahead/code_writer.h"

#include <string.h>

#include "lookahead/decoder.h"
#include "walk.h"

/* The arena is a ring of segments, which are evicted whole. */
#define SEGMENTS 16
#define PAGE_LINES (CODE_PAGE_BYTES / CODE_LINE_BYTES)

_Static_assert(CODE_WRITER_MIN_ARENA_BYTES / SEGMENTS > 2 * CODE_LINE_MAX_BYTES, "a line fits");

struct code_writer {
	struct code_cache *cache;
	ZydisDecoder zydis;
	ZydisDecoder measurer; /* finds only lengths, which is faster */
	uint32_t segment_units;
	uint32_t segment; /* the one being filled */
	uint32_t next_place;
	bool has_wrapped;
	uint64_t decoded_lines;
};

/* Where instructions start: a bit for each byte of a page. */
struct starts {
	uint64_t lines[PAGE_LINES];
};

struct code_writer *code_writer_create(struct code_cache *cache, uint32_t arena_bytes)
{
	struct code_writer *writer = g_new0(struct code_writer, 1);

	writer->cache = cache;
	writer->segment_units = arena_bytes / SEGMENTS / CODE_UNIT_BYTES;
	writer->next_place = 1;
	decoder_init(&writer->zydis);
	writer->measurer = writer->zydis;
	ZydisDecoderEnableMode(&writer->measurer, ZYDIS_DECODER_MODE_MINIMAL, true);
	return writer;
}

void code_writer_destroy(struct code_writer *writer)
{
	g_free(writer);
}

static struct code_line *line_at(const struct code_writer *writer, uint32_t place)
{
	return (void *)&writer->cache->arena[(size_t)(place & CODE_PLACE_MASK) * CODE_UNIT_BYTES];
}

/*
 * Waits for no walk. One that starts after the count has risen cannot find the evicted lines; one
 * that started before sees the new count when it ends, and is discarded.
 */
static void evict_segment(struct code_writer *writer)
{
	struct code_cache *cache = writer->cache;

	for (size_t bucket = 0; bucket < G_N_ELEMENTS(cache->buckets); bucket++) {
		for (size_t way = 0; way < CODE_BUCKET_WAYS; way++) {
			uint32_t place = cache->buckets[bucket][way] & CODE_PLACE_MASK;

			if (place - writer->segment * writer->segment_units < writer->segment_units)
				__atomic_store_n(&cache->buckets[bucket][way], 0, __ATOMIC_RELAXED);
		}
	}
	/* Hints name their generation, but only by its low bits, so none may grow old. */
	for (size_t hint = 0; hint < CODE_HINTS; hint++)
		__atomic_store_n(&cache->hints[hint], 0, __ATOMIC_RELAXED);
	__atomic_add_fetch(&cache->evictions, 1, __ATOMIC_SEQ_CST);
}

/* Makes room for the largest line at `next_place`. */
static void make_room(struct code_writer *writer)
{
	if (writer->next_place + CODE_LINE_MAX_BYTES / CODE_UNIT_BYTES <=
	    (writer->segment + 1) * writer->segment_units)
		return;
	writer->segment = (writer->segment + 1) % SEGMENTS;
	writer->next_place = MAX(writer->segment * writer->segment_units, 1);
	writer->has_wrapped |= writer->segment == 0;
	if (writer->has_wrapped)
		evict_segment(writer);
}

static bool way_holds(const struct code_writer *writer, uint32_t way, const struct code_key *key,
		      uint64_t hash)
{
	return way && (way & ~CODE_PLACE_MASK) == code_hash_tag(hash) &&
	       !memcmp(&line_at(writer, way)->key, key, sizeof(*key));
}

/* The way that holds `key`; failing that a free one; failing that any. */
static uint32_t *find_way(const struct code_writer *writer, const struct code_key *key,
			  uint64_t hash)
{
	uint32_t *bucket = writer->cache->buckets[code_hash_bucket(hash)];
	uint32_t *choice = &bucket[writer->decoded_lines % CODE_BUCKET_WAYS];

	/* Downward, so that the free way that walks probe first wins. */
	for (int way = CODE_BUCKET_WAYS - 1; way >= 0; way--) {
		if (way_holds(writer, bucket[way], key, hash))
			return &bucket[way];
		if (!bucket[way])
			choice = &bucket[way];
	}
	return choice;
}

static uint64_t starts_of(const struct code_line *line)
{
	uint64_t starts = 0;

	for (unsigned int offset = 0; offset < CODE_LINE_BYTES; offset++)
		starts |= (uint64_t)(line->entries[offset] != 0) << offset;
	return starts;
}

/* Returns how many micro-operations the line now has. Only the key's bytes may shape them. */
static unsigned int translate_line(const struct code_writer *writer, struct code_line *line,
				   uint64_t starts, bool with_tail)
{
	size_t size = CODE_LINE_BYTES + (with_tail ? CODE_TAIL_BYTES - 1 : 0);
	unsigned int count = 0, previous = 0;

	memset(line->entries, 0, sizeof(line->entries));
	for (; starts; starts &= starts - 1) {
		unsigned int offset = __builtin_ctzll(starts);
		struct micro_op ops[DECODER_MAX_OPS];
		unsigned int added = decoder_translate(&writer->zydis, (char *)&line->key + offset,
						       size - offset, ops);

		/* Every later instruction must still find room for at least one. */
		if (count + added + CODE_LINE_BYTES - offset > CODE_LINE_MAX_OPS) {
			ops[0] = (struct micro_op){ .immediate = WALK_UNSUPPORTED_INSTRUCTION };
			added = 1;
		}
		/* Padding repeats one instruction, whose micro-operations can be shared. */
		if (count - previous != added ||
		    memcmp(&line->ops[previous], ops, added * sizeof(*ops)) != 0) {
			memcpy(&line->ops[count], ops, added * sizeof(*ops));
			previous = count;
			count += added;
		}
		line->entries[offset] = previous + 1;
	}
	return count;
}

static bool has_tail(const struct code_request *request, size_t line)
{
	return line < PAGE_LINES - 1 || request->has_tail;
}

static struct code_key key_of(const struct code_request *request, size_t line)
{
	struct code_key key;

	memcpy(&key, request->bytes + line * CODE_LINE_BYTES, sizeof(key));
	code_key_finish(&key, has_tail(request, line));
	return key;
}

static void add_line(struct code_writer *writer, const struct code_request *request, size_t index,
		     uint64_t starts)
{
	struct code_key key = key_of(request, index);
	uint64_t hash = code_key_hash(&key);
	uint32_t *way = find_way(writer, &key, hash);
	uint64_t old_starts =
		way_holds(writer, *way, &key, hash) ? starts_of(line_at(writer, *way)) : 0;

	if (!(starts & ~old_starts))
		return;

	/* A published line never changes: a fuller one takes its way, and it waits for eviction. */
	make_room(writer);

	struct code_line *line = line_at(writer, writer->next_place);

	line->key = key;

	unsigned int count =
		translate_line(writer, line, starts | old_starts, has_tail(request, index));

	__atomic_store_n(way, code_hash_tag(hash) | writer->next_place, __ATOMIC_RELEASE);
	writer->next_place += sizeof(*line) / CODE_UNIT_BYTES + count;
	writer->decoded_lines++;
}

/*
 * Marks instructions from `offset` on, until it meets one that is marked. If `offset` is no true
 * start, that costs a few needless entries: x86 code falls into step quickly.
 */
static void sweep(const struct code_writer *writer, const struct code_request *request,
		  size_t offset, struct starts *starts)
{
	size_t size = CODE_PAGE_BYTES + (request->has_tail ? CODE_TAIL_BYTES : 0);

	while (offset < CODE_PAGE_BYTES) {
		uint64_t *line = &starts->lines[offset / CODE_LINE_BYTES];
		uint64_t bit = 1ULL << offset % CODE_LINE_BYTES;
		ZydisDecodedInstruction instruction;

		if (*line & bit)
			return;
		*line |= bit;
		if (ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&writer->measurer, NULL,
							       request->bytes + offset,
							       size - offset, &instruction)))
			offset += instruction.length;
		else
			offset++;
	}
}

/* Many walks may ask for the same code before the first is served. */
static bool is_served(const struct code_writer *writer, const struct code_request *request)
{
	struct code_key key = key_of(request, request->entry / CODE_LINE_BYTES);
	uint64_t hash = code_key_hash(&key);
	uint32_t way = *find_way(writer, &key, hash);

	return way_holds(writer, way, &key, hash) &&
	       line_at(writer, way)->entries[request->entry % CODE_LINE_BYTES];
}

void code_writer_add_page(struct code_writer *writer, const struct code_request *request)
{
	struct starts starts = { 0 };

	if (is_served(writer, request))
		return;
	sweep(writer, request, request->entry, &starts);
	sweep(writer, request, 0, &starts);

	/* The requested line goes last, so that no eviction on the way can take it. */
	for (size_t i = 1; i <= PAGE_LINES; i++) {
		size_t line = (request->entry / CODE_LINE_BYTES + i) % PAGE_LINES;

		add_line(writer, request, line, starts.lines[line]);
	}
}
