/* GDB's manual, "Debugging Information in Separate Files", and DWARF 5, section 7.3.6. */
#include "binary/debug_link.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/text.h"
#include "binary/binary.h"
#include "binary/elf_file.h"

#define MAX_LINK_BYTES (PATH_MAX + 2 * BUILD_ID_MAX_BYTES)
#define SUPPLEMENT_HEADER_BYTES 3 /* a version, and whether this file is the supplement */

Elf_Scn *elf_debug_section(Elf *elf, const char *kind)
{
	g_autofree char *plain = g_strconcat(".debug_", kind, NULL);
	g_autofree char *compressed = g_strconcat(".zdebug_", kind, NULL);

	return elf_section_named(elf, plain) ?: elf_section_named(elf, compressed);
}

static char *id_in_hex(const uint8_t *bytes, ssize_t length)
{
	return length > 0 && length <= BUILD_ID_MAX_BYTES ? hex_encode(bytes, length) : NULL;
}

/* A section that holds a header, a terminated path, and at least one more byte. */
struct link_section {
	const uint8_t *header;
	const char *path;
	const uint8_t *rest;
	ssize_t rest_size;
};

static bool read_link(Elf *elf, const char *name, size_t header_size, struct link_section *link)
{
	Elf_Scn *section = elf_section_named(elf, name);
	GElf_Shdr header;

	if (!gelf_getshdr(section, &header) || header.sh_size > MAX_LINK_BYTES)
		return false;

	const Elf_Data *data = elf_getdata(section, NULL);

	if (!data || !data->d_buf || data->d_size <= header_size)
		return false;

	const uint8_t *start = data->d_buf, *end = start + data->d_size;
	const uint8_t *terminator = memchr(start + header_size, 0, data->d_size - header_size - 1);

	if (!terminator)
		return false;
	*link = (struct link_section){ start, (const char *)start + header_size, terminator + 1,
				       end - terminator - 1 };
	return true;
}

static void read_debug_link(Elf *elf, struct debug_links *links)
{
	struct link_section link;

	/* A name with directories could lead the search anywhere. */
	if (!read_link(elf, ".gnu_debuglink", 0, &link) || strchr(link.path, '/') ||
	    link.rest_size < (ssize_t)sizeof(links->debug_crc))
		return;
	links->debug_name = g_strdup(link.path);
	memcpy(&links->debug_crc, link.rest + link.rest_size - sizeof(links->debug_crc),
	       sizeof(links->debug_crc));
}

static void read_supplement_link(Elf *elf, struct debug_links *links)
{
	struct link_section link = { 0 };

	if (read_link(elf, ".gnu_debugaltlink", 0, &link)) {
		links->supplement_id = id_in_hex(link.rest, link.rest_size);
	} else if (read_link(elf, ".debug_sup", SUPPLEMENT_HEADER_BYTES, &link)) {
		bool is_supplement = link.header[SUPPLEMENT_HEADER_BYTES - 1];
		char **id = is_supplement ? &links->id : &links->supplement_id;

		/* The checksum follows its length, which takes one byte at any size we accept. */
		g_free(*id);
		*id = id_in_hex(link.rest + 1, link.rest_size - 1);
	}
	if (links->supplement_id)
		links->supplement_path = g_strdup(link.path);
}

struct debug_links *debug_links_read(int fd)
{
	struct debug_links *links = g_new0(struct debug_links, 1);
	g_autoptr(Elf) elf = elf_file_begin(fd, ELF_C_READ);
	const void *note = NULL;

	if (!elf)
		return links;

	ssize_t length = dwelf_elf_gnu_build_id(elf, &note);

	links->id = id_in_hex(note, length);
	links->has_dwarf = elf_debug_section(elf, "info");
	links->has_debug_section = links->has_dwarf || elf_debug_section(elf, "str");
	read_debug_link(elf, links);
	read_supplement_link(elf, links);
	return links;
}

void debug_links_destroy(struct debug_links *links)
{
	if (!links)
		return;
	g_free(links->id);
	g_free(links->debug_name);
	g_free(links->supplement_path);
	g_free(links->supplement_id);
	g_free(links);
}

bool debug_link_crc_matches(int fd, uint32_t crc)
{
	uint8_t chunk[1 << 16];
	uLong sum = crc32(0, NULL, 0);
	struct stat status;
	ssize_t length;

	if (fstat(fd, &status) < 0 || file_range_is_hollow(fd, 0, status.st_size))
		return false;
	for (off_t at = 0; (length = pread(fd, chunk, sizeof(chunk), at)) > 0; at += length)
		sum = crc32(sum, chunk, length);
	return !length && sum == crc;
}
