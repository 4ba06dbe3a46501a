#include "record/sample/kernel_code.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/read.h"
#include "base/reader.h"
#include "base/text.h"
#include "binary/kernel.h"
#include "record/target/bpf_object.h"

#define SYMBOLS "/proc/kallsyms"
#define MODULES "/sys/module"
#define NOTE_ALIGNMENT 4

/* The arguments of the BPF program note_image. */
enum {
	IMAGE_START,
	IMAGE_SIZE,
	IMAGE_OFFSET,
	IMAGE_ARGUMENTS
};

/* Each is 0 if it is hidden, or not listed. */
struct landmarks {
	uint64_t text;
	uint64_t stext;
	uint64_t etext;
};

/* The list is in order of addresses, and takes the kernel a while to print. */
static struct landmarks read_landmarks(const char *last)
{
	struct landmarks found = { 0 };
	FILE *list = fopen(SYMBOLS, "re");
	char line[1024];

	for (bool is_done = !list; !is_done && fgets(line, sizeof(line), list);) {
		const char *name = strrchr(g_strchomp(line), ' ') ?: "";
		uint64_t address = strtoull(line, NULL, 16);

		found.text = strcmp(name, " _text") ? found.text : address;
		found.stext = strcmp(name, " _stext") ? found.stext : address;
		found.etext = strcmp(name, " _etext") ? found.etext : address;
		is_done = *name && !strcmp(name + 1, last);
	}
	if (list)
		fclose(list);
	return found;
}

bool kernel_code_check_visible(GError **error)
{
	if (read_landmarks("_stext").stext)
		return true;
	return fail_as(error, FAILURE_DENIED,
		       SYMBOLS
		       " does not show where the kernel's code lies. Run as root on the "
		       "host or add CAP_SYSLOG, and set kernel.kptr_restrict to 1 or 0. The "
		       "kernel needs CONFIG_KALLSYMS.");
}

static bool has_modules(void)
{
	return !access("/proc/modules", F_OK);
}

void kernel_code_prepare(struct bpf_object *object)
{
	static const char *const names[] = { "on_module_load", "on_module_free", "note_module" };

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		bpf_program__set_autoload(bpf_object__find_program_by_name(object, names[i]),
					  has_modules());
}

static int announce_image(struct bpf_object *object)
{
	struct landmarks found = read_landmarks("_etext");
	uint64_t start = found.text ?: found.stext;
	const uint64_t arguments[IMAGE_ARGUMENTS] = {
		[IMAGE_START] = start,
		[IMAGE_SIZE] = found.etext - start,
		[IMAGE_OFFSET] = found.text ? 0 : KERNEL_STEXT_OFFSET,
	};

	if (!start || found.etext <= start)
		return -ENOENT;
	return object_run(object_program_fd(object, "note_image"), arguments, IMAGE_ARGUMENTS);
}

static int announce_modules(struct bpf_object *object)
{
	g_autoptr(GPtrArray) names = NULL;
	int error = 0;

	if (!read_directory(MODULES, &names, NULL))
		return -ENOENT;
	ptr_array_for_each(const char, name, names) {
		g_autofree char *path = g_build_filename(MODULES, name, NULL);
		auto_fd int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

		if (fd >= 0 && !error)
			error = object_run(object_program_fd(object, "note_module"),
					   &(uint64_t){ fd }, 1);
	}
	return error;
}

int kernel_code_announce(struct bpf_object *object)
{
	return announce_image(object) ?: has_modules() ? announce_modules(object) : 0;
}

char *kernel_code_path(const struct inode_key *key, const struct kernel_path *name)
{
	g_autofree char *module = g_strndup(name->names, name->size);

	return key->number == KERNEL_IMAGE_SERIAL ? g_strdup(KERNEL_IMAGE_PATH)
						  : kernel_module_path(module);
}

static struct reader read_padded(struct reader *notes, uint32_t size)
{
	struct reader field = read_slice(notes, size);

	read_array(notes, MIN(-size % NOTE_ALIGNMENT, notes->left), 1);
	return field;
}

/* From a file of ELF notes; or NULL. */
static char *read_build_id(const char *path)
{
	g_autofree char *contents = NULL;
	size_t size = 0;

	g_file_get_contents(path, &contents, &size, NULL);
	for (struct reader notes = { (const uint8_t *)contents, size }; notes.left;) {
		Elf64_Nhdr header = read_as(&notes, Elf64_Nhdr);
		struct reader owner = read_padded(&notes, header.n_namesz);
		struct reader id = read_padded(&notes, header.n_descsz);

		if (header.n_type == NT_GNU_BUILD_ID && owner.left == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(owner.next, ELF_NOTE_GNU, owner.left) && id.left &&
		    id.left <= BUILD_ID_MAX_BYTES)
			return hex_encode(id.next, id.left);
	}
	return NULL;
}

int kernel_code_identify(int check_fd, const struct inode_key *key, const char *path,
			 struct binary **binary)
{
	bool is_image = key->number == KERNEL_IMAGE_SERIAL;
	const char *name = basename(path);
	g_autofree char *notes = is_image
					 ? g_strdup("/sys/kernel/notes")
					 : g_strdup_printf(MODULES "/%.*s/notes/.note.gnu.build-id",
							   (int)strcspn(name, "."), name);
	g_autofree char *build_id = read_build_id(notes);

	/* Another build of the module may have taken its name since the sample. */
	if (!build_id || object_run(check_fd, &(uint64_t){ key->number }, 1) <= 0)
		return -ESTALE;
	*binary = binary_create(path);
	(*binary)->build_id = g_steal_pointer(&build_id);
	(*binary)->kernel_path = g_strdup(path);
	(*binary)->is_program = is_image;
	return 0;
}
