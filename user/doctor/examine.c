/* All the checks of one binary, and of its profile. */
#include <string.h>

#include "base/shell.h"
#include "doctor/steps.h"
#include "format/pprof_reader.h"
#include "input/operand.h"
#include "store/store.h"

/* What --profile turned out to be. */
struct given {
	const char *path;
	struct operand *operand;
	struct input *input; /* if it is counts */
	GError *error;	     /* if it cannot be read */
};

static void given_deinit(struct given *given)
{
	input_destroy(given->input);
	operand_destroy(given->operand);
	g_clear_error(&given->error);
}

/* Returns whether there are any for the binary. */
static bool examine_counts(struct diagnosis *diagnosis, const struct subject *subject,
			   const struct given *given, struct build *build)
{
	if (!check_counts(diagnosis, subject, given->operand->name, given->input, build))
		return false;
	check_reach_of_counts(diagnosis, subject, build->counts);
	return true;
}

static void examine_file(struct diagnosis *diagnosis, const struct subject *subject,
			 const struct given *given)
{
	struct profile_file *file = given->operand->file;

	check_profile(diagnosis, subject, given->path, file);
	if ((file->format == &format_gcc) == (subject->reader.kind == COMPILER_GCC))
		check_reach(diagnosis, subject, file->profile);
}

/* Returns whether it is a file that a compiler could take as it is. */
static bool examine_profile(struct diagnosis *diagnosis, struct subject *subject,
			    const struct given *given, struct build *build)
{
	bool is_file = g_file_test(given->path, G_FILE_TEST_IS_REGULAR);
	bool can_reread = is_file || g_file_test(given->path, G_FILE_TEST_IS_DIR);

	if (given->input)
		subject->counts = examine_counts(diagnosis, subject, given, build) && can_reread
					  ? given->path
					  : NULL;
	else if (subject->reader.kind == COMPILER_GO && is_file)
		check_go_profile(diagnosis, subject, given->path);
	else if (given->error)
		diagnosis_add(diagnosis, "profile-format", FINDING_ERROR, "%s",
			      given->error->message);
	else if (given->operand->kind == OPERAND_BINARY)
		finding_fix_by_recording(diagnosis_add(diagnosis, "profile-format", FINDING_ERROR,
						       "%s is a binary, not a profile.",
						       given->operand->name),
					 subject);
	else
		examine_file(diagnosis, subject, given);
	return is_file && !given->input;
}

/* Like a shell, this looks for a bare name on PATH; but a file of that name comes first. */
static char *find_binary(const char *name)
{
	bool is_path = strchr(name, '/') || g_file_test(name, G_FILE_TEST_EXISTS);

	return (is_path ? NULL : g_find_program_in_path(name)) ?: g_strdup(name);
}

/* Whether it is something that --profile takes. A pipe is left unread. */
static bool is_profile(const char *path)
{
	auto_ptr(operand) operand = NULL;
	auto_ptr(store) store = store_create(path, NULL);

	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return store_has(store, STORE_COUNTS);
	if (operand_open(path, &operand, NULL))
		return operand->kind != OPERAND_BINARY;

	g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
	g_autoptr(GBytes) bytes = file ? g_mapped_file_get_bytes(file) : NULL;

	return bytes && g_bytes_get_size(bytes) && pprof_is_likely(bytes);
}

static bool open_binary(const char *name, struct binary **binary, GError **error)
{
	g_autofree char *path = find_binary(name);
	g_autofree char *word = shell_word(path);

	if (is_profile(path))
		return fail_with(error,
				 "%s is a profile or counts, not a binary. Check it against its "
				 "program: spgo-bpf doctor ELF --profile %s",
				 path, word);
	return binary_open(path, binary, error) && binary_check_code(*binary, error);
}

bool examine_binary(struct diagnosis *diagnosis, const char *name,
		    const struct input_options *options, unsigned int gcc_version,
		    const struct listener *listener, GError **error)
{
	__attribute__((cleanup(given_deinit))) struct given given = {
		options->names->len ? options->names->pdata[0] : NULL
	};
	auto_ptr(input) surroundings = input_create(options, listener);
	auto_ptr(build) build = build_create(NULL, NULL);

	if (!open_binary(name, &build->binary, error))
		return false;
	if (given.path && operand_open(given.path, &given.operand, &given.error) &&
	    given.operand->kind == OPERAND_COUNTS)
		input_open_one(options, given.operand->path, NULL, &given.input, &given.error);
	build_find_debug_files(given.input ?: surroundings, build->binary);

	auto_ptr(traits) traits = traits_examine(build->binary, options->threads);
	g_autofree char *output = steps_output(given.path);
	struct subject subject = { build->binary,   traits,	      traits->compiler,
				   &options->debug, options->threads, output };

	if (build->binary->kernel_path && traits->compiler.kind != COMPILER_CLANG)
		subject.reader = (struct compiler){ COMPILER_CLANG };
	if (gcc_version)
		subject.reader = (struct compiler){ COMPILER_GCC, gcc_version };
	check_binary(diagnosis, &subject);

	bool is_usable = given.path && examine_profile(diagnosis, &subject, &given, build) &&
			 diagnosis_status(diagnosis) != FINDING_ERROR;

	steps_add(diagnosis, &subject, is_usable ? given.path : NULL);
	return true;
}
