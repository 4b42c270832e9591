/** What a format implements. A reader is a file or folder that exports an itr_reader, and a line
 *  in the table of io/input.c. */
#ifndef ITR_IO_READER_H
#define ITR_IO_READER_H

#include "core/filter.h"
#include "core/stop.h"
#include "io/hdf5.h"
#include "io/input.h"

enum { ITR_MOST_SNAPSHOTS = 20000000, ITR_MOST_PARTICLE_TYPES = 32 };

typedef struct {
    const char *format;

    /** `file` is `path`, opened, or negative if that is a directory or not HDF5. */
    bool (*recognises)(const char *path, itr_h5 file);

    /** Set the input's `self`, fields and snapshots, and its geometry if the files state one. It
     *  may be collective, and the caller makes the ranks agree on what it returns. */
    itr_status (*open)(itr_input *input, itr_error *err);

    /** Also called after `open` has failed, if that set `self`. */
    void (*close)(void *self);

    /* As in io/input.h. */
    const char *(*path)(const itr_input *input, int64_t snapshot);
    const char *(*piece)(const itr_input *input, int64_t snapshot, size_t piece); /* or NULL */
    itr_status (*read)(itr_input *input, int64_t first, int count, bool frame, itr_block_sink sink,
                       void *context, itr_error *err);

    /** Optional, for a reader that keeps its share from read to read: take it anew. */
    itr_status (*reshare)(itr_input *input, itr_error *err);

    /** For an input that is growing. `news` arrives saying that nothing has happened. The caller
     *  makes the ranks agree on what it returns. */
    itr_status (*await)(itr_input *input, int64_t saved, itr_input_news *news, itr_error *err);
    void (*ask_host)(itr_input *input, itr_request request); /* or NULL */
    void (*conclude)(itr_input *input, const char *failure); /* or NULL */

    /** For a format that can be followed: a number that changes if a snapshot is written again. */
    double (*written)(const itr_input *input, int64_t snapshot);
} itr_reader;

struct itr_input {
    const itr_reader *reader;
    void *self;
    char **paths;
    size_t path_count;
    const itr_array *arrays; /* in place of a histories file, or NULL */
    const itr_settings *settings;
    itr_team team;
    itr_portion portion;  /* of the reading; zeros for an even one */
    itr_read_scope scope; /* of the call to `read` */
    int threads;          /* that `read` may use; 1 during `open` */
    itr_report *report;
    itr_stop stop; /* ends the waiting in `open` */
    /* Its writer may still be at work. If so, `open` sets info.growing, leaves out what may not be
     * whole, and need not find any snapshot. */
    bool may_grow;
    bool can_skim;               /* set by `open`, if `read` heeds the next */
    int skipped_tiles;           /* of tracers, after each that is read */
    double unit[ITR_QUANTITIES]; /* a stored 1 in cgs; those of positions are set after `open` */
    itr_fields keep;             /* only its kept fields are set: those that filter.keep asks for */
    itr_input_info info;
    double *time; /* what `info` shows */
    int64_t *step, *rows;
};

extern const itr_reader itr_store_reader, itr_gadget_reader, itr_mesh_reader, itr_flash_reader,
    itr_histories_reader, itr_text_reader;

/** Like itr_input_open, with a reader that is not in the table. */
itr_status itr_input_open_with(const itr_reader *reader, const char *const *paths,
                               const itr_settings *settings, itr_team team, itr_report *report,
                               itr_input **out, itr_error *err);

/** The same, with one that waits for the first snapshots, unless it is told to stop. */
itr_status itr_input_open_awaiting(const itr_reader *reader, const char *const *paths,
                                   const itr_settings *settings, itr_team team, itr_stop stop,
                                   itr_report *report, itr_input **out, itr_error *err);

/** Collective: open an input's paths anew, with the reader that recognises them. */
itr_status itr_input_open_again(const itr_input *like, bool may_grow, itr_report *report,
                                itr_input **out, itr_error *err);

/** The setting that gives the unit of a quantity up to ITR_TIME. */
const itr_setting *itr_input_unit_setting(int quantity);

/** The size in cgs of the unit that the settings give for that quantity, or 0 if they give none. */
double itr_input_given_unit(const itr_input *input, int quantity);

/** Take the geometry that a file names, in any letter case, unless that is empty. */
itr_status itr_input_state_geometry(itr_input *input, const char *path, const char *name,
                                    itr_error *err);

/** Note that the reader delivers the columns of `keep`. */
void itr_input_adopt_kept(itr_input *input);

/** Change the number of snapshots. New ones have zeros for their `time`, `step` and `rows`. */
void itr_input_allot(itr_input *input, int64_t snapshots);

/** This rank's share of `total` things. */
typedef struct {
    int64_t begin, end;
} itr_share;
itr_share itr_input_share(const itr_input *input, int64_t total);

/** The part of a share that `read` is to deliver. */
itr_share itr_input_part_of(const itr_input *input, itr_share whole);

#endif
