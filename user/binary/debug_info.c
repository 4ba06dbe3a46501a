#include "binary/debug_info.h"

#include <gelf.h>
#include <string.h>

#include "base/log.h"

#define COMPRESSION_ZSTD 2 /* ELFCOMPRESS_ZSTD, which glibc 2.36 lacks */

void debug_info_destroy(struct debug_info *debug_info)
{
	if (!debug_info)
		return;
	dwarf_end(debug_info->dwarf);
	elf_end(debug_info->elf);
	g_free(debug_info);
}

Elf_Scn *debug_info_section(const struct debug_info *debug_info, const char *name)
{
	Elf *elf = debug_info->elf;
	size_t names;

	if (elf_getshdrstrndx(elf, &names) < 0)
		return NULL;
	for (Elf_Scn *section = elf_nextscn(elf, NULL); section;
	     section = elf_nextscn(elf, section)) {
		GElf_Shdr header;

		if (gelf_getshdr(section, &header) &&
		    !g_strcmp0(elf_strptr(elf, names, header.sh_name), name))
			return section;
	}
	return NULL;
}

int debug_info_open(const struct binary *binary, struct debug_info **result)
{
	auto_destroy(debug_info) struct debug_info *debug_info = g_new0(struct debug_info, 1);
	GElf_Chdr compression;

	/* Mapped, because only a small part of a large program's DWARF is ever read. */
	debug_info->elf = elf_begin(binary->fd, ELF_C_READ_MMAP, NULL);

	Elf_Scn *units = debug_info_section(debug_info, ".debug_info")
				 ?: debug_info_section(debug_info, ".zdebug_info");

	if (!units)
		return log_error(-ENODATA, "%s has no debug info. Build it " DEBUG_INFO_REMEDY,
				 binary->path);
	debug_info->dwarf = dwarf_begin_elf(debug_info->elf, DWARF_C_READ, NULL);

	const char *cause = dwarf_errmsg(-1);

	/* libdw leaves compressed what it cannot expand. */
	if (gelf_getchdr(units, &compression) && compression.ch_type == COMPRESSION_ZSTD)
		return log_error(-ENODATA,
				 "the debug info of %s is compressed with zstd, which this libdw "
				 "cannot read. Run objcopy --decompress-debug-sections on it, or "
				 "link with -gz=zlib.",
				 binary->path);
	if (!debug_info->dwarf)
		return log_error(
			-ENODATA,
			"cannot read the debug info of %s: %s. Build it " DEBUG_INFO_REMEDY,
			binary->path, cause);

	/* Only now, since libdw has expanded the compressed sections in place. */
	const Elf_Data *lines =
		elf_getdata(debug_info_section(debug_info, ".debug_line")
				    ?: debug_info_section(debug_info, ".zdebug_line"),
			    NULL);

	debug_info->line_programs = lines && lines->d_buf ? lines : NULL;
	*result = g_steal_pointer(&debug_info);
	return 0;
}
