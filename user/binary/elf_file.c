#include "binary/elf_file.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_TABLE_BYTES (256 << 20)
#define MAX_PROGRAM_HEADERS 4096
#define MAX_SECTIONS 65536
#define MAX_NOTE_BYTES (32 << 20)
#define MAX_SECTION_NAMES_BYTES (16 << 20)

/* Below this size nothing is in doubt. */
#define HARMLESS_BYTES (32 << 20)
#define MOST_HOLES_PER_DATA 16
/* Real debug info shrinks 3 to 10 times, and zeros 1,000 times or more. */
#define MOST_EXPANSION 64

#define GNU_COMPRESSION_MAGIC "ZLIB"

bool file_range_is_hollow(int fd, uint64_t offset, uint64_t size)
{
	uint64_t data = 0, end;

	if (size <= HARMLESS_BYTES)
		return false;
	if (__builtin_add_overflow(offset, size, &end) || end > INT64_MAX)
		return true;
	while (data < size / MOST_HOLES_PER_DATA) {
		off_t start = lseek(fd, (off_t)offset, SEEK_DATA);
		off_t stop = start < 0 ? start : lseek(fd, start, SEEK_HOLE);

		if (stop <= start || (uint64_t)start >= end)
			return true;
		data += MIN((uint64_t)stop, end) - start;
		offset = stop;
	}
	return false;
}

/* elf_begin() itself allocates for each section, so their number is read without it. */
static bool has_few_sections(int fd)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} header;
	uint64_t count = 0;

	if (pread(fd, &header, sizeof(header), 0) != sizeof(header))
		return false;

	bool is_wide = header.wide.e_ident[EI_CLASS] == ELFCLASS64;
	uint64_t table = is_wide ? header.wide.e_shoff : header.narrow.e_shoff;

	if (!table || (is_wide ? header.wide.e_shnum : header.narrow.e_shnum))
		return true;
	/* The System V ABI puts a count that needs over 16 bits into the first section's size. */
	table += is_wide ? offsetof(Elf64_Shdr, sh_size) : offsetof(Elf32_Shdr, sh_size);
	return pread(fd, &count, is_wide ? sizeof(Elf64_Xword) : sizeof(Elf32_Word),
		     (off_t)table) <= 0 ||
	       !count || (header.wide.e_ident[EI_DATA] == ELFDATA2LSB && count <= MAX_SECTIONS);
}

/* All are read in the search for a build id. */
static bool has_small_notes(Elf *elf)
{
	uint64_t bytes = 0;
	GElf_Phdr segment;
	GElf_Shdr header;
	size_t segments = 0;

	/* When it fails, libelf still leaves the claimed number there. */
	if (elf_getphdrnum(elf, &segments) < 0)
		segments = 0;
	if (segments > MAX_PROGRAM_HEADERS)
		return false;
	for (size_t i = 0; i < segments; i++) {
		if (gelf_getphdr(elf, (int)i, &segment) && segment.p_type == PT_NOTE)
			bytes += MIN(segment.p_filesz, MAX_NOTE_BYTES + 1);
	}
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE)
			bytes += MIN(header.sh_size, MAX_NOTE_BYTES + 1);
	}
	return bytes <= MAX_NOTE_BYTES;
}

/* libelf would expand compressed names, and search unterminated ones at each look-up. */
static bool has_plain_section_names(Elf *elf)
{
	GElf_Shdr header;
	size_t index;

	if (elf_getshdrstrndx(elf, &index) < 0 || !gelf_getshdr(elf_getscn(elf, index), &header) ||
	    header.sh_type != SHT_STRTAB)
		return true;
	if (header.sh_flags & SHF_COMPRESSED || header.sh_size > MAX_SECTION_NAMES_BYTES)
		return false;

	const Elf_Data *names = elf_rawdata(elf_getscn(elf, index), NULL);

	return !names || !names->d_size || !((const char *)names->d_buf)[names->d_size - 1];
}

Elf *elf_file_begin(int fd, Elf_Cmd command)
{
	struct stat status;

	/* Files of /proc, which may change by being read, have no size. */
	if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) || !status.st_size ||
	    !has_few_sections(fd))
		return NULL;
	elf_version(EV_CURRENT);

	g_autoptr(Elf) elf = elf_begin(fd, command, NULL);

	return elf_kind(elf) == ELF_K_ELF && has_small_notes(elf) && has_plain_section_names(elf)
		       ? g_steal_pointer(&elf)
		       : NULL;
}

/* 0 if it is not compressed. */
static uint64_t expanded_size(int fd, Elf_Scn *section, const GElf_Shdr *header)
{
	struct __attribute__((packed)) {
		char magic[sizeof(GNU_COMPRESSION_MAGIC) - 1];
		uint64_t big_endian_size;
	} old_style;
	GElf_Chdr compression;

	if (header->sh_flags & SHF_COMPRESSED)
		return gelf_getchdr(section, &compression) ? compression.ch_size : 0;
	if (header->sh_size < sizeof(old_style) ||
	    pread(fd, &old_style, sizeof(old_style), (off_t)header->sh_offset) !=
		    sizeof(old_style) ||
	    memcmp(old_style.magic, GNU_COMPRESSION_MAGIC, sizeof(old_style.magic)) != 0)
		return 0;
	return GUINT64_FROM_BE(old_style.big_endian_size);
}

static bool is_program_data(Elf *elf, const GElf_Shdr *header)
{
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	/* libdw goes by the name, whatever the flags say. */
	return header->sh_flags & SHF_ALLOC &&
	       !strstr(elf_strptr(elf, names, header->sh_name) ?: "", "debug");
}

bool elf_file_is_inflated(Elf *elf, int fd)
{
	double excess = 0;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS ||
		    header.sh_type == SHT_NULL || is_program_data(elf, &header))
			continue;
		if (file_range_is_hollow(fd, header.sh_offset, header.sh_size))
			return true;

		uint64_t expanded = expanded_size(fd, section, &header);

		if (expanded / MOST_EXPANSION > header.sh_size)
			excess += (double)expanded;
	}
	return excess > HARMLESS_BYTES;
}

Elf_Scn *elf_section_named(Elf *elf, const char *name)
{
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names) < 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
		    !g_strcmp0(elf_strptr(elf, names, header.sh_name), name))
			return section;
	}
	return NULL;
}

Elf_Data *elf_file_table(Elf *elf, const char *name)
{
	Elf_Scn *section = elf_section_named(elf, name);
	GElf_Shdr header;
	Elf_Data *data = gelf_getshdr(section, &header) && header.sh_size <= MAX_TABLE_BYTES
				 ? elf_getdata(section, NULL)
				 : NULL;

	return data && data->d_buf ? data : NULL;
}
