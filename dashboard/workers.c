#include "dashboard/workers.h"

#include "analysis/spectrum/spectrum.h"
#include "core/files.h"

#include <glib/gstdio.h>
#include <microhttpd.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

/* A login node is shared. */
enum { MOST_HEAVY_WORKERS = 3, MOST_THREADS = 4, MOST_KEPT_BYTES = 1 << 27 };

struct itr_workers {
    GMutex lock;
    GCond room;
    int heavy;
    bool stopped;
    GHashTable *running; /* process ids */
    GHashTable *kept;    /* answers by their keys */
    GQueue keys;         /* oldest first */
    size_t kept_bytes;
    char **environment;
};

itr_reply itr_refusal(unsigned code, const char *why)
{
    json_auto_t *object = json_pack("{so}", "error", itr_json_text(why));
    return (itr_reply){code, json_dumps(object, 0)};
}

itr_workers *itr_workers_create(void)
{
    itr_workers *workers = g_new0(itr_workers, 1);
    g_mutex_init(&workers->lock);
    g_cond_init(&workers->room);
    workers->running = g_hash_table_new(NULL, NULL);
    workers->kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *threads = g_strdup_printf("%u", MIN(g_get_num_processors(), MOST_THREADS));
    workers->environment = g_environ_setenv(g_get_environ(), "OMP_NUM_THREADS", threads, FALSE);
    return workers;
}

void itr_workers_free(itr_workers *workers)
{
    if (!workers)
        return;
    g_mutex_clear(&workers->lock);
    g_cond_clear(&workers->room);
    g_hash_table_unref(workers->running);
    g_hash_table_unref(workers->kept);
    g_queue_clear(&workers->keys);
    g_strfreev(workers->environment);
    g_free(workers);
}

void itr_workers_stop(itr_workers *workers)
{
    g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&workers->lock);
    workers->stopped = true;
    GHashTableIter each;
    g_hash_table_iter_init(&each, workers->running);
    for (void *pid; g_hash_table_iter_next(&each, &pid, NULL);)
        kill(GPOINTER_TO_INT(pid), SIGKILL);
}

/* Gives the status of waitpid, or -1 if the worker did not start. */
static int run_worker(itr_workers *workers, const itr_route *route, const char *folder)
{
    const char *words[] = {"/proc/self/exe", "iontrace", "serve", ITR_WORKER_FLAG, folder, NULL};
    g_mutex_lock(&workers->lock);
    while (route->heavy && workers->heavy >= MOST_HEAVY_WORKERS)
        g_cond_wait(&workers->room, &workers->lock);
    GPid pid;
    int status = -1;
    if (!workers->stopped && g_spawn_async(NULL, (char **)words, workers->environment,
                                           G_SPAWN_FILE_AND_ARGV_ZERO | G_SPAWN_DO_NOT_REAP_CHILD |
                                               G_SPAWN_STDOUT_TO_DEV_NULL,
                                           NULL, NULL, &pid, NULL)) {
        workers->heavy += route->heavy;
        g_hash_table_add(workers->running, GINT_TO_POINTER(pid));
        g_mutex_unlock(&workers->lock);
        waitid(P_PID, (id_t)pid, &(siginfo_t){0}, WEXITED | WNOWAIT); /* its id stays taken */
        g_mutex_lock(&workers->lock);
        g_hash_table_remove(workers->running, GINT_TO_POINTER(pid));
        waitpid(pid, &status, 0);
        workers->heavy -= route->heavy;
    }
    g_cond_broadcast(&workers->room);
    g_mutex_unlock(&workers->lock);
    return status;
}

static void remove_folder(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_remove(path);
    }
    g_rmdir(folder);
}

static itr_reply reply_of(int status, const char *answer)
{
    const unsigned codes[] = {[ITR_OK] = MHD_HTTP_OK,
                              [ITR_FAILED] = MHD_HTTP_UNPROCESSABLE_CONTENT,
                              [ITR_BAD_USAGE] = MHD_HTTP_BAD_REQUEST};
    char *json;
    if (status == -1)
        return itr_refusal(MHD_HTTP_SERVICE_UNAVAILABLE, "the server cannot start a worker");
    if (WIFEXITED(status) && WEXITSTATUS(status) <= ITR_BAD_USAGE &&
        g_file_get_contents(answer, &json, NULL, NULL))
        return (itr_reply){codes[WEXITSTATUS(status)], json};
    return itr_refusal(MHD_HTTP_UNPROCESSABLE_CONTENT,
                       WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM
                           ? "reading this run's files took too long"
                           : "reading this run's files crashed; they are damaged or too large");
}

static itr_reply consult(itr_workers *workers, const itr_route *route, const json_t *http)
{
    g_autofree char *folder = g_dir_make_tmp("iontrace-XXXXXX", NULL);
    if (!folder)
        return itr_refusal(MHD_HTTP_SERVICE_UNAVAILABLE, "the server cannot write to $TMPDIR");
    g_autofree char *in = g_build_filename(folder, "request", NULL);
    g_autofree char *out = g_build_filename(folder, "answer", NULL);
    int status = json_dump_file(http, in, 0) == 0 ? run_worker(workers, route, folder) : -1;
    itr_reply reply = reply_of(status, out);
    remove_folder(folder);
    return reply;
}

/* The request, and the identity of each frame and each file of a telescope that it names. */
static char *key_of(json_t *text)
{
    const itr_http_request http = itr_http_request_of(text);
    g_autofree char *asked = json_dumps(text, JSON_SORT_KEYS);
    GString *key = g_string_new(asked);
    for (size_t r = 0; r < itr_argument_count(&http, "run"); r++) {
        g_autofree char *path = NULL;
        itr_frame_path(&http, r, &path, &(itr_error){0});
        g_string_append_printf(key, "\n%" G_GUINT64_FORMAT, path ? itr_file_stamp(path) : 0);
    }
    for (const itr_setting *option = itr_spectrum_options; option->key; option++) {
        const char *given = itr_argument(&http, itr_option_name(option), 0);
        if (!given || option->type != ITR_PATH)
            continue;
        g_autofree char *path = g_canonicalize_filename(given, http.root);
        g_string_append_printf(key, "\n%" G_GUINT64_FORMAT, itr_file_stamp(path));
    }
    return g_string_free(key, FALSE);
}

static void keep(itr_workers *workers, const char *key, const char *json)
{
    g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&workers->lock);
    if (g_hash_table_contains(workers->kept, key))
        return;
    g_queue_push_tail(&workers->keys, g_strdup(key));
    g_hash_table_insert(workers->kept, g_queue_peek_tail(&workers->keys), g_strdup(json));
    workers->kept_bytes += strlen(key) + strlen(json);
    while (workers->kept_bytes > MOST_KEPT_BYTES) {
        const char *oldest = g_queue_pop_head(&workers->keys);
        workers->kept_bytes -= strlen(oldest) + strlen(g_hash_table_lookup(workers->kept, oldest));
        g_hash_table_remove(workers->kept, oldest);
    }
}

itr_reply itr_workers_ask(itr_workers *workers, const itr_route *route, json_t *http)
{
    if (!route->kept)
        return consult(workers, route, http);
    g_autofree char *key = key_of(http);
    g_mutex_lock(&workers->lock);
    char *known = g_strdup(g_hash_table_lookup(workers->kept, key));
    g_mutex_unlock(&workers->lock);
    if (known)
        return (itr_reply){MHD_HTTP_OK, known};
    itr_reply reply = consult(workers, route, http);
    if (reply.code == MHD_HTTP_OK)
        keep(workers, key, reply.json);
    return reply;
}

itr_status itr_worker_main(const char *folder)
{
    g_autofree char *in = g_build_filename(folder, "request", NULL);
    g_autofree char *out = g_build_filename(folder, "answer", NULL);
    json_auto_t *text = json_load_file(in, 0, NULL);
    const itr_route *route = itr_route_find(itr_json_string(text, "route"));
    if (!route || !route->answer)
        return ITR_BAD_USAGE;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    alarm(route->most_seconds);
    itr_http_request http = itr_http_request_of(text);
    http.scratch = folder;
    itr_files_confine(http.root);
    json_auto_t *answer = json_object();
    itr_error err;
    itr_status status = route->answer(&http, answer, &err);
    if (status != ITR_OK) {
        json_object_clear(answer);
        json_object_set_new(answer, "error", itr_json_message(&http, err.message));
    }
    if (json_dump_file(answer, out, JSON_COMPACT) != 0)
        g_remove(out);
    return status;
}
