/*
 * Walks see some code far more than its due, but both arms of a branch about alike. So raw counts
 * are weak evidence, and odds are strong. This finds the conserved flow that strays least from
 * both, by least squares, in rounds of Gauss and Newton.
 *
 * The variables are the logarithms of each node's flow and odds, which keeps flow positive even in
 * a recursion whose odds say that it never ends. Each node that others feed has one equation,
 * log(inflow) = log(flow). A round linearizes those as J step = -gap, and solves
 * (J V J' + slack) prices = gap + J pull, where `pull` is the step that the evidence alone asks
 * for, and V its variance. Then step = pull - V J' prices.
 */
#include "correction/fit.h"

#include "correction/logarithm.h"
#include "correction/mixing.h"
#include "correction/sparse.h"

/*
 * The variances of logarithms. That of a raw count is large because a block's neighbours repeat its
 * error. They are tuned with scripts/bench/accuracy.
 */
#define RAW_VARIANCE_PER_IMBALANCE 8000
#define RAW_VARIANCE_OF_ONE_SIGHTING 300
#define UNSEEN_VARIANCE 1000
#define ODDS_VARIANCE_PER_MIXING 5
/* A fraction of one sighting may come or go at any node, by a way that no walk took. */
#define SLACK_OF_ONE_SIGHTING 0.5
/* So may this much of any flow, or a long loop would follow the few exits that were seen. */
#define LEAST_SLACK 5e-4

#define MAX_ROUNDS 10
#define MAX_STEP 2
#define LEAST_ODDS 1e-12
/* Shares of all flow: that a last round moves, and that may fail to be conserved. */
#define SETTLED_SHARE 0.001
#define MAX_LEAKED_SHARE 0.05

/* The equations in which a node has a part. */
enum {
	SELF,
	FIRST_ARM,
	SECOND_ARM,
	EQUATIONS
};

struct variable {
	double pull;
	double variance;
	double slopes[EQUATIONS];
};

struct state {
	uint32_t rows[EQUATIONS];    /* a missing arm has the node's own, with a slope of 0 */
	uint32_t entries[EQUATIONS]; /* between each row and the next, in a circle */
	struct variable flow;
	struct variable odds;
};

struct fit {
	struct node *nodes;
	uint32_t count;
	struct state *states;
	struct sparse *sparse;
	struct mixing *mixing;
	double *right_side;
	double *prices;
	double raw_variance;
};

static void lay_out(struct fit *fit, uint32_t index)
{
	struct state *state = &fit->states[index];

	state->rows[SELF] = index;
	for (int arm = 0; arm < 2; arm++) {
		uint32_t head = fit->nodes[index].arms[arm];

		state->rows[FIRST_ARM + arm] = head == NO_NODE ? index : head;
	}
	for (int i = 0; i < EQUATIONS; i++)
		state->entries[i] =
			sparse_entry(fit->sparse, state->rows[i], state->rows[(i + 1) % EQUATIONS]);
}

/* Returns the share of all flow that is not conserved. */
static double sum_inflows(struct fit *fit)
{
	struct node *end = fit->nodes + fit->count;
	double leaked = 0, all = 0;

	for (struct node *node = fit->nodes; node < end; node++)
		node->inflow = 0;
	for (const struct node *node = fit->nodes; node < end; node++) {
		for (int arm = 0; arm < 2; arm++) {
			if (node->arms[arm] != NO_NODE)
				fit->nodes[node->arms[arm]].inflow += node_arm_flow(node, arm);
		}
	}
	for (const struct node *node = fit->nodes; node < end; node++) {
		leaked += node->inflow > 0 ? fabs(node->inflow - node->flow) : 0;
		all += node->flow;
	}
	return leaked / all;
}

static struct variable flow_variable(const struct fit *fit, const struct node *node)
{
	struct variable flow = { 0, UNSEEN_VARIANCE, { node->inflow > 0 ? -1 : 0 } };

	if (node->raw > 0) {
		flow.pull = portable_log(node->raw / node->flow);
		flow.variance = fit->raw_variance + RAW_VARIANCE_OF_ONE_SIGHTING / node->raw;
	}
	for (int arm = 0; arm < 2; arm++) {
		if (node->arms[arm] != NO_NODE)
			flow.slopes[FIRST_ARM + arm] =
				node_arm_flow(node, arm) / fit->nodes[node->arms[arm]].inflow;
	}
	return flow;
}

static struct variable odds_variable(const struct node *node, const struct variable *flow,
				     double mixing)
{
	if (!node_is_choice(node))
		return (struct variable){ 0 };

	double surplus = node->chosen[1] * (1 - node->odds) - node->chosen[0] * node->odds;
	struct variable odds = {
		portable_log(node->chosen[1] * (1 - node->odds) / (node->chosen[0] * node->odds)),
		1 / node->chosen[0] + 1 / node->chosen[1],
		{ 0, -node->odds * flow->slopes[FIRST_ARM],
		  (1 - node->odds) * flow->slopes[SECOND_ARM] },
	};

	/* Away from the odds that were seen, this gives the slope of the binomial likelihood. */
	if (fabs(odds.pull) > 1e-3)
		odds.variance = odds.pull / surplus;
	odds.variance += ODDS_VARIANCE_PER_MIXING * mixing;
	return odds;
}

static void add_variable(struct fit *fit, const struct state *state,
			 const struct variable *variable, double *matrix)
{
	for (int i = 0; i < EQUATIONS; i++) {
		int next = (i + 1) % EQUATIONS;
		uint32_t row = state->rows[i];
		double weighted = variable->variance * variable->slopes[i];

		fit->right_side[row] += variable->slopes[i] * variable->pull;
		matrix[row] += weighted * variable->slopes[i];
		/* On the diagonal, an entry is its own mirror image. */
		matrix[state->entries[i]] +=
			(row == state->rows[next] ? 2 : 1) * weighted * variable->slopes[next];
	}
}

static void find_prices(struct fit *fit)
{
	double *matrix = sparse_clear(fit->sparse);

	for (uint32_t i = 0; i < fit->count; i++) {
		const struct node *node = &fit->nodes[i];
		double sightings = 1 + (node->raw > 0 ? node->raw : node->flow);

		fit->right_side[i] = node->inflow > 0 ? portable_log(node->inflow / node->flow) : 0;
		matrix[i] = SLACK_OF_ONE_SIGHTING / (sightings * sightings) + LEAST_SLACK;
	}
	for (uint32_t i = 0; i < fit->count; i++) {
		struct state *state = &fit->states[i];

		state->flow = flow_variable(fit, &fit->nodes[i]);
		state->odds =
			odds_variable(&fit->nodes[i], &state->flow, mixing_at(fit->mixing, i));
		add_variable(fit, state, &state->flow, matrix);
		add_variable(fit, state, &state->odds, matrix);
	}
	sparse_solve(fit->sparse, fit->right_side, fit->prices);
}

static double step_factor(const struct fit *fit, const struct state *state,
			  const struct variable *variable)
{
	double step = variable->pull;

	for (int i = 0; i < EQUATIONS; i++)
		step -= variable->variance * variable->slopes[i] * fit->prices[state->rows[i]];
	return isnan(step) ? 1 : portable_exp(CLAMP(step, -MAX_STEP, MAX_STEP));
}

/* Returns the share of all flow that has moved. */
static double take_steps(struct fit *fit)
{
	double moved = 0, all = 0;

	for (uint32_t i = 0; i < fit->count; i++) {
		const struct state *state = &fit->states[i];
		struct node *node = &fit->nodes[i];
		double before = node->flow;

		node->flow *= step_factor(fit, state, &state->flow);
		moved += fabs(node->flow - before);
		all += node->flow + before;
		if (!node_is_choice(node))
			continue;

		double second = node->odds * step_factor(fit, state, &state->odds);

		node->odds =
			CLAMP(second / (second + (1 - node->odds)), LEAST_ODDS, 1 - LEAST_ODDS);
	}
	return moved / all;
}

bool fit_flow(struct network *network, double imbalance)
{
	const GArray *nodes = network->nodes;
	g_autofree struct state *states = g_new(struct state, nodes->len);
	g_autofree double *right_side = g_new(double, nodes->len);
	g_autofree double *prices = g_new0(double, nodes->len);
	auto_ptr(sparse) sparse = sparse_create(nodes->len);
	auto_ptr(mixing) mixing = mixing_create(network);
	struct fit fit = { (void *)nodes->data,
			   nodes->len,
			   states,
			   sparse,
			   mixing,
			   right_side,
			   prices,
			   RAW_VARIANCE_PER_IMBALANCE * imbalance };
	double moved = 1;

	for (uint32_t i = 0; i < fit.count; i++)
		lay_out(&fit, i);
	for (int round = 0; round < MAX_ROUNDS && moved > SETTLED_SHARE; round++) {
		sum_inflows(&fit);
		mixing_update(mixing);
		find_prices(&fit);
		moved = take_steps(&fit);
	}
	return sum_inflows(&fit) <= MAX_LEAKED_SHARE;
}
