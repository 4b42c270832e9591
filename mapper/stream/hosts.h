/** A listener rank's dealings with the ranks of a host: who they are, and what they have sent. Each
 *  start of the host is a session. */
#ifndef ITR_MAPPER_STREAM_HOSTS_H
#define ITR_MAPPER_STREAM_HOSTS_H

#include "core/columns.h"
#include "io/input.h"
#include "mapper/stream/listener_socket.h"

/** What this rank has heard in the session. Counts of snapshots, unless they say otherwise. */
typedef struct {
    int64_t whole;        /* that all its peers have sent; INT64_MAX if it has none */
    int64_t save;         /* the most that a peer wants saved */
    int64_t mark, marks;  /* of the latest mark, and how many marks there have been */
    int64_t end;          /* of the whole run, or -1 */
    bool left, malformed; /* the host has gone on alone; it sent what cannot be read */
} itr_heard;

typedef struct itr_hosts itr_hosts;

/** Takes over the socket. */
itr_hosts *itr_hosts_create(itr_listener_socket *socket, itr_team team);
void itr_hosts_free(itr_hosts *hosts);

/** Take in one aligned message from the connection of that name. */
void itr_hosts_take(itr_hosts *hosts, GBytes *name, GBytes *message);

/** Take in the messages that have come, and wait up to `wait_ms` for one if none has. */
void itr_hosts_listen(itr_hosts *hosts, int wait_ms);

/** Fail if a host has been refused for having more ranks than this rank can connect. */
itr_status itr_hosts_check_room(const itr_hosts *hosts, itr_error *err);

/** Collective. Whether all ranks of a new host have said hello, and the first one's. The caller
 *  then admits or refuses that host. */
bool itr_hosts_find_newcomer(itr_hosts *hosts, itr_hello *hello);
void itr_hosts_refuse(itr_hosts *hosts, const itr_hello *hello, const char *reason);

/** Begin a session, and forget all of the one before. */
void itr_hosts_admit(itr_hosts *hosts, const itr_hello *hello);

const itr_heard *itr_hosts_heard(const itr_hosts *hosts);

/** Reply to this rank's peers in the session. False if one of them has gone. */
bool itr_hosts_reply(itr_hosts *hosts, const itr_reply *reply);

/** What this rank holds of a snapshot. */
typedef struct {
    double time; /* s */
    bool frame;
    int64_t rows;
    GPtrArray *messages; /* GBytes, each an itr_samples and its parcels */
} itr_delivery;

/** NULL if it holds nothing. */
const itr_delivery *itr_hosts_delivery(const itr_hosts *hosts, int64_t snapshot);

/** Give `sink` the samples, with their frame fields or without. */
itr_status itr_hosts_read(const itr_hosts *hosts, int64_t snapshot, bool frame, itr_block_sink sink,
                          void *context, itr_error *err);

void itr_hosts_drop_before(itr_hosts *hosts, int64_t snapshot);

#endif
