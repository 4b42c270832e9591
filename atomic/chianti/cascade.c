/* From what flows into an ion's levels to the photons that come out. At low density every excited
 * level decays before it meets another electron. */
#include "atomic/chianti/levels.h"

/* A yield is kept if at some temperature it has this share of the power that its driver gives the
 * ion's lines. */
#define LEAST_SHARE 5e-4

enum { DRIVERS = 3 };
static const int charge_change[ITR_FEED_COUNT] = {
    [ITR_RADIATIVE_CAPTURE] = 1, [ITR_DIELECTRONIC_CAPTURE] = 1, [ITR_INNER_IONIZATION] = -1};

static double branching(const itr_level_model *model, const itr_decay *decay)
{
    return decay->rate / model->levels[decay->upper].loss;
}

/* A level passes its flows on once all that decay to it have. False if decays run in a circle. */
static bool cascade(itr_level_model *model)
{
    g_autofree int *awaited = g_new0(int, model->level_count);
    g_autofree bool *done = g_new0(bool, model->decay_count);
    for (int d = 0; d < model->decay_count; d++)
        awaited[model->decays[d].lower]++;
    for (int left = model->decay_count, before = -1; left > 0;) {
        if (left == before)
            return false;
        before = left;
        for (int d = model->decay_count - 1; d >= 0; d--) {
            const itr_decay *decay = &model->decays[d];
            if (done[d] || awaited[decay->upper] > 0)
                continue;
            for (int feed = 0; feed < ITR_FEED_COUNT; feed++)
                itr_flow_add(&model->levels[decay->lower].in[feed], branching(model, decay),
                             &model->levels[decay->upper].in[feed]);
            done[d] = true;
            awaited[decay->lower]--;
            left--;
        }
    }
    return true;
}

static itr_decay_name name_of(const itr_level_model *model, const itr_decay *decay, int electrons,
                              double ionization)
{
    const itr_level *upper = &model->levels[decay->upper];
    if (decay->two_photon)
        return ITR_TWO_PHOTON;
    if (decay->lower != 0 || upper->energy > ionization || upper->n > 3 || electrons > 2)
        return ITR_UNNAMED;
    if (upper->n == 3)
        return upper->l != 1 ? ITR_UNNAMED : electrons == 1 ? ITR_LYMAN_BETA : ITR_HELIUM_BETA;
    return electrons == 1             ? ITR_LYMAN_ALPHA
           : upper->l == 0            ? ITR_LINE_Z
           : upper->multiplicity == 1 ? ITR_LINE_W
           : upper->weight == 5       ? ITR_LINE_X
                                      : ITR_LINE_Y;
}

/* In keV cm^3/s. It is 0 in gas too cold to excite any level. */
static double power_of(const itr_level_model *model, const itr_decay *decay, int feed, int node)
{
    const itr_flow *flow = &model->levels[decay->upper].in[feed];
    double barrier = flow->threshold / (ITR_KEV_PER_K * itr_yield_node_t_k(node));
    return barrier > 30
               ? 0
               : decay->energy * branching(model, decay) * flow->cm3_s[node] * exp(-barrier);
}

/* Where a fit falls to zero, the last rate before it stays. */
static void take_logarithms(const itr_flow *flow, double share, itr_yield *yield)
{
    double rate = 0;
    for (int node = ITR_YIELD_NODES - 1; node >= 0; node--)
        rate = flow->cm3_s[node] > 0 ? flow->cm3_s[node] : rate;
    for (int node = 0; node < ITR_YIELD_NODES; node++) {
        rate = flow->cm3_s[node] > 0 ? flow->cm3_s[node] : rate;
        yield->log_rate[node] = (float)log(share * rate);
    }
    yield->threshold = (float)flow->threshold;
}

itr_status itr_chianti_add_yields(itr_chianti_ion ion, const itr_emission_table *table,
                                  double ionization, GArray *yields, itr_error *err)
{
    g_auto(itr_level_model) model = {0};
    ITR_TRY(itr_level_model_read(ion, table, ionization, &model, err));
    if (!cascade(&model))
        return itr_fail(err, "%s: the decays of %s %d+ run in a circle", ion.database->folder,
                        itr_element_symbol(ion.z), ion.charge);
    double total[DRIVERS][ITR_YIELD_NODES] = {{0}};
    for (int d = 0; d < model.decay_count; d++)
        for (int feed = 0; feed < ITR_FEED_COUNT; feed++)
            for (int node = 0; node < ITR_YIELD_NODES; node++)
                total[charge_change[feed] + 1][node] +=
                    power_of(&model, &model.decays[d], feed, node);

    int electrons = ion.z - ion.charge;
    for (const itr_decay *decay = model.decays; decay < model.decays + model.decay_count; decay++) {
        itr_yield yield = {ion.z, electrons, .name = name_of(&model, decay, electrons, ionization),
                           .decay = (int32_t)yields->len, .energy = (float)decay->energy};
        for (int feed = 0; feed < ITR_FEED_COUNT; feed++) {
            const double *all = total[charge_change[feed] + 1];
            double least = yield.name == ITR_UNNAMED ? LEAST_SHARE : 0;
            bool kept = false;
            for (int node = 0; node < ITR_YIELD_NODES; node++)
                kept |= power_of(&model, decay, feed, node) > least * all[node];
            if (!kept)
                continue;
            yield.driver = (uint8_t)(ion.charge + charge_change[feed]);
            take_logarithms(&model.levels[decay->upper].in[feed], branching(&model, decay), &yield);
            g_array_append_val(yields, yield);
        }
    }
    return ITR_OK;
}
