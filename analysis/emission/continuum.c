#include "analysis/emission/continuum.h"

#include "analysis/emission/series.h"
#include "atomic/chianti/spline.h"
#include "cpu.h"

#include <math.h>

/* 6.84e-38 erg/s/Hz cm^3 K^0.5, as photons/s cm^3 keV^0.5 for each e-fold of energy. */
#define FREE_FREE (6.84e-38 / ITR_PLANCK_ERG_S * sqrt(ITR_KEV_PER_K))

/* So that rounding does not find the kink that a piece starts at. */
#define PAST_KINK 1e-9

enum { STEPS_PER_FOLD = 64, MOVING_STEPS_PER_FOLD = 16, LANES = 8 };

/* All of an ion's levels capture from one supply of electrons: the sum over temperatures of
 * measure kT^-1.5 exp(-e / kT), for an electron of energy e. Its logarithm is tabulated, which
 * parts the cost of the temperatures from that of the levels, and is exact for one temperature. */
typedef struct {
    double log, decay; /* the latter is -d log / de */
} supply_node;

typedef struct {
    const itr_emission_table *table;
    double coldest; /* keV */
    double doppler; /* what the observer sees of a photon's energy */
    int steps, per_fold;
    double *energy;     /* [step], evenly spaced in log(coldest + e) */
    supply_node *nodes; /* [charge][step] */
} supply;

static void supply_clear(supply *electrons)
{
    g_free(electrons->energy);
    g_free(electrons->nodes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(supply, supply_clear)

/* LANES steps from `first` on, or as many as are left. */
ITR_FOR_EACH_CPU static void tabulate_steps(supply *electrons, itr_population ions, int first)
{
    double energy[LANES], sum[ITR_MAX_Z + 1][LANES] = {0}, slope[ITR_MAX_Z + 1][LANES] = {0};
    for (int s = 0; s < LANES; s++)
        energy[s] = electrons->coldest * expm1((double)(first + s) / electrons->per_fold);
    for (int node = ions.nodes - 1; node >= 0 && energy[0] < ITR_ALL_FOLDS * ions.kt[node];
         node--) {
        double beta = 1 / ions.kt[node], scale = beta * sqrt(beta), factor[LANES];
        const double *measure = ions.measure + (size_t)node * (ions.z + 1);
#pragma omp simd
        for (int s = 0; s < LANES; s++) {
            double folds = energy[s] * beta, boltzmann = itr_series_exp(-MIN(folds, ITR_ALL_FOLDS));
            factor[s] = folds < ITR_ALL_FOLDS ? scale * boltzmann : 0;
        }
        for (int q = 1; q <= ions.z; q++) {
            double ions_here = measure[q];
#pragma omp simd
            for (int s = 0; s < LANES; s++) {
                sum[q][s] += factor[s] * ions_here;
                slope[q][s] += factor[s] * beta * ions_here;
            }
        }
    }
    for (int s = 0; s < MIN(LANES, electrons->steps - first); s++) {
        electrons->energy[first + s] = energy[s];
        for (int q = 1; q <= ions.z; q++)
            if (sum[q][s] > 0)
                electrons->nodes[q * electrons->steps + first + s] =
                    (supply_node){log(sum[q][s]), slope[q][s] / sum[q][s]};
    }
}

static supply supply_of(itr_population ions, double doppler, int per_fold, double highest)
{
    if (ions.kt[0] == ions.kt[ions.nodes - 1]) /* the logarithm is a straight line */
        per_fold = 1;
    supply electrons = {ions.table, ions.kt[0], doppler, .per_fold = per_fold};
    highest = fmin(highest, ITR_ALL_FOLDS * ions.kt[ions.nodes - 1]);
    electrons.steps = (int)(per_fold * log1p(highest / electrons.coldest)) + 2;
    electrons.energy = g_new0(double, electrons.steps);
    electrons.nodes = g_new0(supply_node, (ions.z + 1) * electrons.steps);
    for (int step = 0; step < electrons.steps; step += LANES)
        tabulate_steps(&electrons, ions, step);
    return electrons;
}

/* How many steps an ion's supply lasts. It can only fall ever more slowly, but in the far tail the
 * negative shares of interpolated temperatures may say otherwise. */
static int supply_end(const supply *electrons, supply_node *nodes)
{
    int step = 0;
    for (; step < electrons->steps && nodes[step].decay > 0; step++)
        nodes[step].decay = fmin(nodes[step].decay, step ? nodes[step - 1].decay : INFINITY);
    return step;
}

/* A cubic Hermite interpolation at rising energies, which start within `step`. */
static inline void log_supply(const supply *electrons, const supply_node *nodes, int step,
                              const double *energy, double *out)
{
    for (int i = 0; i < ITR_PIECE_NODES; i++) {
        while (electrons->energy[step + 1] < energy[i] && step < electrons->steps - 2)
            step++;
        const supply_node *a = nodes + step, *b = a + 1;
        double width = electrons->energy[step + 1] - electrons->energy[step];
        double t = (energy[i] - electrons->energy[step]) / width, drop = a->log - b->log;
        double bow = (1 - t) * (drop - width * a->decay) - t * (drop - width * b->decay);
        out[i] = a->log - t * drop + t * (1 - t) * bow;
    }
}

/* Fill in a piece that starts within `step`. An excited level's cross section there is `law`. */
ITR_FOR_EACH_CPU static void sample(const itr_capture_level *level, const itr_power_law *law,
                                    const supply *electrons, const supply_node *nodes, int step,
                                    itr_piece *piece)
{
    enum { MIDDLE = ITR_PIECE_NODES / 2 };
    double energy[ITR_PIECE_NODES], excess[ITR_PIECE_NODES], exponent[ITR_PIECE_NODES];
    double to_rest = 1 / electrons->doppler, slope = law->slope;
#pragma omp simd
    for (int i = 0; i < ITR_PIECE_NODES; i++) {
        energy[i] = piece->energy[i] * to_rest;
        excess[i] = energy[i] - level->binding;
    }
    log_supply(electrons, nodes, step, excess, exponent);
    double scale = ITR_MILNE * level->weight * to_rest * law->cm2 *
                   exp(exponent[MIDDLE] + law->log + slope * log(energy[MIDDLE] / level->binding));
#pragma omp simd
    for (int i = 0; i < ITR_PIECE_NODES; i++)
        piece->value[i] = scale * energy[i] * energy[i] *
                          itr_series_exp(exponent[i] - exponent[MIDDLE] +
                                         slope * itr_log_of_ratio(energy[i], energy[MIDDLE]));
    for (int i = 0; i < ITR_PIECE_NODES && level->n == 0; i++)
        piece->value[i] *= itr_cross_section(electrons->table, level, energy[i]);
}

/* Energies here are as the observer sees them. */
static void add_level(const itr_capture_level *level, const supply *electrons,
                      const supply_node *nodes, double reach, itr_passband band)
{
    double doppler = electrons->doppler, binding = doppler * level->binding;
    double end = fmin(band.upper, binding + doppler * reach), folds = 0;
    int step = 0;
    for (double lower = fmax(band.lower, binding); lower < end && folds < band.folds;) {
        while (step < electrons->steps - 2 &&
               doppler * electrons->energy[step + 1] < lower - binding)
            step++;
        itr_power_law law = {.cm2 = 1, .end = INFINITY};
        if (level->n > 0)
            law = itr_cross_section_law(electrons->table, level, log(lower / binding) + PAST_KINK);
        /* Cold gas may add a narrow spike, however little it changes the decay. */
        double width = fmin(ITR_PIECE_FOLDS / nodes[step].decay,
                            fmax(ITR_PIECE_FOLDS * electrons->coldest, 0.6 * (lower - binding)));
        double upper = MIN(lower + width, ITR_PIECE_RATIO * lower);
        double stop = fmin(binding * exp(law.end), end);
        upper = upper < stop ? itr_integrator_round(band.integrator, lower, upper) : stop;
        if (upper <= lower)
            return;
        folds += (upper - lower) * nodes[step].decay;
        itr_piece piece = itr_piece_between(lower, upper);
        sample(level, &law, electrons, nodes, step, &piece);
        itr_integrator_add(band.integrator, &piece);
        lower = upper;
    }
}

static void add_levels(itr_population ions, double doppler, int per_fold, int into,
                       itr_passband band)
{
    const itr_emission_table *table = ions.table;
    g_auto(supply) electrons = supply_of(ions, doppler, per_fold, band.upper / doppler);
    int ends[ITR_MAX_Z + 1];
    for (int q = 1; q <= ions.z; q++)
        ends[q] = supply_end(&electrons, electrons.nodes + q * electrons.steps);
    for (const itr_capture_level *level = table->levels; level < table->levels + table->level_count;
         level++)
        if (level->z == ions.z && ends[level->charge] > 1 &&
            into & (level->n ? ITR_EXCITED_LEVELS : ITR_GROUND_LEVELS))
            add_level(level, &electrons, electrons.nodes + level->charge * electrons.steps,
                      electrons.energy[ends[level->charge] - 1], band);
}

void itr_add_recombination(itr_population ions, itr_passband band)
{
    add_levels(ions, 1, STEPS_PER_FOLD, ITR_GROUND_LEVELS | ITR_EXCITED_LEVELS, band);
}

void itr_add_moving_recombination(itr_population ions, double speed, itr_captures into,
                                  itr_passband band)
{
    add_levels(ions, 1 + speed, MOVING_STEPS_PER_FOLD, into, band);
}

/* Where a value lies among `nodes` that span the Gaunt factors' decades. */
static double gaunt_place(double value, int nodes)
{
    return (log10(value) + ITR_GAUNT_DECADES) * (nodes - 1) / (2 * ITR_GAUNT_DECADES);
}

/* The sum over charges of measure q^2 g, at each u. False without any ions. */
static bool sum_gaunt_factors(itr_population ions, int node, double sum[ITR_U_NODES])
{
    const itr_emission_table *table = ions.table;
    bool any = false;
    for (int q = 1; q <= ions.z; q++) {
        double weight = q * q * ions.measure[(size_t)node * (ions.z + 1) + q];
        if (weight == 0)
            continue;
        double at = gaunt_place(q * q * ITR_RYDBERG_KEV / ions.kt[node], ITR_GAMMA_NODES);
        at = CLAMP(at, 0, ITR_GAMMA_NODES - 1);
        int row = MIN((int)at, ITR_GAMMA_NODES - 2);
        for (int u = 0; u < ITR_U_NODES; u++)
            sum[u] += weight * ((row + 1 - at) * table->free_free[row][u] +
                                (at - row) * table->free_free[row + 1][u]);
        any = true;
    }
    return any;
}

/* Gaunt factors are linear in log u, also below their table, as in the Born limit. */
void itr_add_free_free(itr_population ions, itr_passband band)
{
    for (int node = 0; node < ions.nodes; node++) {
        double kt = ions.kt[node], gaunt[ITR_U_NODES] = {0};
        double end = fmin(fmin(band.upper, band.lower + band.folds * kt), ITR_ALL_FOLDS * kt);
        if (!sum_gaunt_factors(ions, node, gaunt))
            continue;
        for (double lower = band.lower; lower < end;) {
            int u = (int)fmax(gaunt_place(lower / kt, ITR_U_NODES) + PAST_KINK, 0);
            double kink = kt * pow(10, ITR_GAUNT_DECADES * (2.0 * (u + 1) / (ITR_U_NODES - 1) - 1));
            double upper =
                fmin(fmin(lower + ITR_PIECE_FOLDS * kt, ITR_PIECE_RATIO * lower), fmin(kink, end));
            itr_piece piece = itr_piece_between(lower, upper);
            for (int i = 0; i < ITR_PIECE_NODES; i++) {
                double energy = piece.energy[i], along = gaunt_place(energy / kt, ITR_U_NODES) - u;
                piece.value[i] = ((1 - along) * gaunt[u] + along * gaunt[u + 1]) * FREE_FREE /
                                 (sqrt(kt) * energy) * exp(-energy / kt);
            }
            itr_integrator_add(band.integrator, &piece);
            lower = upper;
        }
    }
}

/* How often a second a process leads to its decay. */
static double total_of(const itr_yield *yield, itr_population ions)
{
    double total = 0;
    for (int node = 0; node < ions.nodes; node++) {
        double measure = ions.measure[(size_t)node * (ions.z + 1) + yield->driver];
        if (measure != 0) {
            itr_yield_place place = itr_yield_place_of(ions.kt[node]);
            total += measure * itr_yield_at(yield, &place);
        }
    }
    return total;
}

/* The shape is a natural spline, scaled to two photons for each decay. */
static void add_pairs(const itr_emission_table *table, const itr_yield *yield, double decays,
                      itr_passband band)
{
    const itr_table_curve *shape = &table->two_photon[yield->electrons - 1][yield->z - 1];
    itr_spline spline = {.nodes = shape->nodes};
    for (int i = 0; i < shape->nodes; i++) {
        spline.x[i] = (double)shape->x[i] * yield->energy;
        spline.y[i] = shape->y[i];
    }
    itr_spline_fit(&spline);
    double area = 0;
    for (const double *x = spline.x, *y = spline.y; x < spline.x + spline.nodes - 1; x++, y++)
        area += (x[1] - x[0]) * (y[0] + 4 * itr_spline_at(&spline, (x[0] + x[1]) / 2) + y[1]) / 6;
    for (const double *x = spline.x; x < spline.x + spline.nodes - 1; x++) {
        itr_piece piece = itr_piece_between(fmax(x[0], band.lower), fmin(x[1], band.upper));
        if (piece.lower >= piece.upper)
            continue;
        for (int i = 0; i < ITR_PIECE_NODES; i++)
            piece.value[i] = 2 * decays / area * itr_spline_at(&spline, piece.energy[i]);
        itr_integrator_add(band.integrator, &piece);
    }
}

void itr_add_two_photon(itr_population ions, itr_passband band)
{
    for (int q = 0; q <= ions.z; q++)
        for (const itr_yield *yield = itr_yields_of(ions.table, ions.z, q);
             yield < itr_yields_of(ions.table, ions.z, q + 1) && yield->name == ITR_TWO_PHOTON;
             yield++) {
            double decays = total_of(yield, ions);
            if (decays > 0)
                add_pairs(ions.table, yield, decays, band);
        }
}
