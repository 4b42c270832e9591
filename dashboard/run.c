#include "dashboard/run.h"

#include "control/status.h"
#include "core/files.h"
#include "dashboard/answers.h"
#include "dashboard/flash.h"
#include "dashboard/probe.h"
#include "io/flash/listing.h"
#include "pipeline/run/run.h"

#include <math.h>
#include <string.h>

#define DERIVED "derived from"

typedef struct {
    int frames;
    bool final, unfinished, dumps;
    char *restarted_from; /* the folder to which a FLASH checkpoint is a link */
} contents;

static bool is_frame(const char *name)
{
    return g_str_has_prefix(name, "frame_") &&
           g_str_equal(name + strlen("frame_") + strspn(name + strlen("frame_"), G_CSET_DIGITS),
                       ".h5");
}

/* The folder that a path is or lies in, from the root. NULL if that is `own`, or is elsewhere. */
static char *other_folder(const itr_http_request *http, const char *own, const char *path)
{
    g_autofree char *below = itr_file_below(http->root, path),
                    *self = itr_file_below(http->root, own);
    g_autofree char *folder = !below                                  ? NULL
                              : g_file_test(path, G_FILE_TEST_IS_DIR) ? g_strdup(below)
                                                                      : g_path_get_dirname(below);
    return g_strcmp0(folder, self) != 0 ? g_steal_pointer(&folder) : NULL;
}

static contents look_into(const itr_http_request *http, const char *folder)
{
    contents found = {0};
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        found.frames += is_frame(name);
        found.final |= g_str_equal(name, "final.h5");
        found.unfinished |= g_str_equal(name, "run.partial");
        itr_flash_kind kind = itr_flash_kind_of(name);
        found.dumps |= kind != ITR_FLASH_OTHER_NAME;
        if (!found.restarted_from && kind == ITR_FLASH_CHECKPOINT) {
            g_autofree char *path = g_build_filename(folder, name, NULL);
            if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
                found.restarted_from = other_folder(http, folder, path);
        }
    }
    return found;
}

static void set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, itr_json_text(text));
}

/* The first origin within the served directory counts. */
static void descend(const itr_http_request *http, const char *folder, json_t *run,
                    const char *origin, const char *relation)
{
    g_autofree char *parent = *origin ? other_folder(http, folder, origin) : NULL;
    if (parent && !json_object_get(run, "source") && !g_str_equal(relation, DERIVED))
        set_text(run, "source", parent); /* of its tracers */
    if (parent && !json_object_get(run, "parent")) {
        set_text(run, "parent", parent);
        set_text(run, "relation", relation);
    }
}

void itr_run_condemn(json_t *run, const char *file)
{
    set_text(run, "state", "corrupt");
    json_object_set_new(run, "message", json_sprintf("%s is damaged or cannot be read", file));
}

/* The settings in a result's config.ini, as "section.key": "value". */
static json_t *read_config(const itr_http_request *http, const char *folder)
{
    json_t *settings = json_object();
    g_autofree char *path = itr_file_in(http, folder, "config.ini");
    g_autoptr(GKeyFile) ini = g_key_file_new();
    if (!path || !g_key_file_load_from_file(ini, path, 0, NULL))
        return settings;
    g_auto(GStrv) sections = g_key_file_get_groups(ini, NULL);
    for (char **section = sections; *section; section++) {
        g_auto(GStrv) keys = g_key_file_get_keys(ini, *section, NULL, NULL);
        for (char **key = keys; *key; key++) {
            g_autofree char *name = g_strconcat(*section, ".", *key, NULL);
            g_autofree char *value = g_key_file_get_value(ini, *section, *key, NULL);
            g_autofree char *unquoted = *value == '\'' ? g_shell_unquote(value, NULL) : NULL;
            set_text(settings, name, unquoted ? unquoted : value);
        }
    }
    return settings;
}

static json_t *read_summary(const itr_http_request *http, const char *folder)
{
    g_autofree char *path = itr_file_in(http, folder, "summary.json");
    return path ? json_load_file(path, 0, NULL) : NULL;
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

static void describe_status(const itr_http_request *http, const char *folder, json_t *run)
{
    g_autoptr(itr_run_status) status = NULL;
    if (itr_run_status_read(folder, &status, &(itr_error){0}) != ITR_OK) {
        itr_run_condemn(run, ITR_LIVE_FOLDER "/" ITR_STATUS_FILE);
        return;
    }
    json_t *settings = json_object();
    for (guint s = 0; s < status->settings->len; s++) {
        g_auto(GStrv) sides = g_strsplit(status->settings->pdata[s], "=", 2);
        if (g_strv_length(sides) == 2)
            set_text(settings, sides[0], sides[1]);
    }
    bool host = g_str_equal(status->kind, "host");
    json_object_update_new(
        run,
        json_pack("{ss ss ss sb sI sI so so so so}", "kind", host ? "simulation" : "result",
                  "state", itr_run_state_names[status->state], "message", status->message, "alive",
                  itr_run_is_alive(status), "step", (json_int_t)status->step, "restart_step",
                  (json_int_t)status->restart_step, "time", itr_json_number(status->time),
                  "progress", itr_json_number(status->progress), "seconds_left",
                  itr_json_number(status->seconds_left), "settings", settings));
    if (!host)
        json_object_set_new(run, "seconds", stage_seconds(status));
    descend(http, folder, run, status->derived_from, DERIVED);
    for (guint i = 0; i < status->inputs->len; i++)
        descend(http, folder, run, status->inputs->pdata[i], "reduces");
    g_autofree char *above = g_path_get_dirname(folder);
    g_autofree char *flash = host ? itr_file_in(http, above, "flash.par") : NULL;
    descend(http, folder, run, flash ? above : "", "is the plugin of");
    g_autofree char *listener =
        *status->listener ? other_folder(http, folder, status->listener) : NULL;
    if (listener)
        set_text(run, "listener", listener);
}

/* All that a result without a status says. */
static void describe_files(const itr_http_request *http, const char *folder, bool final,
                           json_t *run)
{
    set_text(run, "kind", "result");
    set_text(run, "state", final ? "finished" : "half-written");
    json_object_set_new(run, "progress", itr_json_number(final ? 1 : NAN));
    json_object_set_new(run, "settings", read_config(http, folder));
    g_autofree char *config = itr_file_in(http, folder, "config.ini");
    g_auto(GStrv) inputs = NULL;
    if (config && itr_run_inputs(config, &inputs, &(itr_error){0}) == ITR_OK)
        descend(http, folder, run, inputs[0], "reduces");
}

static json_t *describe(const itr_http_request *http, const char *folder, const contents *found)
{
    bool has_status = itr_run_status_exists(folder);
    bool result = found->final || found->frames || found->unfinished;
    g_autofree char *id = itr_file_below(http->root, folder);
    if (!id || !(has_status || result || found->dumps))
        return NULL;
    json_t *run = json_pack("{so ss si}", "id", itr_json_text(id), "kind", "FLASH", "frames",
                            found->frames + found->final);
    if (has_status) {
        set_text(run, "kind", "result");
        describe_status(http, folder, run);
    } else if (result) {
        describe_files(http, folder, found->final, run);
    } else {
        itr_flash_describe(http, folder, run);
    }
    if (found->restarted_from) {
        set_text(run, "parent", found->restarted_from);
        set_text(run, "relation", "restarted from");
    }
    g_autofree char *final = itr_file_in(http, folder, "final.h5");
    g_autofree char *stamp =
        final ? g_strdup_printf("%" G_GUINT64_FORMAT, itr_file_stamp(final)) : g_strdup("");
    set_text(run, "stamp", stamp);
    if (g_str_equal(itr_json_string(run, "kind"), "result") &&
        g_str_equal(itr_json_string(run, "state"), "finished")) {
        json_auto_t *summary = read_summary(http, folder);
        if (!final || !json_is_object(summary))
            itr_run_condemn(run, final ? "summary.json" : "final.h5");
    }
    return run;
}

json_t *itr_run_describe(const itr_http_request *http, const char *folder)
{
    contents found = look_into(http, folder);
    json_t *run = describe(http, folder, &found);
    g_free(found.restarted_from);
    return run;
}

/* Longer numbers are larger, and the final state comes last. */
static int in_order(const void *one, const void *other)
{
    const char *a = *(const char *const *)one, *b = *(const char *const *)other;
    int finals = g_str_has_suffix(a, "/final.h5") - g_str_has_suffix(b, "/final.h5");
    return finals ? finals : strlen(a) != strlen(b) ? (int)(strlen(a) - strlen(b)) : strcmp(a, b);
}

static json_t *list_frames(const itr_http_request *http, const char *folder)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        bool wanted = is_frame(name) || g_str_equal(name, "final.h5");
        char *path = wanted ? itr_file_in(http, folder, name) : NULL;
        if (path)
            g_ptr_array_add(paths, path);
    }
    g_ptr_array_sort(paths, in_order);
    g_autofree double *times = itr_probe_times(paths);
    json_t *frames = json_array();
    for (guint p = 0; p < paths->len; p++) {
        g_autofree char *name = g_path_get_basename(paths->pdata[p]);
        json_array_append_new(
            frames, json_pack("{ss so}", "name", name, "time", itr_json_number(times[p])));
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
    json_object_set_new(answer, "summary", read_summary(http, folder));
    return ITR_OK;
}
