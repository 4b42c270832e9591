/** Load balance: time each rank's reducers, and move buckets from those that the others wait for
 *  when that pays. Results do not depend on where a tracer is. */
#ifndef ITR_PIPELINE_BALANCE_BALANCE_H
#define ITR_PIPELINE_BALANCE_BALANCE_H

#include "io/input.h"
#include "pipeline/checkpoint/state.h"

extern const itr_setting itr_balance_settings[];

typedef struct itr_balance itr_balance;

/** Borrows all three. */
itr_balance *itr_balance_create(itr_input *input, itr_reducer_set *reducer_set,
                                itr_exchange *exchange);
void itr_balance_free(itr_balance *balance);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(itr_balance, itr_balance_free)

/** Forget the times so far, as the scatter has started over. */
void itr_balance_reset(itr_balance *balance);

/** itr_reducer_set_reduce, timed. */
itr_status itr_balance_reduce(itr_balance *balance, const itr_block *block, itr_error *err);

void itr_balance_count_reading(itr_balance *balance, double seconds);

/** Whether this rank has worked long enough for times to be compared. `tracers` are all ranks'. */
bool itr_balance_has_span(const itr_balance *balance, int64_t tracers);

/** Collective, between blocks, if any rank has a span: compare the ranks' times. */
void itr_balance_compare(itr_balance *balance);

/** Whether the loop should pause, to compare once more and move. The same on all ranks. */
bool itr_balance_is_due(const itr_balance *balance);

/** Collective; ranks agree on the outcome. If it is due, and pays within the snapshots `to_come`,
 *  move buckets. The scatter's block must have been reduced, and may lose its samples. */
itr_status itr_balance_move(itr_balance *balance, itr_state state, int64_t to_come, itr_error *err);

/** Collective, at the end. `tracers` are this rank's. */
void itr_balance_summarize(itr_balance *balance, size_t tracers, itr_report *report);

#endif
