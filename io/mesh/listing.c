#include "io/mesh/listing.h"

#include "io/dumps.h"
#include "io/paths.h"

#include <inttypes.h>

static const itr_mesh_format *const formats[] = {&itr_flash_mesh, &itr_athena_mesh,
                                                 &itr_pluto_mesh};

/* What a file's name tells. One that fits no pattern has only its path, and the number -1. */
typedef struct {
    char *path;
    char *run; /* with the folder */
    char *series;
    int64_t number;
    bool extra;
} name;

static void name_clear(void *element)
{
    name *self = element;
    g_free(self->path);
    g_free(self->run);
    g_free(self->series);
}

static GArray *new_names(void)
{
    GArray *names = g_array_new(FALSE, FALSE, sizeof(name));
    g_array_set_clear_func(names, name_clear);
    return names;
}

static GRegex *pattern_of(const itr_mesh_format *format)
{
    return g_regex_new(format->pattern, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
}

static name parse(const GRegex *pattern, const char *path)
{
    name parsed = {g_strdup(path), .number = -1};
    g_autofree char *folder = g_path_get_dirname(path), *base = g_path_get_basename(path);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, base, 0, &match))
        return parsed;
    g_autofree char *run = g_match_info_fetch_named(match, "run");
    g_autofree char *number = g_match_info_fetch_named(match, "number");
    g_autofree char *extra = g_match_info_fetch_named(match, "extra");
    parsed.run = g_strconcat(folder, "/", run, NULL);
    parsed.series = g_match_info_fetch_named(match, "series");
    parsed.number = g_ascii_strtoll(number, NULL, 10);
    parsed.extra = extra && *extra;
    return parsed;
}

int64_t itr_mesh_number_of(const itr_mesh_format *format, const char *path)
{
    g_autoptr(GRegex) pattern = pattern_of(format);
    name parsed = parse(pattern, path);
    name_clear(&parsed);
    return parsed.extra ? -1 : parsed.number;
}

static bool same_series(const name *a, const name *b)
{
    return a->run && b->run && g_str_equal(a->run, b->run) && g_str_equal(a->series, b->series);
}

static int by_series_and_number(const void *one, const void *other)
{
    const name *a = one, *b = other;
    if (!same_series(a, b))
        return g_str_equal(a->run, b->run) ? strcmp(a->series, b->series) : strcmp(a->run, b->run);
    if (a->extra != b->extra)
        return a->extra - b->extra;
    return a->number == b->number ? strcmp(a->path, b->path) : a->number < b->number ? -1 : 1;
}

/* The files of a directory that fit a format's pattern, in order. */
static GArray *list_directory(const itr_mesh_format *format, const char *directory)
{
    GArray *names = new_names();
    g_autoptr(GRegex) pattern = pattern_of(format);
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    for (const char *entry; entries && (entry = g_dir_read_name(entries));) {
        if (*entry == '.' || !g_regex_match(pattern, entry, 0, NULL))
            continue;
        g_autofree char *path = g_build_filename(directory, entry, NULL);
        name parsed = parse(pattern, path);
        g_array_append_val(names, parsed);
    }
    g_array_sort(names, by_series_and_number);
    return names;
}

static bool holds_dumps(const itr_mesh_format *format, const char *directory)
{
    g_autoptr(GArray) names = list_directory(format, directory);
    const name *all = (const name *)names->data;
    for (guint i = names->len; format->has_tracers && i-- > 0;)
        if (format->has_tracers(all[i].path))
            return false;
    for (guint i = 0; i < names->len; i++) {
        g_auto(itr_h5) file = H5I_INVALID_HID;
        itr_h5_open(all[i].path, &file, &(itr_error){0});
        if (format->recognises(all[i].path, file))
            return true;
    }
    return false;
}

const itr_mesh_format *itr_mesh_format_of(const char *path, itr_h5 file)
{
    const bool is_directory = g_file_test(path, G_FILE_TEST_IS_DIR);
    for (size_t f = 0; f < G_N_ELEMENTS(formats); f++)
        if (is_directory ? holds_dumps(formats[f], path) : formats[f]->recognises(path, file))
            return formats[f];
    return NULL;
}

typedef struct {
    const itr_mesh_rules *rules;
    itr_report *report;
} search;

/* A code may write several series. The longest that has what tracing needs is taken. */
static itr_status add_directory(const void *context, const char *directory, GPtrArray *paths,
                                itr_error *err)
{
    const search *job = context;
    const itr_mesh_rules *rules = job->rules;
    g_autoptr(GArray) names = list_directory(rules->format, directory);
    const name *all = (const name *)names->data, *best = NULL;
    guint most = 0, most_unfit = 0;
    for (guint begin = 0, end = 0; begin < names->len; begin = end) {
        while (end < names->len && same_series(&all[begin], &all[end]))
            end++;
        g_autoptr(itr_mesh_dump) first = NULL;
        itr_error cause;
        const bool fit =
            itr_mesh_dump_open(rules, all[begin].path, false, &first, &cause) == ITR_OK;
        if (fit && best && !g_str_equal(best->run, all[begin].run))
            return itr_fail(
                err, "%s: holds more than one run; name the files of one, such as %s* or %s*",
                directory, best->run, all[begin].run);
        if (fit && end - begin > most) {
            most = end - begin;
            best = &all[begin];
        } else if (!fit && end - begin > most_unfit) {
            most_unfit = end - begin;
            *err = cause;
        }
    }
    if (most < 2 && most_unfit > most)
        return ITR_FAILED;
    if (!best)
        return itr_fail(err, "%s: holds no dumps of %s", directory, rules->format->name);
    if (most_unfit > most)
        itr_report_say(job->report, ITR_WARNING,
                       "A series of %u dumps is passed over for one of %u: %s.", most_unfit, most,
                       err->message);
    for (guint i = 0; i < most; i++)
        g_ptr_array_add(paths, g_strdup(best[i].path));
    return ITR_OK;
}

static itr_status list_names(const itr_input *input, const itr_mesh_rules *rules, GArray *names,
                             itr_error *err)
{
    g_autoptr(GPtrArray) paths = NULL;
    ITR_TRY(itr_paths_expand(input->paths, add_directory, NULL, &(search){rules, input->report},
                             input->team, &paths, err));
    g_autoptr(GRegex) pattern = pattern_of(rules->format);
    for (guint i = 0; i < paths->len; i++) {
        name parsed = parse(pattern, paths->pdata[i]);
        g_array_append_val(names, parsed);
    }
    /* A shell lists 10000 before 1001. */
    name *all = (name *)names->data;
    for (guint begin = 0, end = 1; begin < names->len; begin = end++) {
        while (end < names->len && same_series(&all[begin], &all[end]))
            end++;
        qsort(all + begin, end - begin, sizeof *all, by_series_and_number);
    }
    return ITR_OK;
}

/* Plain data, which ranks pass to each other. */
typedef struct {
    double time;
    int64_t first_step;
    char kind[64]; /* what all dumps must share, in words */
} header;

typedef struct {
    const itr_mesh_rules *rules;
    const name *names;
    header *headers;
    guint count;
} survey;

static itr_status read_header(const itr_input *input, size_t file, void *out, itr_error *err)
{
    const survey *all = input->self;
    g_autoptr(itr_mesh_dump) dump = NULL;
    ITR_TRY(itr_mesh_dump_open(all->rules, all->names[file].path, false, &dump, err));
    header *self = out;
    self->time = dump->layout.time;
    self->first_step = dump->layout.first_step;
    g_snprintf(self->kind, sizeof self->kind, "%dD %s with %s%s", dump->layout.dimensions,
               dump->layout.geometry.name,
               dump->source[ITR_MESH_TEMPERATURE] ? "temperatures"
               : dump->source[ITR_MESH_PRESSURE]  ? "pressures"
                                                  : "energies",
               dump->source[ITR_MESH_ELECTRON_TEMPERATURE] ? " and those of electrons" : "");
    return ITR_OK;
}

static void add_moment(GArray *moments, const survey *all, guint file)
{
    const itr_dump_moment moment = {all->names[file].path, all->headers[file].time,
                                    &all->headers[file]};
    g_array_append_val(moments, moment);
}

/* A restart writes its dumps over those with the same numbers, so within one series nothing tells
 * which files are stale. A later input supersedes an earlier one. */
static itr_status order_by_time(const itr_input *input, const survey *all, GArray *moments,
                                itr_error *err)
{
    int64_t missing = 0;
    const char *first_gap = NULL;
    for (guint i = 0; i < all->count; i++) {
        const name *file = &all->names[i];
        add_moment(moments, all, i);
        if (i == 0 || !same_series(file - 1, file))
            continue;
        if (all->headers[i].time < all->headers[i - 1].time)
            return itr_fail(err,
                            "%s: has an earlier time than %s; move away the files that are left "
                            "from an earlier run",
                            file->path, file[-1].path);
        missing += CLAMP(file->number - file[-1].number - 1, 0, G_MAXINT);
        first_gap = first_gap || !missing ? first_gap : file[-1].path;
    }
    if (missing > 0)
        itr_report_say(input->report, ITR_READ,
                       "The files' numbering skips %" PRId64 ", first after %s.", missing,
                       first_gap);
    itr_dumps_supersede(moments, input->report);
    return ITR_OK;
}

static itr_status order_by_format(const itr_input *input, const survey *all, GArray *moments,
                                  itr_error *err)
{
    g_autoptr(GPtrArray) regular = g_ptr_array_new();
    g_autoptr(GHashTable) place = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < all->count; i++) {
        if (all->names[i].extra)
            continue;
        g_ptr_array_add(regular, all->names[i].path);
        g_hash_table_insert(place, all->names[i].path, (void *)&all->names[i]);
    }
    if (regular->len == 0)
        return ITR_OK;
    g_ptr_array_add(regular, NULL);
    g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func(g_free);
    ITR_TRY(all->rules->format->order(input, (char **)regular->pdata, kept, err));
    for (guint i = 0; i < kept->len; i++)
        add_moment(moments, all,
                   (guint)((const name *)g_hash_table_lookup(place, kept->pdata[i]) - all->names));
    return ITR_OK;
}

/* A dump out of turn counts only if it carries the history on, and no later start has replaced the
 * one that wrote it. */
static void add_extras(const itr_input *input, const survey *all, GArray *moments)
{
    for (guint i = 0; i < all->count; i++) {
        if (!all->names[i].extra)
            continue;
        const header *own = &all->headers[i];
        const header *last =
            moments->len ? g_array_index(moments, itr_dump_moment, moments->len - 1).dump : NULL;
        if (!last || (own->time > last->time && own->first_step >= last->first_step))
            add_moment(moments, all, i);
        else
            itr_report_say(input->report, ITR_READ,
                           "%s is left out, since it does not carry on the other dumps.",
                           all->names[i].path);
    }
}

itr_status itr_mesh_list(const itr_input *input, const itr_mesh_rules *rules, GPtrArray *history,
                         GArray *times, itr_error *err)
{
    g_autoptr(GArray) names = new_names();
    ITR_TRY(list_names(input, rules, names, err));
    survey all = {rules, (const name *)names->data, .count = names->len};
    itr_input surveying = *input;
    surveying.self = &all;
    g_autofree header *headers = NULL;
    ITR_TRY(
        itr_dumps_scan(&surveying, all.count, sizeof(header), read_header, (void **)&headers, err));
    all.headers = headers;
    for (guint i = 1; i < all.count; i++)
        if (!g_str_equal(headers[i].kind, headers->kind))
            return itr_fail(err, "%s: is %s, but %s is %s; all dumps need the same",
                            all.names[i].path, headers[i].kind, all.names->path, headers->kind);
    g_autoptr(GArray) moments = g_array_new(FALSE, FALSE, sizeof(itr_dump_moment));
    ITR_TRY(rules->format->order ? order_by_format(input, &all, moments, err)
                                 : order_by_time(input, &all, moments, err));
    add_extras(input, &all, moments);
    for (guint i = 0; i < moments->len; i++) {
        const itr_dump_moment *moment = &g_array_index(moments, itr_dump_moment, i);
        g_ptr_array_add(history, g_strdup(moment->path));
        g_array_append_val(times, moment->time);
    }
    itr_report_number(input->report, "input.files", all.count);
    return ITR_OK;
}
