#include "record/ledger.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "counts/store.h"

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
	g_free(account->profile.problem);
	counts_destroy(account->part);
	mapped_file_unref(account->file);
	g_free(account);
}

struct ledger *ledger_create(const char *cpu_model, GTree *labels)
{
	struct ledger *ledger = g_new0(struct ledger, 1);

	arc4random_buf(ledger->run_id, sizeof(ledger->run_id));
	for (size_t i = 0; i < RUN_ID_BYTES; i++)
		snprintf(&ledger->run_name[2 * i], 3, "%02x", ledger->run_id[i]);
	ledger->accounts = g_ptr_array_new_with_free_func(account_destroy);
	ledger->by_build_id = g_hash_table_new(g_str_hash, g_str_equal);
	ledger->cpu_model = cpu_model;
	ledger->labels = labels;
	return ledger;
}

void ledger_destroy(struct ledger *ledger)
{
	if (!ledger)
		return;
	g_hash_table_unref(ledger->by_build_id);
	g_ptr_array_unref(ledger->accounts);
	g_free(ledger);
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

static bool hour_is_over(const struct account *account)
{
	return account->part && clock_ns(CLOCK_BOOTTIME) >= account->seal_ns;
}

bool ledger_seal_is_due(const struct ledger *ledger)
{
	for (size_t i = 0; i < ledger->accounts->len; i++) {
		if (hour_is_over(ledger->accounts->pdata[i]))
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
		g_ptr_array_add(ledger->accounts, account);
		g_hash_table_insert(ledger->by_build_id, account->build_id, account);
	}
	if (!account->file)
		account->file = mapped_file_ref(file);
	if (!account->part)
		open_part(ledger, account, since_unix_ns);
	account->part->end_unix_ns =
		MAX(account->part->end_unix_ns, (int64_t)clock_ns(CLOCK_REALTIME));
	return account;
}

static int save_account(struct account *account, bool last)
{
	if (!account->part) {
		if ((account->profile.entries == account->entries && !account->profile.io_failed) ||
		    account->profile.lacks_debug_info)
			mapped_file_unref(g_steal_pointer(&account->file));
		return 0;
	}

	struct part *part = &g_array_index(account->part->parts, struct part, 0);

	part->sealed = last || hour_is_over(account);
	if (!part->sealed && account->saved_entries == account->entries)
		return 0;
	part->generation++;

	int error = store_save(".", account->part);

	if (error && part->sealed)
		account->seal_ns = clock_ns(CLOCK_BOOTTIME) + SEAL_RETRY_NS;
	if (error)
		return error;
	account->saved_entries = account->entries;
	if (part->sealed)
		counts_destroy(g_steal_pointer(&account->part));
	return 0;
}

int ledger_save(struct ledger *ledger, bool last)
{
	int first_error = 0;

	for (size_t i = 0; i < ledger->accounts->len; i++) {
		log_mute(first_error || (ledger->save_is_failing && !last));

		int error = save_account(ledger->accounts->pdata[i], last);

		first_error = first_error ?: error;
	}
	log_mute(false);
	if (ledger->save_is_failing && !first_error)
		log_info("saving works again, and no count was lost.");
	ledger->save_is_failing = first_error;
	return first_error;
}

static int compare_heat(const void *a, const void *b)
{
	const struct account *first = *(struct account *const *)a;
	const struct account *second = *(struct account *const *)b;

	return COMPARE(second->entries, first->entries);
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
	return (double)account->entries / (double)MAX(ledger->entries, 1);
}

bool ledger_is_incidental(const struct ledger *ledger, const struct account *account)
{
	return account->profile.is_of_packaged_library && ledger_share(ledger, account) < 0.5;
}
