/* The reference method as a back end, which solves each interval as it comes. */
#include "nei/reference/reference.h"

#include <string.h>

typedef struct {
    double age, shock_age, electron_share, peak_electron_temperature, intervals;
    itr_point at;
    double fraction[]; /* each element's in turn, and then the ions' temperatures */
} tracer;

static size_t count_ions(const itr_problem *problem)
{
    size_t ions = 0;
    ITR_FOR_ELEMENTS (z, problem->elements)
        ions += z + 1;
    return ions;
}

static itr_status create(const itr_problem *problem, void **self, size_t *state_bytes,
                         const char **name, itr_error *err)
{
    (void)err;
    *self = (void *)problem;
    *state_bytes = sizeof(tracer) + count_ions(problem) * sizeof(double) + problem->ion_bytes;
    *name = "cvode";
    return ITR_OK;
}

static void destroy(void *self)
{
    (void)self;
}

static void start(const void *self, void *state, const itr_solved *from)
{
    const itr_problem *problem = self;
    tracer *t = state;
    t->age = from->age;
    t->shock_age = from->shock_age;
    t->electron_share = from->electron_share;
    t->peak_electron_temperature = from->peak_electron_temperature;
    t->at = from->at;
    double *fraction = t->fraction;
    ITR_FOR_ELEMENTS (z, problem->elements) {
        memcpy(fraction, from->fraction[z], (z + 1) * sizeof *fraction);
        fraction += z + 1;
    }
    memcpy(fraction, from->ion_temperatures, problem->ion_bytes);
}

static itr_status read_state(void *self, const void *state, const itr_gas *gas, itr_solved *out,
                             itr_error *err)
{
    (void)gas, (void)err;
    const itr_problem *problem = self;
    const tracer *t = state;
    out->age = t->age;
    out->shock_age = t->shock_age;
    out->electron_share = t->electron_share;
    out->peak_electron_temperature = t->peak_electron_temperature;
    out->at = t->at;
    const double *fraction = t->fraction;
    ITR_FOR_ELEMENTS (z, problem->elements) {
        memcpy(out->fraction[z], fraction, (z + 1) * sizeof *fraction);
        fraction += z + 1;
    }
    memcpy(out->ion_temperatures, fraction, problem->ion_bytes);
    return ITR_OK;
}

static itr_status advance_tracer(void *self, const itr_tile *tile, int i, itr_error *err)
{
    const itr_problem *problem = self;
    tracer *t = tile->state[i];
    itr_solved_room room;
    itr_solved solved = itr_solved_in(&room);
    ITR_TRY(read_state(self, t, tile->gas[i], &solved, err));
    for (int row = 0; row < tile->rows; row++) {
        if (tile->exposure[row][i] < 0)
            continue;
        ITR_TRY(itr_reference_cross_another(problem->reference, tile->gas[i], &solved,
                                            itr_tile_interval(tile, row, i), t->intervals++, err));
        if (row == tile->first_shock[i])
            solved.shock_age = 0;
    }
    start(self, t, &solved);
    return ITR_OK;
}

static itr_status advance(void *self, int thread, const itr_tile *tile, itr_error *err)
{
    (void)thread;
    for (int i = 0; i < tile->tracers; i++) {
        itr_error cause;
        if (advance_tracer(self, tile, i, &cause) != ITR_OK)
            return itr_fail(err, "tag %lld: %s", (long long)tile->tag[i], cause.message);
    }
    return ITR_OK;
}

const itr_backend itr_cvode_backend = {create, destroy, start, advance, read_state, NULL, NULL};
