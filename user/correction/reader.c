#include "correction/reader.h"

#define LONGEST_INSTRUCTION 15
#define WINDOW_BYTES 4096
/* Callers go through the code in order, and look aside at the targets of branches. */
#define WINDOWS 64

/* A page of a segment, with the rest of an instruction that starts in it. */
struct window {
	uint64_t elf_vaddr;
	size_t size; /* 0 if it holds nothing */
	uint8_t bytes[WINDOW_BYTES + LONGEST_INSTRUCTION];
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

uint64_t reader_slot_of(struct reader *reader, const struct instruction *branch)
{
	const uint8_t *bytes;
	size_t size = find_bytes(reader, branch->elf_vaddr, &bytes);

	return size ? reader->binary->arch->find_slot(bytes, size, branch->elf_vaddr) : 0;
}

bool reader_find_call(struct reader *reader, uint64_t elf_vaddr, struct instruction *call)
{
	/* The usual ones first. A prefix changes nothing that matters here. */
	static const uint8_t sizes[] = { 5, 6, 2, 3, 4, 7 };

	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
		struct instruction found;

		if (reader_decode(reader, elf_vaddr - sizes[i], &found) &&
		    found.kind == INSTRUCTION_CALL && found.size == sizes[i]) {
			*call = found;
			return true;
		}
	}
	return false;
}
