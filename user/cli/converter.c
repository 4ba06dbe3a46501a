/* The flag syntax that Abseil, gflags and LLVM share: one dash or two, and = or a space. */
#include "cli/converter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"

static const struct flag *find_in(const struct flag *flag, const char *name)
{
	for (; flag && flag->name; flag++) {
		g_autofree char *dashed = g_strdelimit(g_strdup(flag->name), "_", '-');

		if (!strcmp(name, flag->name) || !strcmp(name, dashed))
			return flag;
	}
	return NULL;
}

static const struct flag *find_flag(const struct converter *converter, const char *name)
{
	return find_in(converter->flags, name) ?: find_in(converter->shared_flags, name);
}

/* NULL if it is neither. */
static const char *true_or_false(const char *value)
{
	static const char *const yes[] = { "true", "t", "yes", "y", "1", NULL };
	static const char *const no[] = { "false", "f", "no", "n", "0", NULL };
	g_autofree char *lower = g_ascii_strdown(value, -1);

	if (g_strv_contains(yes, lower))
		return "true";
	return g_strv_contains(no, lower) ? "false" : NULL;
}

/* Reads the flag at `*next`, and moves past it and its value. */
static bool take_flag(const struct converter *converter, char ***next,
		      struct conversion *conversion, GError **error)
{
	const char *word = *(*next)++;

	if (word[0] != '-' || !word[1])
		return fail_with(error, "%s takes only flags, and '%s' is none. See %s --help.",
				 converter->name, word, converter->name);
	word += word[1] == '-' ? 2 : 1;

	g_autofree char *name = g_strndup(word, strcspn(word, "="));
	const char *value = word[strlen(name)] ? word + strlen(name) + 1 : NULL;
	const struct flag *flag = find_flag(converter, name);

	if (!flag && !value && g_str_has_prefix(name, "no")) {
		flag = find_flag(converter, name + strlen("no"));
		flag = flag && !flag->takes_value ? flag : NULL;
		value = "false";
	}
	if (!flag || !flag->action)
		return fail_with(
			error, "spgo-bpf does not implement --%s of %s. %s", name, converter->name,
			flag ? flag->help : "Leave it out; --help lists those that it does.");
	if (flag->takes_value && !value && **next)
		value = *(*next)++;
	if (!flag->takes_value)
		value = value ? true_or_false(value) : "true";
	if (!value || !*value)
		return fail_with(error, "--%s needs %s. See %s --help.", name,
				 flag->takes_value ? "a value" : "true or false", converter->name);
	return flag->action(name, value, (char *)conversion + flag->offset, error);
}

static void print_flags(const struct flag *flag)
{
	for (; flag && flag->name; flag++) {
		if (!flag->action || !flag->help)
			continue;
		printf("  --%-30s %s", flag->name, flag->help);
		if (flag->preset)
			printf(" (%s)", flag->preset);
		putchar('\n');
	}
}

/* Returns whether the word asked for help or for the version. */
static bool answer_question(const struct converter *converter, const char *word)
{
	const char *name = word + strspn(word, "-");

	if (name == word)
		return false;
	if (!strcmp(name, "version")) {
		printf("spgo-bpf " SPGO_VERSION ", as %s\n", converter->name);
		return true;
	}
	if (strcmp(name, "help") != 0 && strcmp(name, "h") != 0)
		return false;
	printf("Usage: spgo-bpf %s FLAG...\n\n"
	       "`spgo-bpf export` with the flags of %s. A link of that name works too.\n\n",
	       converter->name, converter->name);
	print_flags(converter->flags);
	print_flags(converter->shared_flags);
	return true;
}

static void apply_presets(const struct flag *flag, struct conversion *conversion)
{
	for (; flag && flag->name; flag++) {
		if (flag->preset)
			flag->action(flag->name, flag->preset, (char *)conversion + flag->offset,
				     NULL);
	}
}

/* As options_parse(). */
static bool parse_flags(const struct converter *converter, char **words,
			struct conversion *conversion, GError **error)
{
	conversion->request.options.format = converter->format;
	apply_presets(converter->flags, conversion);
	apply_presets(converter->shared_flags, conversion);
	while (*words) {
		if (answer_question(converter, *words) ||
		    !take_flag(converter, &words, conversion, error))
			return fail_for_usage(error);
	}
	return !converter->finish || converter->finish(conversion, error) || fail_for_usage(error);
}

int converter_run(const struct converter *converter, int argc, char **argv, GError **error)
{
	struct conversion conversion = { .uses_offsets = true };
	struct export_request *request = &conversion.request;
	struct input *input = NULL;

	export_request_init(request);
	request->manifest_is_chosen = true;
	if (parse_flags(converter, argv + 1, &conversion, error)) {
		g_ptr_array_add(request->input.names, g_strdup(conversion.input));
		g_ptr_array_add(request->input.binaries, g_strdup(conversion.binary));
		export_request_run(request, conversion.output, &log_listener, &input, error);
	}
	input_destroy(input);
	export_request_deinit(request);
	return EXIT_SUCCESS;
}
