#include "toolchain/bystanders.h"

#include <string.h>
#include <sys/stat.h>

#include "base/read.h"
#include "binary/elf_file.h"
#include "toolchain/pattern.h"
#include "toolchain/stripping.h"

struct bystanders {
	struct ledger *ledger;
	const struct listener *listener;
	char *cargo_mark;
	GHashTable *tracing_programs; /* from a file's identity, to whether it is one */
	bool has_warned_of_setuid;
};

struct bystanders *bystanders_create(struct ledger *ledger, const char *profile,
				     const struct listener *listener)
{
	struct bystanders *bystanders = g_new(struct bystanders, 1);
	g_autofree char *path = profile ? g_canonicalize_filename(profile, NULL) : NULL;

	*bystanders = (struct bystanders){
		ledger, listener, g_strdup_printf("--cfg=spgo_bpf_%x", path ? g_str_hash(path) : 0),
		string_set_create()
	};
	return bystanders;
}

void bystanders_destroy(struct bystanders *bystanders)
{
	if (!bystanders)
		return;
	g_free(bystanders->cargo_mark);
	g_hash_table_unref(bystanders->tracing_programs);
	g_free(bystanders);
}

/*
 * Cargo never sees our flags, and would take their results for those of its own. A flag that does
 * nothing keeps the builds apart. Of these variables, the last adds to Cargo's configuration, and
 * the others replace it.
 */
static void mark_cargo(const struct bystanders *bystanders, struct newborn *newborn)
{
	static const char *const names[] = { "CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS",
					     "CARGO_BUILD_RUSTFLAGS" };
	size_t used = 0;

	while (used + 1 < G_N_ELEMENTS(names) && !newborn_variable(newborn, names[used]))
		used++;

	const char *flags = newborn_variable(newborn, names[used]) ?: "";
	g_autofree char *assignment = g_strconcat(names[used], "=", flags,
						  !*flags ? ""
						  : used  ? " "
							  : "\x1f",
						  bystanders->cargo_mark, NULL);

	if (strstr(flags, bystanders->cargo_mark))
		return;
	newborn_assign(newborn, assignment);
	newborn_write(newborn, NULL);
}

static bool has_leak_sanitizer(const char *path)
{
	auto_fd int fd = open_regular_file(path);
	g_autoptr(Elf) elf = fd < 0 ? NULL : elf_file_begin(fd, ELF_C_READ);
	const Elf_Data *names = elf ? elf_file_table(elf, ".dynstr") : NULL;

	return names &&
	       (memmem(names->d_buf, names->d_size, "__asan_init", sizeof("__asan_init")) ||
		memmem(names->d_buf, names->d_size, "__lsan_init", sizeof("__lsan_init")));
}

/* A process can have only one tracer, and a build's tests may want to be that. */
static bool traces_by_itself(struct bystanders *bystanders, const char *program,
			     const struct stat *status)
{
	g_autofree char *identity = g_strdup_printf("%ju %jd %s", (uintmax_t)status->st_ino,
						    (intmax_t)status->st_size, program);
	void *answer;

	if (!g_hash_table_lookup_extended(bystanders->tracing_programs, identity, NULL, &answer)) {
		answer = GINT_TO_POINTER(
			MATCHES("/(gdb|gdbserver|lldb|strace|ltrace|rr)(-[0-9]+)?$", program) ||
			has_leak_sanitizer(program));
		g_hash_table_insert(bystanders->tracing_programs, g_steal_pointer(&identity),
				    answer);
	}
	return answer;
}

static void check_setuid(struct bystanders *bystanders, const char *program,
			 const struct stat *status)
{
	if (!(status->st_mode & S_ISUID) || !geteuid() || status->st_uid == geteuid() ||
	    bystanders->has_warned_of_setuid)
		return;
	bystanders->has_warned_of_setuid = true;
	tell_warning(bystanders->listener,
		     "%s gains no privilege inside the build. Run that step on its own afterwards.",
		     program);
}

static bool is_configure(const struct newborn *newborn)
{
	const char *script = newborn->arguments->pdata[newborn->name_index ?: 1];

	return script && MATCHES("(^|/)[cC]onfigure$", script) &&
	       (newborn->name_index || MATCHES("/(ba|da)?sh$", newborn->program));
}

/* Such a command only prepares a build, so it has not failed if it compiles nothing. */
static bool only_configures(const struct newborn *newborn)
{
	const char **arguments = (const char **)newborn->arguments->pdata;
	const char *name = basename(newborn->executed);

	if (!strcmp(name, "cmake"))
		return !g_strv_contains(arguments, "--build") &&
		       !g_strv_contains(arguments, "--workflow");
	if (!strcmp(name, "meson"))
		return !g_strv_contains(arguments, "compile") &&
		       !g_strv_contains(arguments, "install");
	return is_configure(newborn) || MATCHES("^(autogen\\.sh|autoreconf)$", name);
}

/* The compiler proper. We meet it only below a driver that we did not know for one. */
static bool compiles_unseen(const struct newborn *newborn)
{
	const char **arguments = (const char **)newborn->arguments->pdata;

	return MATCHES("linux.*/cc1(plus)?$", newborn->program) &&
	       !g_strv_contains(arguments, "-E");
}

enum tracing bystanders_meet(struct bystanders *bystanders, struct newborn *newborn,
			     bool is_command)
{
	struct stat status;

	bystanders->ledger->only_configures |= is_command && only_configures(newborn);
	if (is_configure(newborn))
		return TRACING_LEAVE;
	if (!strcmp(basename(newborn->executed), "cargo"))
		mark_cargo(bystanders, newborn);
	stripping_meet(newborn);
	if (compiles_unseen(newborn))
		ledger_note_escape(bystanders->ledger,
				   "%s was started by a program that is not named like a compiler",
				   newborn->program);
	if (stat(newborn->program, &status) < 0)
		return TRACING_FOLLOW;
	check_setuid(bystanders, newborn->program, &status);
	return traces_by_itself(bystanders, newborn->program, &status) ? TRACING_LEAVE
								       : TRACING_FOLLOW;
}
