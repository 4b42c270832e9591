/** What a method of integration is given, and what it provides. It sees a history as intervals,
 *  measured in the exposure: the ionization age, in s/cm^3, that the gas would gain if it were
 *  fully ionized. docs/equations.md has the equations, and coulomb.h the electrons' part. */
#ifndef ITR_NEI_BACKEND_H
#define ITR_NEI_BACKEND_H

#include "nei/gas.h"

#include <iontrace/solver.h>
#include <string.h>

enum { ITR_TILE_TRACERS = 16, ITR_TILE_ROWS = 32 };

static const float ITR_MAX_EXPOSURE = 1e30f; /* in one interval */

/** The gas at one moment. Within an interval, the logarithm of the temperature and the two other
 *  logarithms are linear in the exposure. Those two matter only to a `coulomb` problem. */
typedef struct {
    float temperature; /* K: the gas's if `coulomb`, else the electrons', within the rate table */
    float log_density; /* ln of the electrons/cm^3 that the gas would have if fully ionized */
    float
        log_rest; /* ln f, f being the part of T that is not shock heat; falls only by shock heat */
} itr_point;

typedef struct {
    itr_point end;
    float exposure; /* 0 for a jump */
    float lag;      /* T_i / T_e of the heat that a shock adds in it, and else 1 */
    bool ionizes;   /* all neutral atoms lose an electron as it begins */
} itr_interval;

/** Consecutive intervals of some tracers, as [row][tracer]. A row with a negative exposure holds
 *  nothing for that tracer, and where such gaps and the ends of tiles fall must change no bit. */
typedef struct {
    _Alignas(64) float exposure[ITR_TILE_ROWS][ITR_TILE_TRACERS];
    float temperature[ITR_TILE_ROWS][ITR_TILE_TRACERS];
    float log_density[ITR_TILE_ROWS][ITR_TILE_TRACERS];
    float log_rest[ITR_TILE_ROWS][ITR_TILE_TRACERS];
    float lag[ITR_TILE_ROWS][ITR_TILE_TRACERS];
    uint32_t ionizes[ITR_TILE_TRACERS];    /* a bit for each row; seldom any */
    int32_t first_shock[ITR_TILE_TRACERS]; /* the row at whose end the shock age starts, or -1 */
    int rows, tracers;
    void *state[ITR_TILE_TRACERS];
    const itr_gas *gas[ITR_TILE_TRACERS];
    const int64_t *tag;
} itr_tile;

static inline itr_interval itr_tile_interval(const itr_tile *tile, int row, int i)
{
    return (itr_interval){
        {tile->temperature[row][i], tile->log_density[row][i], tile->log_rest[row][i]},
        tile->exposure[row][i],
        tile->lag[row][i],
        (bool)(tile->ionizes[i] >> row & 1)};
}

static inline void itr_tile_put(itr_tile *tile, int row, int i, itr_interval interval)
{
    tile->exposure[row][i] = interval.exposure;
    tile->temperature[row][i] = interval.end.temperature;
    tile->log_density[row][i] = interval.end.log_density;
    tile->log_rest[row][i] = interval.end.log_rest;
    tile->lag[row][i] = interval.lag;
    tile->ionizes[i] |= (uint32_t)interval.ionizes << row;
}

/** A tracer whose equations are solved up to a point, as any method can take it or give it. */
typedef struct {
    itr_point at;
    double (*fraction)[ITR_MAX_Z + 1]; /* [z][charge], of the problem's elements */
    double age, shock_age;             /* s/cm^3; before a shock, both are the whole */
    bool rescued;                      /* the reference has crossed an interval for the method */

    /* If the problem is `coulomb`. */
    double electron_share;            /* of the shock heat, from 0 to 1 */
    double peak_electron_temperature; /* K */
    void *ion_temperatures;           /* problem->ion_bytes, for ion_temperatures.h */
} itr_solved;

enum { ITR_MAX_ION_BYTES = 160 };

typedef struct {
    double fraction[ITR_MAX_Z + 1][ITR_MAX_Z + 1];
    float ion_temperatures[ITR_MAX_ION_BYTES / sizeof(float)];
} itr_solved_room;

/** All zeros, but for the fractions, which are not set. */
static inline itr_solved itr_solved_in(itr_solved_room *room)
{
    itr_solved solved;
    memset(&solved, 0, sizeof solved);
    memset(room->ion_temperatures, 0, sizeof room->ion_temperatures);
    solved.fraction = room->fraction;
    solved.ion_temperatures = room->ion_temperatures;
    return solved;
}

typedef struct itr_reference itr_reference;
typedef struct itr_ion_table itr_ion_table;

typedef struct {
    const itr_solver_options *options;
    itr_element_set elements;
    bool self_consistent;      /* if not, the degree of ionization is 1 */
    bool coulomb;              /* the back end finds the electron temperature */
    const itr_gas *common_gas; /* NULL if each tracer has its own */
    itr_reference *reference;  /* see reference/reference.h */
    const itr_ion_table *ion_table;
    size_t ion_bytes; /* a multiple of 4, and 0 unless `coulomb` */
} itr_problem;

typedef struct {
    /** The problem outlives *self, which is to be freed even after a failure. */
    itr_status (*create)(const itr_problem *problem, void **self, size_t *state_bytes,
                         const char **name, itr_error *err);
    void (*free)(void *self);

    /** Begin a state that is all zeros. */
    void (*start)(const void *self, void *state, const itr_solved *from);
    itr_status (*advance)(void *self, int thread, const itr_tile *tile, itr_error *err);

    /** Solve up to the last interval given, and leave the state as it is. The caller provides the
     *  room that `out` points to. The fractions need not be normalized. */
    itr_status (*read)(void *self, const void *state, const itr_gas *gas, itr_solved *out,
                       itr_error *err);

    /** Optional, for a method that gathers tracers. Until `flush`, it may hold on to the states of
     *  the thread's tiles. `finish` changes a state so that `read` has no steps left to take, and
     *  may put that off until it is called with `last`. */
    itr_status (*flush)(void *self, int thread, itr_error *err);
    itr_status (*finish)(void *self, int thread, void *state, const itr_gas *gas, bool last,
                         itr_error *err);
} itr_backend;

extern const itr_backend itr_fast_backend, itr_cvode_backend;

#endif
