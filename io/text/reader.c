/** Text: one tracer in each file, or many that an ID column tells apart. Ranks share the files, and
 *  keep their samples in memory. */
#include "core/order.h"
#include "core/settings.h"
#include "core/text.h"
#include "io/paths.h"
#include "io/text/timeline.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* The setting that names something else by tag, or NULL. Only commands that reduce have them. */
static const char *setting_by_tag(const itr_settings *settings)
{
    static const char *const keys[] = {"composition.table", "initial.result"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (itr_settings_has(settings, keys[i]) && *itr_settings_text(settings, keys[i]))
            return keys[i];
    return NULL;
}

/* For files without tags, which have been numbered from 1. */
static itr_status tag_files(const itr_input *input, const itr_text_tracers *all, itr_error *err)
{
    const size_t count = input->path_count;
    g_autofree int64_t *numbers = g_new(int64_t, count);
    const bool has_numbers = itr_paths_find_numbers(input->paths, count, numbers);
    if (itr_settings_is(input->settings, "input.file_tags", "name")) {
        for (guint t = 0; has_numbers && t < all->tracers->len; t++) {
            itr_text_tracer *one = all->tracers->pdata[t];
            one->tag = numbers[one->file];
        }
        return has_numbers ? ITR_OK
                           : itr_fail(err,
                                      "%s: input.file_tags=name needs files whose names differ "
                                      "first in a number",
                                      input->paths[0]);
    }
    const char *by_tag = itr_settings_is(input->settings, "input.file_tags", "auto")
                             ? setting_by_tag(input->settings)
                             : NULL;
    for (size_t i = 0; by_tag && has_numbers && i < count; i++)
        if (numbers[i] != (int64_t)i + 1)
            return itr_fail(
                err,
                "%s: may be tag %zu of %s, by its place among the files, or tag %" PRId64
                ", by its name; set input.file_tags to order or name",
                input->paths[i], i + 1, by_tag, numbers[i]);
    if (count > 1)
        itr_report_say(input->report, ITR_ASSUMED,
                       "The files are numbered from tag 1, %s, to tag %zu, %s (input.file_tags).",
                       input->paths[0], count, input->paths[count - 1]);
    return ITR_OK;
}

/* Collective. Sets *count to the tracers of all ranks. */
static itr_status check_tags(const itr_input *input, const itr_text_tracers *all, size_t *count,
                             itr_error *err)
{
    typedef struct {
        int64_t tag;
        size_t file;
    } origin;
    g_autoptr(GByteArray) mine = g_byte_array_new();
    for (guint t = 0; t < all->tracers->len; t++) {
        const itr_text_tracer *one = all->tracers->pdata[t];
        g_byte_array_append(mine, (const guint8 *)&(origin){one->tag, one->file}, sizeof(origin));
    }
    g_autoptr(GByteArray) gathered = itr_team_gather(input->team, mine);
    origin *each = (origin *)gathered->data;
    *count = gathered->len / sizeof *each;
    qsort(each, *count, sizeof *each, itr_int64_compare);
    for (size_t i = 1; i < *count; i++)
        if (each[i].tag == each[i - 1].tag)
            return itr_fail(err,
                            "%s: has the duplicate tag %" PRId64 ", as %s has; join the files if "
                            "that is one tracer, or number them with input.tag_column=none",
                            input->paths[MAX(each[i].file, each[i - 1].file)], each[i].tag,
                            input->paths[MIN(each[i].file, each[i - 1].file)]);
    return ITR_OK;
}

static itr_status open_text(itr_input *input, itr_error *err)
{
    itr_text_tracers *all = input->self = g_new0(itr_text_tracers, 1);
    if (!itr_settings_is(input->settings, "input.file_tags", "order"))
        itr_paths_undo_alphabet(input->paths, input->path_count);
    const itr_share files = itr_input_share(input, (int64_t)input->path_count);
    ITR_TRY(itr_team_agree(input->team, itr_text_tracers_read(input, files, all, err), err));
    itr_team_reduce(input->team, input->info.is_bare, sizeof input->info.is_bare, MPI_BYTE,
                    MPI_BOR);
    if (all->column[ITR_TAG] == ITR_NO_COLUMN)
        ITR_TRY(tag_files(input, all, err));
    size_t tracers = 0;
    ITR_TRY(check_tags(input, all, &tracers, err));
    itr_text_timeline_make(input, all);
    const int64_t most = input->info.snapshots;
    if (input->info.fields.tracer_time)
        itr_report_say(input->report, ITR_READ,
                       "%zu tracer%s in %zu text file%s, with up to %" PRId64
                       " sample%s at times of their own, until %.4g s.",
                       tracers, itr_plural((int64_t)tracers), input->path_count,
                       itr_plural((int64_t)input->path_count), most, itr_plural(most),
                       input->time[most - 1]);
    return ITR_OK;
}

static void close_text(void *opened)
{
    itr_text_tracers_clear(opened);
    g_free(opened);
}

/* The first of a tracer's samples at or after a snapshot. */
static guint sample_from(const itr_text_tracers *all, const itr_text_tracer *one, int64_t snapshot)
{
    guint low = 0;
    for (guint high = one->samples->len; low < high;) {
        guint middle = (low + high) / 2;
        if (itr_text_sample_at(all, one, middle)->snapshot < snapshot)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_births(const itr_fields *fields, const itr_text_tracer *one, const float *position,
                       itr_block *block)
{
    block->mass = fields->mass ? &one->mass : NULL;
    ITR_FOR_ELEMENTS (z, fields->mass_fractions)
        block->mass_fraction[z] = &one->element[z];
    for (int i = 0; i < ITR_ISOTOPES; i++)
        block->isotope[i] = fields->isotopes & 1U << i ? &one->isotope[i] : NULL;
    for (int axis = 0; axis < fields->origin_axes; axis++)
        block->origin[axis] = position + axis;
}

/* Snapshots that are being read, with room for the block of one tracer. */
typedef struct {
    int64_t first;
    size_t count;
    bool frame;
    double *time;  /* [snapshot] */
    float *values; /* [field or kept column][snapshot] */
} batch;

/* From a tracer's samples `begin` up to `end`, of which there is at least one. */
static itr_block make_block(const itr_input *input, const itr_text_tracer *one, guint begin,
                            guint end, batch now)
{
    const itr_text_tracers *all = input->self;
    const itr_fields *fields = &input->info.fields;
    const itr_text_sample *last = itr_text_sample_at(all, one, end - 1);
    const size_t rows = (size_t)(last->snapshot - now.first) + 1;
    itr_block block = {.tracers = 1,
                       .snapshots = (int)rows,
                       .first_snapshot = now.first,
                       .stride = 1,
                       .time = input->time + now.first,
                       .tracer_time = fields->tracer_time ? now.time : NULL,
                       .tag = &one->tag};
    int histories = 0, slot[ITR_HISTORY_FIELDS + ITR_MAX_KEPT];
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++)
        if (fields->history[field]) {
            block.history[field] = now.values + (size_t)histories * rows;
            slot[histories] = histories;
            histories++;
        }
    const int position = histories, velocity = position + fields->position_axes;
    for (int k = 0; k < fields->kept; k++) {
        block.kept[k] = now.values + (size_t)histories * rows;
        slot[histories++] = velocity + fields->velocity_axes + k;
    }
    for (size_t row = 0, s = begin; row < rows; row++) {
        const itr_text_sample *sample = itr_text_sample_at(all, one, s);
        const bool is_present = sample->snapshot == now.first + (int64_t)row;
        now.time[row] = is_present ? sample->time : NAN;
        for (int h = 0; h < histories; h++)
            now.values[(size_t)h * rows + row] = is_present ? sample->value[slot[h]] : NAN;
        s += is_present;
    }
    for (int axis = 0; axis < 3 && now.frame && rows == now.count; axis++) {
        block.position[axis] = axis < fields->position_axes ? &last->value[position + axis] : NULL;
        block.velocity[axis] = axis < fields->velocity_axes ? &last->value[velocity + axis] : NULL;
    }
    if (begin == 0)
        add_births(fields, one, itr_text_sample_at(all, one, 0)->value + position, &block);
    return block;
}

static itr_status read_text(itr_input *input, int64_t first, int count, bool frame,
                            itr_block_sink sink, void *context, itr_error *err)
{
    const itr_text_tracers *all = input->self;
    g_autofree double *time = g_new(double, count);
    g_autofree float *values = g_new(float, (size_t)count *(ITR_HISTORY_FIELDS + ITR_MAX_KEPT));
    for (guint t = 0; t < all->tracers->len; t++) {
        const itr_text_tracer *one = all->tracers->pdata[t];
        const guint begin = sample_from(all, one, first),
                    end = sample_from(all, one, first + count);
        if (begin == end)
            continue;
        const itr_block block =
            make_block(input, one, begin, end, (batch){first, (size_t)count, frame, time, values});
        ITR_TRY(sink(context, &block, err));
    }
    return ITR_OK;
}

static const char *path_of(const itr_input *input, int64_t snapshot G_GNUC_UNUSED)
{
    return input->paths[0];
}

const itr_reader itr_text_reader = {
    .format = "text", .open = open_text, .close = close_text, .path = path_of, .read = read_text};
