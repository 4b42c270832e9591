/** Reducers turn histories into results. A reducer sees each tracer's samples in time order and
 *  keeps a state of fixed size for it. The run owns the states: they are plain bytes without
 *  pointers, zero at first and aligned to ITR_STATE_ALIGNMENT if their size is a multiple of it,
 *  so they can be saved and moved between ranks. Reducers never communicate. */
#ifndef IONTRACE_REDUCER_H
#define IONTRACE_REDUCER_H

#include <iontrace/array.h>
#include <iontrace/block.h>
#include <iontrace/placement.h>
#include <iontrace/report.h>
#include <iontrace/settings.h>

/** Rises whenever a reducer built with these headers would misunderstand the program. */
enum { ITR_REDUCER_VERSION = 1 };

enum { ITR_STATE_ALIGNMENT = 64 };

/** A result dataset, with one row per tracer. */
typedef struct {
    const char *name; /* slashes make groups: "ions/Fe" */
    itr_value_type type;
    int columns; /* 0 for a one-dimensional dataset */
    const char *units, *description;
} itr_dataset;

static inline size_t itr_row_bytes(const itr_dataset *dataset)
{
    return itr_value_bytes(dataset->type) * (size_t)(dataset->columns > 0 ? dataset->columns : 1);
}

/** A text attribute of a result file's root. */
typedef struct {
    const char *name, *value;
} itr_attribute;

/** A figure gathered over all the tracers of a run. */
typedef struct {
    double count, sum, least, most;
} itr_tally;

static inline void itr_tally_add(itr_tally *tally, double value)
{
    tally->least = tally->count == 0 || value < tally->least ? value : tally->least;
    tally->most = tally->count == 0 || value > tally->most ? value : tally->most;
    tally->sum += value;
    tally->count++;
}

/** What a reducer is made for. It outlives the reducer. */
typedef struct {
    const itr_settings *settings;
    itr_fields fields;
    int threads;
    itr_placement placement;
    const char *layout;      /* of the states that the run resumes from, or NULL */
    const char *composition; /* for itr_composition_parse; NULL if tracers have their own */
    void *context;           /* for a reducer that the caller of a run brings along */
} itr_reducer_setup;

/** What a reducer makes of the tracers' compositions. */
typedef enum {
    ITR_USES_COMPOSITION,
    ITR_IGNORES_COMPOSITION,
    ITR_HAS_OWN_COMPOSITION /* so temperatures are not rescaled to suit the run's, unless asked */
} itr_composition_use;

/** What a reducer tells the run about itself. The arrays live as long as the reducer. Members are
 *  only ever added at the end, where a reducer that was built without them leaves zeros. */
typedef struct {
    size_t state_bytes; /* a multiple of 8 */

    const char *layout; /* names the states' layout, if there is a choice; or NULL */

    /* A run resumes from a checkpoint only if these are as they were. */
    int layout_version; /* rises whenever the meaning of their bytes changes */
    uint64_t digest;    /* of any tables that the results depend on */

    const itr_dataset *datasets;
    int dataset_count;
    const itr_attribute *attributes;
    int attribute_count;
    int tally_count;
    double lowest_temperature; /* K; stands in until a tracer has had a positive temperature */

    itr_composition_use composition;
    bool needs_thin_gas; /* so numbers without a unit are refused if no such gas can have them */

    /** Optional, for work that `emit` would otherwise do, and that is quicker for many tracers at
     *  once. It may change these copies of states, which `emit` is then given in their place. */
    itr_status (*prepare_rows)(void *self, int thread, void *copies, size_t count, itr_error *err);
} itr_reducer_shape;

/** `reduce` and `emit` are called from several threads at once, on different tracers; `thread`
 *  is below setup->threads and chooses a workspace. A reducer without states or datasets needs
 *  neither. */
typedef struct {
    const char *name, *help;
    const itr_setting *settings; /* or NULL */

    itr_status (*create)(const itr_reducer_setup *setup, void **self, itr_reducer_shape *shape,
                         itr_error *err);
    void (*free)(void *self); /* optional */

    /** Take in a block, whose values are finite and already repaired. `states` holds one state
     *  for each of its tracers, side by side. */
    itr_status (*reduce)(void *self, int thread, const itr_block *block, void *states,
                         itr_error *err);

    /** Optional, all or none, for a reducer that keeps states on a device. The slices of a block
     *  lie between `open_block`, which is given all states, and `close_block`. `recall` brings them
     *  back before the run touches them, and may add to the tallies; `last` if the run ends. */
    itr_status (*open_block)(void *self, const itr_block *block, void *states, itr_error *err);
    itr_status (*close_block)(void *self, itr_error *err);
    itr_status (*recall)(void *self, bool last, itr_tally *tallies, itr_error *err);

    /** Optional, both or none, with a choice of layouts: prepare for states in another, whose size
     *  is *bytes, and convert one. */
    itr_status (*expect)(void *self, const char *layout, size_t *bytes, itr_error *err);
    void (*convert)(void *self, const void *from, void *to);

    /** Write one tracer's row of each dataset d to row[d], and leave its state as it is. For the
     *  final result, also add to `tallies`; for frames that is NULL. */
    itr_status (*emit)(void *self, int thread, const void *state, void *const *row,
                       itr_tally *tallies, itr_error *err);

    /** Optional: a frame or the final result is whole at `path`. Called on the first rank alone. */
    itr_status (*written)(void *self, const char *path, bool final, itr_error *err);

    /** Optional: describe the run, given the tallies over all ranks. */
    void (*summarize)(void *self, const itr_tally *tallies, itr_report *report);
} itr_reducer;

#define ITR_REDUCER_SIZES                                                                          \
    {                                                                                              \
        sizeof(itr_reducer), sizeof(itr_reducer_setup), sizeof(itr_reducer_shape),                 \
            sizeof(itr_block), sizeof(itr_setting), sizeof(itr_dataset)                            \
    }

/** What a shared object gives the program. The version stays first. */
typedef struct {
    int version;
    size_t sizes[6];
    itr_reducer reducer;
} itr_reducer_export;

#ifdef __cplusplus
extern "C" {
#endif
extern __attribute__((visibility("default"))) const itr_reducer_export itr_exported_reducer;
#ifdef __cplusplus
}
#endif

/** Once in a shared object, with the members of its itr_reducer. */
#define ITR_EXPORT_REDUCER(...)                                                                    \
    const itr_reducer_export itr_exported_reducer = {                                              \
        ITR_REDUCER_VERSION, ITR_REDUCER_SIZES, {__VA_ARGS__}}

#endif
