/* Radiative and dielectronic recombination. A fit's first row is its type, and each later row
 * starts with the ion's two numbers. The files state no range of validity; like CHIANTI, we
 * evaluate them at any temperature. */
#include "atomic/chianti/rates.h"
#include "atomic/chianti/spline.h"

#include <math.h>
#include <string.h>

static itr_status take_type(itr_chianti_file *file, int types, int *type, itr_error *err)
{
    itr_chianti_row row;
    ITR_TRY(itr_chianti_take(file, 1, 1, &row, err));
    if (row.value[0] < 1 || row.value[0] > types)
        return itr_chianti_fail(err, file, row, "unknown type of fit");
    *type = (int)row.value[0];
    return ITR_OK;
}

/* Types 1 and 2 are Badnell 2006 (ApJS 167, 334): Z s - A B T0 T1 [C T2]. Type 3 is Z s A eta. */
static double radiative_rate(int type, const double *p, double t_k)
{
    if (type == 3)
        return p[2] * pow(t_k / 1e4, -p[3]);
    double b = p[4] + (type == 2 ? p[7] * exp(-p[8] / t_k) : 0);
    double r0 = sqrt(t_k / p[5]), r1 = sqrt(t_k / p[6]);
    return p[3] / (r0 * pow(1 + r0, 1 - b) * pow(1 + r1, 1 + b));
}

static itr_status add_radiative(itr_chianti_ion ion, itr_rate_curve curve, itr_error *err)
{
    static const int COLUMNS[] = {[1] = 7, [2] = 9, [3] = 4};
    g_auto(itr_chianti_file) file = {0};
    itr_chianti_row row;
    int type;
    ITR_TRY(itr_chianti_read(ion, "rrparams", &file, err));
    ITR_TRY(take_type(&file, 3, &type, err));
    ITR_TRY(itr_chianti_take(&file, COLUMNS[type], COLUMNS[type], &row, err));
    for (int node = 0; node < curve.nodes; node++)
        curve.cm3_s[node] += radiative_rate(type, row.value, curve.t_k[node]);
    return ITR_OK;
}

/* Type 1, Badnell et al. 2003 (A&A 406, 1151), has a row of energies in K and one of weights.
 * Type 2, Shull & Van Steenberg 1982 (ApJS 48, 95), is Z s A B T0 T1. */
itr_status itr_chianti_read_resonances(itr_chianti_ion ion, itr_resonances *fit, itr_error *err)
{
    g_auto(itr_chianti_file) file = {0};
    itr_chianti_row row, weight;
    int type;
    ITR_TRY(itr_chianti_read(ion, "drparams", &file, err));
    ITR_TRY(take_type(&file, 2, &type, err));
    if (type == 2) {
        ITR_TRY(itr_chianti_take(&file, 6, 6, &row, err));
        const double *p = row.value;
        *fit = (itr_resonances){2, {p[4], p[4] + p[5]}, {p[2], p[2] * p[3]}};
        return ITR_OK;
    }
    ITR_TRY(itr_chianti_take(&file, 3, ITR_MOST_RESONANCES + 2, &row, err));
    ITR_TRY(itr_chianti_take(&file, row.count, row.count, &weight, err));
    fit->count = row.count - 2;
    memcpy(fit->energy_k, row.value + 2, sizeof(double) * fit->count);
    memcpy(fit->weight, weight.value + 2, sizeof(double) * fit->count);
    return ITR_OK;
}

static itr_status add_dielectronic(itr_chianti_ion ion, itr_rate_curve curve, itr_error *err)
{
    itr_resonances fit;
    ITR_TRY(itr_chianti_read_resonances(ion, &fit, err));
    for (int node = 0; node < curve.nodes; node++) {
        double t_k = curve.t_k[node], sum = 0;
        for (int i = 0; i < fit.count; i++)
            sum += fit.weight[i] * exp(-fit.energy_k[i] / t_k);
        curve.cm3_s[node] += fmax(sum, 0) * pow(t_k, -1.5);
    }
    return ITR_OK;
}

/* A count, then rows of temperature and rate. The spline is of their logarithms. */
static itr_status add_total(itr_chianti_ion ion, itr_rate_curve curve, itr_error *err)
{
    g_auto(itr_chianti_file) file = {0};
    itr_chianti_row count, row;
    ITR_TRY(itr_chianti_read(ion, "trparams", &file, err));
    ITR_TRY(itr_chianti_take(&file, 1, 1, &count, err));
    if (count.value[0] < 2 || count.value[0] > ITR_SPLINE_MAX_NODES)
        return itr_chianti_fail(err, &file, count, "too few or too many temperatures");

    itr_spline spline = {.nodes = (int)count.value[0]};
    for (int i = 0; i < spline.nodes; i++) {
        ITR_TRY(itr_chianti_take(&file, 2, 2, &row, err));
        if (row.value[0] <= 0 || row.value[1] <= 0)
            return itr_chianti_fail(err, &file, row, "needs a positive temperature and rate");
        spline.x[i] = log(row.value[0]);
        spline.y[i] = log(row.value[1]);
    }
    double coldest = curve.t_k[0], hottest = curve.t_k[curve.nodes - 1];
    if (!itr_spline_fit(&spline) || spline.x[0] > log(coldest) + 1e-3 ||
        spline.x[spline.nodes - 1] < log(hottest) - 1e-3)
        return itr_fail(err, "%s: its temperatures must rise, and span %g K to %g K", file.path,
                        coldest, hottest);
    for (int node = 0; node < curve.nodes; node++)
        curve.cm3_s[node] += exp(itr_spline_at(&spline, log(curve.t_k[node])));
    return ITR_OK;
}

itr_status itr_chianti_add_recombination(itr_chianti_ion ion, itr_rate_curve curve, itr_error *err)
{
    if (itr_chianti_has(ion, "trparams")) /* it replaces both fits */
        return add_total(ion, curve, err);
    ITR_TRY(add_radiative(ion, curve, err));
    return ion.charge < ion.z ? add_dielectronic(ion, curve, err) : ITR_OK;
}
