/*
 * Usage: rewrite_profile llvm|llvm-text|GCC-VERSION <PROFILE >PROFILE
 *
 * Reads a profile in any format, and writes it in this one.
 */
#include <err.h>
#include <stdio.h>

#include "../lib/tool.h"
#include "format/profile_file.h"

int main(int argc, char **argv)
{
	auto_ptr(profile_file) file = NULL;
	g_autoptr(GString) contents = g_string_new(NULL);
	g_autoptr(GString) out = g_string_new(NULL);

	if (argc != 2)
		errx(2, "name the format to write");
	must(read_to_end, STDIN_FILENO, "a profile", contents);

	g_autoptr(GBytes) bytes = g_bytes_new_static(contents->str, contents->len);

	must(profile_file_parse, bytes, &file);
	if (g_str_equal(argv[1], "llvm"))
		encode_llvm_binary(file->profile, out);
	else if (g_str_equal(argv[1], "llvm-text"))
		encode_llvm_text(file->profile, out);
	else
		encode_gcc(file->profile, g_ascii_strtoull(argv[1], NULL, 10), out);
	return fwrite(out->str, 1, out->len, stdout) != out->len;
}
