/* A sample takes the cells with the smallest keys u / w, where w is a cell's importance and u is
 * spread evenly over 0 to 1. With t the next key, a cell is taken with the chance min(1, w t), and
 * its tracer gets its mass divided by that. Neighbouring cells have u far apart, so the tracers
 * cover the mesh more evenly than random ones would. */
#include "core/region.h"
#include "core/sum.h"
#include "io/mesh/run.h"
#include "mapper/scatter.h"
#include "mapper/tracing/seeds.h"
#include "mapper/tracing/selection.h"

#include <inttypes.h>
#include <iontrace/constants.h>
#include <math.h>

/* Gas above this temperature gets this share of a sample. */
static const double HOT_K = 1e5, HOT_SHARE = 0.9;

/* A cell's importance is the mean of its shares of these, among the hot cells or the cold. */
enum { BY_NUMBER, BY_MASS, BY_EMISSION_MEASURE, MEASURES };

enum { KEY_DIGITS = 1 << 16 };

typedef struct {
    const itr_input *input;
    itr_flow *flow;
    const itr_condition *where;
    itr_rows own;              /* of the leaves' cells, laid end to end */
    double total[2][MEASURES]; /* [hot] */
} seeding;

/* The seed for one of this rank's cells, and its u. False if trace.where leaves the cell out. */
static bool seed_of(const seeding *job, size_t own_cell, itr_mesh_seed *seed, double *u)
{
    /* Powers of 1/g, where g^(d+1) = g + 1 in d dimensions. */
    static const double steps[3][3] = {
        {0.6180339887}, {0.7548776662, 0.5698402910}, {0.8191725134, 0.6710436067, 0.5497004779}};
    const itr_mesh_layout *layout = job->flow->layout;
    const int64_t taken = job->own.first + (int64_t)own_cell;
    const int64_t ordinal =
        taken + taken / ITR_MESH_READ_CELLS * job->input->skipped_tiles * ITR_MESH_READ_CELLS;
    const int64_t index = ordinal / itr_mesh_block_cells(layout);
    int64_t rest = ordinal % itr_mesh_block_cells(layout);
    const itr_mesh_leaf *leaf = itr_flow_leaf(job->flow, index);
    *seed = (itr_mesh_seed){.cell = leaf->first_cell + rest};
    double at[3] = {0}, lower[3] = {0}, upper[3] = {0}, sides = 1;
    double phase = (double)(itr_tag_hash(index + 1) >> 11) * 0x1p-53;
    for (int axis = 0; axis < layout->dimensions; rest /= layout->cells[axis++]) {
        const int cell = (int)(rest % layout->cells[axis]);
        lower[axis] = itr_mesh_face(leaf, layout->cells, axis, cell);
        upper[axis] = itr_mesh_face(leaf, layout->cells, axis, cell + 1);
        phase += cell * steps[layout->dimensions - 1][axis];
        seed->point.position[axis] = (float)(at[axis] = (lower[axis] + upper[axis]) / 2);
        sides *= upper[axis] - lower[axis];
    }
    const itr_gas gas = seed->point.gas = itr_flow_cell(job->flow, seed->cell, at);
    seed->mass = gas.density * (sides * itr_cell_weight(&job->flow->coordinates, lower, upper));
    seed->hot = gas.temperature > HOT_K;
    *u = phase - (double)(int64_t)phase;
    return !job->where || itr_selection_holds(job->where, &job->flow->coordinates, at, &gas);
}

static double measure_of(const itr_mesh_seed *seed, int measure)
{
    return measure == BY_NUMBER ? 1
                                : seed->mass * (measure == BY_MASS ? 1 : seed->point.gas.density);
}

static double importance(const seeding *job, const itr_mesh_seed *seed)
{
    double sum = 0;
    for (int measure = 0; measure < MEASURES; measure++)
        sum += measure_of(seed, measure) / job->total[seed->hot > 0][measure];
    return sum * (seed->hot ? HOT_SHARE : 1 - HOT_SHARE);
}

static itr_status add_up(seeding *job, itr_error *err)
{
    itr_sum sums[2][MEASURES] = {0};
    itr_mesh_seed seed;
    double u;
    for (size_t i = 0; i < job->own.count; i++)
        if (seed_of(job, i, &seed, &u))
            for (int measure = 0; measure < MEASURES; measure++)
                itr_sum_add(&sums[seed.hot > 0][measure], measure_of(&seed, measure));
    ITR_TRY(itr_team_agree(job->input->team, itr_flow_status(job->flow, err), err));
    for (int hot = 0; hot < 2; hot++) {
        itr_sum_ranks(job->input->team, sums[hot], MEASURES);
        for (int measure = 0; measure < MEASURES; measure++)
            job->total[hot][measure] = itr_sum_value(&sums[hot][measure]);
    }
    return ITR_OK;
}

/* The bits of positive floats are in the order of their values. */
typedef union {
    float value;
    uint32_t bits;
} key;

/* The key of all ranks' that has `wanted` before it, found 16 bits at a time. */
static key threshold(const seeding *job, const key *keys, int64_t wanted)
{
    g_autofree int64_t *count = g_new(int64_t, KEY_DIGITS);
    key found = {0};
    for (int shift = 16; shift >= 0; shift -= 16) {
        memset(count, 0, KEY_DIGITS * sizeof *count);
        for (size_t i = 0; i < job->own.count; i++)
            count[keys[i].bits >> shift & (KEY_DIGITS - 1)] +=
                shift || keys[i].bits >> 16 == found.bits >> 16;
        itr_team_reduce(job->input->team, count, KEY_DIGITS, MPI_INT64_T, MPI_SUM);
        uint32_t digit = 0;
        while (digit < KEY_DIGITS - 1 && count[digit] <= wanted)
            wanted -= count[digit++];
        found.bits |= digit << shift;
    }
    return found;
}

/* Scale the masses so that the hot gas and the cold each keep theirs, or together if one has no
 * seed. */
static void keep_masses(const seeding *job, GArray *seeds)
{
    itr_mesh_seed *seed = (itr_mesh_seed *)seeds->data;
    itr_sum sums[2] = {0};
    for (guint i = 0; i < seeds->len; i++)
        itr_sum_add(&sums[seed[i].hot > 0], seed[i].mass);
    itr_sum_ranks(job->input->team, sums, 2);
    const double held[] = {itr_sum_value(&sums[0]), itr_sum_value(&sums[1])};
    for (guint i = 0; i < seeds->len; i++) {
        const int hot = seed[i].hot > 0;
        seed[i].mass *=
            (job->total[hot][BY_MASS] + (held[!hot] > 0 ? 0 : job->total[!hot][BY_MASS])) /
            held[hot];
    }
}

static void take_sample(const seeding *job, int64_t wanted, GArray *seeds)
{
    g_autofree key *keys = g_new(key, job->own.count + 1);
    itr_mesh_seed seed;
    double u;
    for (size_t i = 0; i < job->own.count; i++)
        keys[i].value = seed_of(job, i, &seed, &u) ? (float)(u / importance(job, &seed)) : INFINITY;
    const key next = threshold(job, keys, wanted);
    for (size_t i = 0; i < job->own.count; i++)
        if (keys[i].bits < next.bits && seed_of(job, i, &seed, &u)) {
            seed.mass /= fmin(1, importance(job, &seed) * next.value);
            g_array_append_val(seeds, seed);
        }
    keep_masses(job, seeds);
}

itr_status itr_seed_cells(const itr_input *input, itr_flow *flow, GArray *seeds, itr_error *err)
{
    g_autoptr(itr_condition) where = NULL;
    ITR_TRY(itr_selection_parse(input->settings, "trace.where", &where, err));
    const int64_t all = flow->layout->leaves->len * itr_mesh_block_cells(flow->layout);
    const int64_t period =
        (input->skipped_tiles + INT64_C(1)) * ITR_MESH_READ_CELLS; /* see itr_input_skim */
    const int64_t taken =
        all / period * ITR_MESH_READ_CELLS + MIN(all % period, ITR_MESH_READ_CELLS);
    seeding job = {input, flow, where, .own = itr_even_rows(input->team, taken)};
    const int64_t wanted = itr_settings_integer(input->settings, "trace.tracers");
    const size_t most_seeds = MIN(job.own.count, (size_t)wanted);
    const bool fits =
        most_seeds < G_MAXINT && itr_memory_allows(job.own.count * (sizeof(itr_gas) + sizeof(key)) +
                                                   most_seeds * sizeof(itr_mesh_seed));
    ITR_TRY(itr_team_agree(input->team, fits ? ITR_OK : itr_fail(err, ITR_OUT_OF_MEMORY), err));
    ITR_TRY(add_up(&job, err));
    const int64_t cells = (int64_t)(job.total[0][BY_NUMBER] + job.total[1][BY_NUMBER]);
    const double mass = job.total[0][BY_MASS] + job.total[1][BY_MASS];
    if (cells == 0)
        return itr_fail(err, "%s: has no cell that meets trace.where", flow->dump->path);
    itr_report_number(input->report, "trace.mass", mass);
    if (cells > wanted) {
        take_sample(&job, wanted, seeds);
        itr_report_say(input->report, ITR_ASSUMED,
                       "The tracers are a sample of %" PRId64
                       " cells, and keep their %.5g Msun (trace.tracers).",
                       cells, mass / ITR_SOLAR_MASS_G);
        return ITR_OK;
    }
    itr_mesh_seed seed;
    double u;
    for (size_t i = 0; i < job.own.count; i++)
        if (seed_of(&job, i, &seed, &u))
            g_array_append_val(seeds, seed);
    itr_report_say(input->report, ITR_READ,
                   "Each leaf cell%s has a tracer, with its mass: %.5g Msun in all.",
                   where ? " that meets trace.where" : "", mass / ITR_SOLAR_MASS_G);
    return ITR_OK;
}
