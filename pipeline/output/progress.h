/** A progress bar on standard error, if that ends on a terminal. */
#ifndef ITR_PIPELINE_OUTPUT_PROGRESS_H
#define ITR_PIPELINE_OUTPUT_PROGRESS_H

#include <stdbool.h>

/** Shows nothing when zeroed. */
typedef struct {
    bool shown;
    const char *label;     /* before the bar, or NULL */
    double total;          /* samples */
    double started, drawn; /* s */
} itr_progress;

itr_progress itr_progress_start(double total_samples);
void itr_progress_update(itr_progress *progress, double samples_done);

/** Erase the bar. */
void itr_progress_end(itr_progress *progress);

#endif
