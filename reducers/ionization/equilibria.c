#include "reducers/ionization/equilibria.h"

#include "cpu.h"
#include "nei/float_math.h"

#include <glib.h>
#include <math.h>

enum { NODES = 1024, LANES = 32 };
G_STATIC_ASSERT((int)LANES >= (int)ITR_MAX_Z);

/* A mean charge nearer than this to 0 or to Z is lost in the solver's errors. */
static const double MARGIN = 1e-4;

typedef struct {
    float charge[2][NODES]; /* [stays ionized] */
    float level[NODES];     /* it never falls */
} element_table;

struct itr_equilibria {
    double first_log_t, step; /* decimal logarithms */
    int count, z[ITR_MAX_Z];
    const element_table *table[ITR_MAX_Z];
    element_table own[]; /* unless the rates are built in */
};

/* Free over bound electrons. Its logarithm, the level, is nearly linear in log T even at the ends.
 */
static float odds_of(double mean_charge, int z, double margin)
{
    double charge = CLAMP(mean_charge, margin, z - margin);
    return (float)charge / (float)(z - charge);
}

static element_table *tabulate(const itr_rates *rates, int z, element_table *table)
{
    itr_rate_grid grid = itr_rates_grid(rates);
    grid.nodes = NODES;
    float level = -INFINITY;
    for (int node = 0; node < NODES; node++) {
        double settled[ITR_MAX_Z + 1];
        itr_rates_equilibrium(rates, z, itr_rate_grid_log_t(grid, node), settled);
        double charge = itr_mean_charge(settled, z);
        float own_level = itr_logf(odds_of(charge, z, MARGIN * MARGIN));
        table->level[node] = level = MAX(level, own_level);
        table->charge[false][node] = (float)charge;
        itr_remove_neutrals(settled, z);
        table->charge[true][node] = (float)itr_mean_charge(settled, z);
    }
    return table;
}

/* These are kept, for programs that solve a few tracers at a time. */
static const element_table *builtin_table(const itr_rates *rates, int z)
{
    static element_table *tables[ITR_MAX_Z + 1];
    if (g_once_init_enter(&tables[z]))
        g_once_init_leave(&tables[z], tabulate(rates, z, g_new(element_table, 1)));
    return tables[z];
}

itr_equilibria *itr_equilibria_create(const itr_rates *rates, itr_element_set elements)
{
    const bool builtin = itr_rates_are_builtin(rates);
    const itr_rate_grid grid = itr_rates_grid(rates);
    const size_t own = builtin ? 0 : (size_t)__builtin_popcountll(elements);
    itr_equilibria *self = g_malloc(sizeof *self + own * sizeof *self->own);
    *self = (itr_equilibria){.first_log_t = grid.first_log_t,
                             .step = (grid.last_log_t - grid.first_log_t) / (NODES - 1)};
    ITR_FOR_ELEMENTS (z, elements) {
        const int e = self->count++;
        self->z[e] = z;
        self->table[e] = builtin ? builtin_table(rates, z) : tabulate(rates, z, &self->own[e]);
    }
    return self;
}

void itr_equilibria_free(itr_equilibria *equilibria)
{
    g_free(equilibria);
}

/* By the cubic through four nodes. */
void itr_equilibria_distances(const itr_equilibria *equilibria, const itr_ionization *tracer,
                              double *di)
{
    double u = (log10(tracer->electron_temperature) - equilibria->first_log_t) / equilibria->step;
    u = u > 0 ? MIN(u, NODES - 1) : 0;
    const int first = CLAMP((int)u - 1, 0, NODES - 4);
    u -= first;
    const double weight[] = {u * (u - 2) * (u - 3) / 2, -u * (u - 1) * (u - 3) / 2,
                             u * (u - 1) * (u - 2) / 6};
    for (int e = 0; e < equilibria->count; e++) {
        const float *charge = equilibria->table[e]->charge[tracer->stays_ionized] + first;
        const double base = charge[0];
        const int z = equilibria->z[e];
        di[z] = tracer->mean_charge[z] - base -
                (weight[0] * (charge[1] - base) + weight[1] * (charge[2] - base) +
                 weight[2] * (charge[3] - base));
    }
}

ITR_FOR_EACH_CPU static void take_logarithms(float *values)
{
#pragma omp simd
    for (int e = 0; e < LANES; e++)
        values[e] = itr_logf(values[e]);
}

ITR_FOR_EACH_CPU static void take_exponentials(float *values)
{
#pragma omp simd
    for (int e = 0; e < LANES; e++)
        values[e] = itr_expf(values[e]);
}

/* Each stage is taken for all elements, so that their work overlaps. */
void itr_equilibria_temperatures(const itr_equilibria *equilibria, const itr_ionization *tracer,
                                 float *temperature)
{
    const int count = equilibria->count, *z = equilibria->z;
    float level[LANES], found[LANES] = {0};
    const float *below[LANES];
    for (int e = 0; e < LANES; e++)
        level[e] = 1;
    for (int e = 0; e < count; e++) {
        level[e] = odds_of(tracer->mean_charge[z[e]], z[e], MARGIN);
        below[e] = equilibria->table[e]->level;
    }
    take_logarithms(level);
    for (ptrdiff_t half = NODES / 2; half > 0; half /= 2)
        for (int e = 0; e < count; e++)
            below[e] += half * (below[e][half] < level[e]);
    for (int e = 0; e < count; e++) {
        double place = (double)(below[e] - equilibria->table[e]->level);
        if (place < NODES - 1 && level[e] > below[e][0])
            place += (level[e] - below[e][0]) / (below[e][1] - below[e][0]);
        found[e] = (float)(M_LN10 * (equilibria->first_log_t + place * equilibria->step));
    }
    take_exponentials(found);
    for (int e = 0; e < count; e++)
        temperature[z[e]] = found[e];
}
