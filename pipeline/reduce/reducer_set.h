/** The reducer set owns the reducers and their states on one rank. It feeds them blocks on several
 *  threads, and turns their states into the rows of a result. */
#ifndef ITR_PIPELINE_REDUCE_REDUCER_SET_H
#define ITR_PIPELINE_REDUCE_REDUCER_SET_H

#include "core/tag_index.h"
#include "io/result_writer.h"
#include "mapper/exchange.h"
#include "pipeline/reduce/sample_repair.h"

#include <iontrace/reducer.h>

enum { ITR_EFFORT_SLOTS = 16 };

typedef struct itr_reducer_set itr_reducer_set;

/** `reducers` ends with NULL. `layouts` is NULL, or has for each the layout to resume with, or "".
 *  It outlives the reducer set, and so does `setup`. Not collective. */
itr_status itr_reducer_set_create(const itr_reducer *const *reducers,
                                  const itr_reducer_setup *setup, char *const *layouts,
                                  itr_reducer_set **out, itr_error *err);
void itr_reducer_set_free(itr_reducer_set *reducer_set);

const itr_reducer_setup *itr_reducer_set_setup(const itr_reducer_set *reducer_set);

/** Fail from the next slice of tracers on, once this flag of a run's request is set. */
void itr_reducer_set_watch(itr_reducer_set *reducer_set, const volatile int *cancel);

static inline bool itr_is_cancelled(const volatile int *cancel)
{
    return cancel && *cancel;
}

/** Show the reducers the settings that the setup now has. */
void itr_reducer_set_renew_settings(itr_reducer_set *reducer_set);

/** The shape and name of a reducer, and NULL after the last. */
const itr_reducer_shape *itr_reducer_set_shape(const itr_reducer_set *reducer_set, int index,
                                               const char **name);

/** Drop all tracers. */
void itr_reducer_set_reset(itr_reducer_set *reducer_set);

/** Make states for the tracers of the scatter's block that have none. */
itr_status itr_reducer_set_make_room(itr_reducer_set *reducer_set, const itr_block *block,
                                     itr_error *err);

/** Append all that it keeps of tracers to a list of itr_tracer_array. */
void itr_reducer_set_list_arrays(const itr_reducer_set *reducer_set, GArray *arrays);

/** Have an empty reducer set keep a reducer's states in a checkpoint's `layout`, until they are all
 *  in place and are converted. */
itr_status itr_reducer_set_expect(itr_reducer_set *reducer_set, int index, const char *layout,
                                  itr_error *err);
void itr_reducer_set_convert(itr_reducer_set *reducer_set);

/** Repair and reduce the scatter's block, and meanwhile keep the exchange moving. Unless it is
 *  NULL, effort[slot / ITR_EFFORT_SLOTS] grows by the seconds that each tracer took, on average
 *  over its slice. Not collective. */
itr_status itr_reducer_set_reduce(itr_reducer_set *reducer_set, const itr_block *block,
                                  itr_exchange *exchange, float *effort, itr_error *err);

/** Bring back any states that are on a device. After a block, call this before anything but
 *  itr_reducer_set_reduce. `last` if no block will follow. Not collective. */
itr_status itr_reducer_set_recall(itr_reducer_set *reducer_set, bool last, itr_error *err);

itr_sample_repair_counts *itr_reducer_set_counts(itr_reducer_set *reducer_set);
const itr_sample_repair *itr_reducer_set_repair(const itr_reducer_set *reducer_set);

/** The first dataset has the tags. */
const itr_result_schema *itr_reducer_set_schema(const itr_reducer_set *reducer_set);

/** Rows that are to be made of some tracers' states. */
typedef struct {
    const itr_block *block;      /* the one last reduced; it ends in a frame if positions count */
    const itr_tag_slot *tracers; /* [row] */
    itr_result_rows rows;
    int datasets; /* later ones may be left out */
    bool final;   /* then each row counts toward the summary */

    /* Optional: other work, which one thread does first. */
    itr_status (*meanwhile)(void *context, itr_error *err);
    void *context;
} itr_row_request;

/** Not collective. */
itr_status itr_reducer_set_emit(itr_reducer_set *reducer_set, const itr_row_request *request,
                                itr_error *err);

/** Tell the reducers that a result file is whole. For the first rank. */
itr_status itr_reducer_set_written(const itr_reducer_set *reducer_set, const char *path, bool final,
                                   itr_error *err);

/** Collective, after the final rows. */
void itr_reducer_set_summarize(const itr_reducer_set *reducer_set, itr_team team,
                               itr_report *report);

#endif
