/** The full histories of a few tracers: their inputs and ionization at every sample. They pass
 *  through a run's own pipeline, so they get its repairs, masses and compositions. */
#ifndef ITR_PIPELINE_TRACK_TRACK_H
#define ITR_PIPELINE_TRACK_TRACK_H

#include "pipeline/run/run.h"

#include <glib.h>
#include <iontrace/track.h>

/** `g_auto(itr_tracks) tracks = {0};` */
typedef struct {
    size_t count;
    int64_t *tags;        /* rising */
    GByteArray **records; /* [tracer]: one for each sample, with a row of each dataset */
    size_t record_bytes;
    int dataset_count;
    itr_dataset *datasets; /* their text is interned */
    size_t *offsets;       /* [dataset], within a record */
} itr_tracks;

void itr_tracks_clear(itr_tracks *tracks);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(itr_tracks, itr_tracks_clear)

/** Give zeroed tracks these tracers, in any order and with any repeats. */
itr_status itr_tracks_choose(itr_tracks *tracks, const int64_t *tags, size_t count, itr_error *err);

/** Follow them through the input of a request, with its settings. Fails if it lacks one of them. */
itr_status itr_tracks_follow(itr_tracks *tracks, const itr_run_request *source, itr_error *err);

static inline size_t itr_track_samples(const itr_tracks *tracks, size_t tracer)
{
    return tracks->records[tracer]->len / tracks->record_bytes;
}

static inline const void *itr_track_row(const itr_tracks *tracks, size_t tracer, size_t sample,
                                        int dataset)
{
    return tracks->records[tracer]->data + sample * tracks->record_bytes + tracks->offsets[dataset];
}

/** A line for each sample of each tracer. */
itr_status itr_tracks_write_table(const itr_tracks *tracks, const char *path, itr_error *err);

enum { ITR_MOST_PLOTTED_TRACKS = 6 };

/** A .png or .pdf of the gas and of element z, which the tracks hold. `title` may be NULL. */
itr_status itr_tracks_write_plot(const itr_tracks *tracks, int z, const char *title,
                                 const char *path, itr_error *err);

/** Fail unless the name's ending is that of a table, or of a plot that has room for the tracers. */
itr_status itr_tracks_check_path(const itr_tracks *tracks, const char *path, itr_error *err);

/** The table or the plot that `path` asks for. If z is 0, a plot shows iron, or else the heaviest
 *  element. */
itr_status itr_tracks_write(const itr_tracks *tracks, int z, const char *title, const char *path,
                            itr_error *err);

#endif
