/** An ion's levels and their decays, and the processes that fill them at low density. */
#ifndef ITR_ATOMIC_CHIANTI_LEVELS_H
#define ITR_ATOMIC_CHIANTI_LEVELS_H

#include "atomic/chianti/emission.h"

#include <math.h>

typedef enum {
    ITR_EXCITATION,
    ITR_RADIATIVE_CAPTURE,
    ITR_DIELECTRONIC_CAPTURE,
    ITR_INNER_IONIZATION,
    ITR_FEED_COUNT
} itr_feed;

/** A rate coefficient at the nodes of a yield, without its factor exp(-threshold / kT). */
typedef struct {
    bool flows;
    double threshold; /* keV */
    double cm3_s[ITR_YIELD_NODES];
} itr_flow;

typedef struct {
    int n, l;              /* of the outer electron */
    double multiplicity;   /* 2S + 1 */
    double weight, energy; /* keV above the ground level */
    double loss;           /* 1/s, by radiation and autoionization */
    itr_flow in[ITR_FEED_COUNT];
} itr_level;

typedef struct {
    int upper, lower;
    double energy, rate; /* keV and 1/s */
    bool two_photon;
} itr_decay;

/** `g_auto(itr_level_model) model = {0};` */
typedef struct {
    int level_count, decay_count;
    itr_level *levels;
    itr_decay *decays;
} itr_level_model;

/** Levels get what flows into them directly. The arguments are those of itr_chianti_add_yields. */
itr_status itr_level_model_read(itr_chianti_ion ion, const itr_emission_table *table,
                                double ionization, itr_level_model *model, itr_error *err);
void itr_level_model_clear(itr_level_model *model);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(itr_level_model, itr_level_model_clear)

/** Add a share of `part`. The sum keeps the lower threshold. */
void itr_flow_add(itr_flow *sum, double share, const itr_flow *part);

static inline double itr_yield_node_t_k(int node)
{
    return pow(10, ITR_YIELD_FIRST_LOG_T + node * ITR_YIELD_DEX);
}

#endif
