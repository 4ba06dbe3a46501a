/*
 * Control flow is nearly a tree, so Gaussian elimination removes most rows without adding many
 * entries, as long as it takes those with the fewest first. The core that is left is the tangle of
 * calls, which elimination would fill. Conjugate gradients solve that.
 */
#include "correction/sparse.h"

#include <stdbool.h>
#include <string.h>

#define MAX_PIVOT_DEGREE 16
#define MAX_CORE_ROUNDS 60
/* Of the residual's square, against the right side's. */
#define CORE_TOLERANCE 1e-6
/* Rounding must not make a pivot vanish. */
#define LEAST_PIVOT 1e-13

#define END_OF_LIST UINT32_MAX

struct neighbour {
	uint32_t row;
	uint32_t entry;
};

/* Each entry off the diagonal has two, in turn: one in the list of each of its rows. */
struct link {
	uint32_t row; /* the other one */
	uint32_t next;
};

struct row {
	uint32_t first_link;
	uint32_t degree; /* among the rows that are left */
	bool is_eliminated;
};

struct pivot {
	uint32_t row;
	uint32_t degree;
};

struct core_entry {
	uint32_t rows[2]; /* indices into `core` */
	uint32_t entry;
};

struct sparse {
	uint32_t size;
	double *values; /* NULL until the pattern has ended */
	size_t value_count;

	/* Until then. */
	struct row *rows;
	GArray *links;
	GHashTable *entries; /* from a pair of rows */

	/* From then on. For each pivot in turn: its neighbours, and the entries between them. */
	GArray *pivots;
	GArray *neighbours;
	GArray *updates;
	GArray *core; /* uint32_t: rows */
	GArray *core_entries;
};

static unsigned int hash_pair(const void *pair)
{
	return GPOINTER_TO_SIZE(pair) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

struct sparse *sparse_create(uint32_t size)
{
	struct sparse *sparse = g_new0(struct sparse, 1);

	sparse->size = size;
	sparse->rows = g_new(struct row, size);
	for (uint32_t i = 0; i < size; i++)
		sparse->rows[i] = (struct row){ END_OF_LIST };
	sparse->links = array_create(struct link);
	sparse->entries = g_hash_table_new(hash_pair, NULL);
	sparse->pivots = array_create(struct pivot);
	sparse->neighbours = array_create(struct neighbour);
	sparse->updates = array_create(uint32_t);
	sparse->core = array_create(uint32_t);
	sparse->core_entries = array_create(struct core_entry);
	return sparse;
}

static void forget_pattern(struct sparse *sparse)
{
	g_clear_pointer(&sparse->rows, g_free);
	g_clear_pointer(&sparse->links, g_array_unref);
	g_clear_pointer(&sparse->entries, g_hash_table_unref);
}

void sparse_destroy(struct sparse *sparse)
{
	if (!sparse)
		return;
	forget_pattern(sparse);
	g_free(sparse->values);
	g_array_unref(sparse->pivots);
	g_array_unref(sparse->neighbours);
	g_array_unref(sparse->updates);
	g_array_unref(sparse->core);
	g_array_unref(sparse->core_entries);
	g_free(sparse);
}

static uint32_t entry_of_link(const struct sparse *sparse, uint32_t link)
{
	return sparse->size + link / 2;
}

static void add_link(struct sparse *sparse, uint32_t row, uint32_t other)
{
	struct link link = { other, sparse->rows[row].first_link };

	sparse->rows[row].first_link = sparse->links->len;
	sparse->rows[row].degree++;
	g_array_append_val(sparse->links, link);
}

uint32_t sparse_entry(struct sparse *sparse, uint32_t row, uint32_t column)
{
	if (row == column)
		return row;

	void *pair = GSIZE_TO_POINTER((uint64_t)MIN(row, column) << 32 | MAX(row, column));
	uint32_t entry = GPOINTER_TO_UINT(g_hash_table_lookup(sparse->entries, pair));

	if (!entry) {
		entry = entry_of_link(sparse, sparse->links->len);
		g_hash_table_insert(sparse->entries, pair, GUINT_TO_POINTER(entry));
		add_link(sparse, row, column);
		add_link(sparse, column, row);
	}
	return entry;
}

/* Appends the row's neighbours to `candidates`, since they may now have fewer of their own. */
static void plan_pivot(struct sparse *sparse, uint32_t row, GArray *candidates)
{
	struct neighbour neighbours[MAX_PIVOT_DEGREE];
	struct pivot pivot = { row };

	sparse->rows[row].is_eliminated = true;
	for (uint32_t i = sparse->rows[row].first_link; i != END_OF_LIST;) {
		const struct link *link = &g_array_index(sparse->links, struct link, i);

		if (!sparse->rows[link->row].is_eliminated)
			neighbours[pivot.degree++] =
				(struct neighbour){ link->row, entry_of_link(sparse, i) };
		i = link->next;
	}
	for (uint32_t i = 0; i < pivot.degree; i++) {
		uint32_t updates[MAX_PIVOT_DEGREE];

		for (uint32_t j = 0; j < i; j++)
			updates[j] = sparse_entry(sparse, neighbours[i].row, neighbours[j].row);
		g_array_append_vals(sparse->updates, updates, i);
		sparse->rows[neighbours[i].row].degree--;
		g_array_append_val(candidates, neighbours[i].row);
	}
	g_array_append_vals(sparse->neighbours, neighbours, pivot.degree);
	g_array_append_val(sparse->pivots, pivot);
}

static void plan_pivots(struct sparse *sparse, uint32_t max_degree)
{
	g_autoptr(GArray) candidates = array_create(uint32_t);

	for (uint32_t first = 0; first < sparse->size; first++) {
		if (sparse->rows[first].is_eliminated)
			continue;
		g_array_append_val(g_array_set_size(candidates, 0), first);
		for (unsigned int i = 0; i < candidates->len; i++) {
			uint32_t row = g_array_index(candidates, uint32_t, i);

			if (!sparse->rows[row].is_eliminated &&
			    sparse->rows[row].degree <= max_degree)
				plan_pivot(sparse, row, candidates);
		}
	}
}

static void plan_core(struct sparse *sparse)
{
	g_autofree uint32_t *places = g_new(uint32_t, sparse->size);

	for (uint32_t row = 0; row < sparse->size; row++) {
		places[row] = sparse->core->len;
		if (!sparse->rows[row].is_eliminated)
			g_array_append_val(sparse->core, row);
	}
	for (uint32_t i = 0; i < sparse->links->len; i += 2) {
		const struct link *pair = &g_array_index(sparse->links, struct link, i);
		struct core_entry entry = { { places[pair[0].row], places[pair[1].row] },
					    entry_of_link(sparse, i) };

		if (!sparse->rows[pair[0].row].is_eliminated &&
		    !sparse->rows[pair[1].row].is_eliminated)
			g_array_append_val(sparse->core_entries, entry);
	}
}

double *sparse_clear(struct sparse *sparse)
{
	if (sparse->links) {
		for (uint32_t degree = 2; degree <= MAX_PIVOT_DEGREE; degree++)
			plan_pivots(sparse, degree);
		plan_core(sparse);
		sparse->value_count = entry_of_link(sparse, sparse->links->len);
		forget_pattern(sparse);
		sparse->values = g_new(double, sparse->value_count + 1);
	}
	return memset(sparse->values, 0, sparse->value_count * sizeof(double));
}

static void eliminate(struct sparse *sparse, double *right_side)
{
	const struct neighbour *neighbours = (void *)sparse->neighbours->data;
	const uint32_t *update = (void *)sparse->updates->data;
	double *values = sparse->values;

	array_for_each(const struct pivot, pivot, sparse->pivots) {
		values[pivot->row] = MAX(values[pivot->row], LEAST_PIVOT);
		for (uint32_t i = 0; i < pivot->degree; i++) {
			double factor = values[neighbours[i].entry] / values[pivot->row];

			for (uint32_t j = 0; j < i; j++)
				values[*update++] -= factor * values[neighbours[j].entry];
			values[neighbours[i].row] -= factor * values[neighbours[i].entry];
			right_side[neighbours[i].row] -= factor * right_side[pivot->row];
		}
		neighbours += pivot->degree;
	}
}

static void substitute(const struct sparse *sparse, const double *right_side, double *solution)
{
	unsigned int end = sparse->neighbours->len;

	for (unsigned int i = sparse->pivots->len; i--;) {
		const struct pivot *pivot = &g_array_index(sparse->pivots, struct pivot, i);
		double rest = right_side[pivot->row];

		for (uint32_t j = 0; j < pivot->degree; j++) {
			const struct neighbour *neighbour =
				&g_array_index(sparse->neighbours, struct neighbour, --end);

			rest -= sparse->values[neighbour->entry] * solution[neighbour->row];
		}
		solution[pivot->row] = rest / sparse->values[pivot->row];
	}
}

/* One row of the core, while conjugate gradients run. */
struct unknown {
	double diagonal;
	double value;
	double residual;
	double direction;
	double product; /* of the matrix and the direction */
};

/* Returns the product of the direction and the result. */
static double multiply_direction(const struct sparse *sparse, const double *values,
				 struct unknown *unknowns)
{
	double curvature = 0;

	for (unsigned int i = 0; i < sparse->core->len; i++)
		unknowns[i].product = unknowns[i].diagonal * unknowns[i].direction;
	array_for_each(const struct core_entry, entry, sparse->core_entries) {
		struct unknown *a = &unknowns[entry->rows[0]], *b = &unknowns[entry->rows[1]];

		a->product += *values * b->direction;
		b->product += *values++ * a->direction;
	}
	for (unsigned int i = 0; i < sparse->core->len; i++)
		curvature += unknowns[i].product * unknowns[i].direction;
	return curvature;
}

/* Goes along the direction, and returns the square of the residual, scaled by the diagonal. */
static double advance(struct unknown *unknowns, size_t count, double step)
{
	double error = 0;

	for (struct unknown *unknown = unknowns; unknown < unknowns + count; unknown++) {
		unknown->value += step * unknown->direction;
		unknown->residual -= step * unknown->product;
		error += unknown->residual * unknown->residual / unknown->diagonal;
	}
	return error;
}

static void solve_core(const struct sparse *sparse, const double *right_side, double *solution)
{
	const uint32_t *rows = (void *)sparse->core->data;
	size_t count = sparse->core->len;
	g_autofree struct unknown *unknowns = g_new(struct unknown, count);
	g_autofree double *values = g_new(double, sparse->core_entries->len);

	for (unsigned int i = 0; i < sparse->core_entries->len; i++)
		values[i] = sparse->values[g_array_index(sparse->core_entries, struct core_entry, i)
						   .entry];
	for (size_t i = 0; i < count; i++)
		unknowns[i] = (struct unknown){ MAX(sparse->values[rows[i]], LEAST_PIVOT),
						.residual = right_side[rows[i]],
						.direction = solution[rows[i]] };
	multiply_direction(sparse, values, unknowns);

	double goal = CORE_TOLERANCE * advance(unknowns, count, 0);
	double error = advance(unknowns, count, 1), momentum = 0;

	for (int round = 0; round < MAX_CORE_ROUNDS && error > goal; round++) {
		for (struct unknown *unknown = unknowns; unknown < unknowns + count; unknown++)
			unknown->direction = unknown->residual / unknown->diagonal +
					     momentum * unknown->direction;

		double curvature = multiply_direction(sparse, values, unknowns), before = error;

		if (curvature <= 0)
			break;
		error = advance(unknowns, count, error / curvature);
		momentum = error / before;
	}
	for (size_t i = 0; i < count; i++)
		solution[rows[i]] = unknowns[i].value;
}

void sparse_solve(struct sparse *sparse, double *right_side, double *solution)
{
	eliminate(sparse, right_side);
	if (sparse->core->len)
		solve_core(sparse, right_side, solution);
	substitute(sparse, right_side, solution);
}
