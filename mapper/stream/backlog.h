/** The snapshots that a host rank keeps until a checkpoint covers them, as the very messages that
 *  it sends. */
#ifndef ITR_MAPPER_STREAM_BACKLOG_H
#define ITR_MAPPER_STREAM_BACKLOG_H

#include "core/columns.h"
#include "mapper/mode.h"
#include "mapper/stream/host_socket.h"

/** Empty when all but `columns` is zero. */
typedef struct {
    itr_columns columns;
    GQueue snapshots;
    GQueue buffers, spare_buffers; /* messages lie in them end to end */
    size_t used;                   /* of the last buffer */
    size_t bytes, latest_bytes;    /* of all its snapshots, and of the latest */
} itr_backlog;

void itr_backlog_clear(itr_backlog *backlog);

/** Whether there is memory for another snapshot. */
bool itr_backlog_has_room(const itr_backlog *backlog, const itr_snapshot *snapshot);

/** Keep a snapshot, and send it. */
void itr_backlog_add(itr_backlog *backlog, const itr_snapshot *snapshot,
                     itr_host_socket *connection);

void itr_backlog_drop_before(itr_backlog *backlog, int64_t index);

/** The index of the first snapshot, or `otherwise` if there is none. */
int64_t itr_backlog_first(const itr_backlog *backlog, int64_t otherwise);

/** Collective; ranks agree on the outcome. Put the snapshots, the same on all ranks, to a mode. */
itr_status itr_backlog_replay(const itr_backlog *backlog, const itr_mode *mode, void *self,
                              itr_team team, itr_error *err);

#endif
