/* A tracer's history, which is solved again from the run's inputs. */
#include "pipeline/track/track.h"
#include "core/files.h"
#include "core/settings.h"
#include "dashboard/answers.h"
#include "dashboard/frames.h"
#include "dashboard/origins.h"
#include "dashboard/run.h"
#include "io/result_writer.h"
#include "pipeline/output/destination.h"

#include <math.h>

/* Readers refuse what lies outside as they open it, but they also list folders and look at logs. */
static itr_status admit_all(const char *path, int depth, itr_error *err)
{
    ITR_TRY(itr_file_admit(path, -1, err));
    g_autoptr(GDir) entries = depth > 0 ? g_dir_open(path, 0, NULL) : NULL;
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *entry = g_build_filename(path, name, NULL);
        if (g_file_test(entry, G_FILE_TEST_EXISTS)) /* drafts come and go */
            ITR_TRY(admit_all(entry, depth - 1, err));
    }
    return ITR_OK;
}

static itr_status read_settings(const itr_whereabouts *run, const char *config,
                                itr_settings *settings, itr_error *err)
{
    ITR_TRY(itr_settings_load(settings, config, err));
    const itr_setting *setting;
    for (size_t i = 0; (setting = itr_settings_declared(settings, i)); i++) {
        const char *path =
            setting->type == ITR_PATH ? itr_settings_text(settings, setting->key) : "";
        g_autofree char *found = *path ? itr_origin_find(run, path) : NULL;
        if (found)
            ITR_TRY(itr_settings_set(settings, setting->key, found, NULL, err));
    }
    return ITR_OK;
}

/* Adds the inputs, as they lie now, to the answer. */
static itr_status follow(const itr_http_request *http, itr_tracks *tracks, json_t *answer,
                         itr_error *err)
{
    enum { DEEPEST_INPUT = 2 };
    g_autofree char *folder = NULL;
    ITR_TRY(itr_run_path(http, 0, &folder, err));
    json_auto_t *described = itr_run_describe(http, folder);
    const itr_whereabouts run = {http->root, folder, itr_json_string(described, "ran_in")};
    g_autofree char *config = itr_file_in(http, folder, ITR_CONFIG_FILE);
    g_auto(GStrv) inputs = NULL;
    if (!config || itr_run_inputs(config, &inputs, err) != ITR_OK)
        return itr_fail(err,
                        "a history is solved again from the run's inputs, which are not on disk");
    json_t *listed = json_array();
    json_object_set_new(answer, "inputs", listed);
    for (char **input = inputs; *input; input++) {
        g_autofree char *recorded = *input;
        *input = itr_origin_find(&run, recorded);
        ITR_TRY(admit_all(*input, DEEPEST_INPUT, err));
        json_array_append_new(listed, itr_json_text(*input));
    }
    g_autofree const itr_setting **tables = itr_run_settings();
    g_autoptr(itr_settings) settings = itr_settings_create(tables);
    ITR_TRY(read_settings(&run, config, settings, err));
    const itr_run_request source = {.inputs = (const char *const *)inputs, .settings = settings};
    return itr_tracks_follow(tracks, &source, err);
}

static int dataset_named(const itr_tracks *tracks, const char *name)
{
    int d = tracks->dataset_count;
    while (--d >= 0 && !g_str_equal(tracks->datasets[d].name, name))
        ;
    return d;
}

static double value_at(const itr_tracks *tracks, size_t sample, int dataset, int column)
{
    return itr_value_at(itr_track_row(tracks, 0, sample, dataset), tracks->datasets[dataset].type,
                        (size_t)column);
}

/* Whether the track has these values of the result's tracer at its last sample. */
static itr_status compare(const itr_tracks *tracks, const itr_result *result, size_t row,
                          const char *const *names, bool *same, itr_error *err)
{
    const double tolerance = 1e-3; /* the solver's steps differ when it stops at every sample */
    double end;
    ITR_TRY(itr_frame_value(result, "time", row, &end, err));
    size_t sample = itr_track_samples(tracks, 0) - 1;
    while (sample > 0 && value_at(tracks, sample, dataset_named(tracks, "time"), 0) > end)
        sample--;
    *same = true;
    for (; *names; names++) {
        double stored;
        int d = dataset_named(tracks, *names);
        ITR_TRY(itr_frame_value(result, *names, row, &stored, err));
        *same &=
            d < 0 || !(fabs(value_at(tracks, sample, d, 0) - stored) > tolerance * fabs(stored));
    }
    return ITR_OK;
}

static itr_status check(const itr_tracks *tracks, const itr_result *result, size_t row,
                        const char *charge, json_t *answer, itr_error *err)
{
    bool same_gas, same_ions;
    ITR_TRY(compare(tracks, result, row, (const char *[]){"time", "temperature", "density", NULL},
                    &same_gas, err));
    ITR_TRY(compare(tracks, result, row, (const char *[]){"ionization_age", charge, NULL},
                    &same_ions, err));
    if (!same_gas)
        return itr_fail(
            err,
            "the inputs have changed since the run, and now hold another history for this tracer");
    if (!same_ions)
        json_object_set_new(answer, "warning",
                            json_string("This history does not end in the result's state. The "
                                        "inputs or the program have changed since the run."));
    return ITR_OK;
}

/* The datasets of the gas, and those of one element, as lists of columns. */
static json_t *describe(const itr_tracks *tracks, const char *element)
{
    json_t *datasets = json_object();
    for (int d = 0; d < tracks->dataset_count; d++) {
        const itr_dataset *dataset = &tracks->datasets[d];
        const char *slash = strrchr(dataset->name, '/');
        if (slash && !g_str_equal(slash + 1, element))
            continue;
        json_t *columns = json_array();
        for (int c = 0; c < MAX(dataset->columns, 1); c++) {
            json_t *values = json_array();
            for (size_t sample = 0; sample < itr_track_samples(tracks, 0); sample++)
                json_array_append_new(values, itr_json_number(value_at(tracks, sample, d, c)));
            json_array_append_new(columns, values);
        }
        json_object_set_new(datasets, dataset->name, columns);
    }
    return datasets;
}

itr_status itr_answer_track(const itr_http_request *http, json_t *answer, itr_error *err)
{
    g_autoptr(itr_result) result = NULL;
    g_auto(itr_tracks) tracks = {.count = 1, .tags = g_new(int64_t, 1)};
    size_t row;
    int z;
    ITR_TRY(itr_argument_element(http, &z, err));
    ITR_TRY(itr_frame_open(http, 0, &result, err));
    ITR_TRY(itr_frame_find_tag(http, result, tracks.tags, &row, err));
    ITR_TRY(follow(http, &tracks, answer, err));
    g_autofree char *charge = g_strconcat("mean_charge/", itr_element_symbol(z), NULL);
    if (dataset_named(&tracks, charge) < 0)
        return itr_misuse(err, "element: the run has not solved %s", itr_element_symbol(z));
    ITR_TRY(check(&tracks, result, row, charge, answer, err));
    g_autofree char *download = itr_download_path(http);
    if (!download) {
        json_object_set_new(answer, "datasets", describe(&tracks, itr_element_symbol(z)));
        return ITR_OK;
    }
    ITR_TRY(itr_file_has_suffix(download, ".csv")
                ? itr_tracks_write_table(&tracks, download, err)
                : itr_tracks_write_plot(&tracks, z, NULL, download, err));
    return itr_download_attach(download, answer, err);
}
