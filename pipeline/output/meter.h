/** What a run costs a rank: its time by stage, the bytes that it moves, and its memory. */
#ifndef ITR_PIPELINE_OUTPUT_METER_H
#define ITR_PIPELINE_OUTPUT_METER_H

#include "core/stages.h"
#include "core/team.h"

#include <iontrace/report.h>
#include <stdbool.h>

typedef struct {
    double started, lap_started; /* s */
    double seconds[ITR_STAGES];
    double bytes_read, bytes_scattered, bytes_sent;
    double bytes_written; /* by all ranks, on the first */
    bool reads_memory;    /* and no file, so the kernel need not be asked for its count of bytes */
} itr_meter;

/** The number after a label in one of the files of proc(5), or 0. */
double itr_kernel_figure(const char *path, const char *label);

itr_meter itr_meter_start(void);

/** Book the time since the last lap to a stage, and give it. */
double itr_meter_lap(itr_meter *meter, itr_stage stage);

/** Count what this process reads from files between these two calls. */
void itr_meter_begin_reading(itr_meter *meter);
void itr_meter_end_reading(itr_meter *meter);

/** Count a file that the ranks have written together. For the first rank. */
void itr_meter_count_file(itr_meter *meter, const char *path);

/** Collective. Returns the seconds of the whole run. */
double itr_meter_summarize(const itr_meter *meter, itr_team team, itr_report *report);

#endif
