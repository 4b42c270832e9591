/* The list of all runs, each with its parent and the settings that set it apart. */
#include "dashboard/answers.h"
#include "dashboard/probe.h"
#include "dashboard/run.h"
#include "pipeline/output/destination.h"

#include <dirent.h>
#include <math.h>
#include <string.h>

enum { MOST_FOLDERS = 50000 };

static bool is_folder(const struct dirent *entry, const char *path)
{
    return entry->d_type == DT_UNKNOWN
               ? !g_file_test(path, G_FILE_TEST_IS_SYMLINK) && g_file_test(path, G_FILE_TEST_IS_DIR)
               : entry->d_type == DT_DIR;
}

/* Breadth first, through no links and no hidden folders. Gives whether it saw them all. */
static bool walk(const itr_http_request *http, json_t *runs)
{
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(folders, g_strdup(http->root));
    for (guint f = 0; f < MIN(folders->len, MOST_FOLDERS); f++) {
        json_t *run = itr_run_describe(http, folders->pdata[f]);
        if (run)
            json_object_set_new(runs, itr_json_string(run, "id"), run);
        DIR *entries = opendir(folders->pdata[f]);
        for (struct dirent *entry; entries && (entry = readdir(entries));) {
            g_autofree char *path = g_build_filename(folders->pdata[f], entry->d_name, NULL);
            if (*entry->d_name != '.' && !g_str_equal(entry->d_name, ITR_WAITING_FOLDER) &&
                is_folder(entry, path))
                g_ptr_array_add(folders, g_steal_pointer(&path));
        }
        if (entries)
            closedir(entries);
    }
    return folders->len <= MOST_FOLDERS;
}

static void check_finals(const itr_http_request *http, json_t *runs)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) owners = g_ptr_array_new();
    const char *id;
    json_t *run;
    json_object_foreach (runs, id, run)
        if (json_is_true(json_object_get(run, "final"))) {
            g_autofree char *folder = g_build_filename(http->root, id, NULL);
            g_ptr_array_add(paths, itr_result_file(folder));
            g_ptr_array_add(owners, run);
        }
    g_autofree double *times = itr_probe_times(paths);
    for (guint p = 0; p < paths->len; p++)
        if (isnan(times[p]))
            itr_run_mark_damaged(owners->pdata[p], strrchr(paths->pdata[p], '/') + 1);
        else if (!json_is_true(json_object_get(owners->pdata[p], "alive")))
            json_object_set_new(owners->pdata[p], "time", itr_json_number(times[p]));
}

/* A listener that names no host is the child of the one that names it. */
static void link_runs(json_t *runs)
{
    const char *id;
    json_t *run;
    json_object_foreach (runs, id, run) {
        json_t *listener = json_object_get(runs, itr_json_string(run, "listener"));
        if (listener && !json_object_get(listener, "parent"))
            json_object_update_new(listener,
                                   json_pack("{ss ss}", "parent", id, "relation", "listens to"));
    }
}

/* Runs of one kind with one parent are a family. So is that parent, if it is of their kind. */
static json_t *group_families(json_t *runs)
{
    json_t *families = json_object(), *run;
    const char *id;
    json_object_foreach (runs, id, run) {
        if (json_object_size(json_object_get(run, "settings")) == 0)
            continue;
        const char *kind = itr_json_string(run, "kind"), *parent = itr_json_string(run, "parent");
        g_autofree char *name = g_strconcat(kind, "/", parent, NULL);
        if (!json_object_get(families, name))
            json_object_set_new(families, name, json_array());
        json_array_append(json_object_get(families, name), run);
    }
    return families;
}

/* Not where a host writes, nor a setting that the other run's version of the program lacks. A key
 * of a named section, such as trigger.hot.when, has two dots, and one of FLASH has none. */
static bool tells_apart(const char *key, const json_t *value, const json_t *other)
{
    bool declared = strchr(key, '.') && strchr(key, '.') == strrchr(key, '.');
    return !json_equal(value, other) && (other || !declared) && !g_str_equal(key, "plugin.out") &&
           !g_str_equal(key, "insitu.listener");
}

/* Add the keys whose values are not the same in both. */
static void add_unlike(json_t *keys, json_t *one, json_t *other)
{
    json_t *pair[] = {json_object_get(one, "settings"), json_object_get(other, "settings")}, *value;
    const char *key;
    for (int side = 0; side < 2 && json_object_size(pair[1]) > 0; side++)
        json_object_foreach (pair[side], key, value)
            if (tells_apart(key, value, json_object_get(pair[!side], key)))
                json_object_set_new(keys, key, json_null());
}

static void set_apart(json_t *runs, json_t *family)
{
    json_auto_t *keys = json_object();
    json_t *first = json_array_get(family, 0), *run, *value;
    json_t *parent = json_object_get(runs, itr_json_string(first, "parent"));
    if (json_equal(json_object_get(parent, "kind"), json_object_get(first, "kind")))
        add_unlike(keys, first, parent);
    size_t r;
    json_array_foreach (family, r, run)
        add_unlike(keys, first, run);
    json_array_foreach (family, r, run) {
        json_t *differing = json_object();
        const char *key;
        json_object_foreach (keys, key, value)
            json_object_set(differing, key, json_object_get(json_object_get(run, "settings"), key));
        json_object_set_new(run, "differing", differing);
    }
}

itr_status itr_answer_runs(const itr_http_request *http, json_t *answer,
                           itr_error *err G_GNUC_UNUSED)
{
    json_auto_t *runs = json_object();
    bool whole = walk(http, runs);
    check_finals(http, runs);
    link_runs(runs);
    json_auto_t *families = group_families(runs);
    json_t *list = json_array(), *each;
    const char *key;
    json_object_foreach (families, key, each)
        set_apart(runs, each);
    json_object_foreach (runs, key, each) {
        json_object_del(each, "settings");
        if (!json_is_true(json_object_get(each, "alive")))
            json_object_del(each, "seconds");
        json_array_append(list, each);
    }
    json_object_update_new(
        answer, json_pack("{ss sb so}", "directory", http->root, "whole", whole, "runs", list));
    return ITR_OK;
}
