#include "mapper/stream/listener_socket.h"

#include "core/files.h"
#include "mapper/stream/sockets.h"

#include <sys/resource.h>
#include <unistd.h>

/* Where ZeroMQ asks whether to admit a connection, and what it asks (its RFC 27). */
#define AUTHENTICATOR "inproc://zeromq.zap.01"
enum { ZAP_VERSION, ZAP_ID, ZAP_MECHANISM = 5, ZAP_CREDENTIALS };

#define LOOPBACK "127.0.0.1"

/* For the files that a run has open at once, and for connections that MPI makes later. */
enum { SPARE_DESCRIPTORS = 16 };

enum { PARTING_MS = 1000, HANDSHAKE_MS = 600000, QUIET_BEFORE_PROBING_S = 60 };

struct itr_listener_socket {
    void *context, *socket, *authenticator;
    itr_address address;
    char secret_key[ITR_KEY_LENGTH + 1]; /* the same on all ranks, or "" */
    int most_hosts;
    char *path; /* of the address file, on the rank that wrote it */
    int lock;   /* on that file, or -1 */
};

void itr_listener_socket_close(itr_listener_socket *self)
{
    if (!self)
        return;
    if (self->path)
        unlink(self->path);
    if (self->lock >= 0)
        close(self->lock);
    g_clear_pointer(&self->socket, zmq_close);
    g_clear_pointer(&self->authenticator, zmq_close);
    g_clear_pointer(&self->context, itr_context_close);
    g_free(self->path);
    g_free(self);
}

static bool demand_secret(const itr_listener_socket *self)
{
    bool encrypted = *self->secret_key;
    return zmq_setsockopt(self->socket, encrypted ? ZMQ_CURVE_SERVER : ZMQ_PLAIN_SERVER, &(int){1},
                          sizeof(int)) == 0 &&
           (!encrypted || itr_socket_set_text(self->socket, ZMQ_CURVE_SECRETKEY, self->secret_key));
}

/* Collective. Only root can overhear loopback, so there the host is spared the encryption. */
static itr_status draw_secrets(itr_listener_socket *self, const char *interface, itr_team team,
                               itr_error *err)
{
    itr_status status = itr_address_draw_secrets(&self->address, err);
    if (!g_str_equal(interface, LOOPBACK) &&
        zmq_curve_keypair(self->address.public_key, self->secret_key) != 0)
        status = itr_fail(err, "listen.interface: only loopback can be used, since this ZeroMQ "
                               "was built without CURVE and cannot encrypt the stream");
    ITR_TRY(itr_team_agree(team, status, err));
    itr_team_broadcast(team, &self->address, sizeof self->address);
    itr_team_broadcast(team, self->secret_key, sizeof self->secret_key);
    return ITR_OK;
}

/* Each host rank takes a descriptor, and the usual soft limit is 1024. */
static rlim_t raise_descriptor_limit(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    getrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur;
}

static itr_status count_descriptors(itr_listener_socket *self, rlim_t limit, itr_error *err)
{
    g_autoptr(GPtrArray) open = itr_directory_list("/proc/self/fd", "");
    self->most_hosts = (int)MIN(limit, INT_MAX) - (int)open->len - SPARE_DESCRIPTORS;
    return self->most_hosts > 0 ? ITR_OK
                                : itr_fail(err,
                                           "the hard limit of %d open files leaves none for a "
                                           "host; raise it (ulimit -Hn)",
                                           (int)limit);
}

static itr_status listen_on(itr_listener_socket *self, const char *interface,
                            itr_endpoint *endpoint, itr_error *err)
{
    self->context = zmq_ctx_new();
    self->authenticator = itr_socket_open(self->context, ZMQ_REP);
    void *socket = self->socket = itr_socket_open(self->context, ZMQ_ROUTER);
    g_autofree char *wanted = g_strdup_printf("tcp://%s:*", interface);
    if (socket) {
        itr_socket_set(socket, ZMQ_ROUTER_MANDATORY, 1);
        itr_socket_set(socket, ZMQ_LINGER, PARTING_MS);
        itr_socket_set(socket, ZMQ_HANDSHAKE_IVL, HANDSHAKE_MS);
        itr_socket_set(socket, ZMQ_BACKLOG, 4096);
        itr_socket_set(socket, ZMQ_TCP_KEEPALIVE, 1);
        itr_socket_set(socket, ZMQ_TCP_KEEPALIVE_IDLE, QUIET_BEFORE_PROBING_S);
        zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &(int64_t){ITR_LONGEST_MESSAGE}, sizeof(int64_t));
    }
    size_t length = sizeof endpoint->text;
    if (!socket || !self->authenticator || zmq_bind(self->authenticator, AUTHENTICATOR) != 0 ||
        !demand_secret(self) || !itr_socket_set_text(socket, ZMQ_ZAP_DOMAIN, "iontrace") ||
        zmq_bind(socket, wanted) != 0 ||
        zmq_getsockopt(socket, ZMQ_LAST_ENDPOINT, endpoint->text, &length) != 0)
        return itr_fail(err, "listen.interface: cannot listen on %s: %s", interface,
                        zmq_strerror(errno));
    if (g_str_has_prefix(endpoint->text, "tcp://0.0.0.0:")) {
        g_autofree char *port = g_strdup(strrchr(endpoint->text, ':'));
        g_snprintf(endpoint->text, sizeof endpoint->text, "tcp://%s%s", g_get_host_name(), port);
    }
    return ITR_OK;
}

/* Collective. */
static bool spans_machines(itr_team team)
{
    char first[256];
    g_strlcpy(first, g_get_host_name(), sizeof first);
    itr_team_broadcast(team, first, sizeof first);
    int differs = !g_str_equal(first, g_get_host_name());
    itr_team_reduce(team, &differs, 1, MPI_INT, MPI_MAX);
    return differs;
}

static itr_status set_up(itr_listener_socket *self, const char *directory, const char *interface,
                         itr_team team, itr_error *err)
{
    itr_address *address = &self->address;
    bool spans = spans_machines(team), automatic = g_ascii_strcasecmp(interface, "auto") == 0;
    if (automatic ? spans : g_ascii_strcasecmp(interface, "all") == 0)
        interface = "*";
    else if (automatic || g_ascii_strcasecmp(interface, "loopback") == 0)
        interface = LOOPBACK;
    ITR_TRY(draw_secrets(self, interface, team, err));
    address->ranks = team.size;
    const rlim_t limit = raise_descriptor_limit();
    g_autofree itr_endpoint *endpoints = g_new0(itr_endpoint, team.size);
    ITR_TRY(itr_team_agree(team, listen_on(self, interface, &endpoints[team.rank], err), err));
    ITR_TRY(itr_team_agree(team, count_descriptors(self, limit, err), err));
    itr_team_reduce(team, endpoints, team.size * (int)sizeof *endpoints, MPI_BYTE, MPI_BOR);
    if (g_str_has_prefix(endpoints[0].text, "tcp://127.")) {
        if (spans)
            return itr_fail(err, "listen.interface: a job on several machines cannot use loopback");
        g_strlcpy(address->machine, g_get_host_name(), sizeof address->machine);
    }
    if (team.rank == 0)
        self->path = itr_address_path(directory);
    return itr_team_agree(
        team,
        self->path ? itr_address_write(self->path, address, endpoints, &self->lock, err) : ITR_OK,
        err);
}

itr_status itr_listener_socket_open(const char *directory, const char *interface, itr_team team,
                                    itr_listener_socket **out, itr_error *err)
{
    itr_listener_socket *self = g_new(itr_listener_socket, 1);
    *self = (itr_listener_socket){.lock = -1};
    itr_status status = set_up(self, directory, interface, team, err);
    if (status != ITR_OK)
        g_clear_pointer(&self, itr_listener_socket_close);
    *out = self;
    return status;
}

int itr_listener_socket_most_hosts(const itr_listener_socket *self)
{
    return self->most_hosts;
}

static void free_frame(void *frame)
{
    zmq_msg_close(frame);
    g_free(frame);
}

/* All parts of the next message; none if there is no message. */
static GPtrArray *receive_frames(void *socket)
{
    GPtrArray *frames = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (bool more = true; more;) {
        zmq_msg_t *frame = g_new(zmq_msg_t, 1);
        zmq_msg_init(frame);
        int size = zmq_msg_recv(frame, socket, ZMQ_DONTWAIT);
        more = size < 0 ? errno == EINTR : zmq_msg_more(frame);
        void *data = zmq_msg_data(frame);
        if (size >= 0 && (uintptr_t)data % sizeof(double) == 0) {
            g_ptr_array_add(frames, g_bytes_new_with_free_func(data, size, free_frame, frame));
            continue;
        }
        if (size >= 0)
            g_ptr_array_add(frames, g_bytes_new(data, size));
        free_frame(frame);
    }
    return frames;
}

static bool send_frame(void *socket, const void *bytes, size_t size, int flags)
{
    int sent;
    while ((sent = zmq_send(socket, bytes, size, ZMQ_DONTWAIT | flags)) < 0 && errno == EINTR) {
    }
    return sent >= 0;
}

static bool send_leading_frame(void *socket, GBytes *frame)
{
    return send_frame(socket, g_bytes_get_data(frame, NULL), g_bytes_get_size(frame), ZMQ_SNDMORE);
}

/* A host's public key, which CURVE has shown to be its own; or else a password. */
static bool is_credential(const itr_listener_socket *self, GBytes *given)
{
    size_t size;
    const void *bytes = g_bytes_get_data(given, &size);
    if (!*self->secret_key)
        return itr_secret_matches(self->address.secret, bytes, size);
    char key[ITR_KEY_LENGTH + 1];
    return size == ITR_KEY_BYTES && zmq_z85_encode(key, bytes, size) &&
           itr_secret_matches(itr_address_host_keys(&self->address).public, key, ITR_KEY_LENGTH);
}

static void check_newcomer(itr_listener_socket *self)
{
    g_autoptr(GPtrArray) request = receive_frames(self->authenticator);
    if (request->len <= ZAP_MECHANISM)
        return;
    GBytes **frame = (GBytes **)request->pdata;
    bool admitted = request->len > ZAP_CREDENTIALS && is_credential(self, frame[request->len - 1]);
    send_leading_frame(self->authenticator, frame[ZAP_VERSION]);
    send_leading_frame(self->authenticator, frame[ZAP_ID]);
    send_frame(self->authenticator, admitted ? "200" : "400", 3, ZMQ_SNDMORE);
    /* No status text, user or metadata. */
    send_frame(self->authenticator, "", 0, ZMQ_SNDMORE);
    send_frame(self->authenticator, "", 0, ZMQ_SNDMORE);
    send_frame(self->authenticator, "", 0, 0);
}

bool itr_listener_socket_receive(itr_listener_socket *self, int wait_ms, GBytes **peer,
                                 GBytes **message)
{
    zmq_pollitem_t items[] = {{self->socket, .events = ZMQ_POLLIN},
                              {self->authenticator, .events = ZMQ_POLLIN}};
    if (zmq_poll(items, G_N_ELEMENTS(items), wait_ms) <= 0)
        return false;
    if (items[1].revents)
        check_newcomer(self);
    g_autoptr(GPtrArray) frames = receive_frames(self->socket);
    if (frames->len != 2)
        return false;
    *peer = g_bytes_ref(frames->pdata[0]);
    *message = g_bytes_ref(frames->pdata[1]);
    return true;
}

bool itr_listener_socket_reply(itr_listener_socket *self, GBytes *peer, itr_reply reply)
{
    reply.version = ITR_STREAM_VERSION;
    memcpy(reply.proof, self->address.proof, sizeof reply.proof);
    if (!send_leading_frame(self->socket, peer))
        return errno != EHOSTUNREACH;
    send_frame(self->socket, &reply, sizeof reply, 0);
    return true;
}
