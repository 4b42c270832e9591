/** A checkpoint file: a head in INI form, an index, and the tracers in groups that are read
 *  separately, so that any number of ranks can share them. docs/checkpoints.md has the layout. */
#ifndef ITR_IO_CHECKPOINT_H
#define ITR_IO_CHECKPOINT_H

#include "core/team.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define ITR_CHECKPOINT_PATTERN "checkpoint_[0-9]{6,18}(_host)?"

/** What a checkpoint's file name says. */
typedef struct {
    int64_t snapshots; /* that it covers */
    bool with_host;
} itr_checkpoint_name;

/** Free it with g_free. */
char *itr_checkpoint_path(const char *directory, itr_checkpoint_name name);

/** A directory's checkpoints, as a list of itr_checkpoint_name with the latest first. */
GArray *itr_checkpoints_in(const char *directory);

/** Plain bytes for each of a rank's tracers, by slot. */
typedef struct {
    char *values;
    size_t bytes; /* of one tracer */
} itr_tracer_array;

/** The bytes of a tracer's tag and of its part in a list of such arrays. */
size_t itr_tracer_bytes(const GArray *arrays);

typedef struct {
    const char *head; /* the first rank's counts, but all have the same length */
    int groups;
    size_t tracers;
    const int64_t *tag;    /* [slot] */
    const uint16_t *group; /* [slot]; a group's tracers are all on one rank */
    const GArray *arrays;  /* of itr_tracer_array */
} itr_checkpoint_contents;

/** Collective; ranks agree on the outcome. On success the file is whole and on disk. */
itr_status itr_checkpoint_write(const char *path, const itr_checkpoint_contents *contents,
                                itr_team team, itr_error *err);

typedef struct itr_checkpoint itr_checkpoint;

bool itr_checkpoint_recognise(const char *path);

/** Reading is not collective. */
itr_status itr_checkpoint_open(const char *path, int groups, itr_checkpoint **out, itr_error *err);
void itr_checkpoint_close(itr_checkpoint *checkpoint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(itr_checkpoint, itr_checkpoint_close)

GKeyFile *itr_checkpoint_head(const itr_checkpoint *checkpoint);
size_t itr_checkpoint_count(const itr_checkpoint *checkpoint, int group);

/** A group's tags. They are checked only when its arrays are read. */
itr_status itr_checkpoint_read_tags(itr_checkpoint *checkpoint, int group, int64_t *tag,
                                    itr_error *err);

/** Check a group, and copy its tracer i to slot[i] of the arrays. */
itr_status itr_checkpoint_read_arrays(itr_checkpoint *checkpoint, int group, const uint32_t *slot,
                                      const GArray *arrays, itr_error *err);

#endif
