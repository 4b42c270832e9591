#include "pipeline/balance/balance.h"

#include "core/text.h"
#include "pipeline/balance/evidence.h"
#include "pipeline/balance/migration.h"
#include "pipeline/balance/moves.h"

#include <math.h>
#include <omp.h>

#define SHORTEST_SPAN_S 0.05  /* many of the system's time slices */
#define FIRST_BYTES_PER_S 1e9 /* of a move, until one has been timed */
#define LEAST_SAVING 0.03
#define LEAST_RETURN 2.0 /* on the time that a move takes */
#define LEAST_READ 0.1   /* of an even part, so that a rank's speed still shows */
#define KEPT 0.75F       /* of past times, from one span to the next */
#define GLARING 1.25     /* a rank's time, over the mean */

const itr_setting itr_balance_settings[] = {
    {.key = "run.balance",
     .type = ITR_CHOICE,
     .fallback = "auto",
     .choices = "auto|off|random",
     .help = "Move tracers from ranks that the others wait for, when it pays. The results are the "
             "same. random moves some after every block, for testing."},
    {.key = "run.balance_limit",
     .type = ITR_NUMBER,
     .fallback = "2",
     .least = 1,
     .most = INFINITY,
     .help = "The most tracers, and so memory, that balancing gives a rank, as a multiple of an "
             "even share."},
    {0},
};

struct itr_balance {
    itr_input *input;
    itr_reducer_set *reducer_set;
    itr_exchange *exchange;
    itr_team team;
    bool automatic, random, due;
    bool suspect; /* the first span was so uneven that the second should not wait */
    double limit;
    double move_s; /* what a move takes, for each tracer of the run */

    itr_region effort; /* see itr_reducer_set_reduce */
    double span_s, span_snapshots;
    double read_part, read_s; /* this rank's part of the reading, and its time since that was set */
    itr_evidence *evidence;
    double *load;                      /* [rank], while a move is due */
    double recent_s, recent_snapshots; /* on the slowest rank; solvers work in bursts */

    double slowest_s, mean_s; /* summed over spans */
    double moves, moved_buckets, moved_tracers;
};

itr_balance *itr_balance_create(itr_input *input, itr_reducer_set *reducer_set,
                                itr_exchange *exchange)
{
    const itr_settings *settings = itr_reducer_set_setup(reducer_set)->settings;
    itr_team team = itr_exchange_team(exchange);
    itr_balance *balance = g_new(itr_balance, 1);
    *balance = (itr_balance){
        .input = input,
        .reducer_set = reducer_set,
        .read_part = 1.0 / team.size,
        .exchange = exchange,
        .team = team,
        .automatic = team.size > 1 && itr_settings_is(settings, "run.balance", "auto"),
        .random = team.size > 1 && itr_settings_is(settings, "run.balance", "random"),
        .limit = itr_settings_number(settings, "run.balance_limit"),
        .evidence = itr_evidence_create(team.size),
        .load = g_new0(double, team.size)};
    const itr_reducer_shape *shape;
    const char *name;
    for (int r = 0; (shape = itr_reducer_set_shape(reducer_set, r, &name)); r++)
        balance->move_s += (double)shape->state_bytes / FIRST_BYTES_PER_S / team.size;
    return balance;
}

void itr_balance_free(itr_balance *balance)
{
    if (!balance)
        return;
    itr_region_clear(&balance->effort);
    itr_evidence_free(balance->evidence);
    g_free(balance->load);
    g_free(balance);
}

void itr_balance_reset(itr_balance *balance)
{
    itr_region_clear(&balance->effort);
    itr_evidence_free(balance->evidence);
    balance->evidence = itr_evidence_create(balance->team.size);
    balance->span_s = balance->span_snapshots = 0;
    balance->due = false;
}

static float *effort_of(itr_balance *balance, size_t tracers)
{
    return itr_region_reserve(&balance->effort, (tracers / ITR_EFFORT_SLOTS + 1) * sizeof(float));
}

itr_status itr_balance_reduce(itr_balance *balance, const itr_block *block, itr_error *err)
{
    float *effort = balance->automatic ? effort_of(balance, block->tracers) : NULL;
    if (effort && balance->span_snapshots == 0)
        for (size_t i = 0; i * ITR_EFFORT_SLOTS < block->tracers; i++)
            effort[i] *= KEPT;
    double started = omp_get_wtime();
    itr_status status =
        itr_reducer_set_reduce(balance->reducer_set, block, balance->exchange, effort, err);
    balance->span_s += omp_get_wtime() - started;
    balance->span_snapshots += block->snapshots;
    return status;
}

void itr_balance_count_reading(itr_balance *balance, double seconds)
{
    balance->read_s += seconds;
}

/* Where moves take long, so does the evidence for one. */
bool itr_balance_has_span(const itr_balance *balance, int64_t tracers)
{
    return balance->random ||
           balance->span_s >= MAX(SHORTEST_SPAN_S, balance->move_s * (double)tracers / 2);
}

/* Collective: end a span, and give all ranks' seconds in it. */
static double *end_span(itr_balance *balance)
{
    itr_team team = balance->team;
    double *seconds = itr_team_collect(team, balance->span_s), slowest = 0;
    for (int rank = 0; rank < team.size; rank++) {
        slowest = MAX(slowest, seconds[rank]);
        balance->mean_s += seconds[rank] / team.size;
    }
    balance->slowest_s += slowest;
    balance->recent_s = KEPT * balance->recent_s + slowest;
    balance->recent_snapshots = KEPT * balance->recent_snapshots + balance->span_snapshots;
    balance->span_s = balance->span_snapshots = 0;
    return seconds;
}

void itr_balance_compare(itr_balance *balance)
{
    bool first = balance->mean_s == 0;
    g_autofree double *seconds = end_span(balance);
    balance->suspect =
        balance->automatic && first && balance->slowest_s > GLARING * balance->mean_s;
    if (balance->automatic && !balance->due)
        balance->due = itr_evidence_add(balance->evidence, seconds, balance->load);
    balance->due |= balance->random;
}

bool itr_balance_is_due(const itr_balance *balance)
{
    return balance->due || balance->suspect;
}

/* Collective. Tracers that were not timed one slice at a time count alike. */
static itr_bucket_load *weigh_buckets(itr_balance *balance, const itr_block *block)
{
    itr_bucket_load *buckets = g_new0(itr_bucket_load, ITR_BUCKETS);
    const float *effort = effort_of(balance, block->tracers);
    for (size_t slot = 0; slot < block->tracers; slot++) {
        itr_bucket_load *bucket = &buckets[itr_bucket_of(block->tag[slot])];
        bucket->tracers++;
        bucket->effort += effort[0] > 0 ? effort[slot / ITR_EFFORT_SLOTS] : 1;
    }
    itr_team_reduce(balance->team, buckets, 2 * ITR_BUCKETS, MPI_DOUBLE, MPI_SUM);
    return buckets;
}

static bool plan_pays(const itr_balance *balance, const itr_bucket_load *buckets, double tracers,
                      int64_t to_come, int *owner)
{
    double saving =
        itr_plan_moves(buckets, balance->load, balance->team.size, balance->limit, owner);
    double to_come_s = balance->recent_s / balance->recent_snapshots * (double)to_come;
    return saving >= LEAST_SAVING && saving * to_come_s >= LEAST_RETURN * balance->move_s * tracers;
}

/* Some of the buckets, and at times all, go to some of the ranks. */
static void plan_at_random(int ranks, const itr_block *block, int *owner)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed((guint32)block->first_snapshot);
    double share = g_rand_double_range(dice, 0, 1.5);
    int first = g_rand_int_range(dice, 0, ranks), takers = g_rand_int_range(dice, 1, ranks + 1);
    for (int bucket = 0; bucket < ITR_BUCKETS; bucket++)
        if (g_rand_double(dice) < share)
            owner[bucket] = (first + g_rand_int_range(dice, 0, takers)) % ranks;
}

/* Add a plan to the totals, and give the number of tracers that it brings this rank. */
static size_t book(itr_balance *balance, const itr_bucket_load *buckets, const int *before,
                   const int *after)
{
    size_t arrivals = 0;
    balance->moves++;
    for (int bucket = 0; bucket < ITR_BUCKETS; bucket++)
        if (after[bucket] != before[bucket]) {
            balance->moved_buckets++;
            balance->moved_tracers += buckets[bucket].tracers;
            arrivals += after[bucket] == balance->team.rank ? (size_t)buckets[bucket].tracers : 0;
        }
    return arrivals;
}

/* Collective. Disks make reading times noisy, so a rank's part departs from the even one only as
 * far as both its speed of reading and the part of the tracers that it now holds do. */
static itr_status share_reading(itr_balance *balance, double held, itr_error *err)
{
    itr_team team = balance->team;
    double even = 1.0 / team.size, speed = balance->read_part / MAX(balance->read_s, 1e-9);
    double speeds = speed;
    itr_team_reduce(team, &speeds, 1, MPI_DOUBLE, MPI_SUM);
    double wish = balance->random ? held : CLAMP(speed / speeds, MIN(even, held), MAX(even, held));
    g_autofree double *wishes = itr_team_collect(team, MAX(wish, LEAST_READ * even));
    double before = 0, all = 0;
    for (int rank = 0; rank < team.size; rank++) {
        before = rank == team.rank ? all : before;
        all += wishes[rank];
    }
    balance->read_part = wishes[team.rank] / all;
    balance->read_s = 0;
    itr_portion portion = {before / all, (before + wishes[team.rank]) / all};
    return itr_team_agree(team, itr_input_apportion(balance->input, portion, err), err);
}

itr_status itr_balance_move(itr_balance *balance, itr_state state, int64_t to_come, itr_error *err)
{
    balance->suspect = false;
    if (!balance->due)
        return ITR_OK;
    balance->due = false;
    g_free(end_span(balance));
    itr_evidence_spend(balance->evidence);
    double started = omp_get_wtime(), tracers = 0;
    const itr_block *block = itr_scatter_block(state.scatter);
    g_autofree itr_bucket_load *buckets = weigh_buckets(balance, block);
    for (int bucket = 0; bucket < ITR_BUCKETS; bucket++)
        tracers += buckets[bucket].tracers;
    if (tracers == 0)
        return ITR_OK;
    const int *before = itr_scatter_owners(state.scatter);
    g_autofree int *owner = g_memdup2(before, ITR_BUCKETS * sizeof *owner);
    if (balance->random)
        plan_at_random(balance->team.size, block, owner);
    else if (!plan_pays(balance, buckets, tracers, to_come, owner))
        return ITR_OK;
    itr_region_clear(&balance->effort);
    ITR_TRY(
        itr_migrate(state, balance->exchange, owner, book(balance, buckets, before, owner), err));
    ITR_TRY(share_reading(balance, (double)block->tracers / tracers, err));
    balance->move_s = (omp_get_wtime() - started) / tracers;
    itr_team_reduce(balance->team, &balance->move_s, 1, MPI_DOUBLE, MPI_MAX);
    return ITR_OK;
}

void itr_balance_summarize(itr_balance *balance, size_t tracers, itr_report *report)
{
    itr_team team = balance->team;
    g_free(end_span(balance));
    g_autofree double *held = itr_team_collect(team, (double)tracers);
    itr_report_numbers(report, "balance.tracers_by_rank", held, team.size);
    itr_report_number(report, "balance.imbalance",
                      balance->mean_s > 0 ? balance->slowest_s / balance->mean_s : 1);
    itr_report_number(report, "balance.moves", balance->moves);
    itr_report_number(report, "balance.moved_buckets", balance->moved_buckets);
    itr_report_number(report, "balance.moved_tracers", balance->moved_tracers);
    double fewest = INFINITY, most = 0;
    for (int rank = 0; rank < team.size; rank++) {
        fewest = MIN(fewest, held[rank]);
        most = MAX(most, held[rank]);
    }
    if (balance->moves > 0)
        itr_report_say(report, ITR_SOLVED,
                       "To balance the load, %.0f tracers changed ranks in %.0f move%s; ranks "
                       "ended with %.0f to %.0f each.",
                       balance->moved_tracers, balance->moves, itr_plural((int64_t)balance->moves),
                       fewest, most);
}
