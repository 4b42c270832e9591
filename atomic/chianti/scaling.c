/* The laws are those of hydrogenic ions. If an excitation's energy grows by a factor s, then rates
 * of decay grow by s^2, collision strengths at equal kT / energy fall by s, and rates of
 * autoionization stay. */
#include "atomic/chianti/scaling.h"

#include <math.h>

/* An outer electron is screened from the nucleus as much as in the donor. */
static double scaled_energy(const itr_level_model *donor, const itr_level *level,
                            const itr_level_model *model, double k_ratio)
{
    double core_charge = donor->z - donor->electrons + 1, more = model->z - donor->z;
    itr_level_kind kind = itr_level_kind_of(donor, level);
    if (kind != ITR_OUTER_SHELLS || level->n == 0)
        return level->energy * (kind == ITR_K_SHELL ? k_ratio : 1 + more / core_charge);
    double unit = ITR_RYDBERG_KEV / (level->n * level->n);
    double binding = donor->ionization - level->energy;
    double seen = sqrt(fmax(binding / unit, core_charge * core_charge));
    return model->ionization - binding - unit * more * (2 * seen + more);
}

/* Collision strengths are linear between nodes, and constant beyond them. */
static itr_flow scaled_excitation(const itr_flow *flow, double s)
{
    const double *t_k = itr_flow_temperatures();
    itr_flow scaled = {flow->flows, s * flow->threshold, {0}};
    for (int node = 0; node < ITR_YIELD_NODES && flow->flows; node++) {
        double at = CLAMP(node - log10(s) / ITR_YIELD_DEX, 0, ITR_YIELD_NODES - 1);
        int i = MIN((int)at, ITR_YIELD_NODES - 2);
        double strength = (i + 1 - at) * flow->cm3_s[i] * sqrt(t_k[i]) +
                          (at - i) * flow->cm3_s[i + 1] * sqrt(t_k[i + 1]);
        scaled.cm3_s[node] = strength / (s * sqrt(t_k[node]));
    }
    return scaled;
}

static double growth(const itr_level_model *donor, const itr_level_model *model, int level)
{
    double before = donor->levels[level].energy, after = model->levels[level].energy;
    return before > 0 && after > 0 ? after / before : 1;
}

void itr_level_model_scale(const itr_level_model *donor, int z, double ionization, double k_ratio,
                           itr_level_model *model)
{
    itr_level_model_copy(donor, model);
    model->z = z;
    model->ionization = ionization;
    for (int i = 0; i < model->level_count; i++) {
        itr_level *level = &model->levels[i];
        level->energy = scaled_energy(donor, &donor->levels[i], model, k_ratio);
        level->in[ITR_EXCITATION] =
            scaled_excitation(&level->in[ITR_EXCITATION], growth(donor, model, i));
        level->in[ITR_RADIATIVE_CAPTURE] = (itr_flow){0};
    }
    for (itr_decay *decay = model->decays; decay < model->decays + model->decay_count; decay++) {
        const itr_level *upper = &donor->levels[decay->upper],
                        *lower = &donor->levels[decay->lower];
        double s = growth(donor, model, decay->upper);
        double gap = model->levels[decay->upper].energy - model->levels[decay->lower].energy;
        if (decay->energy == 0) /* autoionization, in older models */
            continue;
        decay->rate *= s * s;
        if (itr_level_kind_of(donor, upper) == ITR_K_SHELL || gap <= 0 ||
            upper->energy <= lower->energy)
            decay->energy *= s;
        else
            decay->energy *= gap / (upper->energy - lower->energy);
    }
}
