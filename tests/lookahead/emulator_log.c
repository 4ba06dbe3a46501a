#include "emulator_log.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* The formats of aarch64_cpu_dump_state(), in QEMU's target/arm/cpu.c. */
enum part {
	PART_GENERAL,
	PART_IP,
	PART_SP,
	PART_PSTATE,
	PARTS,
};

static const char *const beginnings[PARTS] = { "X%02d=%016", " PC=%016", " SP=%016",
					       "PSTATE=%08x" };

static __thread __attribute__((tls_model("initial-exec"))) bool is_followed;
static FILE *log_file;

static void stop_following(void)
{
	is_followed = false;
}

__attribute__((constructor)) static void start_following(void)
{
	is_followed = true;
	pthread_atfork(NULL, NULL, stop_following);
}

static enum part part_of(const char *format)
{
	static const char *seen[PARTS];

	for (enum part part = 0; part < PARTS; part++) {
		if (!seen[part] && !strncmp(format, beginnings[part], strlen(beginnings[part])))
			seen[part] = format;
		if (seen[part] == format)
			return part;
	}
	return PARTS;
}

static void take(enum part part, va_list arguments)
{
	static struct logged_state state, last;

	if (part == PART_GENERAL) {
		int reg = va_arg(arguments, int);

		state.general[reg] = va_arg(arguments, __u64);
	} else if (part == PART_IP) {
		state.ip = va_arg(arguments, __u64);
	} else if (part == PART_SP) {
		state.general[31] = va_arg(arguments, __u64);
	} else if (part == PART_PSTATE) {
		state.pstate = va_arg(arguments, unsigned int);
		/* The emulator logs an instruction again if something kept it from starting. */
		if (state.ip != last.ip)
			on_instruction(&state);
		last = state;
	}
}

/* What the emulator's calls of vfprintf() have become. */
__attribute__((visibility("default"), format(printf, 3, 0))) int
__vfprintf_chk(FILE *file, int flag, const char *format, va_list arguments);

int __vfprintf_chk(FILE *file, int flag, const char *format, va_list arguments)
{
	enum part part = is_followed ? part_of(format) : PARTS;

	if (part == PART_IP)
		log_file = file;
	if (file != log_file)
		return vdprintf(fileno(file), format, arguments);
	take(part, arguments);
	return 0;
}
