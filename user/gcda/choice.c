/* Min-sum belief propagation. The links form cycles, so the result need not be the very best. */
#include "gcda/choice.h"

#include "gcda/links.h"

#define ROUNDS 12
#define COST_OF_NO_PATH (3 * COST_OF_OPEN_END)

enum {
	SOURCE,
	TARGET,
	ENDS
};

/* A link between two different junctions. */
struct coupling {
	unsigned int labels[ENDS];
	double *beliefs[ENDS];	/* those of the junctions */
	double *messages[ENDS]; /* what it has added to them */
	float *costs;		/* for each label of the source, a row for those of the target */
};

static void coupling_clear(void *pointer)
{
	struct coupling *coupling = pointer;

	g_free(coupling->messages[SOURCE]);
	g_free(coupling->messages[TARGET]);
	g_free(coupling->costs);
}

static struct label label_at(const struct junction *junction, unsigned int index)
{
	return g_array_index(junction->labels, struct label, index);
}

static void search_from(const struct puzzle *puzzle, const struct link *link, struct label from)
{
	struct query query = link_query(puzzle, link, from);

	pathfinder_run(puzzle->finder, &query);
}

/* After search_from(). `to` is NULL for an open end. */
static double cost_to(const struct puzzle *puzzle, const struct link *link, struct label from,
		      const struct label *to)
{
	double cost = to ? fmin(pathfinder_cost(puzzle->finder, to->state),
				link_cost_of_staying(link, from, *to))
			 : INFINITY;

	return isinf(cost) ? fmin(pathfinder_cost(puzzle->finder, NULL), COST_OF_NO_PATH) : cost;
}

static double *beliefs_of(const struct puzzle *puzzle, const GPtrArray *beliefs,
			  const struct junction *junction)
{
	return beliefs->pdata[junction - puzzle_junction(puzzle, 0)];
}

static struct coupling couple(const struct puzzle *puzzle, const GPtrArray *beliefs,
			      const struct link *link)
{
	size_t rows = link->source->labels->len, columns = link->target->labels->len;
	struct coupling coupling = { { rows, columns },
				     { beliefs_of(puzzle, beliefs, link->source),
				       beliefs_of(puzzle, beliefs, link->target) },
				     { g_new0(double, rows), g_new0(double, columns) },
				     g_new(float, rows *columns) };
	float *cost = coupling.costs;

	array_for_each(const struct label, from, link->source->labels) {
		search_from(puzzle, link, *from);
		array_for_each(const struct label, to, link->target->labels)
			*cost++ = (float)cost_to(puzzle, link, *from, to);
	}
	return coupling;
}

/* For a link that has no other end. */
static void add_to_own_costs(const struct puzzle *puzzle, double *beliefs, const struct link *link)
{
	array_for_each(const struct label, from, link->source->labels) {
		search_from(puzzle, link, *from);
		*beliefs++ += cost_to(puzzle, link, *from, link->target ? from : NULL);
	}
}

static void send(const struct coupling *coupling, int receiver)
{
	int sender = !receiver;
	size_t columns = coupling->labels[TARGET];
	g_autofree double *fresh = g_new(double, coupling->labels[receiver]);
	double least = INFINITY;

	for (size_t to = 0; to < coupling->labels[receiver]; to++) {
		fresh[to] = INFINITY;
		for (size_t from = 0; from < coupling->labels[sender]; from++) {
			double cost = coupling->beliefs[sender][from] -
				      coupling->messages[sender][from] +
				      coupling->costs[receiver == TARGET ? from * columns + to
									 : to * columns + from];

			fresh[to] = MIN(fresh[to], cost);
		}
		least = MIN(least, fresh[to]);
	}
	for (size_t to = 0; to < coupling->labels[receiver]; to++) {
		coupling->beliefs[receiver][to] +=
			fresh[to] - least - coupling->messages[receiver][to];
		coupling->messages[receiver][to] = fresh[to] - least;
	}
}

static void choose_cheapest(struct junction *junction, const double *beliefs)
{
	unsigned int best = 0;

	for (unsigned int i = 0; i < junction->labels->len; i++)
		best = beliefs[i] < beliefs[best] ? i : best;
	if (junction->labels->len)
		junction->chosen = label_at(junction, best);
}

void choose_labels(struct puzzle *puzzle)
{
	g_autoptr(GPtrArray) beliefs = owning_list_create();
	g_autoptr(GArray) couplings = array_create(struct coupling);

	g_array_set_clear_func(couplings, coupling_clear);
	array_for_each(const struct junction, junction, puzzle->junctions) {
		double *own = g_new(double, junction->labels->len);

		g_ptr_array_add(beliefs, own);
		array_for_each(const struct label, label, junction->labels)
			*own++ = label->cost;
	}
	array_for_each(const struct link, link, puzzle->links) {
		if (!link->target || link->target == link->source) {
			add_to_own_costs(puzzle, beliefs_of(puzzle, beliefs, link->source), link);
		} else if (link->source->labels->len > 1 || link->target->labels->len > 1) {
			struct coupling coupling = couple(puzzle, beliefs, link);

			g_array_append_val(couplings, coupling);
		}
	}
	for (int round = 0; round < ROUNDS; round++) {
		for (unsigned int i = 0; i < couplings->len; i++) {
			const struct coupling *coupling = &g_array_index(
				couplings, struct coupling, round % 2 ? couplings->len - 1 - i : i);

			send(coupling, TARGET);
			send(coupling, SOURCE);
		}
	}
	array_for_each(struct junction, junction, puzzle->junctions)
		choose_cheapest(junction, beliefs_of(puzzle, beliefs, junction));
}
