#include "record/sample/path_filter.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "binary/kernel.h"

struct rule {
	char *glob;	     /* as it was typed */
	GPtrArray *patterns; /* for fnmatch(3); for the whole path if the glob has a slash */
	bool has_matched;
};

struct path_filter {
	GArray *include; /* struct rule */
	GArray *exclude;
};

static void rule_clear(void *pointer)
{
	struct rule *rule = pointer;

	g_free(rule->glob);
	g_ptr_array_unref(rule->patterns);
}

/* The kernel reports paths without links, so what is in /lib must also be sought in /usr/lib. */
static void add_without_links(GPtrArray *patterns, const char *glob)
{
	const char *wildcard = strpbrk(glob, "*?[");
	const char *rest = wildcard ? memrchr(glob, '/', wildcard - glob) : strchr(glob, '\0');
	g_autofree char *literal = rest ? g_strndup(glob, rest - glob) : NULL;
	char real[PATH_MAX];

	if (literal && realpath(literal, real))
		g_ptr_array_add(patterns, g_strconcat(real, rest, NULL));
}

static struct rule make_rule(const char *glob)
{
	GPtrArray *patterns = owning_list_create();
	size_t length = strlen(glob);
	g_autofree char *path = g_strndup(glob, length - g_str_has_suffix(glob, "/"));

	if (!strchr(glob, '/')) {
		g_ptr_array_add(patterns, g_strdup(glob));
		/* libz.so.1 and python3 are links to libz.so.1.2.13 and python3.11. */
		g_ptr_array_add(patterns, g_strconcat(glob, ".[0-9]*", NULL));
	} else if (kernel_owns_path(glob)) {
		/* Its brackets are no set of letters. */
		g_ptr_array_add(patterns, g_strconcat("\\", path, NULL));
	} else {
		g_ptr_array_add(patterns, g_strconcat(glob[0] == '/' ? "" : "*/", path, NULL));
		add_without_links(patterns, path);
	}
	return (struct rule){ g_strdup(glob), patterns };
}

static GArray *make_rules(const GPtrArray *globs)
{
	GArray *rules = array_create(struct rule);

	g_array_set_clear_func(rules, rule_clear);
	for (size_t i = 0; globs && i < globs->len; i++) {
		struct rule rule = make_rule(globs->pdata[i]);

		g_array_append_val(rules, rule);
	}
	return rules;
}

struct path_filter *path_filter_create(const GPtrArray *include, const GPtrArray *exclude)
{
	struct path_filter *filter = g_new(struct path_filter, 1);

	*filter = (struct path_filter){ make_rules(include), make_rules(exclude) };
	return filter;
}

void path_filter_destroy(struct path_filter *filter)
{
	if (!filter)
		return;
	g_array_unref(filter->include);
	g_array_unref(filter->exclude);
	g_free(filter);
}

static bool rule_matches(const struct rule *rule, const char *path)
{
	const char *subject = strchr(rule->glob, '/') ? path : basename(path);

	ptr_array_for_each(const char, pattern, rule->patterns) {
		if (!fnmatch(pattern, subject, FNM_LEADING_DIR))
			return true;
	}
	return false;
}

static bool any_matches(GArray *rules, const char *path)
{
	bool any = false;

	array_for_each(struct rule, rule, rules) {
		if (rule_matches(rule, path))
			any = rule->has_matched = true;
	}
	return any;
}

bool path_filter_admits(struct path_filter *filter, const char *path)
{
	return (!filter->include->len || any_matches(filter->include, path)) &&
	       !any_matches(filter->exclude, path);
}

void path_filter_warn_of_unmatched(const struct path_filter *filter)
{
	array_for_each(const struct rule, rule, filter->include) {
		if (!rule->has_matched)
			log_warning("--include %s matched no binary of the target. /proc/PID/maps "
				    "shows their paths.",
				    rule->glob);
	}
}
