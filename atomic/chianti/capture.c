#include "atomic/chianti/capture.h"

#include "atomic/chianti/rates.h"

#include <math.h>

#define SAHA_CM3_K 4.141331e-16 /* (h^2 / (2 pi m_e k))^1.5 */

/* Keeps the logarithm of a rate smooth where a model lists all of it, or seems to list more. */
#define LEAST_UNLISTED 0.01

#define FOR_LEVELS(level, model)                                                                   \
    for (itr_level *level = (model)->levels; level < (model)->levels + (model)->level_count;       \
         level++)

static itr_chianti_ion ion_with(const itr_chianti *database, int z, int electrons)
{
    return (itr_chianti_ion){database, z, z - electrons};
}

typedef struct {
    const itr_emission_table *table;
    itr_capture_level level;
} subshell;

static double milne_integrand(const void *context, double electron_kev)
{
    const subshell *into = context;
    double energy = into->level.binding + electron_kev;
    return energy * energy * itr_cross_section(into->table, &into->level, energy);
}

/* The rate is the integral of the subshell's hydrogenic continuum. It goes to the lowest
 * configuration with such an outer electron, whose levels share it by weight. */
static void capture_into(const itr_emission_table *table, int n, int l, itr_level_model *model)
{
    const itr_level *lowest = NULL;
    FOR_LEVELS (level, model)
        if (level->n == n && level->l == l && (!lowest || level->energy < lowest->energy))
            lowest = level;
    if (!lowest || lowest->energy >= model->ionization)
        return;
    subshell into = {table,
                     {.n = n, .l = l, .binding = (float)(model->ionization - lowest->energy)}};
    itr_flow flow = {.flows = true};
    itr_maxwellian_means(milne_integrand, &into, flow.cm3_s);
    for (int node = 0; node < ITR_YIELD_NODES; node++)
        flow.cm3_s[node] *=
            ITR_MILNE * 2 * (2 * l + 1) / sqrt(ITR_KEV_PER_K * itr_flow_temperatures()[node]);
    double weights = 0;
    FOR_LEVELS (level, model)
        weights +=
            level->n == n && level->l == l && level->core == lowest->core ? level->weight : 0;
    FOR_LEVELS (level, model)
        if (level->n == n && level->l == l && level->core == lowest->core)
            itr_flow_add(&level->in[ITR_RADIATIVE_CAPTURE], level->weight / weights, &flow);
}

/* Kramers' rate into shell n, up to a factor, with ln(1 + 1/x) for exp(x) E1(x). */
static double kramers_rate(double n, int charge, double kt)
{
    return log1p(kt * n * n / (ITR_RYDBERG_KEV * charge * charge)) / (n * n * n);
}

/* The highest shell that captures, or 0. */
static int top_shell(const itr_level_model *model)
{
    int top = 0;
    FOR_LEVELS (level, model)
        if (level->in[ITR_RADIATIVE_CAPTURE].flows)
            top = MAX(top, level->n);
    return top;
}

/* Captures into shells above the model's are given to its highest. */
void itr_add_radiative_capture(const itr_emission_table *table, itr_level_model *model)
{
    enum { LAST_SHELL = 1000 };
    if (top_shell(model) == 0)
        for (int n = model->levels[0].n + 1; n <= ITR_GAUNT_SHELLS; n++)
            for (int l = 0; l < n; l++)
                capture_into(table, n, l, model);
    int top = top_shell(model), charge = model->z - model->electrons + 1;
    for (int node = 0; top && node < ITR_YIELD_NODES; node++) {
        double all = 0, kt = ITR_KEV_PER_K * itr_flow_temperatures()[node];
        for (int n = top, width = 1; n <= LAST_SHELL; n += width, width = 1 + n / 16)
            all += width * kramers_rate(n + (width - 1) / 2.0, charge, kt);
        all /= kramers_rate(top, charge, kt);
        FOR_LEVELS (level, model)
            level->in[ITR_RADIATIVE_CAPTURE].cm3_s[node] *= level->n == top ? all : 1;
    }
}

/* An ion's dielectronic recombination by resonances above `least` keV, without the K shell's. */
static itr_status read_resonances(itr_chianti_ion ion, double least, itr_flow *flow, itr_error *err)
{
    const double *t_k = itr_flow_temperatures();
    itr_resonances fit;
    ITR_TRY(itr_chianti_read_resonances(ion, &fit, err));
    *flow = (itr_flow){.threshold = INFINITY};
    for (int i = 0; i < fit.count; i++) {
        double kev = ITR_KEV_PER_K * fit.energy_k[i];
        fit.weight[i] *= kev > least && kev < itr_k_shell_divide(ion.z);
        flow->flows |= fit.weight[i] > 0;
        flow->threshold = fit.weight[i] != 0 ? fmin(flow->threshold, kev) : flow->threshold;
    }
    for (int node = 0; node < ITR_YIELD_NODES; node++) {
        double sum = 0;
        for (int i = 0; i < fit.count; i++)
            if (fit.weight[i] != 0)
                sum += fit.weight[i] *
                       exp((flow->threshold / ITR_KEV_PER_K - fit.energy_k[i]) / t_k[node]);
        flow->cm3_s[node] = fmax(sum, 0) * pow(t_k[node], -1.5);
    }
    return ITR_OK;
}

/* Captures follow from autoionization by detailed balance. `listed` gets the rate of those that
 * leave the K shell alone and end in a decay. */
static void balance_autoionization(itr_level_model *model, itr_flow *listed)
{
    /* 2J + 1 of ground levels by Hund's rules, up to argon's 18 electrons. */
    static const int weights[] = {1, 2, 1, 2, 1, 2, 1, 4, 5, 4, 1, 2, 1, 2, 1, 4, 5, 4, 1};
    if (model->electrons > (int)G_N_ELEMENTS(weights))
        return;
    g_autofree double *loss = itr_level_losses(model);
    itr_flow flow = {.flows = true};
    for (int node = 0; node < ITR_YIELD_NODES; node++)
        flow.cm3_s[node] = SAHA_CM3_K * pow(itr_flow_temperatures()[node], -1.5);
    FOR_LEVELS (level, model) {
        flow.threshold = level->energy - model->ionization;
        if (flow.threshold <= 0 || level->to_ground <= 0)
            continue;
        double share = level->to_ground * level->weight / (2 * weights[model->electrons - 1]);
        itr_flow_add(&level->in[ITR_DIELECTRONIC_CAPTURE], share, &flow);
        if (itr_level_kind_of(model, level) != ITR_K_SHELL)
            itr_flow_add(listed, share * (1 - level->autoionization / loss[level - model->levels]),
                         &flow);
    }
}

/* The models list few of the resonances of ions with an L or M shell. The rest of the total rate,
 * as the solver has it, leaves the captured electron in the outer shells. It is shared among them
 * as radiative captures are. */
itr_status itr_add_dielectronic_capture(const itr_chianti *database, itr_level_model *model,
                                        double unlisted[ITR_YIELD_NODES], itr_error *err)
{
    itr_flow listed = {0}, all = {0};
    balance_autoionization(model, &listed);
    if (model->electrons > 3)
        ITR_TRY(read_resonances(ion_with(database, model->z, model->electrons - 1), 0, &all, err));
    double radiative[ITR_YIELD_NODES] = {0};
    FOR_LEVELS (level, model)
        for (int node = 0; node < ITR_YIELD_NODES && level->n > model->levels[0].n; node++)
            radiative[node] += level->in[ITR_RADIATIVE_CAPTURE].cm3_s[node];
    for (int node = 0; node < ITR_YIELD_NODES; node++) {
        double total = all.flows ? itr_flow_at(&all, node) : 0;
        unlisted[node] =
            total > 0 ? fmax(1 - itr_flow_at(&listed, node) / total, LEAST_UNLISTED) : 1;
    }
    FOR_LEVELS (level, model) {
        const itr_flow *guide = &level->in[ITR_RADIATIVE_CAPTURE];
        if (!guide->flows || level->n <= model->levels[0].n)
            continue;
        itr_flow flow = all;
        for (int node = 0; node < ITR_YIELD_NODES; node++)
            flow.cm3_s[node] *= unlisted[node] * guide->cm3_s[node] / radiative[node];
        itr_flow_add(&level->in[ITR_DIELECTRONIC_CAPTURE], 1, &flow);
    }
    return ITR_OK;
}

/* A capture that lifts an L electron to the M shell ends when that electron falls back, a little
 * below the energy of the ion's own line. Such satellites are counted with the lines, in proportion
 * to their weights and rates of decay. */
itr_status itr_add_unresolved_satellites(const itr_chianti *database, itr_level_model *model,
                                         const double unlisted[ITR_YIELD_NODES], itr_error *err)
{
    if (model->levels[0].n != 2 || model->electrons < 3 || model->electrons == model->z)
        return ITR_OK;
    double within_shell = 0, strengths = 0;
    FOR_LEVELS (level, model)
        if (itr_level_kind_of(model, level) == ITR_WITHIN_SHELL)
            within_shell = fmax(within_shell, level->energy);
    itr_flow flow;
    ITR_TRY(
        read_resonances(ion_with(database, model->z, model->electrons), within_shell, &flow, err));
    for (int node = 0; node < ITR_YIELD_NODES; node++)
        flow.cm3_s[node] *= unlisted[node];
    g_autofree double *strength = g_new0(double, model->level_count);
    for (const itr_decay *decay = model->decays; decay < model->decays + model->decay_count;
         decay++) {
        const itr_level *upper = &model->levels[decay->upper];
        if (decay->lower == 0 && upper->n == 3 && upper->energy < model->ionization) {
            strength[decay->upper] += upper->weight * decay->rate;
            strengths += upper->weight * decay->rate;
        }
    }
    for (int i = 0; i < model->level_count && strengths > 0; i++)
        itr_flow_add(&model->levels[i].in[ITR_EXCITATION], strength[i] / strengths, &flow);
    return ITR_OK;
}

/* These ions have one or two s electrons outside a closed shell. Losing an electron of that shell
 * leaves them in the few levels whose outermost electron is still that s electron. */
itr_status itr_add_inner_ionization(const itr_chianti *database, itr_level_model *model,
                                    double parent_ionization, itr_error *err)
{
    int electrons = model->electrons, n = electrons == 10 ? 3 : 2;
    if ((electrons != 2 && electrons != 3 && electrons != 10) || electrons == model->z)
        return ITR_OK;
    itr_flow flow = {.flows = true};
    itr_rate_curve curve = {ITR_YIELD_NODES, itr_flow_temperatures(), flow.cm3_s};
    double threshold_ev, weights = 0;
    ITR_TRY(itr_chianti_add_inner_ionization(ion_with(database, model->z, electrons + 1), curve,
                                             &threshold_ev, err));
    if (threshold_ev == 0 &&
        electrons == 3) /* some Be-like fits lack 1s, and the Li-like is close */
        ITR_TRY(itr_chianti_add_inner_ionization(ion_with(database, model->z, 3), curve,
                                                 &threshold_ev, err));
    flow.threshold = threshold_ev / 1000;
    g_autofree double *weight = g_new0(double, model->level_count);
    for (int i = 0; i < model->level_count; i++) {
        const itr_level *level = &model->levels[i];
        double ratio = level->energy / (flow.threshold - parent_ionization);
        if (level->n == n && level->l == 0 && ratio > 0.7 && ratio < 1.4)
            weights += weight[i] = level->weight;
    }
    for (int i = 0; i < model->level_count && weights > 0; i++)
        itr_flow_add(&model->levels[i].in[ITR_INNER_IONIZATION], weight[i] / weights, &flow);
    return ITR_OK;
}
