/** An ion's levels and their decays, and the processes that fill them at low density. */
#ifndef ITR_ATOMIC_CHIANTI_LEVELS_H
#define ITR_ATOMIC_CHIANTI_LEVELS_H

#include "atomic/chianti/database.h"
#include "atomic/chianti/flow.h"

/** How a level is filled. */
typedef enum {
    ITR_EXCITATION,
    ITR_RADIATIVE_CAPTURE,
    ITR_DIELECTRONIC_CAPTURE,
    ITR_INNER_IONIZATION,
    ITR_PROCESSES
} itr_process;

typedef struct {
    int n, l;                         /* of the outermost electron */
    unsigned core;                    /* a hash of the other electrons' orbitals */
    char term[8];                     /* such as "3P1.0" */
    double multiplicity;              /* 2S + 1 */
    double weight, energy;            /* keV above the ground level */
    double autoionization, to_ground; /* 1/s in all, and to the next ion's ground level */
    itr_flow in[ITR_PROCESSES];
} itr_level;

typedef struct {
    int upper, lower;
    double energy, rate; /* keV, or 0 if it gives no light; 1/s */
    bool two_photon;
} itr_decay;

/** `g_auto(itr_level_model) model = {0};` */
typedef struct {
    int z, electrons;
    double ionization; /* keV */
    int level_count, decay_count;
    itr_level *levels;
    itr_decay *decays;
} itr_level_model;

/** Read an ion's files. Levels get the excitations and radiative captures that those list. */
itr_status itr_level_model_read(itr_chianti_ion ion, double ionization, itr_level_model *model,
                                itr_error *err);
void itr_level_model_copy(const itr_level_model *model, itr_level_model *copy);
void itr_level_model_clear(itr_level_model *model);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(itr_level_model, itr_level_model_clear)

/** Levels are told apart by the electron that is excited. */
typedef enum {
    ITR_WITHIN_SHELL, /* it stays in the ground level's outermost shell */
    ITR_OUTER_SHELLS, /* it has left that shell, or one above the K shell */
    ITR_K_SHELL,      /* it has left the K shell */
    ITR_LEVEL_KINDS
} itr_level_kind;

itr_level_kind itr_level_kind_of(const itr_level_model *model, const itr_level *level);

/** Every excitation from the K shell takes more than this many keV, and every other one less. */
static inline double itr_k_shell_divide(int z)
{
    return ITR_RYDBERG_KEV * (z - 1) * (z - 1) / 2;
}

/** Each level's rate of decay and autoionization, in 1/s. Free it with g_free. */
double *itr_level_losses(const itr_level_model *model);

#endif
