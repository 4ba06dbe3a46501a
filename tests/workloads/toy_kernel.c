/*
 * Stands in for vmlinux, or with -DMODULE for a module. It is never run. Each function is a loop
 * from NAME_top to NAME_end, around one kind of site that a kernel patches and lists in a table.
 */
#define LIST(section, entry) ".pushsection " section ", \"a\"\n" entry "\n.popsection\n"

#define LOOP(name, site)                                                                         \
	void name(long rounds)                                                                   \
	{                                                                                        \
		asm volatile("nop\n" #name "_top:\n1: " site "\ndec %0\n" #name "_end: jnz 1b\n" \
			     : "+r"(rounds));                                                    \
	}

#ifndef ALTERNATIVE
#define ALTERNATIVE ".long 0; .byte 10, 0"
#endif
/* So many entries that the size of the table does not tell their form. */
#ifndef ALTERNATIVES
#define ALTERNATIVES 1092
#endif

#define TEXT(words) #words
#define TEXT_OF(macro) TEXT(macro)

void callee(void)
{
#ifdef FILE_WITH_LARGE_DISCRIMINATOR
	asm volatile(
		".loc " TEXT_OF(FILE_WITH_LARGE_DISCRIMINATOR) " 1 0 discriminator 33554432\nnop");
#endif
}

/* clang-format off */
LOOP(plain, "nop")
LOOP(unlisted, "call callee")
LOOP(ftrace, "call callee\n" LIST("__mcount_loc", ".quad 1b"))
LOOP(static_call, "call callee\n" LIST(".static_call_sites", ".long 1b - ., 0"))
LOOP(jump_label, "jmp callee\n" LIST("__jump_table", ".long 1b - ., 0; .quad 0"))
LOOP(paravirt, "call callee\n" LIST(".parainstructions", ".quad 1b; .byte 0, 5; .skip 6"))
LOOP(retpoline, "call callee\n" LIST(".retpoline_sites", ".long 1b - ."))
LOOP(cfi, "mov $1, %%r10d; add -15(%%r11), %%r10d; je 2f; ud2\n2:" LIST(".cfi_sites", ".long 1b - ."))
LOOP(alternative, "call callee; call callee\n" LIST(".altinstructions",
						    ".rept " TEXT_OF(ALTERNATIVES) "; .long 1b - ., 0; " ALTERNATIVE "; .endr"))

#ifdef MODULE
__attribute__((section(".init.text"))) LOOP(initial, "nop")
__attribute__((section(".exit.text"))) LOOP(final, "nop")
__attribute__((section(".text.unlikely"), aligned(256))) LOOP(unlikely, "nop")

__attribute__((section(".gnu.linkonce.this_module"))) char this_module[8] = "toy_fs";
__attribute__((section(".modinfo"))) const char modinfo[] = "name=toy_fs\0vermagic=7 " MODULE;
#endif
/* clang-format on */
