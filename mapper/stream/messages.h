/** What a host and a listener say to each other. Host rank h talks to listener rank h modulo their
 *  number. Both ends are the same version on like processors, so messages are plain structs.
 *  Snapshots are counted from the start of the run. */
#ifndef ITR_MAPPER_STREAM_MESSAGES_H
#define ITR_MAPPER_STREAM_MESSAGES_H

#include "io/geometry.h"

#include <iontrace/block.h>

enum { ITR_STREAM_VERSION = 1, ITR_LONGEST_MESSAGE = 1 << 21, ITR_SECRET_LENGTH = 64 };

typedef enum {
    ITR_HELLO,   /* an itr_hello; the host goes on after this many snapshots */
    ITR_SAMPLES, /* an itr_samples, of the snapshot that follows this many */
    ITR_SAVE,    /* write a checkpoint of at least this many, so that the host can drop them */
    ITR_MARK,    /* write one of exactly this many, from which the host may restart */
    ITR_END,     /* the run has ended after this many */
    ITR_LEAVE    /* the host goes on without the listener */
} itr_note_kind;

/** A host looks at the listener's `every` after each snapshot that is a multiple of this. */
enum { ITR_CADENCE_LOOK = 16 };

/** The start of every message of the host. */
typedef struct {
    uint32_t version, kind;
    int64_t snapshots;
} itr_note;

typedef struct {
    itr_note note;
    char program_version[32];
    uint64_t session; /* the same on all of the host's ranks, and new at each start */
    int rank, ranks;
    double time;          /* s, of the snapshot before the first to come */
    int64_t store_every;  /* it sends frames this often in any case, or 0 */
    char directory[4096]; /* its plugin.out */
    itr_fields fields;
    itr_geometry geometry;
} itr_hello;

/** A rank's share of a snapshot takes one or more of these, each followed by parcels. */
typedef struct {
    itr_note note;
    double time; /* s */
    uint32_t frame, last;
} itr_samples;

typedef enum { ITR_GO_ON, ITR_DONE, ITR_REFUSED } itr_verdict;

/** The listener's one message. It states totals, so a later one makes up for one that is lost. */
typedef struct {
    uint32_t version, verdict;
    char proof[ITR_SECRET_LENGTH]; /* from the address file */
    int64_t limit;                 /* the host may send this many snapshots */
    int64_t saved;                 /* a checkpoint covers this many */
    int64_t marks;                 /* that have been honoured in this session */
    int64_t every;                 /* snapshots between the frames that it wants, or 0 */
    int64_t checkpoint_requests, stop_requests;
    char reason[512]; /* for a refusal */
} itr_reply;

#endif
