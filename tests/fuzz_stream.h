/* The fuzzer's way into the listener: a host's messages, with some bytes changed. */
#include "mapper/parcel.h"
#include "mapper/stream/hosts.h"

#include <iontrace/version.h>

static itr_status read_every_value(void *columns, const itr_block *block,
                                   itr_error *error G_GNUC_UNUSED)
{
    g_free(g_memdup2(block->tag, block->tracers * sizeof *block->tag));
    const itr_columns *all = columns;
    for (const itr_column *each = all->column; each < all->column + all->count; each++) {
        const size_t values = (itr_column_rows(each, block) - 1) * block->stride + block->tracers;
        g_free(g_memdup2(itr_column_get(each, block), values * each->value_bytes));
    }
    return ITR_OK;
}

/* Each four bytes of the input name a message, a place in it, and a new byte. A place beyond its
 * end cuts it short instead. */
static void tell(itr_hosts *hosts, int number, const void *message, size_t size,
                 const uint8_t *edits, size_t edit_bytes)
{
    uint8_t *edited = g_memdup2(message, size);
    for (const uint8_t *edit = edits; edit + 4 <= edits + edit_bytes; edit += 4) {
        size_t at = edit[1] + 256 * (edit[2] % 4);
        if (edit[0] % 4 == number && at < size)
            edited[at] = edit[3];
        else if (edit[0] % 4 == number)
            size -= MIN(size, edit[3]);
    }
    g_autoptr(GBytes) name = g_bytes_new_static("host", 4);
    g_autoptr(GBytes) whole = g_bytes_new_take(g_realloc(edited, size), size);
    itr_hosts_take(hosts, name, whole);
}

static void fuzz_stream(itr_team team, const uint8_t *edits, size_t edit_bytes)
{
    itr_error error;
    static itr_hosts *hosts; /* opening a socket takes far longer than the messages */
    if (!hosts) {
        itr_listener_socket *socket;
        if (itr_listener_socket_open(".", "loopback", team, &socket, &error) != ITR_OK)
            abort();
        hosts = itr_hosts_create(socket, team);
    }
    itr_hello hello = {{ITR_STREAM_VERSION, ITR_HELLO, 0},
                       ITR_VERSION,
                       .ranks = 1,
                       .fields = {.history = {true, true}, .position_axes = 1, .mass = true}};
    const float values[] = {1, 2, 3};
    itr_block block = {3,
                       1,
                       .stride = 3,
                       .history = {values, values},
                       .position = {values},
                       .tag = (int64_t[]){7, 8, 9},
                       .mass = (double[]){1, 1, 1}};
    itr_columns columns = itr_columns_of(&hello.fields);
    size_t size = sizeof(itr_samples) + itr_parcel_bytes(&block, &columns, 3);
    g_autofree itr_samples *samples = g_malloc0(size);
    tell(hosts, 0, &hello, sizeof hello, edits, edit_bytes);
    if (itr_hosts_find_newcomer(hosts, &hello)) {
        itr_hosts_admit(hosts, &hello);
        for (int s = 0; s < 2; s++) {
            *samples = (itr_samples){{ITR_STREAM_VERSION, ITR_SAMPLES, s}, s, true, true};
            block.first_snapshot = s;
            itr_parcel_pack((itr_parcel *)(samples + 1), &block, &columns, NULL, 3);
            tell(hosts, 1 + s, samples, size, edits, edit_bytes);
        }
        tell(hosts, 3, &(itr_note){ITR_STREAM_VERSION, ITR_END, 2}, sizeof(itr_note), edits,
             edit_bytes);
        columns = itr_columns_of(&hello.fields);
        for (int s = 0; s < 2; s++)
            itr_hosts_read(hosts, s, true, read_every_value, &columns, &error);
    }
}
