/* The flag syntax that Abseil, gflags and LLVM share: one dash or two, and = or a space. */
#include "cli/converter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "cli/commands.h"
#include "cli/library_call.h"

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
static int take_flag(const struct converter *converter, char ***next, struct conversion *conversion)
{
	const char *word = *(*next)++;

	if (word[0] != '-' || !word[1])
		return log_error(-EINVAL, "%s takes only flags, and '%s' is none. See %s --help.",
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
		return log_error(-EINVAL, "spgo-bpf does not implement --%s of %s. %s", name,
				 converter->name,
				 flag ? flag->help
				      : "Leave it out; --help lists those that it does.");
	if (flag->takes_value && !value && **next)
		value = *(*next)++;
	if (!flag->takes_value)
		value = value ? true_or_false(value) : "true";
	if (!value || !*value)
		return log_error(-EINVAL, "--%s needs %s. See %s --help.", name,
				 flag->takes_value ? "a value" : "true or false", converter->name);
	return flag->action(conversion, name, value);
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
			flag->action(conversion, flag->name, flag->preset);
	}
}

static int write_profile(const struct conversion *conversion)
{
	struct spgo *spgo = conversion->spgo;

	if (spgo_add_input(spgo, conversion->input) ||
	    spgo_set(spgo, "binary", conversion->binary) ||
	    spgo_set(spgo, "format", format_name(conversion->format)) ||
	    spgo_set(spgo, "no-manifest", NULL) ||
	    (conversion->symbol_list && spgo_set(spgo, "symbol-list", NULL)))
		return EXIT_USAGE;
	return spgo_write(spgo, conversion->output);
}

static int convert(const struct converter *converter, char **words, struct conversion *conversion)
{
	conversion->format = converter->format;
	apply_presets(converter->flags, conversion);
	apply_presets(converter->shared_flags, conversion);
	while (*words) {
		if (answer_question(converter, *words))
			return EXIT_SUCCESS;
		if (take_flag(converter, &words, conversion))
			return EXIT_USAGE;
	}
	if (converter->finish && converter->finish(conversion))
		return EXIT_USAGE;
	return write_profile(conversion);
}

int converter_run(const struct converter *converter, int argc, char **argv)
{
	struct conversion conversion = { library_create() };
	int status = convert(converter, argv + 1, &conversion);

	spgo_destroy(conversion.spgo);
	return status;
}
