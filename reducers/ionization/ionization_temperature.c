#include "reducers/ionization/ionization_temperature.h"

#include <glib.h>
#include <iontrace/solver.h>
#include <math.h>

enum { NODES = 512 };

/* A mean charge nearer than this to 0 or to Z is lost in the solver's errors. */
static const double MARGIN = 1e-4;

struct itr_ionization_temperature {
    int z;
    float first_log_t, step; /* natural logarithms */
    float level[NODES];      /* of equilibrium; it never falls */
};

/* The logarithm of free over bound electrons, which is nearly linear in log T even at the ends. */
static float level_of(double mean_charge, int z, double margin)
{
    double charge = CLAMP(mean_charge, margin, z - margin);
    return logf((float)(charge / (z - charge)));
}

static itr_ionization_temperature *tabulate(const itr_rates *rates, int z)
{
    itr_rate_grid grid = itr_rates_grid(rates);
    grid.nodes = NODES;
    itr_ionization_temperature *made = g_new(itr_ionization_temperature, 1);
    made->z = z;
    made->first_log_t = M_LN10 * grid.first_log_t;
    made->step = M_LN10 * (grid.last_log_t - grid.first_log_t) / (NODES - 1);
    float level = -INFINITY;
    for (int node = 0; node < NODES; node++) {
        double settled[ITR_MAX_Z + 1];
        itr_rates_equilibrium(rates, z, itr_rate_grid_log_t(grid, node), settled);
        level = fmaxf(level, level_of(itr_mean_charge(settled, z), z, MARGIN * MARGIN));
        made->level[node] = level;
    }
    return made;
}

/* Those of the built-in rates are kept, for programs that solve a few tracers at a time. */
itr_ionization_temperature *itr_ionization_temperature_new(const itr_rates *rates, int z)
{
    static itr_ionization_temperature *builtin[ITR_MAX_Z + 1];
    if (!itr_rates_are_builtin(rates))
        return tabulate(rates, z);
    if (g_once_init_enter(&builtin[z]))
        g_once_init_leave(&builtin[z], tabulate(rates, z));
    return g_memdup2(builtin[z], sizeof *builtin[z]);
}

float itr_ionization_temperature_read(const itr_ionization_temperature *inverse, double mean_charge)
{
    const float *levels = inverse->level;
    float level = level_of(mean_charge, inverse->z, MARGIN);
    int below = 0;
    for (int half = NODES / 2; half > 0; half /= 2)
        below += half * (levels[below + half] < level);
    float place = below;
    if (below < NODES - 1 && level > levels[below])
        place += (level - levels[below]) / (levels[below + 1] - levels[below]);
    return expf(inverse->first_log_t + place * inverse->step);
}
