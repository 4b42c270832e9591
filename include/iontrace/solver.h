/** Solving ionization along histories. The caller owns each tracer's state: plain bytes without
 *  pointers, zero at first and aligned to 8 bytes. A tracer's results depend only on
 *  its own samples, bit for bit. docs/equations.md has the equations. */
#ifndef IONTRACE_SOLVER_H
#define IONTRACE_SOLVER_H

#include <iontrace/block.h>
#include <iontrace/placement.h>
#include <iontrace/rates.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct itr_solver itr_solver;

typedef enum { ITR_SOLVER_FAST, ITR_SOLVER_CVODE } itr_solver_method;

/** Where the electron temperature comes from. */
typedef enum { ITR_TE_GAS, ITR_TE_COLUMN, ITR_TE_COULOMB } itr_electron_temperature;

/** A shock_ratio that follows the law of Ghavamian, Laming & Rakowski (2007). */
enum { ITR_GHAVAMIAN = -1 };

/** The rule for what happens between two samples. */
typedef enum { ITR_BETWEEN_LINEAR, ITR_BETWEEN_SHOCKS } itr_between;

/** How a tracer starts. Elements outside `given` are in equilibrium. */
typedef struct {
    double temperature; /* K, of that equilibrium; 0 for the tracer's first */
    itr_element_set given;
    double (*fraction)[ITR_MAX_Z + 1]; /* [z][charge], each summing to 1 */
    bool floors;                       /* is at first the option of that name */

    /* For ITR_TE_COULOMB, to go on from an earlier result: its `shock_heat`, and its temperatures
     * as multiples of the gas's. Those that are left 0 are not known. */
    double shock_heat, electron_ratio, ion_ratio[ITR_MAX_Z + 1];
} itr_start;

typedef struct {
    const itr_rates *rates; /* outlives the solver */
    itr_solver_method method;
    const char *instructions; /* "auto" or NULL, "avx512", "avx2" or "portable" */
    double tolerance;         /* of every ion fraction, absolute */
    itr_element_set elements;
    itr_fields fields; /* of the blocks to come */
    int threads;       /* 0 counts as 1 */
    itr_placement placement;

    /* Where blocks hold no electron density: count the electrons from the ion fractions, or else
     * take the gas as fully ionized; and its composition, unless tracers have their own. */
    bool self_consistent;
    double mass_fraction[ITR_MAX_Z + 1];

    itr_electron_temperature electron_temperature;
    double shock_ratio; /* for ITR_TE_COULOMB: T_e / T_i behind a shock, from 0 to 1 */

    double max_initial_temperature; /* K; a tracer that starts above it starts as at 1e4 K */

    /* If not NULL, is asked about each new tracer, from any thread, with nothing given yet. */
    itr_status (*choose_start)(const void *context, const itr_block *block, size_t tracer,
                               itr_start *start, itr_error *err);
    const void *start_context;

    /* Hydrogen-poor gas stays at least singly ionized, and any gas enters a fast shock so. */
    bool floors;
    itr_between between;
} itr_solver_options;

/** A tracer at its last sample. */
typedef struct {
    double fraction[ITR_MAX_Z + 1][ITR_MAX_Z + 1]; /* [z][charge], of the elements solved */
    double mean_charge[ITR_MAX_Z + 1];
    double electron_temperature, peak_electron_temperature; /* K */
    double electron_density;                                /* 1/cm^3 */
    double age;          /* s/cm^3: the integral of n_e dt since the first sample */
    double shock_time;   /* s, of the first shock, or NaN */
    double shock_age;    /* s/cm^3: that integral since the first shock, or 0; observers' n_e t */
    double age_in_jumps; /* s/cm^3, in intervals over which the temperature more than tripled */
    int64_t samples_outside; /* of the rate table's temperatures */
    bool started_hot;
    bool stays_ionized; /* it is hydrogen-poor, and has floors */
    bool rescued;       /* the fast solver left some of its history to the reference */
    double shock_heat;  /* the part of the gas temperature that shocks put there, from 0 to 1 */
    double ion_temperature, ion_temperatures[ITR_MAX_Z + 1]; /* K: over nuclei, and [z] */
} itr_ionization;

static inline double itr_mean_charge(const double *fraction, int z)
{
    double charge = 0;
    for (int q = 1; q <= z; q++)
        charge += q * fraction[q];
    return charge;
}

/** Turn an equilibrium into that of gas which stays ionized. The ions keep their proportions. */
static inline void itr_remove_neutrals(double *fraction, int z)
{
    double ions = 0;
    for (int q = 1; q <= z; q++)
        ions += fraction[q];
    fraction[0] = 0;
    for (int q = 1; q <= z; q++)
        fraction[q] = ions > 1e-100 ? fraction[q] / ions : q == 1;
}

/** The elements that will be solved: those asked for, and those whose electrons count. */
itr_element_set itr_solver_elements(const itr_solver_options *options);

/** On failure *out is NULL. */
itr_status itr_solver_create(const itr_solver_options *options, itr_solver **out, itr_error *err);
void itr_solver_free(itr_solver *solver);

bool itr_solver_has_instructions(const char *name);

/** "avx512", "avx2", "portable" or "cvode": the layout of its states, with a GPU or without. */
const char *itr_solver_backend(const itr_solver *solver);

/** Rises whenever the meaning of a state's bytes changes, on any back end. */
enum { ITR_SOLVER_STATE_VERSION = 4 };

/** A multiple of 8. */
size_t itr_solver_state_bytes(const itr_solver *solver);

/** Goes before the name of a back end of release 0.1.0, whose states had the version 3. */
#define ITR_FIRST_RELEASE "0.1.0 "

/** Prepare to convert the states of a solver that differed only in its `backend`. *bytes is their
 *  size. */
itr_status itr_solver_expect(itr_solver *solver, const char *backend, size_t *bytes,
                             itr_error *err);

/** Exactly, unless they are those of release 0.1.0. The two states do not overlap. */
void itr_solver_convert(const itr_solver *solver, const void *from, void *to);

/** Take in a block of finite values, with no negative density. `states` holds one state for each of
 *  its tracers, side by side. Calls with different `thread` may run at once. */
itr_status itr_solver_advance(itr_solver *solver, int thread, const itr_block *block, void *states,
                              itr_error *err);

/** With a GPU, each block is opened with all the tracers' states, advanced in slices that begin at
 *  multiples of 16 tracers, and closed. The GPU may then still be at work, and it keeps states from
 *  block to block. Without one, these calls do nothing. After a failure, only free the solver. */
itr_status itr_solver_open_block(itr_solver *solver, void *states, size_t tracers, int snapshots,
                                 itr_error *err);
itr_status itr_solver_close_block(itr_solver *solver, itr_error *err);

/** Bring the states of the last block back, before they are read, changed or reordered. If no block
 *  is to follow, `last` makes reading them quicker. */
itr_status itr_solver_recall(itr_solver *solver, bool last, itr_error *err);

/** Who has solved how much. All zeros without a GPU. Absent tracers count too. */
typedef struct {
    const char *gpu_name;
    int64_t gpu_samples, cpu_samples;
} itr_solver_work;

itr_solver_work itr_solver_work_done(const itr_solver *solver);

/** Optional. Take the last steps for copies of several states at once, which makes reading the
 *  copies quicker than reading the states, with the same bits. The copies may only be read. */
itr_status itr_solver_finish(itr_solver *solver, int thread, void *copies, size_t count,
                             itr_error *err);

/** Describe a tracer that has had a sample, and leave its state as it is. */
itr_status itr_solver_read(itr_solver *solver, const void *bytes, itr_ionization *out,
                           itr_error *err);

#ifdef __cplusplus
}
#endif
#endif
