/* The fast method as a back end: choosing a kernel, queueing tracers for it, and states to and from
 * ion fractions. */
#include "nei/fast/fast.h"

#include "nei/fast/events.h"
#include "nei/reference/reference.h"

#include <stdlib.h>
#include <string.h>

/* Single precision cannot do better, and the error estimates are not trusted beyond the loosest. */
static const double TIGHTEST_TOLERANCE = 1e-5, LOOSEST_TOLERANCE = 5e-4;
static const double ROUNDING = 1e-6; /* of the tolerance is kept for it */

/* Hard intervals need a few hundred, and these take about as long as the reference then does. */
enum { MOST_ATTEMPTS = 4000 };

static const char *const KERNELS[] = {"avx512", "avx2", "portable"};

static itr_status choose_kernel(const char *name, const itr_kernel **kernel, itr_error *err)
{
    const itr_kernel *usable[3];
    int count = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        usable[count++] = &itr_kernel_avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        usable[count++] = &itr_kernel_avx2;
#endif
    usable[count++] = &itr_kernel_portable;
    for (int k = 0; k < count; k++)
        if (strcmp(name, "auto") == 0 || strcmp(name, usable[k]->name) == 0) {
            *kernel = usable[k];
            return ITR_OK;
        }
    return itr_fail(err, "this processor lacks the %s instructions; its best are %s", name,
                    usable[0]->name);
}

bool itr_solver_has_instructions(const char *name)
{
    const itr_kernel *kernel;
    itr_error ignored;
    return choose_kernel(name, &kernel, &ignored) == ITR_OK;
}

bool itr_is_fast_kernel(const char *name)
{
    bool found = false;
    for (size_t k = 0; k < sizeof KERNELS / sizeof *KERNELS; k++)
        found |= strcmp(name, KERNELS[k]) == 0;
    return found;
}

static itr_status create(const itr_problem *problem, void **self, size_t *state_bytes,
                         const char **name, itr_error *err)
{
    const itr_solver_options *options = problem->options;
    if (!(options->tolerance >= TIGHTEST_TOLERANCE))
        return itr_misuse(err,
                          "the fast solver cannot honour a tolerance of %g, below %g; use "
                          "--solver cvode",
                          options->tolerance, TIGHTEST_TOLERANCE);
    itr_fast *fast = *self = malloc(sizeof *fast);
    if (!fast)
        return itr_fail(err, "no memory for a solver");
    *fast = (itr_fast){.problem = problem,
                       .queues = aligned_alloc(_Alignof(itr_tracer_queue),
                                               options->threads * sizeof *fast->queues),
                       .margins = {ITR_MARGINS(ITR_SET_MARGIN)},
                       .tolerance = fmin(options->tolerance, LOOSEST_TOLERANCE) - ROUNDING,
                       .most_attempts = MOST_ATTEMPTS,
                       .view = problem->coulomb ? ITR_COULOMB_VIEW : ITR_VIEW,
                       .tracks = problem->coulomb ? ITR_TRACKS : 1,
                       .segment_bytes = problem->coulomb ? offsetof(itr_segment, events)
                                                         : offsetof(itr_segment, end[1])};
    if (!fast->queues)
        return itr_fail(err, "no memory for a solver");
    for (int thread = 0; thread < options->threads; thread++)
        memset(&fast->queues[thread], 0, offsetof(itr_tracer_queue, history));
    ITR_TRY(choose_kernel(options->instructions, &fast->kernel, err));
    *name = fast->kernel->name;
    ITR_TRY(itr_layouts_create(options->rates, problem->elements, fast->kernel->lanes,
                               fast->tolerance, &fast->layouts, err));
    fast->table = fast->layouts->table;
    fast->ion_offset = sizeof(itr_tracer) + fast->table.links * sizeof(int32_t) +
                       (fast->view - 1) * fast->segment_bytes;
    *state_bytes = fast->state_bytes = fast->ion_offset + problem->ion_bytes;
    return ITR_OK;
}

static void destroy(void *self)
{
    itr_fast *fast = self;
    itr_layouts_free(fast->layouts);
    free(fast->queues);
    free(fast);
}

static float x_of(double temperature)
{
    return (float)log10(temperature / ITR_X_ZERO_K);
}

/* All but the point and the ages. */
static void take_solution(const itr_fast *fast, const itr_solved *from, itr_tracer *tracer)
{
    int32_t *link = tracer->above;
    ITR_FOR_ELEMENTS (z, fast->problem->elements) {
        double above = 0;
        for (int q = z - 1; q >= 0; q--) {
            above += from->fraction[z][q + 1];
            link[q] = (int32_t)(above * ITR_WHOLE + 0.5);
        }
        link += z;
    }
    if (fast->problem->coulomb) {
        tracer->electron_share = from->electron_share;
        tracer->peak_x = x_of(from->peak_electron_temperature);
        memcpy((char *)tracer + fast->ion_offset, from->ion_temperatures, fast->problem->ion_bytes);
    }
}

static void give_solution(const itr_fast *fast, const itr_tracer *tracer, itr_solved *out)
{
    const int32_t *link = tracer->above;
    ITR_FOR_ELEMENTS (z, fast->problem->elements) {
        double at_or_above = 1;
        for (int q = 0; q < z; q++) {
            double above = *link++ * (1. / ITR_WHOLE);
            out->fraction[z][q] = at_or_above - above;
            at_or_above = above;
        }
        out->fraction[z][z] = at_or_above;
    }
    out->at = itr_point_of(tracer->at);
    out->shock_age = tracer->age;
    out->age = tracer->age_before_shock + tracer->age;
    out->rescued = tracer->rescued;
    if (fast->problem->coulomb) {
        out->electron_share = tracer->electron_share;
        out->peak_electron_temperature = ITR_X_ZERO_K * exp(M_LN10 * tracer->peak_x);
        memcpy(out->ion_temperatures, (const char *)tracer + fast->ion_offset,
               fast->problem->ion_bytes);
    }
}

static void start(const void *self, void *state, const itr_solved *from)
{
    const itr_fast *fast = self;
    itr_tracer *tracer = state;
    take_solution(fast, from, tracer);
    tracer->age = from->shock_age;
    tracer->age_before_shock = (float)(from->age - from->shock_age);
    tracer->at[ITR_X] = x_of(from->at.temperature);
    if (fast->problem->coulomb) {
        tracer->at[ITR_LOG_DENSITY] = from->at.log_density;
        tracer->at[ITR_LOG_REST] = from->at.log_rest;
    }
    for (int t = 0; t < ITR_TRACKS; t++)
        tracer->open.segment.end[t] = (float)tracer->at[t];
    tracer->open.segment.lag = 1;
    itr_open_afresh(&tracer->open);
    tracer->advice[ITR_NEXT_EXPOSURE] = tracer->advice[ITR_LAST_EXPOSURE] = INFINITY;
    tracer->advice[ITR_COUPLING_POWER] = 1;
}

itr_status itr_fast_rescue(const itr_fast *fast, itr_history *history, itr_error *err)
{
    itr_tracer *tracer = history->tracer;
    const itr_segment *next = &history->segment[history->first];
    double end[ITR_TRACKS] = {0};
    for (int t = 0; t < fast->tracks; t++)
        end[t] = next->end[t];
    itr_interval interval = {itr_point_of(end), next->exposure, fast->tracks > 1 ? next->lag : 1,
                             false};
    itr_solved_room room;
    itr_solved solved = itr_solved_in(&room);
    give_solution(fast, tracer, &solved);
    ITR_TRY(itr_reference_cross(fast->problem->reference, history->gas, &solved, interval, err));
    take_solution(fast, &solved, tracer);
    tracer->age = solved.shock_age;
    itr_history_consume(fast, history, 1, 0);
    return ITR_OK;
}

static itr_status step_queue(const itr_fast *fast, itr_tracer_queue *queue, bool finishing,
                             itr_error *err)
{
    itr_status status =
        fast->kernel->step(fast, queue->history, queue->count, finishing, &queue->effort, err);
    for (int i = 0; i < queue->count; i++)
        itr_history_pack(fast, &queue->history[i]);
    queue->count = 0;
    return status;
}

static itr_status flush(void *self, int thread, itr_error *err)
{
    const itr_fast *fast = self;
    return step_queue(fast, &fast->queues[thread], false, err);
}

static void enqueue(const itr_fast *fast, itr_tracer_queue *queue, void *state, const itr_gas *gas)
{
    if (!fast->problem->common_gas)
        gas = memcpy(&queue->gas[queue->count], gas, sizeof *gas);
    itr_history_open(&queue->history[queue->count++], state, gas);
}

/* Tracers wait in a queue, so that there are enough of them to keep the lanes busy. */
static itr_status advance(void *self, int thread, const itr_tile *tile, itr_error *err)
{
    const itr_fast *fast = self;
    itr_tracer_queue *queue = &fast->queues[thread];
    int first = queue->count - tile->tracers;
    bool queued = first >= 0 && queue->history[first].tracer == tile->state[0];
    bool full = !queued && queue->count + tile->tracers > ITR_QUEUE_ROOM;
    for (int i = 0; queued && i < tile->tracers; i++)
        full |= queue->history[first + i].end + tile->rows > ITR_HISTORY_ROOM;
    if (full)
        ITR_TRY(flush(self, thread, err));
    for (int i = 0; (full || !queued) && i < tile->tracers; i++)
        enqueue(fast, queue, tile->state[i], tile->gas[i]);
    fast->kernel->merge(fast, tile, &queue->history[queue->count - tile->tracers]);
    return ITR_OK;
}

static itr_status finish(void *self, int thread, void *state, const itr_gas *gas, bool last,
                         itr_error *err)
{
    const itr_fast *fast = self;
    itr_tracer_queue *queue = &fast->queues[thread];
    enqueue(fast, queue, state, gas);
    itr_history_close(fast, &queue->history[queue->count - 1]);
    return last || queue->count == ITR_QUEUE_ROOM ? step_queue(fast, queue, true, err) : ITR_OK;
}

static itr_status read_state(void *self, const void *state, const itr_gas *gas, itr_solved *out,
                             itr_error *err)
{
    const itr_fast *fast = self;
    const itr_tracer *tracer = state;
    double copy[fast->state_bytes / sizeof(double) + 1];
    if (tracer->pending > 0 || tracer->open.segment.exposure > 0) {
        itr_history history;
        itr_history_open(&history, memcpy(copy, state, fast->state_bytes), gas);
        itr_history_close(fast, &history);
        ITR_TRY(fast->kernel->step(fast, &history, 1, true, &(itr_effort){0}, err));
        tracer = history.tracer;
    }
    give_solution(fast, tracer, out);
    return ITR_OK;
}

const itr_backend itr_fast_backend = {create, destroy, start, advance, read_state, flush, finish};
