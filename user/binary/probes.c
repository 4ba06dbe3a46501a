/*
 * The encoding is that of llvm/MC/MCPseudoProbe.h. A large program has millions of probes, so one
 * pass checks them and notes where each body is, and a body is decoded again when it is wanted.
 */
#include "binary/probes.h"

#include "base/reader.h"
#include "base/text.h"
#include "binary/elf_file.h"
#include "binary/span.h"

#define MAX_DEPTH 512
#define MD5_BYTES 16
/* Few functions have more symbols. */
#define MAX_ALIASES 8

/* A few bytes can refer to a long name again and again, so the work on names has its own bound. */
#define FREE_NAME_BYTES (UINT64_C(1) << 30)
#define NAME_BYTES_PER_BYTE 256
#define FLAW_LONG_NAMES "its names are far too long"

/* The byte after a probe's index. */
#define PROBE_KIND 0x0f /* 0 for a block; the others are calls */
#define PROBE_IS_SENTINEL 0x20
#define PROBE_HAS_DISCRIMINATOR 0x40
#define PROBE_HAS_DISTANCE 0x80

struct decoder {
	const struct probes *probes;
	struct reader reader;
	uint64_t address; /* of the latest probe */
	probe_visitor *visit;
	void *context;
	uint64_t name_bytes; /* of all scopes so far */

	/* Up to LLVM 15, a unit's first probe has an address, and all others count on from it. */
	bool has_addresses;
	/* Later, each body counts from a symbol: its function's, or the one that a sentinel names.
	 */
	uint64_t symbol_guid;
};

struct anchor {
	uint64_t guid;
	const struct symbol *symbol;
	bool is_repeated; /* at another address */
};

struct survey {
	const struct symbols *symbols;
	GArray *anchors;     /* struct anchor, by GUID */
	GHashTable *defined; /* the struct probed_function whose own body was seen, as a set */
};

uint64_t llvm_guid(const char *name)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
	uint8_t digest[MD5_BYTES];
	size_t size = sizeof(digest);

	g_checksum_update(checksum, (const uint8_t *)name, -1);
	g_checksum_get_digest(checksum, digest, &size);
	return read_fixed(&(struct reader){ digest, size }, 8);
}

static void decode_probe(struct decoder *decoder, struct probe_scope *scope)
{
	struct reader *reader = &decoder->reader;
	uint64_t index = read_number(reader);
	uint8_t flags = read_as(reader, uint8_t);
	struct probe probe = { .scope = scope, .index = index, .is_call = flags & PROBE_KIND };

	if (flags & PROBE_HAS_DISTANCE) {
		decoder->address += read_signed_number(reader);
	} else if (flags & PROBE_IS_SENTINEL) {
		decoder->symbol_guid = read_fixed(reader, 8);
	} else {
		decoder->address = read_fixed(reader, 8);
		decoder->has_addresses = true;
	}
	if (flags & PROBE_HAS_DISCRIMINATOR)
		probe.discriminator =
			read_number_up_to(reader, UINT32_MAX, "a discriminator is too large");
	probe.elf_vaddr = decoder->address;
	/* No profile can hold a larger index. */
	if (scope && !(flags & PROBE_IS_SENTINEL) && index <= UINT16_MAX && !reader->flaw)
		decoder->visit(decoder->context, &probe);
}

/* Steps over the probes of a function that is not known, or not `is_wanted`. */
static void decode_scope(struct decoder *decoder, struct probe_scope scope, bool is_wanted,
			 size_t depth)
{
	struct reader *reader = &decoder->reader;

	if (depth > MAX_DEPTH)
		reader_fail(reader, "calls are inlined more than " G_STRINGIFY(MAX_DEPTH) " deep");

	uint64_t guid = read_fixed(reader, 8);
	uint64_t probes = read_number(reader);
	uint64_t callees = read_number(reader);

	scope.function = g_hash_table_lookup(decoder->probes->by_guid, &guid);
	is_wanted &= scope.function != NULL;
	decoder->name_bytes += scope.function ? scope.function->name_length : 0;
	if (decoder->name_bytes >
	    FREE_NAME_BYTES + NAME_BYTES_PER_BYTE * g_bytes_get_size(decoder->probes->section))
		reader_fail(reader, FLAW_LONG_NAMES);
	for (; probes && !reader->flaw; probes--)
		decode_probe(decoder, is_wanted ? &scope : NULL);
	for (; callees && !reader->flaw; callees--) {
		uint64_t index = read_number(reader);

		decode_scope(decoder,
			     (struct probe_scope){ index ? &scope : NULL, .call_index = index },
			     is_wanted && index <= UINT16_MAX, depth + 1);
	}
}

void probes_visit(const struct probes *probes, const struct probed_body *body, probe_visitor *visit,
		  void *context)
{
	struct decoder decoder = { probes, reader_of(probes->section), body->base, visit, context };

	read_slice(&decoder.reader, body->section_offset);
	decode_scope(&decoder, (struct probe_scope){ 0 }, true, 0);
}

static const char *read_descriptors(struct probes *probes, struct reader reader)
{
	while (reader.left) {
		struct probed_function function = { read_fixed(&reader, 8) };

		function.checksum = read_fixed(&reader, 8);

		struct reader name = read_nested(&reader);

		/* Not every linker removes repeats. */
		if (reader.flaw || g_hash_table_contains(probes->by_guid, &function.guid))
			continue;
		function.name = g_string_chunk_insert_len(probes->names, (const char *)name.next,
							  (gssize)name.left);
		function.name_length = strlen(function.name);
		if (!function.checksum || !is_function_name(function.name) ||
		    probes_function(probes, function.name))
			continue;

		struct probed_function *kept = g_memdup2(&function, sizeof(function));

		probes->has_unique_names |= !!strstr(kept->name, UNIQUE_SUFFIX);
		g_hash_table_insert(probes->by_guid, &kept->guid, kept);
		g_hash_table_insert(probes->functions, (char *)kept->name, kept);
	}
	return reader.flaw;
}

/* NULL if the names are too long. */
static GArray *list_anchors(const struct symbols *symbols)
{
	g_autoptr(GArray) anchors = array_create(struct anchor);
	uint64_t hashed_bytes = 0;

	array_for_each(const struct symbol, symbol, symbols->defined) {
		hashed_bytes += strlen(symbol->name);
		if (hashed_bytes > FREE_NAME_BYTES)
			return NULL;
		g_array_append_vals(anchors, &(struct anchor){ llvm_guid(symbol->name), symbol },
				    1);
	}
	g_array_sort(anchors, address_compare);

	struct anchor *first = NULL;

	array_for_each(struct anchor, anchor, anchors) {
		if (!first || first->guid != anchor->guid)
			first = anchor;
		first->is_repeated |= first->symbol->elf_vaddr != anchor->symbol->elf_vaddr;
	}
	return g_steal_pointer(&anchors);
}

static const struct anchor *find_anchor(const GArray *anchors, uint64_t guid)
{
	unsigned int index = address_lower_bound(anchors, guid);
	const struct anchor *anchor =
		index < anchors->len ? &g_array_index(anchors, struct anchor, index) : NULL;

	return anchor && anchor->guid == guid ? anchor : NULL;
}

/* The probes of code that the linker discarded keep addresses, which may be those of other code. */
static const struct symbol *find_symbol_around(const struct symbols *symbols, uint64_t elf_vaddr,
					       const char *name)
{
	const struct symbol *symbol =
		symbols_first_at(symbols, symbols_around(symbols, elf_vaddr).start);

	for (int i = 0; symbol && i < MAX_ALIASES; i++) {
		if (g_str_has_prefix(symbol->name, name) && strchr(".", symbol->name[strlen(name)]))
			return symbol;
		symbol = symbols_next_alias(symbols, symbol);
	}
	return NULL;
}

/* As opposed to a clone's, or a cold part's. ThinLTO adds this suffix to what it makes global. */
static bool is_own_symbol(const struct symbol *symbol, const struct probed_function *function)
{
	size_t length = function->name_length;

	return !strncmp(symbol->name, function->name, length) &&
	       (!symbol->name[length] || g_str_has_prefix(symbol->name + length, ".llvm."));
}

struct glance {
	uint64_t first_address;
	bool has_calls;
};

static void glance_at_probe(void *context, const struct probe *probe)
{
	struct glance *glance = context;

	glance->first_address = glance->first_address ?: probe->elf_vaddr;
	glance->has_calls |= probe->is_call;
}

static void add_body(struct probes *probes, struct survey *survey, struct decoder *decoder)
{
	struct reader ahead = decoder->reader;
	uint64_t guid = read_fixed(&ahead, 8);
	struct glance glance = { 0 };
	struct probed_function *function = g_hash_table_lookup(probes->by_guid, &guid);
	struct probed_body body = {
		.function = function,
		.section_offset = g_bytes_get_size(probes->section) - decoder->reader.left,
		.base = decoder->address,
	};

	decoder->symbol_guid = guid;
	decoder->context = &glance;
	decode_scope(decoder, (struct probe_scope){ 0 }, true, 0);
	probes->has_calls |= glance.has_calls;
	if (!function)
		return;

	const struct anchor *anchor = find_anchor(survey->anchors, decoder->symbol_guid);
	const struct symbol *symbol = anchor ? anchor->symbol : NULL;

	if (decoder->has_addresses)
		symbol = find_symbol_around(survey->symbols, glance.first_address, function->name);
	if (!symbol)
		return;
	body.is_own = is_own_symbol(symbol, function);
	/* A weak function that another replaced keeps its probes, too. */
	function->is_ambiguous |= (anchor && anchor->is_repeated) ||
				  (body.is_own && !g_hash_table_add(survey->defined, function));
	body.start = symbol->elf_vaddr;
	body.end = symbols_around(survey->symbols, body.start).end;
	body.base = decoder->has_addresses ? body.base : body.start;
	g_array_append_val(probes->bodies, body);
}

static int compare_bodies(const void *left, const void *right)
{
	const struct probed_body *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(a->is_own, b->is_own);
}

static const char *index_bodies(struct probes *probes, const struct symbols *symbols)
{
	g_autoptr(GArray) anchors = list_anchors(symbols);
	g_autoptr(GHashTable) defined = g_hash_table_new(NULL, NULL);
	struct survey survey = { symbols, anchors, defined };
	struct decoder decoder = { probes, reader_of(probes->section), 0, glance_at_probe };
	unsigned int kept = 0;

	if (!anchors)
		return FLAW_LONG_NAMES;
	while (decoder.reader.left)
		add_body(probes, &survey, &decoder);
	array_for_each(const struct probed_body, body, probes->bodies) {
		if (!body->function->is_ambiguous)
			g_array_index(probes->bodies, struct probed_body, kept++) = *body;
	}
	g_array_set_size(probes->bodies, kept);
	g_array_sort(probes->bodies, compare_bodies);
	return decoder.reader.flaw;
}

const char *probes_parse(GBytes *descriptors, GBytes *section, const struct symbols *symbols,
			 struct probes **result)
{
	auto_ptr(probes) probes = g_new(struct probes, 1);

	*probes = (struct probes){
		g_hash_table_new(g_str_hash, g_str_equal), array_create(struct probed_body),
		.by_guid = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
		g_string_chunk_new(1 << 16), g_bytes_ref(section)
	};

	const char *flaw =
		read_descriptors(probes, reader_of(descriptors)) ?: index_bodies(probes, symbols);

	if (!flaw)
		*result = g_steal_pointer(&probes);
	return flaw;
}

static void end_elf(void *elf)
{
	elf_end(elf);
}

/* NULL if the file has no such section. Sets `*flaw` if it has one that cannot be read. */
static GBytes *read_section(int fd, const char *name, const char **flaw)
{
	g_autoptr(Elf) elf = elf_file_begin(fd, ELF_C_READ);
	Elf_Scn *section = elf_section_named(elf, name);
	GElf_Shdr header;

	if (!gelf_getshdr(section, &header) || !header.sh_size)
		return NULL;

	bool is_readable =
		!(header.sh_flags & SHF_ALLOC) && !elf_file_is_inflated(elf, fd) &&
		(!(header.sh_flags & SHF_COMPRESSED) || elf_compress(section, 0, 0) >= 0);
	const Elf_Data *data = is_readable ? elf_getdata(section, NULL) : NULL;

	if (data && data->d_buf)
		return g_bytes_new_with_free_func(data->d_buf, data->d_size, end_elf,
						  g_steal_pointer(&elf));
	*flaw = "a section cannot be read";
	return NULL;
}

/* GNU strip leaves the sections in the binary. LLVM's leaves them only in the debug file. */
static GBytes *find_section(const struct binary *binary, const char *name, const char **flaw)
{
	return read_section(binary->fd, name, flaw) ?: read_section(binary->debug.fd, name, flaw);
}

bool probes_read(const struct binary *binary, const struct symbols *symbols, struct probes **probes,
		 GError **error)
{
	const char *flaw = NULL;
	g_autoptr(GBytes) section = find_section(binary, PROBE_SECTION, &flaw);
	g_autoptr(GBytes) descriptors =
		section ? find_section(binary, PROBE_NAMES_SECTION, &flaw) : NULL;

	if (descriptors)
		flaw = probes_parse(descriptors, section, symbols, probes);
	else if (section)
		flaw = flaw ?: "the section " PROBE_NAMES_SECTION " is missing";
	else if (!flaw)
		*probes = NULL;
	return !flaw ||
	       fail_as(error, FAILURE_DAMAGED,
		       "the pseudo-probes of %s are damaged: %s. Build it again, or export "
		       "with --no-probes.",
		       binary->path, flaw);
}

void probes_destroy(struct probes *probes)
{
	if (!probes)
		return;
	g_hash_table_unref(probes->functions);
	g_array_unref(probes->bodies);
	g_hash_table_unref(probes->by_guid);
	g_string_chunk_free(probes->names);
	g_bytes_unref(probes->section);
	g_free(probes);
}

const struct probed_function *probes_function(const struct probes *probes, const char *name)
{
	return probes ? g_hash_table_lookup(probes->functions, name) : NULL;
}

const struct probed_body *probes_body_at(const struct probes *probes, uint64_t elf_vaddr)
{
	unsigned int count = probes ? array_count_up_to(probes->bodies, 0, elf_vaddr) : 0;
	const struct probed_body *body =
		count ? &g_array_index(probes->bodies, struct probed_body, count - 1) : NULL;

	return body && elf_vaddr < body->end ? body : NULL;
}
