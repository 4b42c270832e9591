#include "mapper/stream/host_socket.h"

#include "mapper/stream/sockets.h"

#define MONITOR "inproc://monitor"
#define USER "iontrace"
enum { POLL_MS = 200, PARTING_MS = 200, LOOK_AGAIN_US = 20000 };

struct itr_host_socket {
    void *context, *socket, *monitor;
    itr_address address;
    double timeout_s;
    bool accepted;
    itr_reply reply;
};

void itr_host_socket_close(itr_host_socket *connection)
{
    if (!connection)
        return;
    if (connection->socket)
        zmq_socket_monitor(connection->socket, NULL, 0);
    g_clear_pointer(&connection->socket, zmq_close);
    g_clear_pointer(&connection->monitor, zmq_close);
    g_clear_pointer(&connection->context, itr_context_close);
    g_free(connection);
}

void itr_host_socket_say(itr_host_socket *connection, itr_note_kind kind, int64_t snapshots)
{
    const itr_note note = {ITR_STREAM_VERSION, kind, snapshots};
    if (kind == ITR_LEAVE)
        itr_socket_set(connection->socket, ZMQ_LINGER, PARTING_MS);
    while (zmq_send(connection->socket, &note, sizeof note, ZMQ_DONTWAIT) < 0 && errno == EINTR) {
    }
}

void itr_host_socket_lend(itr_host_socket *connection, void *bytes, size_t size)
{
    zmq_msg_t message;
    zmq_msg_init_data(&message, bytes, size, NULL, NULL);
    while (zmq_msg_send(&message, connection->socket, ZMQ_DONTWAIT) < 0 && errno == EINTR) {
    }
    zmq_msg_close(&message);
}

static itr_status take_replies(itr_host_socket *connection, bool *heard, itr_error *err)
{
    itr_reply reply;
    for (int size;
         (size = zmq_recv(connection->socket, &reply, sizeof reply, ZMQ_DONTWAIT)) >= 0;) {
        if (size != sizeof reply || reply.version != ITR_STREAM_VERSION ||
            !itr_secret_matches(connection->address.proof, reply.proof, sizeof reply.proof))
            return itr_fail(err, "what answered is not the listener of the address file");
        connection->reply = reply;
        *heard = true;
        if (reply.verdict == ITR_REFUSED)
            return itr_fail(err, "the listener says: %.*s", (int)sizeof reply.reason, reply.reason);
        connection->accepted = true;
    }
    return ITR_OK;
}

itr_status itr_host_socket_receive(itr_host_socket *connection, bool wait, itr_error *err)
{
    zmq_pollitem_t items[] = {{connection->socket, .events = ZMQ_POLLIN},
                              {connection->monitor, .events = ZMQ_POLLIN}};
    for (double deadline = itr_clock_s() + connection->timeout_s;;) {
        /* The clock is read first, so that a host which was suspended still takes a last look. */
        bool late = itr_clock_s() > deadline, heard = false;
        zmq_poll(items, G_N_ELEMENTS(items), wait ? POLL_MS : 0);
        bool broken = items[1].revents & ZMQ_POLLIN;
        if (broken) /* its last words may be on their way */
            zmq_poll(items, 1, PARTING_MS);
        ITR_TRY(take_replies(connection, &heard, err));
        if (heard)
            return ITR_OK;
        if (broken)
            return itr_fail(err, connection->accepted ? "the connection to the listener broke"
                                                      : "no listener accepts the address file");
        if (!wait)
            return ITR_OK;
        if (late)
            return itr_fail(err, "the listener was silent for %g s", connection->timeout_s);
    }
}

const itr_reply *itr_host_socket_reply(const itr_host_socket *connection)
{
    return &connection->reply;
}

static bool present_secret(void *socket, const itr_address *address)
{
    if (!*address->public_key)
        return itr_socket_set_text(socket, ZMQ_PLAIN_USERNAME, USER) &&
               itr_socket_set_text(socket, ZMQ_PLAIN_PASSWORD, address->secret);
    const itr_key_pair keys = itr_address_host_keys(address);
    return itr_socket_set_text(socket, ZMQ_CURVE_SERVERKEY, address->public_key) &&
           itr_socket_set_text(socket, ZMQ_CURVE_PUBLICKEY, keys.public) &&
           itr_socket_set_text(socket, ZMQ_CURVE_SECRETKEY, keys.secret);
}

static itr_status dial(itr_host_socket *connection, const itr_endpoint *endpoint,
                       const itr_hello *hello, itr_error *err)
{
    const char *machine = connection->address.machine;
    if (*machine && !g_str_equal(machine, g_get_host_name()))
        return itr_fail(err,
                        "the listener takes only hosts on %s, and rank %d is on %s; start it with "
                        "--set listen.interface=all",
                        machine, hello->rank, g_get_host_name());
    connection->context = zmq_ctx_new();
    connection->socket = itr_socket_open(connection->context, ZMQ_DEALER);
    connection->monitor = itr_socket_open(connection->context, ZMQ_PAIR);
    if (!connection->socket || !connection->monitor)
        return itr_fail(err, "no socket can be opened: %s", zmq_strerror(errno));
    /* In effect never. Turning it off would drop the replies that came before a break. */
    itr_socket_set(connection->socket, ZMQ_RECONNECT_IVL, G_MAXINT / 2);
    itr_socket_set(connection->socket, ZMQ_HANDSHAKE_IVL, 0);
    itr_socket_set(connection->socket, ZMQ_SNDHWM, 0); /* the listener's limit bounds the queue */
    zmq_setsockopt(connection->socket, ZMQ_MAXMSGSIZE, &(int64_t){ITR_LONGEST_MESSAGE},
                   sizeof(int64_t));
    if (!present_secret(connection->socket, &connection->address) ||
        zmq_socket_monitor(connection->socket, MONITOR,
                           ZMQ_EVENT_CLOSED | ZMQ_EVENT_DISCONNECTED) != 0 ||
        zmq_connect(connection->monitor, MONITOR) != 0 ||
        zmq_connect(connection->socket, endpoint->text) != 0)
        return itr_fail(err, "%s: %s", endpoint->text, zmq_strerror(errno));
    zmq_send(connection->socket, hello, sizeof *hello, ZMQ_DONTWAIT);
    return ITR_OK;
}

/* Collective: the first rank's reading of the file. */
static itr_status share_address(const char *path, itr_team team, itr_address *address,
                                itr_endpoint **endpoints, itr_error *err)
{
    ITR_TRY(itr_team_agree(
        team, team.rank == 0 ? itr_address_read(path, address, endpoints, err) : ITR_OK, err));
    itr_team_broadcast(team, address, sizeof *address);
    if (team.rank > 0)
        *endpoints = g_new(itr_endpoint, address->ranks);
    itr_team_broadcast(team, *endpoints, (size_t)address->ranks * sizeof(itr_endpoint));
    return ITR_OK;
}

/* Collective. The listener answers only when it has heard from all ranks, so one that cannot reach
 * it must not leave the others waiting. */
static itr_status greet(itr_host_socket *connection, const itr_endpoint *endpoint,
                        const itr_hello *hello, itr_team team, itr_error *err)
{
    enum { LOOK_US = 2000 };
    itr_status status = dial(connection, endpoint, hello, err);
    for (double deadline = itr_clock_s() + connection->timeout_s;; g_usleep(LOOK_US)) {
        bool late = itr_clock_s() > deadline;
        if (status == ITR_OK)
            status = itr_host_socket_receive(connection, false, err);
        if (status == ITR_OK && !connection->accepted && late)
            status = itr_fail(err, "the listener did not answer in %g s", connection->timeout_s);
        ITR_TRY(itr_team_agree(team, status, err));
        int accepted = connection->accepted;
        itr_team_reduce(team, &accepted, 1, MPI_INT, MPI_MIN);
        if (accepted)
            return ITR_OK;
    }
}

itr_status itr_host_socket_open(const char *directory, const itr_hello *hello, double wait_s,
                                double timeout_s, itr_team team, itr_host_socket **out,
                                itr_error *err)
{
    g_autofree char *path = itr_address_path(directory);
    /* A listener that was killed leaves its file, so each one is tried once. */
    itr_address tried = {0};
    for (double deadline = itr_clock_s() + wait_s;; g_usleep(LOOK_AGAIN_US)) {
        int give_up = itr_clock_s() >= deadline;
        itr_address address = {0};
        g_autofree itr_endpoint *endpoints = NULL;
        if (share_address(path, team, &address, &endpoints, err) == ITR_OK &&
            !g_str_equal(address.secret, tried.secret)) {
            tried = address;
            *out = g_new(itr_host_socket, 1);
            **out = (itr_host_socket){.address = address, .timeout_s = timeout_s};
            if (greet(*out, &endpoints[team.rank % address.ranks], hello, team, err) == ITR_OK)
                return ITR_OK;
            give_up |= (*out)->reply.verdict == ITR_REFUSED;
            g_clear_pointer(out, itr_host_socket_close);
        }
        itr_team_reduce(team, &give_up, 1, MPI_INT, MPI_MAX);
        if (give_up)
            return ITR_FAILED;
    }
}
