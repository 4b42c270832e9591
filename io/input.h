/** Histories on disk, in any format that a reader recognises by content. */
#ifndef ITR_IO_INPUT_H
#define ITR_IO_INPUT_H

#include "core/filter.h"
#include "core/team.h"
#include "io/geometry.h"

#include <iontrace/array.h>
#include <iontrace/block.h>
#include <iontrace/plugin.h>
#include <iontrace/report.h>
#include <iontrace/settings.h>

typedef struct itr_input itr_input;

/** The same on every rank. Superseded snapshots are already left out. Only itr_input_await changes
 *  it. */
typedef struct {
    const char *format;
    itr_fields fields;
    itr_geometry geometry;
    bool growing;           /* more snapshots may come */
    int64_t first_snapshot; /* the run's earlier ones are not here; their times may be NaN */
    int64_t snapshots;      /* of the run so far; at least 1 unless it is growing */
    const double *time;     /* [snapshot], s; the latest of them if tracers have their own times */
    const int64_t *step;    /* [snapshot]: the hydro code's, or 0 if the format does not tell */
    const int64_t *rows;    /* [snapshot]: at most this many tracers */
    const bool *frame;      /* [snapshot]: whether it has frame fields; NULL if all have */
    bool reads_in_parts;    /* as quickly as whole */
    bool repeats_births;    /* since it cannot tell cheaply which tracers are new to the run */
    bool is_bare[ITR_QUANTITIES]; /* it has no stated unit, and is taken as cgs */
} itr_input_info;

/** Takes the blocks that a reader makes, which last only for the call. They are small enough to
 *  stay in cache. Their values are finite but not yet repaired, and each tracer is present in at
 *  least one snapshot. */
typedef itr_status (*itr_block_sink)(void *context, const itr_block *block, itr_error *err);

extern const itr_setting itr_input_settings[];

/** Set *mu to the setting input.mu, or to 0 for none. With auto it stays as it is. */
itr_status itr_input_given_mu(const itr_settings *settings, double *mu, itr_error *err);

/** Collective; ranks agree on the outcome. `paths` ends with NULL. Tells `report` what was found
 *  and assumed. */
itr_status itr_input_open(const char *const *paths, const itr_settings *settings, itr_team team,
                          itr_report *report, itr_input **out, itr_error *err);

/** The same for arrays in memory, which must outlive the input. */
itr_status itr_input_open_arrays(const itr_array *arrays, const itr_settings *settings,
                                 itr_team team, itr_report *report, itr_input **out,
                                 itr_error *err);
void itr_input_close(itr_input *input);

const itr_input_info *itr_input_describe(const itr_input *input);

/** At most so many samples are in these snapshots. */
double itr_input_rows_in(const itr_input_info *info, int64_t first, int64_t snapshots);

/** Before the first read: deliver only one in `stride` of the tracers, if the format makes that
 *  quicker. Gives the stride that holds. */
int itr_input_skim(itr_input *input, int stride);

/** The file that holds a snapshot, for messages. */
const char *itr_input_path(const itr_input *input, int64_t snapshot);

/** The same, for callbacks that know no inputs. */
static inline const char *itr_input_namer(const void *input, int64_t snapshot)
{
    return itr_input_path(input, snapshot);
}

/** One of the files among which a snapshot is split, counted from 0, or NULL after the last. */
const char *itr_input_piece(const itr_input *input, int64_t snapshot, size_t piece);

/** Fail unless the input has frame fields every so many snapshots, naming those that have. */
itr_status itr_input_check_frames(const itr_input *input, const char *setting, int64_t every,
                                  itr_error *err);

/** The snapshots that have frame fields, in words. Free them with g_free. */
char *itr_input_list_frames(const itr_input_info *info);

/** Read on so many threads, if the format allows. Any of them may then call a sink, one at a time,
 *  with a snapshot's blocks in any order. Call it before the first read. */
void itr_input_use_threads(itr_input *input, int threads);

/** Give `sink` this rank's share of `count` snapshots from `first` on. The ranks' shares make up
 *  the whole, and are equal at first. With `frame`, blocks that end at the last of these snapshots
 *  carry frame fields. Birth fields come with a tracer's first snapshot, and FLASH and Gadget may
 *  repeat them with later ones, in order of rank. Not collective. */
itr_status itr_input_read(itr_input *input, int64_t first, int count, bool frame,
                          itr_block_sink sink, void *context, itr_error *err);

/** Which blocks have birth fields, if the input `repeats_births`. */
typedef enum { ITR_BIRTHS_IF_NEW_TO_RANK, ITR_BIRTHS_ALWAYS, ITR_BIRTHS_NEVER } itr_births;

/** What to read of a rank's share. All zeros for all of it. */
typedef struct {
    int part, later_parts; /* if it `reads_in_parts`: one of 1 + later_parts, which come in order */
    itr_births births;
} itr_read_scope;

itr_status itr_input_read_some(itr_input *input, int64_t first, int count, bool frame,
                               itr_read_scope scope, itr_block_sink sink, void *context,
                               itr_error *err);

/** A stretch of the interval from 0 to 1. */
typedef struct {
    double begin, end;
} itr_portion;

/** Make this rank's share so large from now on, if the format allows. All ranks call it between the
 *  same reads, each with a portion that begins where that of the rank before ends. */
itr_status itr_input_apportion(itr_input *input, itr_portion portion, itr_error *err);

typedef enum {
    ITR_SAVE_NOTHING,
    ITR_SAVE_PROGRESS, /* so that the host can drop the blocks that it keeps */
    ITR_SAVE_WITH_HOST /* the host may restart from here */
} itr_save_request;

typedef struct {
    int64_t kept;          /* of the snapshots known before; fewer than all if the host went back */
    bool restarted;        /* the host has, and goes on after `kept` snapshots whatever was known */
    itr_save_request save; /* a checkpoint of those snapshots */
} itr_input_news;

/** Collective; ranks agree on the outcome. When all snapshots of a growing input have been read,
 *  wait a fraction of a second at most for more of them, or for its end. `saved` is the number that
 *  a checkpoint covers. After the end, the last snapshot may be read again, as a frame. */
itr_status itr_input_await(itr_input *input, int64_t saved, itr_input_news *news, itr_error *err);

/** Pass a request on to the simulation that makes the input. False if there is no way to. Call it
 *  on every rank. */
bool itr_input_ask_host(itr_input *input, itr_request request);

/** Tell that simulation, if there is a way to, that the result is in place (NULL) or why there will
 *  be none. Call it on every rank. */
void itr_input_conclude(itr_input *input, const char *failure);

#endif
