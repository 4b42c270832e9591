/** What happens to a tracer between steps: jumps that take no time, the floor at a shock, and the
 *  ions' temperatures. These are rare, and work on the state itself. */
#ifndef ITR_NEI_FAST_EVENTS_H
#define ITR_NEI_FAST_EVENTS_H

#include "nei/fast/history.h"
#include "nei/ion_temperatures.h"

static inline itr_point itr_point_of(const double track[ITR_TRACKS])
{
    return (itr_point){ITR_X_ZERO_K * expf((float)(M_LN10 * track[ITR_X])),
                       (float)track[ITR_LOG_DENSITY], (float)track[ITR_LOG_REST]};
}

static inline bool itr_has_event(const itr_fast *fast, const itr_history *history)
{
    const itr_segment *next = &history->segment[history->first];
    return history->levelling || history->tracer->attempts > fast->most_attempts ||
           (history->first < history->end &&
            (next->events & ITR_IONIZES || next->exposure <= fast->table.negligible_age));
}

/** Sets each element's mean charge, and returns the degree of ionization. */
static inline float itr_count_charges(const itr_fast *fast, const itr_history *history,
                                      float *charge)
{
    const int32_t *above = history->tracer->above;
    float degree = history->gas->fixed_degree;
    ITR_FOR_ELEMENTS (z, fast->problem->elements) {
        int64_t sum = 0;
        for (int q = 0; q < z; q++)
            sum += *above++;
        charge[z] = (float)sum * (1.f / ITR_WHOLE);
        degree += history->gas->nuclei[z] * charge[z];
    }
    return larger(degree, itr_gas_least_degree(history->gas));
}

/** Goes after the solution has moved on, in a `coulomb` problem. This adds where the step
 *  ends. */
static inline void itr_note_heat(const itr_fast *fast, itr_history *history, itr_ion_step step,
                                 bool heated, float electron_x)
{
    itr_tracer *tracer = history->tracer;
    tracer->peak_x = larger(tracer->peak_x, electron_x);
    step.log_temperature = (float)(M_LN10 * tracer->at[ITR_X]) + logf(ITR_X_ZERO_K);
    step.log_rest = (float)tracer->at[ITR_LOG_REST];
    history->levelling =
        heated && itr_ion_temperatures_due((char *)tracer + fast->ion_offset, step);
}

static inline void itr_level_ions(const itr_fast *fast, itr_history *history)
{
    itr_tracer *tracer = history->tracer;
    float charge[ITR_MAX_Z + 1], degree = itr_count_charges(fast, history, charge);
    itr_ion_temperatures_update(fast->problem->ion_table, (char *)tracer + fast->ion_offset,
                                history->gas, itr_point_of(tracer->at),
                                (float)tracer->electron_share, degree, charge);
    history->levelling = false;
}

static inline void itr_jump(const itr_fast *fast, itr_history *history)
{
    itr_tracer *tracer = history->tracer;
    float lag = history->segment[history->first].lag, before = tracer->at[ITR_LOG_REST];
    itr_history_consume(fast, history, 1, 0);
    if (!fast->problem->coulomb)
        return;
    float charge[ITR_MAX_Z + 1], degree = itr_count_charges(fast, history, charge);
    float nuclei = history->gas->all_nuclei, after = tracer->at[ITR_LOG_REST], rest = expf(after);
    float share = itr_shock_share(nuclei, degree, lag);
    tracer->electron_share = itr_share_after_jump(tracer->electron_share, share, before, after);
    float ratio = itr_electron_ratio(nuclei, degree, rest, 1 - rest, (float)tracer->electron_share);
    itr_ion_step step = {0, 0, 0, share, 0, 0};
    itr_note_heat(fast, history, step, before < 0 || after < 0,
                  (float)tracer->at[ITR_X] + log10f(ratio));
}

/** Deal with the next event. Returns whether it may have changed the fractions. After a failure,
 *  which sets *status, the history is empty. */
static inline bool itr_take_event(const itr_fast *fast, itr_history *history, itr_status *status,
                                  itr_error *err)
{
    itr_tracer *tracer = history->tracer;
    itr_segment *next = &history->segment[history->first];
    if (history->levelling) {
        itr_level_ions(fast, history);
        return false;
    }
    if (tracer->attempts > fast->most_attempts) {
        tracer->attempts = 0;
        tracer->rescued = true;
        if (itr_fast_rescue(fast, history, err) != ITR_OK) {
            *status = ITR_FAILED;
            history->first = history->end;
        }
        return true;
    }
    if (!(next->events & ITR_IONIZES)) {
        itr_jump(fast, history);
        return false;
    }
    next->events &= ~ITR_IONIZES;
    int link = 0;
    ITR_FOR_ELEMENTS (z, fast->problem->elements) {
        tracer->above[link] = ITR_WHOLE;
        link += z;
    }
    return true;
}

#endif
