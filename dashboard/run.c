#include "dashboard/run.h"

#include "control/status.h"
#include "core/files.h"
#include "core/settings.h"
#include "dashboard/answers.h"
#include "dashboard/flash.h"
#include "dashboard/origins.h"
#include "dashboard/probe.h"
#include "io/flash/listing.h"
#include "pipeline/output/destination.h"
#include "pipeline/run/run.h"

#include <math.h>
#include <string.h>

#define DERIVED "derived from"

/* The folder that a path is or lies in, from the root. NULL if that is the run's own, or is
 * elsewhere. */
static char *other_folder(const itr_whereabouts *own, const char *recorded)
{
    if (!*recorded)
        return NULL;
    g_autofree char *path = itr_origin_find(own, recorded);
    g_autofree char *below = itr_file_below(own->root, path),
                    *self = itr_file_below(own->root, own->folder);
    g_autofree char *folder = !below                                  ? NULL
                              : g_file_test(path, G_FILE_TEST_IS_DIR) ? g_strdup(below)
                                                                      : g_path_get_dirname(below);
    return g_strcmp0(folder, self) != 0 ? g_steal_pointer(&folder) : NULL;
}

static void set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, itr_json_text(text));
}

/* The first origin within the served directory counts. */
static void descend(const itr_whereabouts *own, json_t *run, const char *origin,
                    const char *relation)
{
    if (json_object_get(run, "source"))
        return;
    g_autofree char *parent = other_folder(own, origin);
    if (parent && !g_str_equal(relation, DERIVED))
        set_text(run, "source", parent); /* of its tracers */
    if (parent && !json_object_get(run, "parent")) {
        set_text(run, "parent", parent);
        set_text(run, "relation", relation);
    }
}

/* Runs with the same "inputs" have the same snapshots. */
static void descend_from_inputs(const itr_whereabouts *own, json_t *run, char *const *inputs,
                                guint count)
{
    uint64_t digest = 0;
    for (guint i = 0; i < count; i++) {
        descend(own, run, inputs[i], "reduces");
        digest += g_str_hash(inputs[i]);
    }
    if (count > 0)
        json_object_set_new(run, "inputs", itr_json_stamp(digest));
}

void itr_run_mark_damaged(json_t *run, const char *file)
{
    set_text(run, "state", "corrupt");
    json_object_set_new(run, "message", json_sprintf("%s is damaged or cannot be read", file));
}

static json_t *read_summary(const itr_http_request *http, const char *folder)
{
    g_autofree char *path = itr_file_in(http, folder, ITR_SUMMARY_FILE);
    FILE *file = path ? itr_file_open(path, &(itr_error){0}) : NULL;
    json_t *summary = file ? json_loadf(file, 0, NULL) : NULL;
    if (file)
        fclose(file);
    return summary;
}

/* NULL unless all are finite. */
static json_t *stage_seconds(const itr_run_status *status)
{
    json_auto_t *seconds = json_object();
    for (int stage = 0; stage < ITR_STAGES; stage++)
        if (json_object_set_new(seconds, itr_stage_name(stage), json_real(status->seconds[stage])))
            return NULL;
    return json_incref(seconds);
}

static void describe_origins(const itr_http_request *http, const char *folder,
                             const itr_run_status *status, json_t *run)
{
    const itr_whereabouts own = {http->root, folder, status->directory};
    descend(&own, run, status->derived_from, DERIVED);
    descend_from_inputs(&own, run, (char **)status->inputs->pdata, status->inputs->len);
    descend(&own, run, status->host, "listens to");
    g_autofree char *above = g_path_get_dirname(folder);
    g_autofree char *flash =
        itr_run_is_host(status) ? itr_file_in(http, above, ITR_FLASH_PARAMETERS) : NULL;
    descend(&(itr_whereabouts){http->root, folder, folder}, run, flash ? above : "",
            "is the plugin of");
    g_autofree char *listener = other_folder(&own, status->listener);
    if (listener)
        set_text(run, "listener", listener);
}

static void describe_status(const itr_http_request *http, const char *folder,
                            const itr_run_status *status, json_t *run)
{
    bool host = itr_run_is_host(status);
    json_object_update_new(
        run,
        json_pack("{ss ss so ss sb sb sI sI so so so so so}", "kind",
                  host ? "simulation" : "result", "state", itr_run_state_names[status->state],
                  "message", itr_json_message(http, status->message), "ran_in", status->directory,
                  "alive", itr_run_is_alive(status), "provisional", status->provisional != 0,
                  "step", (json_int_t)status->step, "restart_step",
                  (json_int_t)status->restart_step, "time", itr_json_number(status->time),
                  "time_step", itr_json_number(host ? status->time_step : NAN), "progress",
                  itr_json_number(status->progress), "seconds_left",
                  itr_json_number(status->seconds_left), "settings",
                  itr_json_assignments((char **)status->settings->pdata, status->settings->len)));
    if (!host)
        json_object_set_new(run, "seconds", stage_seconds(status));
    describe_origins(http, folder, status, run);
}

/* All that a result without a status says. */
static void describe_files(const itr_http_request *http, const char *folder, bool final,
                           json_t *run)
{
    set_text(run, "state", final ? "finished" : "half-written");
    json_object_set_new(run, "progress", itr_json_number(final ? 1 : NAN));
    g_autofree char *config = itr_file_in(http, folder, ITR_CONFIG_FILE);
    g_auto(GStrv) settings = NULL, inputs = NULL;
    bool read = config && itr_settings_list_file(config, &settings, &(itr_error){0}) == ITR_OK;
    json_object_set_new(run, "settings",
                        itr_json_assignments(settings, read ? g_strv_length(settings) : 0));
    if (config && itr_run_inputs(config, &inputs, &(itr_error){0}) == ITR_OK)
        descend_from_inputs(&(itr_whereabouts){http->root, folder, ""}, run, inputs,
                            g_strv_length(inputs));
}

/* Gives whether the folder has dumps. A FLASH run whose checkpoint is a link restarted from the
 * folder that holds it. */
static bool look_for_dumps(const itr_http_request *http, const char *folder, json_t *run)
{
    bool found = false;
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        itr_flash_kind kind = itr_flash_kind_of(name);
        found |= kind != ITR_FLASH_OTHER_NAME;
        g_autofree char *path =
            kind == ITR_FLASH_CHECKPOINT ? g_build_filename(folder, name, NULL) : NULL;
        g_autofree char *target = path ? g_file_read_link(path, NULL) : NULL;
        g_autofree char *whole = target ? g_canonicalize_filename(target, folder) : NULL;
        g_autofree char *parent =
            whole ? other_folder(&(itr_whereabouts){http->root, folder, ""}, whole) : NULL;
        if (parent && !json_object_get(run, "parent")) {
            set_text(run, "parent", parent);
            set_text(run, "relation", "restarted from");
        }
    }
    return found;
}

/* NULL if there is none, or if it is corrupt. */
static itr_run_status *status_of(const char *folder)
{
    itr_run_status *status = NULL;
    if (itr_run_status_exists(folder))
        itr_run_status_read(folder, &status, &(itr_error){0});
    return status;
}

static GPtrArray *frames_of(const itr_http_request *http, const char *folder,
                            const itr_run_status *status, bool *final)
{
    bool provisional = status && status->provisional;
    g_autofree char *own = g_build_filename(folder, provisional ? ITR_WAITING_FOLDER : NULL, NULL);
    GPtrArray *paths = itr_result_list_frames(own);
    g_autofree char *last = itr_result_file(folder);
    g_autofree char *served = itr_file_in(http, "/", last);
    *final = served && !provisional;
    if (*final)
        g_ptr_array_add(paths, g_steal_pointer(&served));
    return paths;
}

GPtrArray *itr_run_frames(const itr_http_request *http, const char *folder)
{
    g_autoptr(itr_run_status) status = status_of(folder);
    g_autoptr(GPtrArray) all = frames_of(http, folder, status, &(bool){false});
    GPtrArray *served = g_ptr_array_new_with_free_func(g_free);
    for (guint f = 0; f < all->len; f++) {
        char *path = itr_file_in(http, "/", all->pdata[f]);
        if (path)
            g_ptr_array_add(served, path);
    }
    return served;
}

/* Changes with the run's latest frames and its settings. */
static uint64_t stamp_of(const GPtrArray *frames, const itr_run_status *status)
{
    uint64_t stamp = frames->len;
    for (guint f = MAX(frames->len, 2) - 2; f < frames->len; f++)
        stamp += itr_file_stamp(frames->pdata[f]);
    for (guint s = 0; status && s < status->settings->len; s++)
        stamp += g_str_hash(status->settings->pdata[s]);
    return stamp;
}

static void check_result(const itr_http_request *http, const char *folder, bool final, json_t *run)
{
    if (!g_str_equal(itr_json_string(run, "kind"), "result") ||
        !g_str_equal(itr_json_string(run, "state"), "finished"))
        return;
    json_auto_t *summary = read_summary(http, folder);
    g_autofree char *path = itr_result_file(folder);
    if (!final || !json_is_object(summary))
        itr_run_mark_damaged(run, final ? ITR_SUMMARY_FILE : strrchr(path, '/') + 1);
}

json_t *itr_run_describe(const itr_http_request *http, const char *folder)
{
    g_autofree char *id = itr_file_below(http->root, folder), *last = itr_result_file(folder);
    g_autofree char *waiting = g_build_filename(folder, ITR_WAITING_FOLDER, NULL);
    if (!id)
        return NULL;
    g_autoptr(itr_run_status) status = status_of(folder);
    bool final;
    g_autoptr(GPtrArray) frames = frames_of(http, folder, status, &final);
    json_auto_t *run =
        json_pack("{so ss si sb so}", "id", itr_json_text(id), "kind", "result", "frames",
                  frames->len, "final", final, "stamp", itr_json_stamp(stamp_of(frames, status)));
    bool has_final = g_file_test(last, G_FILE_TEST_EXISTS);
    if (status) {
        describe_status(http, folder, status, run);
    } else if (itr_run_status_exists(folder)) {
        itr_run_mark_damaged(run, ITR_LIVE_FOLDER "/" ITR_STATUS_FILE);
    } else if (frames->len || has_final || g_file_test(waiting, G_FILE_TEST_EXISTS)) {
        describe_files(http, folder, has_final, run);
    } else if (look_for_dumps(http, folder, run)) {
        set_text(run, "kind", "FLASH");
        itr_flash_describe(http, folder, run);
    } else {
        return NULL;
    }
    check_result(http, folder, final, run);
    return json_incref(run);
}

static json_t *list_frames(const itr_http_request *http, const char *folder)
{
    g_autoptr(GPtrArray) paths = itr_run_frames(http, folder);
    g_autofree double *times = itr_probe_times(paths);
    json_t *frames = json_array();
    for (guint p = 0; p < paths->len; p++) {
        const char *path = paths->pdata[p], *name = path + strlen(folder);
        json_array_append_new(frames, json_pack("{ss so so}", "name", name + (*name == '/'), "time",
                                                itr_json_number(times[p]), "stamp",
                                                itr_json_stamp(itr_file_stamp(path))));
    }
    return frames;
}

itr_status itr_answer_run(const itr_http_request *http, json_t *answer, itr_error *err)
{
    g_autofree char *folder = NULL;
    ITR_TRY(itr_run_path(http, 0, &folder, err));
    json_t *run = itr_run_describe(http, folder);
    if (!run)
        return itr_fail(err, "%s: holds no run", folder);
    json_object_update_new(answer, run);
    json_object_set_new(answer, "frames", list_frames(http, folder));
    if (!json_is_true(json_object_get(answer, "provisional")))
        json_object_set_new(answer, "summary", read_summary(http, folder));
    return ITR_OK;
}
