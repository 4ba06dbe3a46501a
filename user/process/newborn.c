/* The System V ABI's "initial process stack": argc, argv, envp and auxv, and then their strings. */
#include "process/newborn.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "arch/stack_pointer.h"
#include "base/output_file.h"

#define WORD sizeof(uint64_t)
#define STACK_ALIGNMENT 16
#define CHUNK_BYTES 16384
/* The kernel puts an interpreter, and at most one option for it, before a script's path. */
#define LAST_SCRIPT_INDEX 2

static bool move_registers(enum __ptrace_request request, pid_t pid,
			   struct user_regs_struct *registers)
{
	struct iovec vector = { registers, sizeof(*registers) };

	return !ptrace(request, pid, NT_PRSTATUS, &vector) && vector.iov_len == sizeof(*registers);
}

/* Reading ends where the stack does. */
static void read_stack(struct newborn *newborn)
{
	char chunk[CHUNK_BYTES];
	ssize_t size;

	do {
		size = pread(newborn->memory, chunk, sizeof(chunk),
			     (off_t)(newborn->stack_pointer + newborn->stack->len));
		g_string_append_len(newborn->stack, chunk, MAX(size, 0));
	} while (size == sizeof(chunk));
}

/* 0 past the end, which ends every list. */
static uint64_t take_word(const GString *stack, size_t *offset)
{
	uint64_t word = 0;

	if (*offset + WORD <= stack->len)
		memcpy(&word, stack->str + *offset, WORD);
	*offset += WORD;
	return word;
}

static char *string_at(const struct newborn *newborn, uint64_t address)
{
	return newborn->stack->str + MIN(address - newborn->stack_pointer, newborn->stack->len);
}

static void parse_stack(struct newborn *newborn)
{
	const GString *stack = newborn->stack;
	size_t offset = WORD;
	uint64_t word;

	while ((word = take_word(stack, &offset)))
		g_ptr_array_add(newborn->arguments, string_at(newborn, word));
	while ((word = take_word(stack, &offset)))
		g_ptr_array_add(newborn->environment, string_at(newborn, word));
	newborn->auxiliary_offset = offset;
	do {
		word = take_word(stack, &offset);

		uint64_t value = take_word(stack, &offset);

		if (word == AT_EXECFN)
			newborn->executed = string_at(newborn, value);
	} while (word != AT_NULL);
	newborn->table_size = offset;
}

static unsigned int find_name(const struct newborn *newborn)
{
	for (unsigned int i = 1; i <= LAST_SCRIPT_INDEX && i < newborn->arguments->len; i++) {
		if (strcmp(newborn->arguments->pdata[i], newborn->executed) != 0)
			continue;

		g_autofree char *path =
			g_canonicalize_filename(newborn->executed, newborn->directory);

		return output_is_same_file(path, newborn->program) ? 0 : i;
	}
	return 0;
}

static char *read_link(pid_t pid, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);

	return g_file_read_link(path, NULL);
}

struct newborn *newborn_read(pid_t pid)
{
	g_autofree char *memory = g_strdup_printf("/proc/%d/mem", pid);
	auto_ptr(newborn) newborn = g_new(struct newborn, 1);
	struct user_regs_struct registers;

	*newborn = (struct newborn){
		.pid = pid,
		.program = read_link(pid, "exe"),
		.directory = read_link(pid, "cwd"),
		.arguments = g_ptr_array_new_null_terminated(1, NULL, true),
		.environment = g_ptr_array_new_null_terminated(1, NULL, true),
		.memory = open(memory, O_RDWR | O_CLOEXEC),
		.stack = g_string_new(NULL),
	};
	if (newborn->memory < 0 || !newborn->program || !newborn->directory ||
	    !g_path_is_absolute(newborn->directory) ||
	    !move_registers(PTRACE_GETREGSET, pid, &registers))
		return NULL;
	newborn->stack_pointer = *stack_pointer_in(&registers);
	read_stack(newborn);
	parse_stack(newborn);
	if (!newborn->executed || !newborn->arguments->len ||
	    newborn->table_size > newborn->stack->len)
		return NULL;
	newborn->name_index = find_name(newborn);
	return g_steal_pointer(&newborn);
}

void newborn_destroy(struct newborn *newborn)
{
	if (!newborn)
		return;
	g_free(newborn->program);
	g_free(newborn->directory);
	g_ptr_array_unref(newborn->arguments);
	g_ptr_array_unref(newborn->environment);
	fd_close(&newborn->memory);
	g_string_free(newborn->stack, true);
	g_free(newborn);
}

const char *newborn_variable(const struct newborn *newborn, const char *name)
{
	return g_environ_getenv((char **)newborn->environment->pdata, name);
}

void newborn_assign(struct newborn *newborn, const char *assignment)
{
	GPtrArray *environment = newborn->environment;

	for (unsigned int i = environment->len; i--;) {
		if (!strncmp(environment->pdata[i], assignment, strcspn(assignment, "=") + 1))
			g_ptr_array_remove_index(environment, i);
	}
	g_ptr_array_add(environment, (char *)assignment);
}

bool newborn_shares_file(const struct newborn *newborn, const char *path)
{
	g_autofree char *process = g_strdup_printf("/proc/%d", newborn->pid);
	g_autofree char *theirs = g_strconcat(process, "/root", path, NULL);
	g_autofree char *directory = g_path_get_dirname(path);
	struct stat user, place;
	bool is_shut_out = !stat(process, &user) && !stat(directory, &place) && user.st_uid &&
			   user.st_uid != place.st_uid && !(place.st_mode & (S_IXGRP | S_IXOTH));

	return !is_shut_out && output_is_same_file(path, theirs);
}

/* A string that the process lacks goes in front of `added`, which will end where the table did. */
static void add_addresses(const struct newborn *newborn, const GPtrArray *strings, GArray *table,
			  GString *added)
{
	ptr_array_for_each(const char, string, strings) {
		uint64_t offset = (uintptr_t)string - (uintptr_t)newborn->stack->str;

		if (offset >= newborn->stack->len) {
			g_string_prepend_len(added, string, (gssize)strlen(string) + 1);
			offset = newborn->table_size - added->len;
		}
		g_array_append_vals(table, &(uint64_t){ newborn->stack_pointer + offset }, 1);
	}
	g_array_append_vals(table, &(uint64_t){ 0 }, 1);
}

static bool write_at(const struct newborn *newborn, uint64_t address, const void *bytes,
		     size_t size)
{
	return pwrite(newborn->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

/* The stack grows only by what was added, for which the kernel has left 128 KB. */
bool newborn_write(struct newborn *newborn, GError **error)
{
	g_autoptr(GArray) table = array_create(uint64_t);
	g_autoptr(GString) added = g_string_new(NULL);
	struct user_regs_struct registers;

	g_array_append_vals(table, &(uint64_t){ newborn->arguments->len }, 1);
	add_addresses(newborn, newborn->arguments, table, added);
	add_addresses(newborn, newborn->environment, table, added);
	g_array_append_vals(table, newborn->stack->str + newborn->auxiliary_offset,
			    (newborn->table_size - newborn->auxiliary_offset) / WORD);

	uint64_t strings = newborn->stack_pointer + newborn->table_size - added->len;
	uint64_t start = (strings - table->len * WORD) & -(uint64_t)STACK_ALIGNMENT;

	if (move_registers(PTRACE_GETREGSET, newborn->pid, &registers) &&
	    write_at(newborn, strings, added->str, added->len) &&
	    write_at(newborn, start, table->data, table->len * WORD)) {
		*stack_pointer_in(&registers) = start;
		if (move_registers(PTRACE_SETREGSET, newborn->pid, &registers))
			return true;
	}
	/* A process that was killed meanwhile needs no flags. */
	return errno == ESRCH ||
	       fail_with(error,
			 "cannot give %s its flags: %m. Put those of `spgo-bpf flags` into the "
			 "build's files instead.",
			 newborn->executed);
}
