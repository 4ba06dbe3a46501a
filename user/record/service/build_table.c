#include "record/service/build_table.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/hex.h"
#include "base/log.h"
#include "store/lock.h"
#include "store/recovery.h"
#include "store/store.h"

#define HOUR_NS ((int64_t)(3600 * NS_PER_SECOND))
#define SEAL_RETRY_NS (60 * NS_PER_SECOND)

static void account_destroy(void *pointer)
{
	struct account *account = pointer;

	g_free(account->build_id);
	g_free(account->path);
	g_array_unref(account->segments);
	g_free(account->profile.file);
	g_free(account->profile.link);
	g_free(account->profile.compiler);
	g_free(account->profile.use_flag);
	g_free(account->profile.caveat);
	g_free(account->profile.problem);
	counts_destroy(account->part);
	mapped_file_unref(account->file);
	g_free(account);
}

struct ledger *ledger_create(const char *cpu_model, GTree *labels)
{
	struct ledger *ledger = g_new0(struct ledger, 1);

	arc4random_buf(ledger->run_id, sizeof(ledger->run_id));
	ledger->run_name = hex_encode(ledger->run_id, RUN_ID_BYTES);
	ledger->accounts = g_ptr_array_new_with_free_func(account_destroy);
	ledger->by_build_id = g_hash_table_new(g_str_hash, g_str_equal);
	ledger->cpu_model = cpu_model;
	ledger->labels = labels;
	ledger->presence_fd = -1;
	ledger->cooled_ns = clock_ns(CLOCK_BOOTTIME);
	ledger->saved_unix_ns = (int64_t)clock_ns(CLOCK_REALTIME);
	return ledger;
}

void ledger_destroy(struct ledger *ledger)
{
	if (!ledger)
		return;
	g_hash_table_unref(ledger->by_build_id);
	g_ptr_array_unref(ledger->accounts);
	fd_close(&ledger->presence_fd);
	g_free(ledger->run_name);
	g_free(ledger);
}

static void note_run(struct ledger *ledger)
{
	if (ledger->presence_fd >= 0 && !ledger->run_is_noted)
		ledger->run_is_noted = recovery_note_run(ledger->run_name);
}

void ledger_join_directory(struct ledger *ledger)
{
	ledger->presence_fd = presence_open();
	presence_claim(ledger->presence_fd, ledger->run_name);
	note_run(ledger);
}

static char *part_path(const struct account *account)
{
	g_autofree char *name = store_file_name(account->part);

	return g_build_filename("counts", account->build_id, name, NULL);
}

static void close_part(const struct ledger *ledger, struct account *account)
{
	g_autofree char *path = part_path(account);

	presence_release(ledger->presence_fd, path);
	counts_destroy(g_steal_pointer(&account->part));
}

/* Many files may have one build id. The account holds the best of them, or NULL. */
static void hold_file(struct account *account, struct mapped_file *file)
{
	if (account->file)
		account->file->has_account = false;
	mapped_file_unref(account->file);
	account->file = file ? mapped_file_ref(file) : NULL;
	if (file)
		file->has_account = true;
}

/* One that a target still runs can be opened at any time. */
static int worth_of(const struct mapped_file *file)
{
	return file ? 1 + mapped_file_is_open(file) + 2 * !file->is_abandoned : 0;
}

static void close_file(const struct ledger *ledger, struct account *account)
{
	presence_release(ledger->presence_fd, account->build_id);
	hold_file(account, NULL);
}

static gboolean copy_label(void *key, void *value, void *labels)
{
	g_tree_insert(labels, g_strdup(key), g_strdup(value));
	return false;
}

/* When the clock hour ends. It is fixed now, so no step of the clock can stretch it past an hour.
 */
static uint64_t end_of_hour_ns(int64_t unix_ns)
{
	int64_t left_ns = unix_ns - unix_ns % HOUR_NS + HOUR_NS - (int64_t)clock_ns(CLOCK_REALTIME);

	return clock_ns(CLOCK_BOOTTIME) + CLAMP(left_ns, 0, HOUR_NS);
}

static void open_part(const struct ledger *ledger, struct account *account, int64_t since_unix_ns)
{
	const struct binary *binary = account->file->binary;
	struct counts *counts = counts_create(account->build_id, account->path);
	struct part part = { .sequence = account->next_sequence++ };

	memcpy(part.run_id, ledger->run_id, sizeof(part.run_id));
	g_array_append_val(counts->parts, part);
	g_array_append_vals(counts->segments, binary->segments->data, binary->segments->len);
	g_tree_foreach(ledger->labels, copy_label, counts->labels);
	g_free(counts->cpu_model);
	counts->cpu_model = g_strdup(ledger->cpu_model);
	counts->is_program = binary->is_program;
	counts->start_unix_ns = counts->end_unix_ns = since_unix_ns;
	account->part = counts;
	account->seal_ns = end_of_hour_ns(since_unix_ns);
	account->opened_ns = clock_ns(CLOCK_BOOTTIME);

	g_autofree char *path = part_path(account);

	presence_claim(ledger->presence_fd, path);
}

bool ledger_clashes(struct ledger *ledger, const struct binary *binary)
{
	struct account *account = g_hash_table_lookup(ledger->by_build_id, binary->build_id);
	const GArray *segments = binary->segments;

	if (!account || (account->segments->len == segments->len &&
			 (!segments->len || !memcmp(account->segments->data, segments->data,
						    segments->len * sizeof(struct segment)))))
		return false;
	if (!account->warned_of_clash)
		log_warning("%s has the build id of %s but other code, so it is not counted. Link "
			    "with -Wl,--build-id=sha1, or record it into another directory.",
			    binary->path, account->path);
	account->warned_of_clash = true;
	return true;
}

static bool hour_is_over(const struct account *account, uint64_t now_ns)
{
	return account->part && now_ns >= account->seal_ns;
}

bool ledger_seal_is_due(const struct ledger *ledger)
{
	uint64_t now_ns = clock_ns(CLOCK_BOOTTIME);

	for (size_t i = 0; i < ledger->accounts->len; i++) {
		if (hour_is_over(ledger->accounts->pdata[i], now_ns))
			return true;
	}
	return false;
}

struct account *ledger_open(struct ledger *ledger, struct mapped_file *file, int64_t since_unix_ns)
{
	const struct binary *binary = file->binary;
	struct account *account = g_hash_table_lookup(ledger->by_build_id, binary->build_id);

	if (!account) {
		account = g_new0(struct account, 1);
		account->build_id = g_strdup(binary->build_id);
		account->path = g_strdup(binary->path);
		account->is_program = binary->is_program;
		account->segments = g_array_copy(binary->segments);
		account->next_sequence = ledger->first_sequence;
		g_ptr_array_add(ledger->accounts, account);
		g_hash_table_insert(ledger->by_build_id, account->build_id, account);
	}
	account->last_round = ledger->round;
	if (!account->file)
		presence_claim(ledger->presence_fd, account->build_id);
	if (worth_of(file) > worth_of(account->file))
		hold_file(account, file);
	if (!account->part)
		open_part(ledger, account, since_unix_ns);
	account->part->end_unix_ns =
		MAX(account->part->end_unix_ns, (int64_t)clock_ns(CLOCK_REALTIME));
	return account;
}

static bool needs_its_file(const struct account *account)
{
	const struct profile_state *profile = &account->profile;

	return account->is_refreshing ||
	       (!profile->lacks_debug_info &&
		(profile->entries != account->entries || profile->io_failed));
}

static bool has_lasted_enough(const struct ledger *ledger, const struct account *account)
{
	uint64_t now_ns = clock_ns(CLOCK_BOOTTIME);

	return hour_is_over(account, now_ns) ||
	       (ledger->longest_part_ns && now_ns - account->opened_ns >= ledger->longest_part_ns);
}

static int save_account(const struct ledger *ledger, struct account *account, bool seal)
{
	if (!account->part) {
		if (account->file && !needs_its_file(account))
			close_file(ledger, account);
		return 0;
	}

	struct part *part = &g_array_index(account->part->parts, struct part, 0);

	part->sealed = seal || has_lasted_enough(ledger, account);
	/* Samples whose walks were all void would only give `export` one more program to choose. */
	if (part->sealed && !account->entries)
		close_part(ledger, account);
	if (!account->part || (!part->sealed && account->saved_entries == account->entries))
		return 0;
	part->generation++;

	int error = store_save(".", account->part);

	if (error && hour_is_over(account, clock_ns(CLOCK_BOOTTIME)))
		account->seal_ns = clock_ns(CLOCK_BOOTTIME) + SEAL_RETRY_NS;
	if (error)
		return error;
	account->saved_samples = account->samples;
	account->saved_entries = account->entries;
	if (!part->sealed)
		return 0;
	close_part(ledger, account);
	/* Try again: debug info may have been installed, or the build become worth a copy. */
	account->profile.lacks_debug_info = false;
	return 0;
}

static void retire(struct ledger *ledger, struct account *account)
{
	ledger->unsaved_entries += account->entries - account->saved_entries;
	ledger->first_sequence = MAX(ledger->first_sequence, account->next_sequence);
	if (account->part)
		close_part(ledger, account);
	close_file(ledger, account);
	g_hash_table_remove(ledger->by_build_id, account->build_id);
	g_ptr_array_remove(ledger->accounts, account);
}

static double heat_now(const struct heat *heat, uint64_t entries)
{
	return heat->earlier + (double)(entries - heat->entries);
}

static int compare_heat(const void *a, const void *b)
{
	const struct account *first = *(struct account *const *)a;
	const struct account *second = *(struct account *const *)b;

	return COMPARE(heat_now(&second->heat, second->entries),
		       heat_now(&first->heat, first->entries));
}

static int compare_longest_quiet(const void *a, const void *b)
{
	const struct account *first = *(struct account *const *)a;
	const struct account *second = *(struct account *const *)b;

	return COMPARE(first->last_round, second->last_round) ?: compare_heat(b, a);
}

/* One that is still being counted would only come back, with one more file to its name. */
static void retire_surplus(struct ledger *ledger)
{
	if (ledger->accounts->len <= LEDGER_MOST_ACCOUNTS)
		return;

	g_autoptr(GPtrArray) accounts = ledger_by_heat(ledger);

	g_ptr_array_sort(accounts, compare_longest_quiet);
	for (size_t i = 0; i < accounts->len && ledger->accounts->len > LEDGER_MOST_ACCOUNTS; i++) {
		struct account *account = accounts->pdata[i];
		bool must_go = ledger->accounts->len > LEDGER_MOST_UNSAVED_ACCOUNTS;

		if (account->is_refreshing || (account->last_round == ledger->round && !must_go))
			continue;
		if (!save_account(ledger, account, true) || must_go)
			retire(ledger, account);
	}
}

static void cool(struct heat *heat, uint64_t entries)
{
	*heat = (struct heat){ heat_now(heat, entries) / 2, entries };
}

/* Or after a year of one build, its successor would need days to seem worth a copy. */
static void cool_hourly(struct ledger *ledger)
{
	if (clock_ns(CLOCK_BOOTTIME) - ledger->cooled_ns < HOUR_NS)
		return;
	ledger->cooled_ns = clock_ns(CLOCK_BOOTTIME);
	cool(&ledger->heat, ledger->entries);
	for (size_t i = 0; i < ledger->accounts->len; i++) {
		struct account *account = ledger->accounts->pdata[i];

		cool(&account->heat, account->entries);
	}
}

static void note_outcome(struct ledger *ledger, int error, bool last)
{
	if (ledger->save_is_failing && !error)
		log_info("saving works again%s.",
			 ledger->unsaved_entries ? "" : ", and no count was lost");
	ledger->save_is_failing = error;
	ledger->save_failures += ledger->save_is_failing;
	if (!error)
		ledger->saved_unix_ns = (int64_t)clock_ns(CLOCK_REALTIME);
	if (!error && last && ledger->run_is_noted)
		recovery_forget_run(ledger->run_name);
}

int ledger_save(struct ledger *ledger, bool last)
{
	bool is_known = !last && (ledger->save_is_failing || ledger->failure_is_known);
	int first_error = 0;

	note_run(ledger);
	for (size_t i = 0; i < ledger->accounts->len; i++) {
		log_mute(first_error || is_known);

		int error = save_account(ledger, ledger->accounts->pdata[i], last);

		first_error = first_error ?: error;
	}
	log_mute(true);
	if (!last)
		retire_surplus(ledger);
	log_mute(false);
	cool_hourly(ledger);
	ledger->round++;
	note_outcome(ledger, first_error, last);
	return first_error;
}

GPtrArray *ledger_by_heat(const struct ledger *ledger)
{
	GPtrArray *accounts = g_ptr_array_new();

	g_ptr_array_extend(accounts, ledger->accounts, NULL, NULL);
	g_ptr_array_sort(accounts, compare_heat);
	return accounts;
}

double ledger_share(const struct ledger *ledger, const struct account *account)
{
	double all = heat_now(&ledger->heat, ledger->entries);

	return all ? heat_now(&account->heat, account->entries) / all : 0;
}

bool ledger_is_incidental(const struct ledger *ledger, const struct account *account)
{
	return account->profile.is_of_packaged_library && ledger_share(ledger, account) < 0.5;
}
