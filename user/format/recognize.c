#include "format/recognize.h"

#include "format/gcc_layout.h"
#include "format/llvm_layout.h"
#include "format/pprof_reader.h"
#include "format/readers.h"

static const char text_formats[] =
	"\\A(\\xef\\xbb\\xbf)?(#.*\\n|\\s)*+("
	"(\\S.*:\\d+:\\d+\\r?\\n)++ +(\\d[\\d.]*: |!)"		     /* llvm-text */
	"|[BFf]( (X:)?[0-9a-f]+){2}( \\d+){1,2}\\r?\\n"		     /* bolt */
	"|(0\\r?\\n)?\\d+\\r?\\n[0-9a-f]+->?[0-9a-f]+:\\d+\\r?\\n)"; /* counts */

bool starts_like_profile(GBytes *start)
{
	size_t size;
	const void *bytes = g_bytes_get_data(start, &size);
	struct reader as_llvm = { bytes, size }, as_gcc = as_llvm;
	g_autoptr(GRegex) text = g_regex_new(text_formats, G_REGEX_RAW, 0, NULL);

	return read_number(&as_llvm) >> 8 == LLVM_MAGIC(0) >> 8 ||
	       read_fixed(&as_gcc, 4) == GCC_MAGIC || pprof_is_likely(start) ||
	       g_regex_match_full(text, bytes, (gssize)size, 0, 0, NULL, NULL);
}
