#include "correction/reader.h"

#define LONGEST_INSTRUCTION 15
#define WINDOW_BYTES 4096
/* Callers go through the code in order, and look aside at the targets of branches. */
#define WINDOWS 64

/* A page of a segment, with the rest of the few instructions that start in it. */
struct window {
	uint64_t elf_vaddr;
	size_t size; /* 0 if it holds nothing */
	uint8_t bytes[WINDOW_BYTES + MAX_SLOT_LEAD + LONGEST_INSTRUCTION];
};

struct reader {
	const struct binary *binary;
	struct window windows[WINDOWS];
};

struct reader *reader_create(const struct binary *binary)
{
	struct reader *reader = g_new0(struct reader, 1);

	reader->binary = binary;
	return reader;
}

static bool fill_window(const struct binary *binary, uint64_t elf_vaddr, struct window *window)
{
	array_for_each(const struct segment, segment, binary->segments) {
		if (elf_vaddr - segment->elf_vaddr >= segment->size)
			continue;
		window->elf_vaddr = MAX(elf_vaddr - elf_vaddr % WINDOW_BYTES, segment->elf_vaddr);

		uint64_t skipped = window->elf_vaddr - segment->elf_vaddr;

		window->size = MIN(segment->size - skipped, sizeof(window->bytes));
		if (binary_read(binary, segment->file_offset + skipped, window->bytes,
				window->size))
			window->size = 0;
		return window->size;
	}
	return false;
}

/* Returns how many bytes there are from the address on, which is 0 if it has none. */
static size_t find_bytes(struct reader *reader, uint64_t elf_vaddr, const uint8_t **bytes)
{
	struct window *window = &reader->windows[elf_vaddr / WINDOW_BYTES % WINDOWS];

	if (elf_vaddr - window->elf_vaddr >= window->size &&
	    !fill_window(reader->binary, elf_vaddr, window))
		return 0;
	*bytes = window->bytes + (elf_vaddr - window->elf_vaddr);
	return window->bytes + window->size - *bytes;
}

bool reader_decode(struct reader *reader, uint64_t elf_vaddr, struct instruction *instruction)
{
	const uint8_t *bytes;
	size_t size = find_bytes(reader, elf_vaddr, &bytes);

	return size && reader->binary->arch->decode(bytes, size, elf_vaddr, instruction);
}

uint64_t reader_slot_of(struct reader *reader, uint64_t first, const struct instruction *branch)
{
	const uint8_t *bytes;
	size_t lead = MIN(branch->elf_vaddr - first, MAX_SLOT_LEAD);
	size_t size = find_bytes(reader, branch->elf_vaddr - lead, &bytes);

	if (!size || size < lead + branch->size)
		return 0;
	return reader->binary->arch->find_slot(bytes + lead, lead, branch);
}

bool reader_find_call(struct reader *reader, uint64_t elf_vaddr, struct instruction *call)
{
	for (const uint8_t *size = reader->binary->arch->call_sizes; *size; size++) {
		struct instruction found;

		if (reader_decode(reader, elf_vaddr - *size, &found) &&
		    found.kind == INSTRUCTION_CALL && found.size == *size) {
			*call = found;
			return true;
		}
	}
	return false;
}
