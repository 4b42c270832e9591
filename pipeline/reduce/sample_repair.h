/** What every run keeps of a tracer, whatever its reducers: the time of its last sample and the
 *  last positive value of each field. Those stand in for values <= 0, which hydro codes leave
 *  when they interpolate across shocks. Tracers are known by their slot in the scatter's block. */
#ifndef ITR_PIPELINE_REDUCE_SAMPLE_REPAIR_H
#define ITR_PIPELINE_REDUCE_SAMPLE_REPAIR_H

#include "core/region.h"
#include "io/checkpoint.h"

#include <iontrace/block.h>
#include <iontrace/report.h>

typedef struct {
    int64_t samples, repairs[ITR_HISTORY_FIELDS];
} itr_sample_repair_counts;

/** A tracer's repairs, and its comings and goings. */
typedef struct {
    float first_time; /* s */
    uint32_t count : 29 - ITR_HISTORY_FIELDS;
    uint32_t presence : 3;                /* whether it was seen, has left, and has returned */
    uint32_t fields : ITR_HISTORY_FIELDS; /* bit f is set once field f was repaired */
} itr_repairs;

/** Empty when all but `lowest_temperature` is zero. */
typedef struct {
    float lowest_temperature; /* K; stands in until a tracer has had a positive one */
    size_t tracers;
    itr_region time;                     /* double[slot] */
    itr_region last[ITR_HISTORY_FIELDS]; /* float[slot]; 0 until there is a positive value */
    itr_region repaired;                 /* itr_repairs[slot] */
    itr_sample_repair_counts counts;     /* only their sums over ranks have a meaning */
} itr_sample_repair;

enum { ITR_SAMPLE_REPAIR_MAX_SLICE = 256 };

/** Make it empty. */
void itr_sample_repair_clear(itr_sample_repair *repair);

/** Make room for the tracers of a block. */
void itr_sample_repair_grow(itr_sample_repair *repair, const itr_block *block);

/** Append its arrays to a list of itr_tracer_array. */
void itr_sample_repair_list_arrays(const itr_sample_repair *repair, GArray *arrays);

/** Record, and repair in place, a slice of a block: at most ITR_SAMPLE_REPAIR_MAX_SLICE tracers
 *  from slot `first` on. Threads may enter different slices at once. */
void itr_sample_repair_enter(itr_sample_repair *repair, const itr_block *slice, size_t first);

static inline double itr_sample_repair_time(const itr_sample_repair *repair, size_t slot)
{
    return ((const double *)repair->time.bytes)[slot];
}

static inline itr_repairs itr_sample_repair_total(const itr_sample_repair *repair, size_t slot)
{
    return ((const itr_repairs *)repair->repaired.bytes)[slot];
}

/** The last value of a field, as repaired. */
static inline float itr_sample_repair_value(const itr_sample_repair *repair,
                                            itr_history_field field, size_t slot)
{
    float last = ((const float *)repair->last[field].bytes)[slot];
    bool is_temperature = field == ITR_TEMPERATURE || field == ITR_ELECTRON_TEMPERATURE;
    return last == 0 && is_temperature ? repair->lowest_temperature : last;
}

/** Collective: fail if some field has not been positive in any sample of `source`. */
itr_status itr_sample_repair_check(const itr_sample_repair *repair, itr_team team,
                                   const char *source, itr_error *err);

/** Collective: count the repairs and the returning tracers of all ranks. */
void itr_sample_repair_summarize(const itr_sample_repair *repair, itr_team team,
                                 itr_report *report);

#endif
