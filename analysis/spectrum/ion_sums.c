/* Each point of a tracer is shared between the two nearest speeds. They are the same for any gas,
 * so that tracers' spectra add up: 30 km/s apart near rest, and 150 km/s apart at 5000 km/s. */
#include "analysis/spectrum/ion_sums.h"

#include "cpu.h"

#include <string.h>

/* The speed numbered j is FIRST_STEP j (1 + |j| / STRETCH), over that of light. */
#define FIRST_STEP 1e-4
#define STRETCH 28.0

/* For all rings or shells. Edges need fewer points than lines do, since a bin holds the continua of
 * all slower points, and not only of those at its own speed. */
#define POINT_BUDGET 4e6

/* Excited levels are many and their edges are weak, so they get only one speed in this many. */
enum { SPARSE = 4 };

typedef struct {
    const itr_plasma *gas;
    const itr_motions *motions;
    itr_ion_sums *sums;
    double amount;  /* of all emitters */
    double *points; /* room for one emitter's */
} summation;

static double speed_of(int index)
{
    int j = index - ITR_SPEEDS;
    return FIRST_STEP * j * (1 + abs(j) * (1 / STRETCH));
}

static int index_below(double speed)
{
    double j = STRETCH / 2 * (sqrt(1 + 4 / (FIRST_STEP * STRETCH) * fabs(speed)) - 1);
    return (int)(ITR_SPEEDS + copysign(j, speed));
}

static double amount_of(const itr_emitter *emitter)
{
    return itr_shared_sum(emitter->share, &(double){1}, 0);
}

ITR_FOR_EACH_CPU static void add_ions(double *measure, int count, const itr_emitter *emitter,
                                      double weight, const itr_ions *ions)
{
    double *restrict rows = measure + (size_t)emitter->node * count, amount[ITR_SHARES];
    const float *fraction = ions->fraction;
    for (int n = 0; n < ITR_SHARES; n++)
        amount[n] = weight * ions->per_gram * emitter->share[n];
#pragma omp simd
    for (int q = 0; q < count; q++) {
        double part = fraction[q];
        rows[q] += amount[0] * part;
        rows[count + q] += amount[1] * part;
        rows[2 * count + q] += amount[2] * part;
        rows[3 * count + q] += amount[3] * part;
    }
}

static void add_at_speed(const summation *self, int index, size_t e, double weight,
                         const itr_ions *ions)
{
    int count = self->sums->ions.z + 1;
    double **measure = &self->sums->by_speed[index];
    if (!(weight > 0))
        return;
    *measure = *measure ? *measure : g_new0(double, (size_t)self->gas->nodes *count);
    add_ions(*measure, count, &self->gas->emitters[e], weight, ions);
}

/* Points in a row that lie between the same two speeds are added together. */
static void add_by_speed(const summation *self, size_t e, const itr_ions *ions)
{
    itr_point_spacing spacing = {FIRST_STEP, POINT_BUDGET,
                                 amount_of(&self->gas->emitters[e]) / self->amount};
    int points = itr_points_of(self->motions, e, spacing, self->points);
    for (int p = 0; p < points;) {
        int below = index_below(self->points[p]), first = p;
        double lower = speed_of(below), upper = speed_of(below + 1), along = 0;
        do
            along += self->points[p++] - lower;
        while (p < points && self->points[p] >= lower && self->points[p] < upper);
        along /= upper - lower;
        add_at_speed(self, below, e, (p - first - along) / points, ions);
        add_at_speed(self, below + 1, e, along / points, ions);
    }
}

static void add_emitter(void *context, size_t e, const itr_ions *ions)
{
    summation *self = context;
    itr_ion_sums *sums = self->sums;
    sums->heat_k[0] = MIN(sums->heat_k[0], ions->t_k);
    sums->heat_k[1] = MAX(sums->heat_k[1], ions->t_k);
    add_ions(sums->ions.measure, sums->ions.z + 1, &self->gas->emitters[e], 1, ions);
    if (self->motions)
        add_by_speed(self, e, ions);
}

itr_status itr_ion_sums_read(const itr_plasma *gas, int z, const itr_motions *motions, bool heat,
                             itr_ion_sums *sums, itr_error *err)
{
    sums->ions =
        (itr_population){gas->table, z, gas->nodes, gas->kt, g_new0(double, gas->nodes *(z + 1))};
    sums->heat_k[0] = INFINITY;
    sums->moves = motions;
    g_autofree double *points = motions ? g_new(double, ITR_MOST_POINTS_EACH) : NULL;
    summation self = {gas, motions, sums, .points = points};
    for (size_t e = 0; e < gas->count && motions; e++)
        self.amount += amount_of(&gas->emitters[e]);
    return itr_plasma_visit(gas, z, heat ? ITR_VISIT_HEAT : 0, add_emitter, &self, err);
}

void itr_ion_sums_clear(itr_ion_sums *sums)
{
    g_free(sums->ions.measure);
    for (int i = 0; i <= 2 * ITR_SPEEDS; i++)
        g_free(sums->by_speed[i]);
}

/* Share one speed's ions between the two nearest of the sparse speeds. */
static void share_out(const double *measure, size_t size, int index, double **sparse)
{
    int below = index - index % SPARSE;
    double along =
        (speed_of(index) - speed_of(below)) / (speed_of(below + SPARSE) - speed_of(below));
    for (int side = 0; side <= (along > 0); side++) {
        double **sum = &sparse[below / SPARSE + side], share = side ? along : 1 - along;
        *sum = *sum ? *sum : g_new0(double, size);
        for (size_t i = 0; i < size; i++)
            (*sum)[i] += share * measure[i];
    }
}

/* Takes the measure, and leaves out its temperatures without ions. */
static void recombine_at(itr_population all, double *taken, int index, itr_captures into,
                         itr_passband band)
{
    size_t count = all.z + 1;
    g_autofree double *measure = taken, *kt = g_new(double, all.nodes);
    itr_population filled = {all.table, all.z, 0, kt, measure};
    for (int node = 0; node < all.nodes; node++) {
        bool any = false;
        for (size_t q = 1; q < count; q++)
            any |= measure[node * count + q] != 0;
        memmove(measure + filled.nodes * count, measure + node * count, sizeof(double) * count);
        kt[filled.nodes] = all.kt[node];
        filled.nodes += any;
    }
    if (filled.nodes)
        itr_add_moving_recombination(filled, speed_of(index), into, band);
}

void itr_ion_sums_recombine(itr_ion_sums *sums, itr_passband band)
{
    const itr_population all = sums->ions;
    if (!sums->moves) {
        itr_add_recombination(all, band);
        return;
    }
    double *sparse[2 * ITR_SPEEDS / SPARSE + 1] = {0};
    for (int i = 0; i <= 2 * ITR_SPEEDS; i++)
        if (sums->by_speed[i]) {
            share_out(sums->by_speed[i], (size_t)all.nodes * (all.z + 1), i, sparse);
            recombine_at(all, g_steal_pointer(&sums->by_speed[i]), i, ITR_GROUND_LEVELS, band);
        }
    for (int i = 0; i <= 2 * ITR_SPEEDS; i += SPARSE)
        if (sparse[i / SPARSE])
            recombine_at(all, sparse[i / SPARSE], i, ITR_EXCITED_LEVELS, band);
}
