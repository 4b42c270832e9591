/** A mode carries a host's snapshots away. It is one file that exports an itr_mode, and a line in
 *  the table of mapper/modes/table.c. */
#ifndef ITR_MAPPER_MODE_H
#define ITR_MAPPER_MODE_H

#include "core/team.h"
#include "io/geometry.h"

#include <iontrace/block.h>
#include <iontrace/plugin.h>
#include <iontrace/settings.h>
#include <math.h>

/** Where a snapshot stands in its run. The same on every rank. */
typedef struct {
    int64_t index; /* among the surviving snapshots, from 0 */
    int64_t step;
    double time; /* s */
} itr_moment;

/** Whether a host restarts at a time that it gave before. It may have converted its unit since. */
static inline bool itr_is_same_time(double time, double other)
{
    return fabs(time - other) <= 1e-9 * fabs(time);
}

/** The same on every rank. It outlives the mode. */
typedef struct {
    itr_team team; /* the host's ranks, on a communicator of the plugin's own */
    const itr_settings *settings;
    itr_fields fields;
    itr_geometry geometry;
    bool restart;
    int64_t restart_step;
    double restart_time; /* s */
} itr_mode_setup;

/** This rank's tracers at one step, as small blocks of one snapshot each, which last only for the
 *  call. All have frame fields if `frame`, and none otherwise. A tracer comes with birth fields
 *  when it is new to this rank, so they may be repeated; the earliest count. */
typedef struct {
    itr_moment moment;
    bool frame;
    const itr_block *parts;
    size_t part_count;
} itr_snapshot;

/** All calls are collective. The caller makes the ranks agree on what they return, and after a
 *  failure calls only `free`. */
typedef struct {
    const char *name;            /* a choice of plugin.mode */
    const itr_setting *settings; /* or NULL */

    /** On a restart, drop all after its step, and set *last to the last snapshot that survives.
     *  Its index is -1 beforehand, which stands for none. */
    itr_status (*open)(const itr_mode_setup *setup, itr_moment *last, void **self, itr_error *err);

    /** Whether it needs this snapshot as a frame, besides those of store.every; or NULL. */
    bool (*wants_frame)(const void *self, int64_t index);

    /** Take the next snapshot. It comes one call of the host late, when it is known whether it is
     *  a frame. What any rank sets in `request` reaches all ranks of the host at once. */
    itr_status (*put)(void *self, const itr_snapshot *snapshot, itr_request *request,
                      itr_error *err);

    /** Make all snapshots safe. The host may restart from the last one that was put. */
    itr_status (*checkpoint)(void *self, itr_error *err);

    /** Make all snapshots safe; no more will come. `complete` is false if the plugin has refused
     *  a step, so that the run has not reached its end. */
    itr_status (*finish)(void *self, bool complete, itr_error *err);

    /** What the host's owner should know of where the snapshots go, or ""; or NULL. Not collective.
     */
    const char *(*warning)(const void *self);

    /** Also called after `open` has failed, if that set *self. */
    void (*free)(void *self);
} itr_mode;

/** Ends with NULL. */
extern const itr_mode *const itr_modes[];

/** plugin.mode, and the other settings of all modes. */
extern const itr_setting itr_mode_settings[];

extern const itr_mode itr_serial_mode, itr_parallel_mode, itr_direct_mode, itr_insitu_mode;

/** Open itr_serial_mode for a run whose snapshots before `first` went elsewhere. What the store in
 *  plugin.out holds from `first` on is dropped. It reads as an input whose `first_snapshot` is
 *  `first`, unless it already had the snapshots just before. */
itr_status itr_serial_mode_open_at(const itr_mode_setup *setup, int64_t first, void **self,
                                   itr_error *err);

#endif
