/* Direct ionization and excitation-autoionization, as fitted by Dere 2007 (A&A 466, 771). */
#include "atomic/chianti/rates.h"
#include "atomic/chianti/spline.h"

#include <math.h>
#include <string.h>

static const double EV_PER_K = 8.617333262e-5, RYDBERG_EV = 13.605693;
static const double MEAN_ELECTRON_SPEED_AT_1_K = 6.212511e5; /* sqrt(8 k / (pi m_e)), in cm/s */

/* The Gauss-Laguerre rule that CHIANTI itself uses, so that these are its published rates. It is
 * within 2% of the converged integral. */
static const struct {
    double node, weight;
} LAGUERRE[12] = {
    {0.115722117358, 0.264731371055},   {0.611757484515, 0.377759275873},
    {1.51261026978, 0.24408201132},     {2.83375133774, 0.0904492222117},
    {4.59922763942, 0.0201023811546},   {6.84452545312, 0.00266397354187},
    {9.62131684246, 0.000203231592663}, {13.0060549933, 8.36505585682e-06},
    {17.1168551875, 1.66849387654e-07}, {22.1510903794, 1.34239103052e-09},
    {28.487967251, 3.06160163504e-12},  {37.0991210445, 8.14807746743e-16},
};

enum { SHELLS = 3, HAS_AUTOIONIZATION, COLUMNS }; /* of the first row of .diparams */

typedef struct {
    double threshold_ev, scale;
    itr_spline spline;
} shell;

static double cross_section_cm2(const shell *fit, double energy_ev)
{
    double u = energy_ev / fit->threshold_ev, x = 1 - log(fit->scale) / log(u - 1 + fit->scale);
    return 1e-14 * fmax(itr_spline_at(&fit->spline, x), 0) * (1 + log(u)) /
           (u * fit->threshold_ev * fit->threshold_ev);
}

static double maxwellian_rate(const shell *fit, double t_k, double boltzmann_factor)
{
    double kt_ev = EV_PER_K * t_k, b = fit->threshold_ev / kt_ev, sum = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(LAGUERRE); i++) {
        double energy = b + LAGUERRE[i].node;
        sum += LAGUERRE[i].weight * energy * cross_section_cm2(fit, energy * kt_ev);
    }
    return MEAN_ELECTRON_SPEED_AT_1_K * sqrt(t_k) * boltzmann_factor * sum;
}

/* Two rows: the scale and the nodes, then the threshold and the values. The nodes are counted,
 * since the heading of Fe XI's file misstates their number. */
static itr_status read_shell(itr_chianti_file *file, shell *fit, itr_error *err)
{
    itr_chianti_row x, y;
    ITR_TRY(itr_chianti_take(file, 3, ITR_SPLINE_MAX_NODES, &x, err));
    ITR_TRY(itr_chianti_take(file, x.count, x.count, &y, err));
    *fit = (shell){.threshold_ev = y.value[0], .scale = x.value[0], .spline.nodes = x.count - 1};
    memcpy(fit->spline.x, x.value + 1, sizeof(double) * fit->spline.nodes);
    memcpy(fit->spline.y, y.value + 1, sizeof(double) * fit->spline.nodes);
    if (fit->scale <= 1 || !itr_spline_fit(&fit->spline))
        return itr_chianti_fail(err, file, x, "needs a scale above 1, then rising nodes");
    if (fit->threshold_ev <= 0)
        return itr_chianti_fail(err, file, y, "needs a positive ionization energy");
    return ITR_OK;
}

static itr_status add_shell(itr_chianti_file *file, itr_rate_curve curve, itr_error *err)
{
    shell fit;
    ITR_TRY(read_shell(file, &fit, err));
    for (int node = 0; node < curve.nodes; node++)
        curve.cm3_s[node] += maxwellian_rate(
            &fit, curve.t_k[node], exp(-(fit.threshold_ev / (EV_PER_K * curve.t_k[node]))));
    return ITR_OK;
}

static itr_status add_transition(itr_chianti_file *file, double factor, itr_rate_curve curve,
                                 itr_error *err)
{
    enum { TYPE = 4, ENERGY_RY = 6, SCALE, VALUES };
    itr_chianti_row row;
    ITR_TRY(itr_chianti_take(file, VALUES + 2, ITR_SPLINE_MAX_NODES, &row, err));
    double type = row.value[TYPE], scale = row.value[SCALE];
    if (type < 1 || type > 4 || row.value[ENERGY_RY] <= 0 || scale <= 0)
        return itr_chianti_fail(err, file, row,
                                "needs a type from 1 to 4, and a positive energy and scale");

    itr_spline spline = {.nodes = row.count - VALUES};
    for (int i = 0; i < spline.nodes; i++) {
        spline.x[i] = i / (spline.nodes - 1.0);
        spline.y[i] = row.value[VALUES + i];
    }
    itr_spline_fit(&spline);
    for (int node = 0; node < curve.nodes; node++) {
        double t_k = curve.t_k[node], e = EV_PER_K * t_k / (RYDBERG_EV * row.value[ENERGY_RY]);
        double strength = itr_collision_strength(&spline, (int)type, scale, e);
        curve.cm3_s[node] += factor * ITR_RATE_PER_STRENGTH * strength * exp(-1 / e) / sqrt(t_k);
    }
    return ITR_OK;
}

/* The last row of the direct fit gives a factor for each transition, or one for all. */
static itr_status add_autoionization(itr_chianti_ion ion, itr_chianti_file *direct,
                                     itr_rate_curve curve, itr_error *err)
{
    g_auto(itr_chianti_file) file = {0};
    itr_chianti_row factors;
    ITR_TRY(itr_chianti_take(direct, 1, G_MAXINT, &factors, err));
    ITR_TRY(itr_chianti_read(ion, "easplups", &file, err));
    if (factors.count != 1 && (guint)factors.count != file.rows->len)
        return itr_chianti_fail(
            err, direct, factors,
            "needs one factor, or one for each transition in the .easplups file");
    for (guint i = 0; i < file.rows->len; i++)
        ITR_TRY(add_transition(&file, factors.value[factors.count == 1 ? 0 : i], curve, err));
    return ITR_OK;
}

itr_status itr_chianti_add_ionization(itr_chianti_ion ion, itr_rate_curve curve, itr_error *err)
{
    g_auto(itr_chianti_file) file = {0};
    itr_chianti_row heading;
    ITR_TRY(itr_chianti_read(ion, "diparams", &file, err));
    ITR_TRY(itr_chianti_take(&file, COLUMNS, COLUMNS, &heading, err));
    if (heading.value[SHELLS] < 1)
        return itr_chianti_fail(err, &file, heading, "needs at least one shell");
    for (int i = 0; i < heading.value[SHELLS]; i++)
        ITR_TRY(add_shell(&file, curve, err));
    return heading.value[HAS_AUTOIONIZATION] > 0 ? add_autoionization(ion, &file, curve, err)
                                                 : ITR_OK;
}

itr_status itr_chianti_add_inner_ionization(itr_chianti_ion ion, itr_rate_curve curve,
                                            double *threshold_ev, itr_error *err)
{
    g_auto(itr_chianti_file) file = {0};
    itr_chianti_row heading;
    ITR_TRY(itr_chianti_read(ion, "diparams", &file, err));
    ITR_TRY(itr_chianti_take(&file, COLUMNS, COLUMNS, &heading, err));
    shell deepest = {0};
    for (int i = 0; i < heading.value[SHELLS]; i++) {
        shell fit;
        ITR_TRY(read_shell(&file, &fit, err));
        if (heading.value[SHELLS] > 1 && fit.threshold_ev > deepest.threshold_ev)
            deepest = fit;
    }
    *threshold_ev = deepest.threshold_ev;
    for (int node = 0; node < curve.nodes && deepest.threshold_ev > 0; node++)
        curve.cm3_s[node] += maxwellian_rate(&deepest, curve.t_k[node], 1);
    return ITR_OK;
}
