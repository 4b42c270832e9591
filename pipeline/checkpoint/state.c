#include "pipeline/checkpoint/state.h"

#include "core/columns.h"
#include "pipeline/checkpoint/identity.h"

#include <inttypes.h>
#include <iontrace/version.h>

#define PROGRESS "progress"
#define FRAMES "frames"

GArray *itr_state_arrays(itr_state state)
{
    GArray *arrays = g_array_new(FALSE, FALSE, sizeof(itr_tracer_array));
    const itr_block *block = itr_scatter_block(state.scatter);
    itr_columns columns = itr_columns_of(&itr_reducer_set_setup(state.reducer_set)->fields);
    for (const itr_column *each = columns.column; each < columns.column + columns.count; each++) {
        char *values = (char *)itr_column_get(each, block);
        if (!values ||
            each->member == offsetof(itr_block, shock_share)) /* only some inputs have it */
            continue;
        size_t last_row = (itr_column_rows(each, block) - 1) * block->stride;
        itr_tracer_array array = {values + last_row * each->value_bytes, each->value_bytes};
        g_array_append_val(arrays, array);
    }
    itr_reducer_set_list_arrays(state.reducer_set, arrays);
    return arrays;
}

/* The latest ones, since a head's length is limited. */
static void record_frames(GKeyFile *head, const GArray *frames)
{
    enum { MOST_FRAMES = 100000 };
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = frames->len - MIN(frames->len, MOST_FRAMES); i < frames->len; i++) {
        itr_frame_digest frame = g_array_index(frames, itr_frame_digest, i);
        g_string_append_printf(text, "%" PRId64 ":%" PRIx64 ";", frame.snapshot, frame.digest);
    }
    g_key_file_set_string(head, FRAMES, "digests", text->str);
}

static void restore_frames(GKeyFile *head, GArray *frames)
{
    g_auto(GStrv) list = g_key_file_get_string_list(head, FRAMES, "digests", NULL, NULL);
    for (char **each = list, *rest; each && *each; each++) {
        itr_frame_digest frame = {.snapshot = g_ascii_strtoll(*each, &rest, 10)};
        frame.digest = g_ascii_strtoull(rest + (*rest == ':'), NULL, 16);
        g_array_append_val(frames, frame);
    }
}

static char *describe_geometry(const itr_geometry *geometry)
{
    GString *text = g_string_new(geometry->name);
    for (int axis = 0; geometry->has_domain && axis < 3; axis++)
        g_string_append_printf(text, " %.7g:%.7g", geometry->lower[axis], geometry->upper[axis]);
    return g_string_free(text, FALSE);
}

/* Masses and regions follow from the geometry. The first release did not record it. */
static itr_status check_geometry(GKeyFile *head, const itr_geometry *geometry, itr_error *err)
{
    g_autofree char *then = g_key_file_get_string(head, PROGRESS, "geometry", NULL);
    g_autofree char *now = describe_geometry(geometry);
    if (!then || g_str_equal(then, now))
        return ITR_OK;
    return itr_fail(
        err, "was made from an input whose geometry was %s, but it is now %s; " ITR_RESUMING_ADVICE,
        then, now);
}

/* Collective. */
static char *head_of(itr_state state)
{
    const itr_block *block = itr_scatter_block(state.scatter);
    g_autoptr(GKeyFile) head = g_key_file_new();
    g_key_file_set_string(head, PROGRESS, "program_version", ITR_VERSION);
    g_key_file_set_int64(head, PROGRESS, "snapshot", block->first_snapshot + block->snapshots - 1);
    g_key_file_set_double(head, PROGRESS, "time", block->time[block->snapshots - 1]);
    g_key_file_set_boolean(head, PROGRESS, "frame", block->position[0] || block->velocity[0]);
    g_autofree char *geometry = describe_geometry(state.geometry);
    g_key_file_set_string(head, PROGRESS, "geometry", geometry);
    itr_input_digest digest = itr_input_digest_total(*state.digest, state.team);
    g_key_file_set_uint64(head, PROGRESS, "values", digest.values);
    g_key_file_set_uint64(head, PROGRESS, "stamps", digest.stamps);
    itr_sample_repair_counts counts = *itr_reducer_set_counts(state.reducer_set);
    itr_team_reduce(state.team, &counts, sizeof counts / sizeof(int64_t), MPI_INT64_T, MPI_SUM);
    g_key_file_set_int64(head, PROGRESS, "samples", counts.samples);
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++) {
        g_autofree char *key = g_strdup_printf("repairs%d", field);
        g_key_file_set_int64(head, PROGRESS, key, counts.repairs[field]);
    }
    itr_triggers_save(state.triggers, head);
    itr_identity_record(head, state.reducer_set, state.files);
    record_frames(head, state.frames);
    return g_key_file_to_data(head, NULL, NULL);
}

itr_status itr_state_save(itr_state state, const char *path, itr_error *err)
{
    const itr_block *block = itr_scatter_block(state.scatter);
    g_autofree char *head = head_of(state);
    g_autoptr(GArray) arrays = itr_state_arrays(state);
    g_autofree uint16_t *bucket = g_new(uint16_t, block->tracers);
    for (size_t slot = 0; slot < block->tracers; slot++)
        bucket[slot] = (uint16_t)itr_bucket_of(block->tag[slot]);
    const itr_checkpoint_contents contents = {head,       ITR_BUCKETS, block->tracers,
                                              block->tag, bucket,      arrays};
    return itr_checkpoint_write(path, &contents, state.team, err);
}

double itr_state_time(GKeyFile *head)
{
    return g_key_file_get_double(head, PROGRESS, "time", NULL);
}

static void restore_counts(GKeyFile *head, itr_sample_repair_counts *counts)
{
    counts->samples = g_key_file_get_int64(head, PROGRESS, "samples", NULL);
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++) {
        g_autofree char *key = g_strdup_printf("repairs%d", field);
        counts->repairs[field] = g_key_file_get_int64(head, PROGRESS, key, NULL);
    }
}

static size_t own_count(itr_state state, const itr_checkpoint *checkpoint, int bucket)
{
    return itr_scatter_owners(state.scatter)[bucket] == state.team.rank
               ? itr_checkpoint_count(checkpoint, bucket)
               : 0;
}

/* Give this rank's tracers their slots, which are listed in the order of the buckets. */
static itr_status adopt(itr_state state, itr_checkpoint *checkpoint, uint32_t **slots,
                        itr_error *err)
{
    size_t tracers = 0;
    for (int bucket = 0; bucket < ITR_BUCKETS; bucket++)
        tracers += own_count(state, checkpoint, bucket);
    g_autofree int64_t *tags = g_new(int64_t, tracers + 1);
    int64_t *next = tags;
    for (int bucket = 0; bucket < ITR_BUCKETS; next += own_count(state, checkpoint, bucket++))
        if (own_count(state, checkpoint, bucket) > 0)
            ITR_TRY(itr_checkpoint_read_tags(checkpoint, bucket, next, err));
    GKeyFile *head = itr_checkpoint_head(checkpoint);
    double time = itr_state_time(head);
    const itr_round last = {.first_snapshot =
                                g_key_file_get_int64(head, PROGRESS, "snapshot", NULL),
                            .snapshots = 1,
                            .time = &time,
                            .starts_block = true,
                            .frame = g_key_file_get_boolean(head, PROGRESS, "frame", NULL)};
    *slots = g_new(uint32_t, tracers + 1);
    return itr_scatter_adopt(state.scatter, &last, tags, tracers, *slots, err);
}

static itr_status restore(itr_state state, const char *path, itr_error *err)
{
    g_autoptr(itr_checkpoint) checkpoint = NULL;
    ITR_TRY(itr_checkpoint_open(path, ITR_BUCKETS, &checkpoint, err));
    GKeyFile *head = itr_checkpoint_head(checkpoint);
    ITR_TRY(itr_error_in(path, itr_identity_check(head, state.reducer_set, state.files, err), err));
    ITR_TRY(itr_error_in(path, check_geometry(head, state.geometry, err), err));
    ITR_TRY(itr_error_in(path, itr_identity_expect(head, state.reducer_set, err), err));
    g_autofree uint32_t *slots = NULL;
    ITR_TRY(adopt(state, checkpoint, &slots, err));
    ITR_TRY(itr_reducer_set_make_room(state.reducer_set, itr_scatter_block(state.scatter), err));
    g_autoptr(GArray) arrays = itr_state_arrays(state);
    const uint32_t *next = slots;
    for (int bucket = 0; bucket < ITR_BUCKETS; next += own_count(state, checkpoint, bucket++))
        if (own_count(state, checkpoint, bucket) > 0)
            ITR_TRY(itr_checkpoint_read_arrays(checkpoint, bucket, next, arrays, err));
    itr_reducer_set_convert(state.reducer_set);
    itr_triggers_restore(state.triggers, head);
    restore_frames(head, state.frames);
    if (state.team.rank == 0) {
        *state.digest = (itr_input_digest){g_key_file_get_uint64(head, PROGRESS, "values", NULL),
                                           g_key_file_get_uint64(head, PROGRESS, "stamps", NULL)};
        restore_counts(head, itr_reducer_set_counts(state.reducer_set));
    }
    return ITR_OK;
}

itr_status itr_state_restore(itr_state state, const char *path, itr_error *err)
{
    return itr_team_agree(state.team, restore(state, path, err), err);
}
