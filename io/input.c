#include "io/arrays.h"
#include "io/reader.h"
#include "io/result_reader.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The first to recognise a path reads it, and the last takes whatever is left. */
static const itr_reader *const readers[] = {
    &itr_store_reader, &itr_gadget_reader,    &itr_mesh_reader,
    &itr_flash_reader, &itr_histories_reader, &itr_text_reader,
};

static itr_status recognise(const char *path, int *reader, itr_error *err)
{
    struct stat found;
    if (access(path, R_OK) != 0 || stat(path, &found) != 0)
        return itr_fail(err, "%s: %s", path, g_strerror(errno));
    bool is_file = S_ISREG(found.st_mode);
    if (is_file && found.st_size == 0)
        return itr_fail(err, "%s: is empty", path);
    if (!is_file && !S_ISDIR(found.st_mode))
        return itr_fail(err, "%s: is neither a file nor a directory", path);
    g_auto(itr_h5) file = H5I_INVALID_HID;
    itr_h5_silence();
    if (is_file && H5Fis_hdf5(path) > 0)
        ITR_TRY(itr_h5_open(path, &file, err));
    if (file >= 0 && itr_result_recognise(path))
        return itr_fail(err, "%s: is a result, not an input; `iontrace map` draws it", path);
    *reader = 0;
    while (*reader < (int)G_N_ELEMENTS(readers) - 1 && !readers[*reader]->recognises(path, file))
        ++*reader;
    return ITR_OK;
}

static itr_status choose_reader(itr_input *input, itr_error *err)
{
    g_autofree int *reader = g_new0(int, input->path_count);
    itr_share share = itr_input_share(input, (int64_t)input->path_count);
    itr_status status = ITR_OK;
    for (int64_t i = share.begin; i < share.end && status == ITR_OK; i++)
        status = recognise(input->paths[i], &reader[i], err);
    ITR_TRY(itr_team_agree(input->team, status, err));
    itr_team_reduce(input->team, reader, (int)input->path_count, MPI_INT, MPI_MAX);
    input->reader = readers[reader[0]];
    for (size_t i = 1; i < input->path_count; i++)
        if (reader[i] != reader[0])
            return itr_fail(err, "%s: is a %s input, but %s is a %s input; a run reads one format",
                            input->paths[i], readers[reader[i]]->format, input->paths[0],
                            input->reader->format);
    return ITR_OK;
}

static void take_chosen_geometry(itr_input *input)
{
    itr_geometry *geometry = &input->info.geometry;
    const char *chosen = itr_settings_text(input->settings, "input.geometry");
    if (!g_str_equal(chosen, "auto")) {
        g_strlcpy(geometry->name, chosen, sizeof geometry->name);
        geometry->is_assumed = false;
    }
}

itr_status itr_input_state_geometry(itr_input *input, const char *path, const char *name,
                                    itr_error *err)
{
    static const char *const known[] = {"cartesian", "cylindrical", "spherical", "polar", NULL};
    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (*name && !g_strv_contains(known, lower))
        return itr_fail(err, "%s: has the unknown geometry \"%s\"", path, name);
    if (*name)
        g_strlcpy(input->info.geometry.name, lower, sizeof input->info.geometry.name);
    return ITR_OK;
}

static void settle_geometry(itr_input *input)
{
    itr_geometry *geometry = &input->info.geometry;
    take_chosen_geometry(input);
    if (!geometry->name[0]) {
        g_strlcpy(geometry->name, "cartesian", sizeof geometry->name);
        geometry->is_assumed = true;
        if (input->info.fields.position_axes)
            itr_report_say(input->report, ITR_ASSUMED, "Positions are cartesian (input.geometry).");
    }
    for (int axis = 0; axis < 3; axis++) {
        if (itr_geometry_is_angle(geometry, axis))
            input->unit[ITR_POSITION + axis] = 1;
        geometry->lower[axis] *= input->unit[ITR_POSITION + axis];
        geometry->upper[axis] *= input->unit[ITR_POSITION + axis];
    }
}

void itr_input_adopt_kept(itr_input *input)
{
    input->info.fields.kept = input->keep.kept;
    memcpy(input->info.fields.kept_name, input->keep.kept_name, sizeof input->keep.kept_name);
}

/* Stores and streams have the columns that were kept when they were made, and no others. */
static itr_status check_kept(const itr_input *input, itr_error *err)
{
    const itr_fields *fields = &input->info.fields;
    for (int wanted = 0; wanted < input->keep.kept && fields->history[ITR_TEMPERATURE]; wanted++) {
        const char *name = input->keep.kept_name[wanted];
        int k = 0;
        while (k < fields->kept && !g_str_equal(fields->kept_name[k], name))
            k++;
        if (k == fields->kept)
            return itr_fail(err, "%s: has no column \"%s\", which filter.keep names",
                            input->paths[0], name);
    }
    return ITR_OK;
}

static void report_snapshots(const itr_input *input)
{
    const itr_input_info *info = &input->info;
    int64_t count = info->snapshots - info->first_snapshot;
    itr_report_text(input->report, "input.format", info->format);
    itr_report_number(input->report, "input.snapshots", (double)info->snapshots);
    if (count == 0 || info->fields.tracer_time) /* the reader knows better */
        return;
    double first = info->time[info->first_snapshot], last = info->time[info->snapshots - 1];
    if (count == 1)
        itr_report_say(input->report, ITR_READ, "1 snapshot (%s), at %.4g s.", info->format, first);
    else
        itr_report_say(input->report, ITR_READ,
                       "%" PRId64 " snapshots (%s), from %.4g s to %.4g s.", count, info->format,
                       first, last);
}

static itr_status open_reader(itr_input *input, itr_error *err)
{
    for (int quantity = 0; quantity <= ITR_TIME; quantity++) {
        double given = itr_input_given_unit(input, quantity);
        input->unit[quantity] = given != 0 ? given : 1;
    }
    ITR_TRY(itr_filter_parse_keep(itr_settings_text(input->settings, "filter.keep"), &input->keep,
                                  err));
    take_chosen_geometry(input);
    if (!input->reader)
        ITR_TRY(choose_reader(input, err));
    input->info.format = input->reader->format;
    ITR_TRY(itr_team_agree(input->team, input->reader->open(input, err), err));
    settle_geometry(input);
    return check_kept(input, err);
}

/* The input owns a copy of the plan's paths. */
static itr_status open_as(itr_input plan, itr_input **out, itr_error *err)
{
    itr_input *input = g_memdup2(&plan, sizeof plan);
    input->paths = g_strdupv(plan.paths);
    input->path_count = g_strv_length(plan.paths);
    input->threads = 1;
    itr_status status = open_reader(input, err);
    if (status != ITR_OK)
        g_clear_pointer(&input, itr_input_close);
    *out = input;
    return status;
}

itr_status itr_input_open(const char *const *paths, const itr_settings *settings, itr_team team,
                          itr_report *report, itr_input **out, itr_error *err)
{
    return itr_input_open_with(NULL, paths, settings, team, report, out, err);
}

itr_status itr_input_open_with(const itr_reader *reader, const char *const *paths,
                               const itr_settings *settings, itr_team team, itr_report *report,
                               itr_input **out, itr_error *err)
{
    return itr_input_open_awaiting(reader, paths, settings, team, (itr_stop){0}, report, out, err);
}

itr_status itr_input_open_awaiting(const itr_reader *reader, const char *const *paths,
                                   const itr_settings *settings, itr_team team, itr_stop stop,
                                   itr_report *report, itr_input **out, itr_error *err)
{
    const itr_input plan = {.reader = reader,
                            .stop = stop,
                            .paths = (char **)paths,
                            .settings = settings,
                            .team = team,
                            .report = report};
    ITR_TRY(open_as(plan, out, err));
    if (!(*out)->info.growing)
        report_snapshots(*out);
    return ITR_OK;
}

itr_status itr_input_open_arrays(const itr_array *arrays, const itr_settings *settings,
                                 itr_team team, itr_report *report, itr_input **out, itr_error *err)
{
    const itr_input plan = {.reader = &itr_histories_reader,
                            .paths = (char *[]){ITR_ARRAYS_PATH, NULL},
                            .arrays = arrays,
                            .settings = settings,
                            .team = team,
                            .report = report};
    ITR_TRY(open_as(plan, out, err));
    report_snapshots(*out);
    return ITR_OK;
}

itr_status itr_input_open_again(const itr_input *like, bool may_grow, itr_report *report,
                                itr_input **out, itr_error *err)
{
    const itr_input plan = {.paths = like->paths,
                            .settings = like->settings,
                            .team = like->team,
                            .report = report,
                            .may_grow = may_grow};
    return open_as(plan, out, err);
}

void itr_input_close(itr_input *input)
{
    if (!input)
        return;
    if (input->self)
        input->reader->close(input->self);
    g_strfreev(input->paths);
    g_free(input->time);
    g_free(input->step);
    g_free(input->rows);
    g_free(input);
}

const itr_input_info *itr_input_describe(const itr_input *input)
{
    return &input->info;
}

double itr_input_rows_in(const itr_input_info *info, int64_t first, int64_t snapshots)
{
    double rows = 0;
    for (int64_t snapshot = first; snapshot < first + snapshots; snapshot++)
        rows += (double)info->rows[snapshot];
    return rows;
}

int itr_input_skim(itr_input *input, int stride)
{
    input->skipped_tiles = input->can_skim ? stride - 1 : 0;
    input->info.reads_in_parts &= input->skipped_tiles == 0; /* each would begin with a tile */
    return input->skipped_tiles + 1;
}

const char *itr_input_path(const itr_input *input, int64_t snapshot)
{
    return input->reader->path(input, snapshot);
}

const char *itr_input_piece(const itr_input *input, int64_t snapshot, size_t piece)
{
    if (input->reader->piece)
        return input->reader->piece(input, snapshot, piece);
    return piece == 0 ? itr_input_path(input, snapshot) : NULL;
}

void itr_input_use_threads(itr_input *input, int threads)
{
    input->threads = threads;
}

itr_status itr_input_read(itr_input *input, int64_t first, int count, bool frame,
                          itr_block_sink sink, void *context, itr_error *err)
{
    return itr_input_read_some(input, first, count, frame, (itr_read_scope){0}, sink, context, err);
}

itr_status itr_input_read_some(itr_input *input, int64_t first, int count, bool frame,
                               itr_read_scope scope, itr_block_sink sink, void *context,
                               itr_error *err)
{
    input->scope = scope;
    return input->reader->read(input, first, count, frame, sink, context, err);
}

itr_status itr_input_await(itr_input *input, int64_t saved, itr_input_news *news, itr_error *err)
{
    *news = (itr_input_news){.kept = input->info.snapshots};
    ITR_TRY(itr_team_agree(input->team, input->reader->await(input, saved, news, err), err));
    if (!input->info.growing)
        report_snapshots(input);
    return ITR_OK;
}

bool itr_input_ask_host(itr_input *input, itr_request request)
{
    if (input->reader->ask_host)
        input->reader->ask_host(input, request);
    return input->reader->ask_host;
}

static int64_t frame_from(const itr_input_info *info, int64_t snapshot)
{
    while (snapshot < info->snapshots && info->frame && !info->frame[snapshot])
        snapshot++;
    return snapshot;
}

char *itr_input_list_frames(const itr_input_info *info)
{
    enum { LONGEST_LIST = 600, SHORTEST_SERIES = 4 };
    GString *list = g_string_new(NULL);
    int64_t first = frame_from(info, info->first_snapshot);
    while (first < info->snapshots && list->len < LONGEST_LIST) {
        int64_t gap = frame_from(info, first + 1) - first, last = first;
        while (last + gap < info->snapshots && frame_from(info, last + 1) == last + gap)
            last += gap;
        g_string_append_printf(list, "%s%" PRId64, list->len ? ", " : "", first);
        if (last - first < (SHORTEST_SERIES - 1) * gap)
            last = first;
        else
            g_string_append_printf(list, " to %" PRId64 " in steps of %" PRId64, last, gap);
        first = frame_from(info, last + 1);
    }
    g_string_append(list, first < info->snapshots ? ", ..." : list->len ? "" : "none");
    return g_string_free(list, FALSE);
}

itr_status itr_input_check_frames(const itr_input *input, const char *setting, int64_t every,
                                  itr_error *err)
{
    const itr_input_info *info = &input->info;
    for (int64_t s = 0; info->frame && every > 0 && s < info->snapshots; s += every) {
        if (s < info->first_snapshot || info->frame[s])
            continue;
        g_autofree char *list = itr_input_list_frames(info);
        return itr_fail(err,
                        "%s: has no frame at snapshot %" PRId64 ", which %s %" PRId64
                        " asks for; it has frames at %s",
                        input->paths[0], s, setting, every, list);
    }
    return ITR_OK;
}

void itr_input_conclude(itr_input *input, const char *failure)
{
    if (input->reader->conclude)
        input->reader->conclude(input, failure);
}

void itr_input_allot(itr_input *input, int64_t snapshots)
{
    input->info.time = input->time = g_renew(double, input->time, (size_t)snapshots);
    input->info.step = input->step = g_renew(int64_t, input->step, (size_t)snapshots);
    input->info.rows = input->rows = g_renew(int64_t, input->rows, (size_t)snapshots);
    for (int64_t snapshot = input->info.snapshots; snapshot < snapshots; snapshot++) {
        input->time[snapshot] = 0;
        input->step[snapshot] = input->rows[snapshot] = 0;
    }
    input->info.snapshots = snapshots;
}

itr_status itr_input_apportion(itr_input *input, itr_portion portion, itr_error *err)
{
    input->portion = portion;
    return input->reader->reshare ? input->reader->reshare(input, err) : ITR_OK;
}

itr_share itr_input_share(const itr_input *input, int64_t total)
{
    if (input->portion.end > 0)
        return (itr_share){(int64_t)(input->portion.begin * (double)total),
                           (int64_t)(input->portion.end * (double)total)};
    int64_t rank = input->team.rank, each = total / input->team.size;
    int64_t spare = total % input->team.size, begin = rank * each + MIN(rank, spare);
    return (itr_share){begin, begin + each + (rank < spare)};
}

itr_share itr_input_part_of(const itr_input *input, itr_share whole)
{
    const int64_t length = whole.end - whole.begin,
                  each = length / (input->scope.later_parts + 1) + 1;
    return (itr_share){whole.begin + MIN(length, each * input->scope.part),
                       whole.begin + MIN(length, each * (input->scope.part + 1))};
}
