/** What both ends of the stream do with ZeroMQ. */
#ifndef ITR_MAPPER_STREAM_SOCKETS_H
#define ITR_MAPPER_STREAM_SOCKETS_H

#include "core/stop.h"

#include <errno.h>
#include <glib.h>
#include <stdbool.h>
#include <zmq.h>

static inline void itr_socket_set(void *socket, int option, int value)
{
    zmq_setsockopt(socket, option, &value, sizeof value);
}

static inline bool itr_socket_set_text(void *socket, int option, const char *text)
{
    return zmq_setsockopt(socket, option, text, strlen(text)) == 0;
}

/** NULL on failure, with errno set. Closing the socket drops what it has not sent. */
static inline void *itr_socket_open(void *context, int type)
{
    void *socket = context ? zmq_socket(context, type) : NULL;
    if (socket)
        itr_socket_set(socket, ZMQ_LINGER, 0);
    return socket;
}

/** Its sockets must be closed. */
static inline void itr_context_close(void *context)
{
    while (zmq_ctx_term(context) != 0 && errno == EINTR) {
    }
}

#endif
