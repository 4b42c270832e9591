/** What the parts of a solver share: solver.c sets it up, start.c and advance.c feed it samples,
 *  and read.c describes its tracers. */
#ifndef ITR_NEI_SOLVER_PRIVATE_H
#define ITR_NEI_SOLVER_PRIVATE_H

#include "nei/backend.h"
#include "nei/first_release.h"
#include "nei/gpu/gpu.h"
#include "nei/ion_temperatures.h"
#include "nei/shocks.h"

struct itr_solver {
    itr_solver_options options;
    itr_problem problem;
    itr_gas gas[2]; /* the common one, by its `stays_ionized` */
    itr_ion_table ion_table;
    itr_history_field temperature, density; /* from which T_e and n_e come */
    itr_history_field gas_density;          /* by which shocks are found */
    float coldest, hottest;                 /* K: the limits of a tile's temperatures */
    float after_heat_lag;
    const itr_backend *backend;
    void *method;
    const char *name;
    size_t method_offset, state_bytes;
    itr_gpu *gpu;
    itr_first_release first_release;
};

/* A constant first, so that a build without nei/gpu/ links. */
#define HAS_GPU(solver) (ITR_WITH_CUDA && (solver)->gpu)

/** A tracer's state is this, which tells of its last sample, and then the back end's part. */
typedef struct {
    double time, shock_time;
    float temperature, density; /* the fields that the solver names so */
    float gas_temperature, gas_density;
    float peak_temperature, exposure_in_jumps;
    itr_shock_watch watch;
    itr_shock shock;
    uint32_t samples_outside;
    bool started, started_hot, floors, stays_ionized;
    bool incomplete;    /* see itr_tracer_complete */
    float packed_gas[]; /* if tracers have their own */
} itr_tracer_head;

static inline void *itr_method_state(const itr_solver *solver, const itr_tracer_head *head)
{
    return (char *)head + solver->method_offset;
}

/** The gas returned may be *room. */
static inline const itr_gas *itr_tracer_gas(const itr_solver *solver, const itr_tracer_head *head,
                                            itr_gas *room)
{
    if (solver->problem.common_gas)
        return &solver->gas[head->stays_ionized];
    itr_gas_unpack(head->packed_gas, solver->options.fields.mass_fractions,
                   solver->problem.self_consistent, room);
    room->stays_ionized = head->stays_ionized;
    return room;
}

/** For each unit of the density that the solver reads, if fully ionized. */
static inline float itr_electrons_per_density(const itr_solver *solver, const itr_gas *gas)
{
    return solver->density == ITR_DENSITY ? gas->electrons_per_gram : 1;
}

/** Of a number of electrons/cm^3. */
static inline float itr_log_density(float electrons)
{
    return itr_logf(within(electrons, 1e-30f, 1e30f));
}

/** The tracer's last sample. */
static inline itr_point itr_tracer_point(const itr_solver *solver, const itr_tracer_head *head,
                                         const itr_gas *gas)
{
    return (itr_point){within(head->temperature, solver->coldest, solver->hottest),
                       itr_log_density(head->density * itr_electrons_per_density(solver, gas)),
                       head->watch.log_rest};
}

/** The free electrons, relative to those of fully ionized gas. Also sets each element's charge. */
double itr_degree_of(const itr_problem *problem, const itr_gas *gas,
                     double (*fraction)[ITR_MAX_Z + 1], float charge[ITR_MAX_Z + 1]);

/** For a `coulomb` problem: complete a tracer that has its point and its fractions, from the ratios
 *  of temperatures that are `known`. */
void itr_solved_take_temperatures(const itr_solver *solver, const itr_gas *gas,
                                  const itr_start *known, itr_solved *solved);

/** Start a tracer at its first sample in the block, if it has one. */
itr_status itr_tracer_start(const itr_solver *solver, const itr_block *block, size_t tracer,
                            itr_tracer_head *head, itr_error *err);

/** Give a migrated tracer what its old state lacked, if the block has a sample of it. */
itr_status itr_tracer_complete(const itr_solver *solver, const itr_block *block, size_t tracer,
                               itr_tracer_head *head, itr_error *err);

#endif
