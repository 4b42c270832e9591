/** The result directory. A run's files wait in a folder inside it until the run has succeeded or
 *  needs a checkpoint, so an early failure leaves an earlier result as it was. With no earlier
 *  result, frames appear at once. */
#ifndef ITR_PIPELINE_OUTPUT_DESTINATION_H
#define ITR_PIPELINE_OUTPUT_DESTINATION_H

#include "core/team.h"
#include "io/checkpoint.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define ITR_CONFIG_FILE "config.ini"
#define ITR_SUMMARY_FILE "summary.json"
#define ITR_WAITING_FOLDER "run.partial"

typedef struct itr_destination itr_destination;

/** What to do about a result, or part of one, that is already there. */
typedef struct {
    bool force;  /* replace it */
    bool resume; /* go on from its checkpoints; without any, redo it if that changes nothing */
} itr_earlier_result;

/** Collective; ranks agree on the outcome. Makes the directory and locks it. Refuses one that
 *  cannot be written, that holds a result which is to stay, or in which a file that iontrace did
 *  not write has the name of one that it does. */
itr_status itr_destination_open(const char *directory, itr_earlier_result earlier, itr_team team,
                                itr_destination **out, itr_error *err);

/** Removes whatever was not published. */
void itr_destination_close(itr_destination *destination);

const char *itr_destination_path(const itr_destination *destination);

/** This run's checkpoints, as a list of itr_checkpoint_name with the latest first. */
GArray *itr_destination_checkpoints(const itr_destination *destination);

/** Whether an earlier result is still there, so that this run's files wait. */
bool itr_destination_replaces(const itr_destination *destination);

/** Whether a final.h5 is in place. */
bool itr_destination_is_finished(const itr_destination *destination);

/** Whether the run redoes a finished result, which only its like may replace. */
bool itr_destination_must_match(const itr_destination *destination);

int64_t itr_destination_count_frames(const itr_destination *destination);

/** Collective; ranks agree on the outcome. Removes the earlier result now, to make way for this
 *  run's checkpoints. */
itr_status itr_destination_take_over(itr_destination *destination, itr_error *err);

/** Remove this run's frames and checkpoints beyond a number of snapshots. Only the first rank's
 *  call does so. */
void itr_destination_rewind(const itr_destination *destination, int64_t snapshots);

/** Where to write. Free the paths with g_free. */
char *itr_destination_frame(const itr_destination *destination, int64_t snapshot);
char *itr_destination_checkpoint(const itr_destination *destination, itr_checkpoint_name name);
char *itr_destination_final(const itr_destination *destination);

/** Collective; ranks agree on the outcome. Adds the first rank's config.ini and summary.json, and
 *  puts the run's files in place of the earlier result. */
itr_status itr_destination_publish(itr_destination *destination, const char *config,
                                   const char *summary, itr_error *err);

#endif
