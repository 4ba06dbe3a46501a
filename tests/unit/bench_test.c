/* What bench_run() promises to a caller that goes on afterwards. */
#include "bench/bench.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/json.h"
#include "unit.h"

/* It fails if it runs while the marker file has the name of another command. */
#define CHECKER(own) \
	"i=0; while [ $((i += 1)) -lt 60000 ]; do [ -e \"$TURN\"/" own " ] || exit 9; done"

struct stage {
	char *directory;
	unsigned int current;
	unsigned int calls;
	unsigned int signal_at;
};

static bool rename_marker(void *context, unsigned int command, GError **error)
{
	struct stage *stage = context;
	g_autofree char *old = g_strdup_printf("%s/%u", stage->directory, stage->current);
	g_autofree char *new = g_strdup_printf("%s/%u", stage->directory, command);

	stage->current = command;
	stage->calls++;
	return !rename(old, new) || fail_with(error, "cannot rename");
}

static void each_command_sees_only_what_was_prepared_for_it(void **state)
{
	skip_if_emulated("the emulator has no subreapers");

	g_autofree char *directory = g_dir_make_tmp(NULL, NULL);
	g_autofree char *marker = g_strdup_printf("%s/0", directory);
	struct stage stage = { directory };
	const struct bench_plan plan = {
		(const char *[]){ "(" CHECKER("0") ") && :", "timeout 600 sh -c '" CHECKER("1") "'",
				  NULL },
		(const char *[]){ "the old build", "the new build" },
		{ .rounds = 2, .turns = true },
		rename_marker,
		.context = &stage,
	};
	json_auto_t *result = NULL;

	assert_true(g_file_set_contents(marker, "", 0, NULL));
	setenv("TURN", directory, true);
	assert_true(try_call(bench_run, &plan, NULL, &result));
	assert_true(stage.calls > 4);

	g_autoptr(GString) text = bench_verdict_as_text(result);

	assert_non_null(strstr(text->str, "he new build"));
	assert_true(rename_marker(&stage, 0, NULL));
	assert_int_equal(unlink(marker) || rmdir(directory), 0);
}

static bool raise_in_time(void *context, unsigned int command, GError **error)
{
	struct stage *stage = context;

	return ++stage->calls != stage->signal_at || !raise(SIGTERM);
}

static void a_signal_is_an_error_and_all_is_as_before(void **state)
{
	skip_if_emulated("the emulator has no subreapers");

	struct stage stage = { .signal_at = 5 };
	const struct bench_plan plan = { (const char *[]){ "sleep 600", "sleep 600", NULL },
					 NULL,
					 { .turns = true },
					 raise_in_time,
					 .context = &stage };
	g_autoptr(GError) error = NULL;
	cpu_set_t cpus_before, cpus_after;
	json_t *result = NULL;
	pid_t own_child = fork();

	if (!own_child)
		_exit(0);
	sched_getaffinity(0, sizeof(cpus_before), &cpus_before);
	assert_false(bench_run(&plan, NULL, &result, &error));
	assert_int_equal(bench_signal_of(error), SIGTERM);
	sched_getaffinity(0, sizeof(cpus_after), &cpus_after);
	assert_true(CPU_EQUAL(&cpus_before, &cpus_after));
	assert_true(signal(SIGTERM, SIG_DFL) == SIG_DFL);
	assert_int_equal(wait(NULL), own_child);
	assert_int_equal(wait(NULL), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_command_sees_only_what_was_prepared_for_it),
		cmocka_unit_test(a_signal_is_an_error_and_all_is_as_before),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
