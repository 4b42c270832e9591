#include "dashboard/server.h"

#include "dashboard/page.h"
#include "dashboard/workers.h"

#include <arpa/inet.h>
#include <errno.h>
#include <microhttpd.h>
#include <signal.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

enum {
    SECRET_BYTES = 32,
    LONGEST_HEAD_BYTES = 1 << 15,
    LONGEST_BODY_BYTES = 1 << 16,
    MOST_CONNECTIONS = 256,
    IDLE_SECONDS = 30
};

typedef struct {
    char *root, *token;
    itr_workers *workers;
} server;

static enum MHD_Result send_bytes(struct MHD_Connection *connection, unsigned code,
                                  const char *type, const void *bytes, size_t size)
{
    const char *const headers[][2] = {{"Content-Type", type},
                                      {"Cache-Control", "no-store"},
                                      {"Content-Security-Policy",
                                       "default-src 'self'; img-src data:; base-uri 'none'; "
                                       "form-action 'none'; frame-ancestors 'none'"},
                                      {"Cross-Origin-Resource-Policy", "same-origin"},
                                      {"Referrer-Policy", "no-referrer"},
                                      {"X-Content-Type-Options", "nosniff"}};
    struct MHD_Response *response =
        MHD_create_response_from_buffer(size, (void *)bytes, MHD_RESPMEM_MUST_COPY);
    for (size_t h = 0; h < G_N_ELEMENTS(headers); h++)
        MHD_add_response_header(response, headers[h][0], headers[h][1]);
    enum MHD_Result queued = MHD_queue_response(connection, code, response);
    MHD_destroy_response(response);
    return queued;
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, itr_reply reply)
{
    g_autofree char *json = reply.json;
    return send_bytes(connection, reply.code, "application/json", json, strlen(json));
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned code, const char *why)
{
    return send_reply(connection, itr_refusal(code, why));
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

/* Any port will do, since a tunnel may end on another. Another name would be DNS rebinding. */
static bool is_own_origin(struct MHD_Connection *connection)
{
    const char *host = header(connection, "Host"), *origin = header(connection, "Origin");
    if (!host || !g_regex_match_simple("^(localhost|127\\.0\\.0\\.1|\\[::1\\])(:[0-9]+)?$", host,
                                       G_REGEX_RAW | G_REGEX_CASELESS, 0))
        return false;
    g_autofree char *own = g_strconcat("http://", host, NULL);
    return !origin || g_ascii_strcasecmp(origin, own) == 0;
}

/* No cookie carries it, since browsers send cookies to every port, other users' too. */
static bool has_token(const server *self, struct MHD_Connection *connection)
{
    const char *bearer = header(connection, "Authorization");
    const char *given =
        bearer && g_str_has_prefix(bearer, "Bearer ")
            ? bearer + strlen("Bearer ")
            : MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "token");
    if (!given || strlen(given) != strlen(self->token))
        return false;
    unsigned differences = 0; /* in a time that does not tell where */
    for (size_t i = 0; given[i]; i++)
        differences |= (unsigned)(given[i] ^ self->token[i]);
    return differences == 0;
}

/* Anything but text empties the request. */
static enum MHD_Result gather(void *context, enum MHD_ValueKind kind G_GNUC_UNUSED, const char *key,
                              size_t key_size, const char *value, size_t size)
{
    json_t *arguments = json_object_get(context, "arguments");
    if (!g_utf8_validate_len(key, key_size, NULL) ||
        (value && !g_utf8_validate_len(value, size, NULL))) {
        json_object_clear(context);
        return MHD_NO;
    }
    if (g_str_equal(key, "token"))
        return MHD_YES;
    if (!json_object_get(arguments, key))
        json_object_set_new(arguments, key, json_array());
    json_array_append_new(json_object_get(arguments, key), json_string(value ? value : ""));
    return MHD_YES;
}

static enum MHD_Result ask(const server *self, struct MHD_Connection *connection,
                           const itr_route *route, const GString *body)
{
    json_auto_t *http =
        json_pack("{ss ss s{}}", "root", self->root, "route", route->name, "arguments");
    MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, gather, http);
    if (json_object_size(http) == 0)
        return refuse(connection, MHD_HTTP_BAD_REQUEST, "the arguments must be UTF-8 text");
    if (route->changes) {
        json_object_set_new(http, "body", json_loadb(body->str, body->len, 0, NULL));
        if (!json_is_object(json_object_get(http, "body")))
            return refuse(connection, MHD_HTTP_BAD_REQUEST, "the body must be a JSON object");
    }
    return send_reply(connection, itr_workers_ask(self->workers, route, http));
}

/* Judged by its head alone, before any body is read. Gives no reply to one that may pass. */
static itr_reply judge(const server *self, struct MHD_Connection *connection, bool api,
                       const itr_route *route, const char *method)
{
    const char *length = header(connection, "Content-Length");
    if (!is_own_origin(connection))
        return itr_refusal(MHD_HTTP_FORBIDDEN, "other origins than this page's are refused");
    if (api && !has_token(self, connection))
        return itr_refusal(
            MHD_HTTP_UNAUTHORIZED,
            "the token is missing or wrong; open the URL that iontrace serve printed");
    if (header(connection, "Transfer-Encoding"))
        return itr_refusal(MHD_HTTP_LENGTH_REQUIRED, "a body needs a Content-Length");
    if (length && !g_ascii_string_to_unsigned(length, 10, 0, LONGEST_BODY_BYTES, NULL, NULL))
        return itr_refusal(MHD_HTTP_CONTENT_TOO_LARGE, "a body may have 64 KiB at most");
    if (api && !route)
        return itr_refusal(MHD_HTTP_NOT_FOUND, "there is no such request");
    bool post = route && route->changes;
    if (!g_str_equal(method, post ? "POST" : "GET"))
        return itr_refusal(MHD_HTTP_METHOD_NOT_ALLOWED, post ? "use POST" : "use GET");
    return (itr_reply){0};
}

static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *url,
                              const char *method, const char *version G_GNUC_UNUSED,
                              const char *upload, size_t *upload_size, void **body)
{
    const server *self = context;
    bool api = g_str_has_prefix(url, "/api/");
    const itr_route *route = api ? itr_route_find(url + strlen("/api/")) : NULL;
    if (!*body) {
        itr_reply refusal = judge(self, connection, api, route, method);
        *body = g_string_new(NULL);
        return refusal.json ? send_reply(connection, refusal) : MHD_YES;
    }
    if (*upload_size) {
        g_string_append_len(*body, upload, (gssize)*upload_size);
        *upload_size = 0;
        return MHD_YES;
    }
    if (route && !route->answer)
        return send_reply(connection, (itr_reply){MHD_HTTP_OK, g_strdup("{}")});
    if (route)
        return ask(self, connection, route, *body);
    const itr_page_file *file = itr_page_find(url);
    return file ? send_bytes(connection, MHD_HTTP_OK, file->type, file->text, strlen(file->text))
                : refuse(connection, MHD_HTTP_NOT_FOUND, "there is no such page");
}

static void forget(void *context G_GNUC_UNUSED, struct MHD_Connection *connection G_GNUC_UNUSED,
                   void **body, enum MHD_RequestTerminationCode why G_GNUC_UNUSED)
{
    if (*body)
        g_string_free(*body, TRUE);
}

static itr_status listen_until_stopped(server *self, int port, itr_error *err)
{
    sigset_t stops; /* blocked before there are threads, so that only this one takes them */
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &stops, NULL);
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD, (uint16_t)port, NULL, NULL,
        handle, self, MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_NOTIFY_COMPLETED, forget, NULL,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)LONGEST_HEAD_BYTES, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_END);
    if (!daemon)
        return itr_fail(err, "cannot listen on port %d: %s; --port 0 picks a free one", port,
                        g_strerror(errno));
    port = MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
    printf("http://127.0.0.1:%d/?token=%s\n"
           "From another machine, first run: ssh -N -L %d:127.0.0.1:%d %s\n"
           "Whoever has this URL can read and steer the runs. Ctrl-C stops the server.\n",
           port, self->token, port, port, g_get_host_name());
    fflush(stdout);
    sigwait(&stops, &(int){0});
    itr_workers_stop(self->workers);
    MHD_stop_daemon(daemon);
    return ITR_OK;
}

itr_status itr_serve(const char *directory, int port, itr_error *err)
{
    g_autofree char *root = realpath(directory, NULL);
    if (!root || access(root, R_OK | X_OK) != 0 || !g_file_test(root, G_FILE_TEST_IS_DIR))
        return itr_fail(err, "%s: is no directory that can be read", directory);
    if (!g_utf8_validate(root, -1, NULL))
        return itr_fail(err, "%s: its path is not UTF-8", directory);
    unsigned char secret[SECRET_BYTES];
    if (getentropy(secret, sizeof secret) != 0)
        return itr_fail(err, "cannot make a token: %s", g_strerror(errno));
    g_autofree char *token = g_compute_checksum_for_data(G_CHECKSUM_SHA256, secret, sizeof secret);
    g_autoptr(itr_workers) workers = itr_workers_create();
    return listen_until_stopped(&(server){root, token, workers}, port, err);
}
