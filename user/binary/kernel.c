#include "binary/kernel.h"

#include <string.h>

#include "binary/elf_file.h"

char *kernel_module_path(const char *name_or_file)
{
	const char *name = basename(name_or_file);
	g_autofree char *stem = g_strndup(name, strcspn(name, "."));

	return g_strconcat(KERNEL_DIRECTORY, g_strdelimit(stem, "-", '_'), ".ko", NULL);
}

/* Leaves an address alone if the file has no symbol for it. */
static void find_starts(Elf *elf, uint64_t *text, uint64_t *stext)
{
	Elf_Data *table = elf_file_table(elf, ".symtab");
	const Elf_Data *names = elf_file_table(elf, ".strtab");
	GElf_Sym symbol;

	for (int i = 0; table && names && gelf_getsym(table, i, &symbol); i++) {
		if (symbol.st_name >= names->d_size || symbol.st_shndx == SHN_UNDEF)
			continue;

		const char *name = (const char *)names->d_buf + symbol.st_name;
		size_t room = names->d_size - symbol.st_name;

		if (room >= sizeof("_text") && !memcmp(name, "_text", sizeof("_text")))
			*text = symbol.st_value;
		if (room >= sizeof("_stext") && !memcmp(name, "_stext", sizeof("_stext")))
			*stext = symbol.st_value;
	}
}

/* 0 if there is no such section. */
static uint64_t section_address(Elf *elf, const char *name)
{
	GElf_Shdr header;

	return gelf_getshdr(elf_section_named(elf, name), &header) ? header.sh_addr : 0;
}

/* The other segments hold code that is freed once the kernel has booted. */
static struct segment segment_around(const GArray *segments, uint64_t elf_vaddr)
{
	array_for_each(const struct segment, segment, segments) {
		if (elf_vaddr - segment->elf_vaddr < segment->size)
			return *segment;
	}
	return (struct segment){ 0 };
}

int kernel_image_adopt(struct binary *binary, Elf *elf)
{
	uint64_t stext = section_address(elf, ".text");

	if (!kernel_has_address(stext) || !binary->segments->len)
		return 0;

	uint64_t text = section_address(elf, ".head.text") ?: stext;

	find_starts(elf, &text, &stext);

	struct segment loaded = segment_around(binary->segments, stext);
	uint64_t end = loaded.elf_vaddr + loaded.size;
	/* Some linkers give the head a segment of its own. It only runs while a CPU starts. */
	uint64_t start = MAX(text, loaded.elf_vaddr);

	if (!loaded.size || text > stext || end - text > KERNEL_STEXT_OFFSET)
		return -ENOEXEC;

	const struct segment segments[] = { { start - text, start, end - start },
					    { KERNEL_STEXT_OFFSET, stext, end - stext } };

	g_array_set_size(binary->segments, 0);
	g_array_append_vals(binary->segments, segments, G_N_ELEMENTS(segments));
	binary->offset_bias = loaded.file_offset + (text - loaded.elf_vaddr);
	binary->kernel_path = g_strdup(KERNEL_IMAGE_PATH);
	binary->is_program = true;
	return 0;
}
