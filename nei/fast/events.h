/** What happens to a tracer between steps: jumps that take no time, the floor at a shock, and the
 *  ions' temperatures. */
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

/** Whether the next event works on the state's fractions. The others need only mean charges. */
static inline bool itr_event_moves_ions(const itr_fast *fast, const itr_history *history)
{
    return !history->levelling && (history->tracer->attempts > fast->most_attempts ||
                                   history->segment[history->first].events & ITR_IONIZES);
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

static inline void itr_level_ions(const itr_fast *fast, itr_history *history, float degree,
                                  const float *charge)
{
    itr_tracer *tracer = history->tracer;
    itr_ion_temperatures_update(fast->problem->ion_table, (char *)tracer + fast->ion_offset,
                                history->gas, itr_point_of(tracer->at),
                                (float)tracer->electron_share, degree, charge);
    history->levelling = false;
}

static inline void itr_jump(const itr_fast *fast, itr_history *history, float degree)
{
    itr_tracer *tracer = history->tracer;
    float lag = history->segment[history->first].lag, before = tracer->at[ITR_LOG_REST];
    itr_history_consume(fast, history, 1, 0);
    if (!fast->problem->coulomb)
        return;
    float nuclei = history->gas->all_nuclei, after = tracer->at[ITR_LOG_REST], rest = expf(after);
    float share = itr_shock_share(nuclei, degree, lag);
    tracer->electron_share = itr_share_after_jump(tracer->electron_share, share, before, after);
    float ratio = itr_electron_ratio(nuclei, degree, rest, 1 - rest, (float)tracer->electron_share);
    itr_ion_step step = {0, 0, 0, share, 0, 0};
    itr_note_heat(fast, history, step, before < 0 || after < 0,
                  (float)tracer->at[ITR_X] + log10f(ratio));
}

/** Deal with the next event, given the degree of ionization and each element's mean charge. After a
 *  failure, which sets *status, the history is empty. */
static inline void itr_take_event(const itr_fast *fast, itr_history *history, float degree,
                                  const float *charge, itr_status *status, itr_error *err)
{
    itr_tracer *tracer = history->tracer;
    itr_segment *next = &history->segment[history->first];
    if (history->levelling) {
        itr_level_ions(fast, history, degree, charge);
    } else if (tracer->attempts > fast->most_attempts) {
        tracer->attempts = 0;
        tracer->rescued = true;
        if (itr_fast_rescue(fast, history, err) != ITR_OK) {
            *status = ITR_FAILED;
            history->first = history->end;
        }
    } else if (next->events & ITR_IONIZES) {
        next->events &= ~ITR_IONIZES;
        int link = 0;
        ITR_FOR_ELEMENTS (z, fast->problem->elements) {
            tracer->above[link] = ITR_WHOLE;
            link += z;
        }
    } else {
        itr_jump(fast, history, degree);
    }
}

#endif
