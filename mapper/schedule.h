/** How a run's snapshots are cut into blocks, and blocks into the rounds that carry them. A block
 *  ends at each frame and test of the triggers, and where the input does so far. Results do not
 *  depend on the cuts; memory and speed do. */
#ifndef ITR_MAPPER_SCHEDULE_H
#define ITR_MAPPER_SCHEDULE_H

#include "control/trigger_settings.h"
#include "core/steps.h"
#include "io/input.h"
#include "mapper/scatter.h"

extern const itr_setting itr_schedule_settings[];

typedef struct {
    const itr_input_info *info;
    int ranks;
    int64_t every, block_snapshots; /* as set; 0 for no frames, and for a length by memory */
    itr_trigger_cadence tests;
    bool times_shocks;       /* then a round ends at each snapshot that mapper/timing.h needs */
    int64_t halt;            /* a snapshot at which a block ends besides, or -1 */
    int64_t next, block_end; /* snapshots */
} itr_schedule;

itr_schedule itr_schedule_start(const itr_input_info *info, const itr_settings *settings,
                                int ranks);

/** The snapshots in a block of so many tracers, if nothing cuts it short. */
int64_t itr_schedule_block_length(const itr_schedule *schedule, int64_t tracers);

/** The rows that one round can carry among all ranks. */
int64_t itr_round_rows(size_t sample_bytes, int ranks);

/** The end of the longest round from `first` that ends no later than `limit`. It has at least one
 *  snapshot. If it `times_shocks`, it ends at the first snapshot that timing needs. */
int64_t itr_round_end(const itr_input_info *info, int ranks, bool times_shocks, int64_t first,
                      int64_t limit);

/** Go on from another snapshot. */
void itr_schedule_seek(itr_schedule *schedule, int64_t next);

/** The next round, while `next` is below the number of snapshots. `tracers` is how many all the
 *  ranks have met, which matters only if the round starts a block. */
itr_round itr_schedule_advance(itr_schedule *schedule, int64_t tracers);

/** Whether the settings ask for a frame's file at this snapshot. */
bool itr_schedule_writes_frame(const itr_schedule *schedule, int64_t snapshot);

bool itr_schedule_tests_triggers(const itr_schedule *schedule, int64_t snapshot);

/** All frames but the last are at multiples of this, which is 0 if there are none. */
int64_t itr_schedule_frame_step(const itr_schedule *schedule);

#endif
