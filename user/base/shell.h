/* Commands that people paste. */
#pragma once

/* `text` as one word of a shell, quoted only if it must be, and printable. The caller frees it. */
char *shell_word(const char *text);
