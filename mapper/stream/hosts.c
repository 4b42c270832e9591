#include "mapper/stream/hosts.h"

#include "io/reader.h"
#include "mapper/parcel.h"

#include <iontrace/version.h>
#include <string.h>

typedef struct {
    itr_hello hello;
    int64_t whole; /* snapshots */
    int64_t marks;
} peer;

struct itr_hosts {
    itr_listener_socket *socket;
    itr_team team;
    GHashTable *peers, *newcomers; /* from a connection's name to its peer */
    itr_columns columns;
    itr_heard heard;
    itr_error overload;    /* why a host was too large, or "" */
    int64_t first;         /* the snapshot of the first delivery */
    GPtrArray *deliveries; /* of itr_delivery */
};

static GHashTable *new_peers(void)
{
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                 g_free);
}

static void free_delivery(void *delivery)
{
    g_ptr_array_unref(((itr_delivery *)delivery)->messages);
    g_free(delivery);
}

itr_hosts *itr_hosts_create(itr_listener_socket *socket, itr_team team)
{
    itr_hosts *hosts = g_new(itr_hosts, 1);
    *hosts = (itr_hosts){.socket = socket,
                         .team = team,
                         .peers = new_peers(),
                         .newcomers = new_peers(),
                         .deliveries = g_ptr_array_new_with_free_func(free_delivery)};
    return hosts;
}

void itr_hosts_free(itr_hosts *hosts)
{
    if (!hosts)
        return;
    g_ptr_array_unref(hosts->deliveries);
    g_hash_table_unref(hosts->peers);
    g_hash_table_unref(hosts->newcomers);
    itr_listener_socket_close(hosts->socket);
    g_free(hosts);
}

static void refuse(itr_hosts *hosts, GBytes *name, const char *reason)
{
    itr_reply reply = {.verdict = ITR_REFUSED};
    g_strlcpy(reply.reason, reason, sizeof reply.reason);
    itr_listener_socket_reply(hosts->socket, name, reply);
}

static bool is_within(int64_t value, int64_t least, int64_t most)
{
    return value >= least && value <= most;
}

/* The counts in it size arrays, and its names are used as strings. */
static bool is_sound(const itr_hello *hello)
{
    const itr_fields *fields = &hello->fields;
    bool sound = is_within(hello->note.snapshots, 0, ITR_MOST_SNAPSHOTS) && hello->ranks > 0 &&
                 is_within(fields->kept, 0, ITR_MAX_KEPT) &&
                 is_within(fields->position_axes, 0, 3) && is_within(fields->velocity_axes, 0, 3) &&
                 is_within(fields->origin_axes, 0, 3) &&
                 memchr(hello->geometry.name, '\0', sizeof hello->geometry.name);
    for (int k = 0; k < ITR_MAX_KEPT; k++)
        sound = sound && memchr(fields->kept_name[k], '\0', ITR_KEPT_NAME_BYTES);
    return sound;
}

static void greet(itr_hosts *hosts, GBytes *name, GBytes *message)
{
    size_t size;
    const itr_hello *hello = g_bytes_get_data(message, &size);
    if (size != sizeof *hello || hello->note.version != ITR_STREAM_VERSION ||
        strncmp(hello->program_version, ITR_VERSION, sizeof hello->program_version) != 0 ||
        !is_sound(hello)) {
        refuse(hosts, name, "the plugin must be that of iontrace " ITR_VERSION);
        return;
    }
    int needed = (hello->ranks - 1) / hosts->team.size + 1;
    int most = itr_listener_socket_most_hosts(hosts->socket);
    if (needed > most) {
        snprintf(hosts->overload.message, sizeof hosts->overload.message,
                 "each rank of the listener would need %d connections, and its limit on open files "
                 "leaves %d; raise that (ulimit -Hn), or give the listener more ranks",
                 needed, most);
        refuse(hosts, name, hosts->overload.message);
        return;
    }
    peer *newcomer = g_new(peer, 1);
    *newcomer = (peer){.hello = *hello, .whole = hello->note.snapshots};
    g_hash_table_replace(hosts->newcomers, g_bytes_ref(name), newcomer);
}

static void find_whole(itr_hosts *hosts)
{
    hosts->heard.whole = INT64_MAX;
    GHashTableIter each;
    g_hash_table_iter_init(&each, hosts->peers);
    for (peer *sender; g_hash_table_iter_next(&each, NULL, (void **)&sender);)
        hosts->heard.whole = MIN(hosts->heard.whole, sender->whole);
}

static bool has_histories(const itr_block *block, const itr_columns *columns)
{
    for (const itr_column *each = columns->column; each < columns->column + columns->count; each++)
        if (each->kind == ITR_HISTORY_COLUMN && !itr_column_get(each, block))
            return false;
    return block->history[ITR_TEMPERATURE];
}

/* The number of rows in a message of samples, or -1 if it is not well formed. */
static int64_t count_rows(const itr_hosts *hosts, GBytes *message, int64_t snapshot)
{
    size_t size;
    const char *bytes = g_bytes_get_data(message, &size);
    int64_t rows = 0;
    size_t at = sizeof(itr_samples);
    while (at + sizeof(itr_parcel) <= size) {
        const itr_parcel *parcel = (const itr_parcel *)(bytes + at);
        if (parcel->snapshots != 1 || parcel->first_snapshot != snapshot || parcel->tracers > size)
            return -1;
        itr_block block = itr_parcel_open(parcel, &hosts->columns);
        if (!has_histories(&block, &hosts->columns) ||
            parcel->bytes != itr_parcel_bytes(&block, &hosts->columns, block.tracers))
            return -1;
        rows += (int64_t)parcel->tracers;
        at += parcel->bytes;
    }
    return at == size ? rows : -1;
}

static bool take_samples(itr_hosts *hosts, peer *sender, GBytes *message)
{
    const itr_samples *samples = g_bytes_get_data(message, NULL);
    int64_t snapshot = sender->whole, rows = count_rows(hosts, message, snapshot);
    if (rows < 0 || samples->note.snapshots != snapshot)
        return false;
    if (!itr_hosts_delivery(hosts, snapshot)) {
        itr_delivery fresh = {samples->time, samples->frame, 0,
                              g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};
        g_ptr_array_add(hosts->deliveries, g_memdup2(&fresh, sizeof fresh));
    }
    itr_delivery *delivery = hosts->deliveries->pdata[snapshot - hosts->first];
    delivery->rows += rows;
    g_ptr_array_add(delivery->messages, g_bytes_ref(message));
    if (samples->last && sender->whole++ == hosts->heard.whole)
        find_whole(hosts);
    return true;
}

static bool take_note(itr_hosts *hosts, peer *sender, GBytes *message)
{
    itr_heard *heard = &hosts->heard;
    const itr_note *note = g_bytes_get_data(message, NULL);
    switch (note->kind) {
    case ITR_SAMPLES:
        return take_samples(hosts, sender, message);
    case ITR_SAVE:
        heard->save = MAX(heard->save, note->snapshots);
        return true;
    case ITR_MARK:
        if (++sender->marks > heard->marks) {
            heard->marks = sender->marks;
            heard->mark = note->snapshots;
        }
        return true;
    case ITR_END:
        heard->end = note->snapshots;
        return true;
    case ITR_LEAVE:
        heard->left = true;
        return true;
    default:
        return false;
    }
}

void itr_hosts_take(itr_hosts *hosts, GBytes *name, GBytes *message)
{
    peer *sender = g_hash_table_lookup(hosts->peers, name);
    const itr_note *note = g_bytes_get_data(message, NULL);
    bool readable = g_bytes_get_size(message) >= sizeof *note;
    if (sender)
        hosts->heard.malformed |= !readable || !take_note(hosts, sender, message);
    else if (readable && note->kind == ITR_HELLO)
        greet(hosts, name, message);
}

void itr_hosts_listen(itr_hosts *hosts, int wait_ms)
{
    for (GBytes *name, *message;
         itr_listener_socket_receive(hosts->socket, wait_ms, &name, &message); wait_ms = 0) {
        itr_hosts_take(hosts, name, message);
        g_bytes_unref(name);
        g_bytes_unref(message);
    }
}

itr_status itr_hosts_check_room(const itr_hosts *hosts, itr_error *err)
{
    return *hosts->overload.message ? itr_fail(err, "%s", hosts->overload.message) : ITR_OK;
}

bool itr_hosts_find_newcomer(itr_hosts *hosts, itr_hello *hello)
{
    /* Of several, any will do; but one that lost a rank on the way must not block the others. */
    *hello = (itr_hello){0};
    int seen = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, hosts->newcomers);
    for (peer *newcomer; g_hash_table_iter_next(&each, NULL, (void **)&newcomer);)
        if (newcomer->hello.rank == 0 && g_random_int_range(0, ++seen) == 0)
            *hello = newcomer->hello;
    itr_team_broadcast(hosts->team, hello, sizeof *hello);
    if (hello->ranks <= 0)
        return false;
    int present = 0;
    g_hash_table_iter_init(&each, hosts->newcomers);
    for (peer *newcomer; g_hash_table_iter_next(&each, NULL, (void **)&newcomer);)
        present += newcomer->hello.session == hello->session;
    itr_team_reduce(hosts->team, &present, 1, MPI_INT, MPI_SUM);
    return present == hello->ranks;
}

/* Take a host's ranks out of the newcomers. */
static GHashTable *single_out(itr_hosts *hosts, const itr_hello *hello)
{
    GHashTable *chosen = new_peers();
    GHashTableIter each;
    g_hash_table_iter_init(&each, hosts->newcomers);
    for (void *name, *newcomer; g_hash_table_iter_next(&each, &name, &newcomer);)
        if (((peer *)newcomer)->hello.session == hello->session) {
            g_hash_table_iter_steal(&each);
            g_hash_table_insert(chosen, name, newcomer);
        }
    return chosen;
}

void itr_hosts_refuse(itr_hosts *hosts, const itr_hello *hello, const char *reason)
{
    g_autoptr(GHashTable) refused = single_out(hosts, hello);
    GHashTableIter each;
    g_hash_table_iter_init(&each, refused);
    for (void *name; g_hash_table_iter_next(&each, &name, NULL);)
        refuse(hosts, name, reason);
}

void itr_hosts_admit(itr_hosts *hosts, const itr_hello *hello)
{
    g_hash_table_unref(hosts->peers);
    hosts->peers = single_out(hosts, hello);
    hosts->columns = itr_columns_of(&hello->fields);
    hosts->first = hello->note.snapshots;
    g_ptr_array_set_size(hosts->deliveries, 0);
    hosts->heard = (itr_heard){.end = -1};
    find_whole(hosts);
}

const itr_heard *itr_hosts_heard(const itr_hosts *hosts)
{
    return &hosts->heard;
}

bool itr_hosts_reply(itr_hosts *hosts, const itr_reply *reply)
{
    bool all_there = true;
    GHashTableIter each;
    g_hash_table_iter_init(&each, hosts->peers);
    for (void *name; g_hash_table_iter_next(&each, &name, NULL);)
        all_there &= itr_listener_socket_reply(hosts->socket, name, *reply);
    return all_there;
}

const itr_delivery *itr_hosts_delivery(const itr_hosts *hosts, int64_t snapshot)
{
    int64_t at = snapshot - hosts->first;
    return at >= 0 && at < hosts->deliveries->len ? hosts->deliveries->pdata[at] : NULL;
}

itr_status itr_hosts_read(const itr_hosts *hosts, int64_t snapshot, bool frame, itr_block_sink sink,
                          void *context, itr_error *err)
{
    const itr_delivery *delivery = itr_hosts_delivery(hosts, snapshot);
    for (guint m = 0; delivery && m < delivery->messages->len; m++) {
        size_t size;
        const char *bytes = g_bytes_get_data(delivery->messages->pdata[m], &size);
        for (size_t at = sizeof(itr_samples); at < size;) {
            const itr_parcel *parcel = (const itr_parcel *)(bytes + at);
            itr_block block = itr_parcel_open(parcel, &hosts->columns);
            block.time = &delivery->time;
            if (!frame)
                itr_block_drop(&block, &hosts->columns, ITR_FRAME_COLUMN);
            ITR_TRY(sink(context, &block, err));
            at += parcel->bytes;
        }
    }
    return ITR_OK;
}

void itr_hosts_drop_before(itr_hosts *hosts, int64_t snapshot)
{
    guint count = (guint)CLAMP(snapshot - hosts->first, 0, (int64_t)hosts->deliveries->len);
    if (count > 0)
        g_ptr_array_remove_range(hosts->deliveries, 0, count);
    hosts->first += count;
}
