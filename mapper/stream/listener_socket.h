/** A listener rank's socket, which admits only hosts that have the secret. */
#ifndef ITR_MAPPER_STREAM_LISTENER_SOCKET_H
#define ITR_MAPPER_STREAM_LISTENER_SOCKET_H

#include "mapper/stream/address.h"

typedef struct itr_listener_socket itr_listener_socket;

/** Collective; ranks agree on the outcome. Listens on `interface` (auto, loopback, all, or the name
 *  or address of one), and publishes the address file in `directory`. */
itr_status itr_listener_socket_open(const char *directory, const char *interface, itr_team team,
                                    itr_listener_socket **out, itr_error *err);

/** Removes the address file. */
void itr_listener_socket_close(itr_listener_socket *self);

/** The host ranks that the limit on open files leaves room for. */
int itr_listener_socket_most_hosts(const itr_listener_socket *self);

/** The next message and the name of its connection, or false if none comes in `wait_ms`. The caller
 *  owns both. The message is aligned. */
bool itr_listener_socket_receive(itr_listener_socket *self, int wait_ms, GBytes **peer,
                                 GBytes **message);

/** Does not wait, and drops the reply if the host is not reading. False if the host has gone. */
bool itr_listener_socket_reply(itr_listener_socket *self, GBytes *peer, itr_reply reply);

#endif
