#include "io/checkpoint.h"

#include "core/files.h"
#include "core/region.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAGIC "iontrace checkpoint\n"
enum { FORMAT_VERSION = 1, LONGEST_HEAD_BYTES = 1 << 24, BATCH_BYTES = 1 << 20 };

typedef struct {
    char magic[sizeof MAGIC - 1];
    uint32_t version, head_bytes, tracer_bytes;
    uint32_t crc; /* of what comes before it, the head and the index */
} preamble;

typedef struct {
    uint64_t offset;
    uint32_t tracers, crc;
} entry;

static uint32_t crc_of_front(const preamble *first, const char *head, const entry *index,
                             int groups)
{
    uint32_t crc = libdeflate_crc32(0, first, offsetof(preamble, crc));
    crc = libdeflate_crc32(crc, head, first->head_bytes);
    return libdeflate_crc32(crc, index, (size_t)groups * sizeof *index);
}

char *itr_checkpoint_path(const char *directory, itr_checkpoint_name name)
{
    g_autofree char *file = g_strdup_printf("checkpoint_%06" PRId64 "%s", name.snapshots - 1,
                                            name.with_host ? "_host" : "");
    return g_build_filename(directory, file, NULL);
}

static int latest_first(const void *one, const void *other)
{
    const itr_checkpoint_name *a = one, *b = other;
    if (a->snapshots == b->snapshots)
        return b->with_host - a->with_host;
    return a->snapshots > b->snapshots ? -1 : 1;
}

GArray *itr_checkpoints_in(const char *directory)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(itr_checkpoint_name));
    g_autoptr(GPtrArray) files = itr_directory_list(directory, ITR_CHECKPOINT_PATTERN "$");
    for (guint i = 0; i < files->len; i++) {
        const char *file = files->pdata[i];
        itr_checkpoint_name name = {g_ascii_strtoll(strchr(file, '_') + 1, NULL, 10) + 1,
                                    g_str_has_suffix(file, "_host")};
        g_array_append_val(all, name);
    }
    g_array_sort(all, latest_first);
    return all;
}

size_t itr_tracer_bytes(const GArray *arrays)
{
    size_t bytes = sizeof(int64_t);
    for (guint a = 0; a < arrays->len; a++)
        bytes += g_array_index(arrays, itr_tracer_array, a).bytes;
    return bytes;
}

typedef struct {
    const itr_checkpoint_contents *contents;
    itr_team team;
    int file;
    preamble first;
    entry *index; /* [group] */
} writer;

/* Collective: give this rank's groups their places, after those of the ranks before it. */
static void lay_out(writer *out)
{
    const itr_checkpoint_contents *contents = out->contents;
    g_autofree uint64_t *tracers = g_new0(uint64_t, out->team.size);
    tracers[out->team.rank] = contents->tracers;
    itr_team_reduce(out->team, tracers, out->team.size, MPI_UINT64_T, MPI_SUM);
    uint64_t offset =
        sizeof(preamble) + out->first.head_bytes + (size_t)contents->groups * sizeof(entry);
    for (int rank = 0; rank < out->team.rank; rank++)
        offset += tracers[rank] * out->first.tracer_bytes;
    for (size_t slot = 0; slot < contents->tracers; slot++)
        out->index[contents->group[slot]].tracers++;
    for (entry *each = out->index; each < out->index + contents->groups; each++) {
        each->offset = each->tracers ? offset : 0;
        offset += (uint64_t)each->tracers * out->first.tracer_bytes;
    }
}

static uint32_t *slots_by_group(const writer *out)
{
    const itr_checkpoint_contents *contents = out->contents;
    g_autofree size_t *next = g_new0(size_t, contents->groups);
    for (int group = 1; group < contents->groups; group++)
        next[group] = next[group - 1] + out->index[group - 1].tracers;
    uint32_t *slots = g_new(uint32_t, contents->tracers + 1);
    for (size_t slot = 0; slot < contents->tracers; slot++)
        slots[next[contents->group[slot]]++] = (uint32_t)slot;
    return slots;
}

static char *gather(char *to, itr_tracer_array array, const uint32_t *slot, size_t count)
{
    for (size_t i = 0; i < count; i++, to += array.bytes)
        memcpy(to, array.values + slot[i] * array.bytes, array.bytes);
    return to;
}

static bool write_groups(writer *out)
{
    const itr_checkpoint_contents *contents = out->contents;
    g_autofree uint32_t *slots = slots_by_group(out);
    itr_region batch = {0};
    size_t used = 0, done = 0;
    bool written = true;
    for (entry *each = out->index; written && done < contents->tracers; each++) {
        if (each->tracers == 0)
            continue;
        size_t bytes = (size_t)each->tracers * out->first.tracer_bytes;
        char *start = (char *)itr_region_reserve(&batch, used + bytes) + used;
        itr_tracer_array tags = {(char *)contents->tag, sizeof(int64_t)};
        char *next = gather(start, tags, slots + done, each->tracers);
        for (guint a = 0; a < contents->arrays->len; a++)
            next = gather(next, g_array_index(contents->arrays, itr_tracer_array, a), slots + done,
                          each->tracers);
        each->crc = libdeflate_crc32(0, start, bytes);
        used += bytes;
        done += each->tracers;
        if (used >= BATCH_BYTES || done == contents->tracers) {
            written = itr_file_put(out->file, batch.bytes, used, each->offset + bytes - used);
            used = 0;
        }
    }
    itr_region_clear(&batch);
    return written;
}

static bool write_front(writer *out)
{
    const itr_checkpoint_contents *contents = out->contents;
    preamble *first = &out->first;
    first->crc = crc_of_front(first, contents->head, out->index, contents->groups);
    return itr_file_put(out->file, first, sizeof *first, 0) &&
           itr_file_put(out->file, contents->head, first->head_bytes, sizeof *first) &&
           itr_file_put(out->file, out->index, (size_t)contents->groups * sizeof(entry),
                        sizeof *first + first->head_bytes);
}

static itr_status agree(itr_team team, bool succeeded, const char *path, itr_error *err)
{
    return itr_team_agree(team, succeeded ? ITR_OK : itr_fail_to_write(path, err), err);
}

static itr_status write_draft(writer *out, const char *path, itr_error *err)
{
    itr_team team = out->team;
    g_autofree char *draft = itr_file_draft(path);
    if (team.rank == 0)
        out->file = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    ITR_TRY(agree(team, team.rank > 0 || out->file >= 0, path, err));
    lay_out(out);
    if (team.rank > 0)
        out->file = open(draft, O_WRONLY | O_CLOEXEC);
    ITR_TRY(agree(team, out->file >= 0 && write_groups(out), path, err));
    itr_team_reduce(team, out->index, 2 * out->contents->groups, MPI_UINT64_T, MPI_BOR);
    return agree(team, (team.rank > 0 || write_front(out)) && fsync(out->file) == 0, path, err);
}

/* Others drop what a checkpoint covers, so its name must survive a power cut too. */
static itr_status commit(const char *path, itr_error *err)
{
    ITR_TRY(itr_file_commit(path, err));
    g_autofree char *folder = g_path_get_dirname(path);
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0) {
        fsync(descriptor); /* some file systems neither can nor need to */
        close(descriptor);
    }
    return ITR_OK;
}

itr_status itr_checkpoint_write(const char *path, const itr_checkpoint_contents *contents,
                                itr_team team, itr_error *err)
{
    g_autofree entry *index = g_new0(entry, contents->groups);
    writer out = {.contents = contents,
                  .team = team,
                  .file = -1,
                  .first = {.version = FORMAT_VERSION,
                            .head_bytes = (uint32_t)strlen(contents->head),
                            .tracer_bytes = (uint32_t)itr_tracer_bytes(contents->arrays)},
                  .index = index};
    memcpy(out.first.magic, MAGIC, sizeof out.first.magic);
    itr_team_broadcast(team, &out.first, sizeof out.first);
    itr_status status = write_draft(&out, path, err);
    if (out.file >= 0)
        close(out.file);
    if (team.rank == 0 && status != ITR_OK)
        itr_file_discard(path);
    else if (team.rank == 0)
        status = commit(path, err);
    return itr_team_agree(team, status, err);
}

struct itr_checkpoint {
    char *path;
    int file;
    preamble first;
    GKeyFile *head;
    entry *index;
    itr_region group;
};

static itr_status damaged(const itr_checkpoint *in, const char *sign, itr_error *err)
{
    return itr_fail(err, "%s: is damaged (%s); remove it to go on without it", in->path, sign);
}

static itr_status get(const itr_checkpoint *in, void *bytes, size_t size, uint64_t offset,
                      itr_error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(in->file, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got < 0)
            return itr_fail(err, "%s: %s", in->path, g_strerror(errno));
        if (got == 0)
            return damaged(in, "it is cut short", err);
        done += (size_t)got;
    }
    return ITR_OK;
}

static itr_status read_preamble(itr_checkpoint *in, itr_error *err)
{
    in->file = open(in->path, O_RDONLY | O_CLOEXEC);
    if (in->file < 0)
        return itr_fail(err, "%s: %s", in->path, g_strerror(errno));
    ITR_TRY(get(in, &in->first, sizeof in->first, 0, err));
    if (memcmp(in->first.magic, MAGIC, sizeof in->first.magic) != 0)
        return itr_fail(err, "%s: is not a checkpoint of iontrace", in->path);
    return ITR_OK;
}

static itr_status check_extent(const itr_checkpoint *in, int groups, itr_error *err)
{
    struct stat found = {0};
    fstat(in->file, &found);
    double bytes = 0;
    for (int group = 0; group < groups; group++)
        bytes += (double)in->index[group].tracers * in->first.tracer_bytes;
    bool fits = in->first.tracer_bytes >= sizeof(int64_t) && bytes <= (double)found.st_size;
    return fits ? ITR_OK : damaged(in, "it is cut short", err);
}

static itr_status read_front(itr_checkpoint *in, int groups, itr_error *err)
{
    ITR_TRY(read_preamble(in, err));
    const preamble *first = &in->first;
    if (first->version != FORMAT_VERSION)
        return itr_fail(err, "%s: has format version %u, but this program reads version %d",
                        in->path, first->version, FORMAT_VERSION);
    if (first->head_bytes > LONGEST_HEAD_BYTES)
        return damaged(in, "its head is too long", err);
    g_autofree char *head = g_malloc0(first->head_bytes + 1);
    ITR_TRY(get(in, head, first->head_bytes, sizeof *first, err));
    ITR_TRY(
        get(in, in->index, (size_t)groups * sizeof(entry), sizeof *first + first->head_bytes, err));
    if (crc_of_front(first, head, in->index, groups) != first->crc ||
        !g_key_file_load_from_data(in->head, head, first->head_bytes, 0, NULL))
        return damaged(in, "a checksum is wrong", err);
    return check_extent(in, groups, err);
}

bool itr_checkpoint_recognise(const char *path)
{
    itr_checkpoint in = {.path = (char *)path};
    itr_error ignored;
    bool recognised = read_preamble(&in, &ignored) == ITR_OK;
    if (in.file >= 0)
        close(in.file);
    return recognised;
}

itr_status itr_checkpoint_open(const char *path, int groups, itr_checkpoint **out, itr_error *err)
{
    itr_checkpoint *in = g_new(itr_checkpoint, 1);
    *in = (itr_checkpoint){
        .path = g_strdup(path), .head = g_key_file_new(), .index = g_new(entry, groups)};
    itr_status status = read_front(in, groups, err);
    if (status != ITR_OK)
        g_clear_pointer(&in, itr_checkpoint_close);
    *out = in;
    return status;
}

void itr_checkpoint_close(itr_checkpoint *checkpoint)
{
    if (!checkpoint)
        return;
    if (checkpoint->file >= 0)
        close(checkpoint->file);
    itr_region_clear(&checkpoint->group);
    g_key_file_unref(checkpoint->head);
    g_free(checkpoint->index);
    g_free(checkpoint->path);
    g_free(checkpoint);
}

GKeyFile *itr_checkpoint_head(const itr_checkpoint *checkpoint)
{
    return checkpoint->head;
}

size_t itr_checkpoint_count(const itr_checkpoint *checkpoint, int group)
{
    return checkpoint->index[group].tracers;
}

itr_status itr_checkpoint_read_tags(itr_checkpoint *checkpoint, int group, int64_t *tag,
                                    itr_error *err)
{
    const entry *found = &checkpoint->index[group];
    return get(checkpoint, tag, found->tracers * sizeof *tag, found->offset, err);
}

itr_status itr_checkpoint_read_arrays(itr_checkpoint *checkpoint, int group, const uint32_t *slot,
                                      const GArray *arrays, itr_error *err)
{
    const entry *found = &checkpoint->index[group];
    if (itr_tracer_bytes(arrays) != checkpoint->first.tracer_bytes)
        return damaged(checkpoint, "its tracers have the wrong size", err);
    size_t bytes = (size_t)found->tracers * checkpoint->first.tracer_bytes;
    char *from = itr_region_reserve(&checkpoint->group, bytes);
    ITR_TRY(get(checkpoint, from, bytes, found->offset, err));
    if (libdeflate_crc32(0, from, bytes) != found->crc)
        return damaged(checkpoint, "a checksum is wrong", err);
    from += found->tracers * sizeof(int64_t);
    for (guint a = 0; a < arrays->len; a++) {
        itr_tracer_array array = g_array_index(arrays, itr_tracer_array, a);
        for (size_t i = 0; i < found->tracers; i++, from += array.bytes)
            memcpy(array.values + slot[i] * array.bytes, from, array.bytes);
    }
    return ITR_OK;
}
