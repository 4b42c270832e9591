/** A host rank's connection to a listener. It is never made again once it has broken. */
#ifndef ITR_MAPPER_STREAM_HOST_SOCKET_H
#define ITR_MAPPER_STREAM_HOST_SOCKET_H

#include "mapper/stream/address.h"

typedef struct itr_host_socket itr_host_socket;

/** Collective; ranks agree on the outcome. Waits up to `wait_s` for a listener in `directory`, and
 *  then until it has accepted `hello`. It counts as lost after `timeout_s` of silence. */
itr_status itr_host_socket_open(const char *directory, const itr_hello *hello, double wait_s,
                                double timeout_s, itr_team team, itr_host_socket **out,
                                itr_error *err);
void itr_host_socket_close(itr_host_socket *connection);

/** These do not wait, and a failure shows at the next receive. The bytes that are lent must stay
 *  until a checkpoint covers them, or the connection is closed. */
void itr_host_socket_say(itr_host_socket *connection, itr_note_kind kind, int64_t snapshots);
void itr_host_socket_lend(itr_host_socket *connection, void *bytes, size_t size);

/** Take in what the listener has said; with `wait`, at least one reply. Fails if it is lost. */
itr_status itr_host_socket_receive(itr_host_socket *connection, bool wait, itr_error *err);

/** The latest reply. */
const itr_reply *itr_host_socket_reply(const itr_host_socket *connection);

#endif
