/* The baseline for recombination continua: adaptive quadrature of each level in each bin, by the
 * 21-point Gauss-Kronrod rule that QUADPACK's QAGS starts with.
 *
 *     quadrature KELVIN LOW HIGH BINS STRIDE
 *
 * prints photons cm^3/s in every STRIDE-th bin, for one ion of every charge of every element.
 * A comment comes first, with the CPU seconds that iontrace's own method takes for all bins. */
#include "analysis/emission/continuum.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

#define TOLERANCE 1e-6

static const struct {
    double x, kronrod, gauss;
} RULE[] = {
    {0.995657163025808, 0.011694638867372, 0},
    {0.973906528517172, 0.032558162307965, 0.066671344308688},
    {0.930157491355708, 0.054755896574352, 0},
    {0.865063366688985, 0.075039674810920, 0.149451349150581},
    {0.780817726586417, 0.093125454583698, 0},
    {0.679409568299024, 0.109387158802298, 0.219086362515982},
    {0.562757134668605, 0.123491976262066, 0},
    {0.433395394129247, 0.134709217311473, 0.269266719309996},
    {0.294392862701460, 0.142775938577060, 0},
    {0.148874338981631, 0.147739104901338, 0.295524224714753},
    {0, 0.149445554002917, 0},
};

static double integrand(const itr_capture_level *level, double kt, double energy)
{
    return energy * energy * itr_cross_section(itr_emission_builtin(), level, energy) *
           exp((level->binding - energy) / kt);
}

static double integrate(const itr_capture_level *level, double kt, double lower, double upper)
{
    double middle = (lower + upper) / 2, half = (upper - lower) / 2, fine = 0, coarse = 0;
    for (size_t i = 0; i < sizeof RULE / sizeof *RULE; i++) {
        double pair = integrand(level, kt, middle - half * RULE[i].x);
        pair += RULE[i].x > 0 ? integrand(level, kt, middle + half * RULE[i].x) : 0;
        fine += RULE[i].kronrod * pair;
        coarse += RULE[i].gauss * pair;
    }
    if (fabs(fine - coarse) <= TOLERANCE * fine + 1e-300)
        return half * fine;
    return integrate(level, kt, lower, middle) + integrate(level, kt, middle, upper);
}

static double time_own_method(double kt, double low, double width, int count)
{
    clock_t start = clock();
    g_autofree double *edge = g_new(double, count + 1), *sums = g_new0(double, count);
    double measure[ITR_MAX_Z + 1];
    for (int b = 0; b <= count; b++)
        edge[b] = low + b * width;
    for (int q = 0; q <= ITR_MAX_Z; q++)
        measure[q] = 1;
    itr_passband band = {itr_integrator_create((itr_bins){count, edge}, sums), low, edge[count],
                         ITR_ALL_FOLDS};
    for (int z = 1; z <= ITR_MAX_Z; z++)
        itr_add_recombination((itr_population){itr_emission_builtin(), z, 1, &kt, measure}, band);
    itr_integrator_finish(band.integrator);
    return (double)(clock() - start) / CLOCKS_PER_SEC;
}

int main(int argc, char **argv)
{
    if (argc != 6)
        return ITR_BAD_USAGE;
    const itr_emission_table *table = itr_emission_builtin();
    double kt = ITR_KEV_PER_K * strtod(argv[1], NULL), low = strtod(argv[2], NULL);
    long bins = strtol(argv[4], NULL, 10), stride = strtol(argv[5], NULL, 10);
    double width = (strtod(argv[3], NULL) - low) / bins;
    printf("# %g\n", time_own_method(kt, low, width, (int)bins));
    for (long bin = 0; bin < bins; bin += stride) {
        double lower = low + bin * width, sum = 0;
        for (int l = 0; l < table->level_count; l++) {
            const itr_capture_level *level = &table->levels[l];
            if (level->binding < lower + width)
                sum += level->weight *
                       integrate(level, kt, fmax(lower, level->binding), lower + width);
        }
        printf("%.10e\n", ITR_MILNE * pow(kt, -1.5) * sum);
    }
    return ITR_OK;
}
