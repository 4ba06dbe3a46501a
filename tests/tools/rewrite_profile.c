/*
 * Usage: rewrite_profile llvm|llvm-text|GCC-VERSION <PROFILE >PROFILE
 *
 * Reads a profile in any format, and writes it in this one.
 */
#include <err.h>
#include <stdio.h>

#include "format/profile_file.h"
#include "format/writers.h"

int main(int argc, char **argv)
{
	auto_destroy(profile_file) struct profile_file *file = NULL;
	g_autoptr(GString) out = g_string_new(NULL);
	g_autoptr(GBytes) bytes = NULL;
	g_autofree char *problem = NULL;

	if (argc != 2)
		errx(2, "name the format to write");
	if (profile_file_read_bytes(STDIN_FILENO, &bytes, &problem) ||
	    profile_file_parse(bytes, &file, &problem)) {
		warnx("the input %s", problem);
		return 1;
	}
	if (g_str_equal(argv[1], "llvm"))
		write_llvm_binary(file->profile, out);
	else if (g_str_equal(argv[1], "llvm-text"))
		write_llvm_text(file->profile, out);
	else
		write_gcc(file->profile, g_ascii_strtoull(argv[1], NULL, 10), out);
	return fwrite(out->str, 1, out->len, stdout) != out->len;
}
