#include "mapper/stream/backlog.h"

#include "core/region.h"
#include "mapper/parcel.h"

/* So many tracers fit in a buffer whatever their fields. */
enum { BUFFER_BYTES = ITR_LONGEST_MESSAGE, PARCEL_TRACERS = 2048 };
G_STATIC_ASSERT((size_t)PARCEL_TRACERS *(ITR_MAX_COLUMNS + 2) * sizeof(double) < BUFFER_BYTES);

typedef struct {
    char *bytes;
    size_t size, room;
} message;

typedef struct {
    itr_moment moment;
    bool frame;
    GArray *messages;
} kept_snapshot;

/* A message with room for a parcel of `bytes`, and for what is left of its buffer. Buffers are used
 * again, since touching new pages costs more than filling them. */
static message begin(itr_backlog *backlog, size_t bytes)
{
    if (g_queue_is_empty(&backlog->buffers) ||
        backlog->used + sizeof(itr_samples) + bytes > BUFFER_BYTES) {
        char *spare = g_queue_pop_head(&backlog->spare_buffers);
        g_queue_push_tail(&backlog->buffers, spare ? spare : g_malloc(BUFFER_BYTES));
        backlog->used = 0;
    }
    char *start = g_queue_peek_tail(&backlog->buffers);
    return (message){start + backlog->used, sizeof(itr_samples), BUFFER_BYTES - backlog->used};
}

static bool lies_in(const char *buffer, message each)
{
    return (uintptr_t)each.bytes - (uintptr_t)buffer < BUFFER_BYTES;
}

/* The buffers before that of a message that is dropped hold nothing more. */
static void release(itr_backlog *backlog, message old)
{
    while (!lies_in(g_queue_peek_head(&backlog->buffers), old))
        g_queue_push_head(&backlog->spare_buffers, g_queue_pop_head(&backlog->buffers));
    backlog->bytes -= old.size;
}

static void send(itr_backlog *backlog, kept_snapshot *kept, message full, bool last,
                 itr_host_socket *connection)
{
    *(itr_samples *)full.bytes =
        (itr_samples){{ITR_STREAM_VERSION, ITR_SAMPLES, kept->moment.index},
                      kept->moment.time,
                      kept->frame,
                      last};
    g_array_append_val(kept->messages, full);
    backlog->used += full.size;
    backlog->latest_bytes += full.size;
    backlog->bytes += full.size;
    itr_host_socket_lend(connection, full.bytes, full.size);
}

bool itr_backlog_has_room(const itr_backlog *backlog, const itr_snapshot *snapshot)
{
    size_t bytes = 0;
    for (size_t p = 0; p < snapshot->part_count; p++)
        bytes +=
            itr_parcel_bytes(&snapshot->parts[p], &backlog->columns, snapshot->parts[p].tracers);
    bytes += bytes / 3; /* the end of a buffer may stay empty */
    size_t spare = (size_t)backlog->spare_buffers.length * BUFFER_BYTES;
    return itr_memory_allows(bytes - MIN(bytes, spare));
}

void itr_backlog_add(itr_backlog *backlog, const itr_snapshot *snapshot,
                     itr_host_socket *connection)
{
    kept_snapshot *kept = g_new(kept_snapshot, 1);
    *kept = (kept_snapshot){snapshot->moment, snapshot->frame,
                            g_array_new(FALSE, FALSE, sizeof(message))};
    g_queue_push_tail(&backlog->snapshots, kept);
    backlog->latest_bytes = 0;
    message open = begin(backlog, 0);
    for (const itr_block *part = snapshot->parts; part < snapshot->parts + snapshot->part_count;
         part++)
        for (size_t first = 0; first < part->tracers; first += PARCEL_TRACERS) {
            itr_block piece = itr_block_slice(part, &backlog->columns, first,
                                              MIN(PARCEL_TRACERS, part->tracers - first));
            piece.first_snapshot = snapshot->moment.index;
            size_t bytes = itr_parcel_bytes(&piece, &backlog->columns, piece.tracers);
            if (open.size + bytes > open.room) {
                send(backlog, kept, open, false, connection);
                open = begin(backlog, bytes);
            }
            itr_parcel_pack((itr_parcel *)(open.bytes + open.size), &piece, &backlog->columns, NULL,
                            piece.tracers);
            open.size += bytes;
        }
    send(backlog, kept, open, true, connection);
}

int64_t itr_backlog_first(const itr_backlog *backlog, int64_t otherwise)
{
    const GList *first = backlog->snapshots.head;
    return first ? ((const kept_snapshot *)first->data)->moment.index : otherwise;
}

void itr_backlog_drop_before(itr_backlog *backlog, int64_t index)
{
    while (itr_backlog_first(backlog, index) < index) {
        kept_snapshot *kept = g_queue_pop_head(&backlog->snapshots);
        for (guint m = 0; m < kept->messages->len; m++)
            release(backlog, g_array_index(kept->messages, message, m));
        g_array_unref(kept->messages);
        g_free(kept);
    }
}

void itr_backlog_clear(itr_backlog *backlog)
{
    itr_backlog_drop_before(backlog, INT64_MAX);
    g_queue_clear_full(&backlog->buffers, g_free);
    g_queue_clear_full(&backlog->spare_buffers, g_free);
}

static GArray *parts_of(const itr_backlog *backlog, const kept_snapshot *kept)
{
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(itr_block));
    for (guint m = 0; m < kept->messages->len; m++) {
        message each = g_array_index(kept->messages, message, m);
        for (size_t at = sizeof(itr_samples); at < each.size;) {
            const itr_parcel *parcel = (const itr_parcel *)(each.bytes + at);
            itr_block part = itr_parcel_open(parcel, &backlog->columns);
            part.time = &kept->moment.time;
            g_array_append_val(parts, part);
            at += parcel->bytes;
        }
    }
    return parts;
}

itr_status itr_backlog_replay(const itr_backlog *backlog, const itr_mode *mode, void *self,
                              itr_team team, itr_error *err)
{
    for (const GList *each = backlog->snapshots.head; each; each = each->next) {
        const kept_snapshot *kept = each->data;
        g_autoptr(GArray) parts = parts_of(backlog, kept);
        const itr_snapshot snapshot = {kept->moment, kept->frame, (const void *)parts->data,
                                       parts->len};
        ITR_TRY(itr_team_agree(team, mode->put(self, &snapshot, &(itr_request){0}, err), err));
    }
    return ITR_OK;
}
