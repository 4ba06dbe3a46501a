/* This is getopt_long, as GOption rejects spellings like -F999 and -oapp.prof. */
#include "cli/options.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "base/suggest.h"

#define OPERAND 1
#define FIRST_LONG_CODE 256
#define HELP_COLUMN 26

struct known_option {
	const struct option_row *option;
	const struct option_group *group;
	int code; /* what getopt_long returns, which is the same for all of its spellings */
};

struct parser {
	const struct command_line *line;
	GArray *known;
	GString *letters;
};

struct questions {
	bool help;
	bool version;
};

static const struct option_row general_options[] = {
	{ "help", NULL, "show this", set_flag, offsetof(struct questions, help), 'h' },
	{ "version", NULL, "show the version", set_flag, offsetof(struct questions, version) },
	{ 0 },
};

bool set_quiet(const char *option, const char *text, void *unused, GError **error)
{
	log_set_quiet(true);
	return true;
}

static void print_options(const struct option_row *options)
{
	for (const struct option_row *option = options; option->name; option++) {
		if (!option->help)
			continue;

		int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");

		width += printf("--%s%s%s", option->name, option->value_name ? " " : "",
				option->value_name ?: "");
		printf("%*s", MAX(HELP_COLUMN - width, 2), "");
		if (option->list_values)
			printf("%s ", option->list_values());
		puts(option->help);
	}
}

static void print_help(const struct command_line *line)
{
	fputs(line->usage, stdout);
	for (const struct option_group *group = line->groups; group->rows; group++) {
		if (group->title && *group->title)
			printf("\n%s:\n", group->title);
		if (group->title)
			print_options(group->rows);
	}
	print_options(general_options);
	printf("\n%s", line->examples);
}

static void add_group(struct parser *parser, const struct option_group *group)
{
	int code = 0;

	for (const struct option_row *option = group->rows; option->name; option++) {
		if (option->letter) {
			code = (unsigned char)option->letter;
			g_string_append_printf(parser->letters, "%c%s", code,
					       option->value_name ? ":" : "");
		} else if (option->help) {
			code = FIRST_LONG_CODE + (int)parser->known->len;
		}
		g_array_append_vals(parser->known, &(struct known_option){ option, group, code },
				    1);
	}
}

static const struct known_option *find_code(const struct parser *parser, int code)
{
	array_for_each(const struct known_option, known, parser->known) {
		if (known->code == code)
			return known;
	}
	g_assert_not_reached();
}

static bool explain_bad_long_option(const struct parser *parser, const char *word, GError **error)
{
	g_autofree char *name = g_strndup(word + 2, strcspn(word + 2, "="));
	g_autoptr(GString) matches = g_string_new(NULL);
	struct suggestion suggestion = { .typed = name };

	if (optopt)
		return fail_with(error, "--%s takes no value. Leave out the = and what follows.",
				 find_code(parser, optopt)->option->name);
	array_for_each(const struct known_option, known, parser->known) {
		if (*name && g_str_has_prefix(known->option->name, name))
			g_string_append_printf(matches, "%s--%s", matches->len ? ", " : "",
					       known->option->name);
		suggestion_consider(&suggestion, known->option->name);
	}
	if (matches->len)
		return fail_with(error, "--%s is ambiguous. Write one of %s.", name, matches->str);
	if (suggestion.best)
		return fail_with(error, "there is no option --%s. Did you mean --%s?", name,
				 suggestion.best);
	return fail_with(error, "there is no option %s. See %s --help.", word,
			 parser->line->command);
}

/* The long option that `word` is, but for a dash: -format would otherwise be -f ormat. */
static const char *find_single_dashed(const struct parser *parser, const char *word)
{
	if (!word || word[0] != '-')
		return NULL;

	size_t length = strcspn(word + 1, "=");

	array_for_each(const struct known_option, known, parser->known) {
		if (strlen(known->option->name) == length &&
		    !strncmp(known->option->name, word + 1, length))
			return known->option->name;
	}
	return NULL;
}

/* An unset shell variable leaves an empty value, or the next option in the value's place. */
static bool is_missing(const struct parser *parser, const char *value)
{
	return value &&
	       (!*value || (value[0] == '-' && value[1] && strchr(parser->letters->str, value[1])));
}

static bool take(const struct parser *parser, int code, const char *word, GError **error)
{
	const struct command_line *line = parser->line;
	const char *meant = find_single_dashed(parser, word);

	if (code == OPERAND)
		return line->take_operand(NULL, optarg, line->operands, error);
	if (meant)
		return fail_with(error, "%s lacks a dash. Did you mean --%s?", word, meant);
	if (code == '?' && !g_str_has_prefix(word, "--"))
		return fail_with(error, "there is no option -%c. See %s --help.", optopt,
				 line->command);
	if (code == '?')
		return explain_bad_long_option(parser, word, error);

	const struct known_option *known = find_code(parser, code == ':' ? optopt : code);

	if (code != ':' && !is_missing(parser, optarg))
		return option_set(known->group, known->option, optarg, error);
	if (known->option->when_missing)
		return fail_with(error, "%s", known->option->when_missing);
	return fail_with(error, "--%s has no value after it. See %s --help.", known->option->name,
			 line->command);
}

static bool parse(const struct command_line *line, int argc, char **argv, GError **error)
{
	g_autoptr(GArray) known = array_create(struct known_option);
	g_autoptr(GArray) long_options = g_array_new(true, true, sizeof(struct option));
	g_autoptr(GString) letters = g_string_new("-:");
	struct parser parser = { line, known, letters };
	struct questions asked = { 0 };
	const struct option_group general = { NULL, general_options, &asked };
	int word;

	for (const struct option_group *group = line->groups; group->rows; group++)
		add_group(&parser, group);
	add_group(&parser, &general);
	array_for_each(const struct known_option, item, known) {
		struct option described = { item->option->name, !!item->option->value_name, NULL,
					    item->code };

		g_array_append_val(long_options, described);
	}

	optind = 0;
	do {
		word = MAX(optind, 1);

		int code = getopt_long(argc, argv, letters->str, (void *)long_options->data, NULL);

		if (code < 0)
			break;
		if (!take(&parser, code, argv[word], error))
			return false;
	} while (!asked.help && !asked.version);
	if (asked.help)
		print_help(line);
	if (asked.version)
		puts("spgo-bpf " SPGO_VERSION);
	if (asked.help || asked.version)
		return false;
	if (line->program && word < argc)
		*line->program = &argv[optind];
	for (int i = optind; !line->program && i < argc; i++) {
		if (!line->take_operand(NULL, argv[i], line->operands, error))
			return false;
	}
	return true;
}

bool options_parse(const struct command_line *line, int argc, char **argv, GError **error)
{
	return parse(line, argc, argv, error) || fail_for_usage(error);
}
