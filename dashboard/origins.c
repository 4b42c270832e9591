#include "dashboard/origins.h"

#include "core/files.h"

#include <glib.h>
#include <string.h>

static bool is_served(const itr_whereabouts *run, const char *path)
{
    g_autofree char *below = itr_file_below(run->root, path);
    return below != NULL;
}

/* What lies from the folder as `path` lay from its old place. */
static char *in_same_relation(const itr_whereabouts *run, const char *path)
{
    g_auto(GStrv) old = g_strsplit(run->ran_in, "/", -1), parts = g_strsplit(path, "/", -1);
    guint shared = 0;
    while (old[shared] && g_strcmp0(old[shared], parts[shared]) == 0)
        shared++;
    g_autoptr(GString) way = g_string_new(".");
    for (guint o = shared; old[o]; o++)
        g_string_append(way, "/..");
    for (char **part = parts + shared; *part; part++)
        g_string_append_printf(way, "/%s", *part);
    return g_canonicalize_filename(way->str, run->folder);
}

/* The longest end of `path` that lies in the run's folder, or else in the nearest one above it. */
static char *by_name(const itr_whereabouts *run, const char *path)
{
    g_autofree char *above = g_strdup(run->folder);
    for (; *above && is_served(run, above); *strrchr(above, '/') = '\0')
        for (const char *end = strchr(path, '/'); end; end = strchr(end + 1, '/')) {
            g_autofree char *found = g_build_filename(above, end, NULL);
            if (is_served(run, found) && !itr_file_is_same(found, run->folder))
                return g_steal_pointer(&found);
        }
    return NULL;
}

char *itr_origin_find(const itr_whereabouts *run, const char *path)
{
    bool moved = *run->ran_in ? !itr_file_is_same(run->ran_in, run->folder) : !is_served(run, path);
    if (!moved)
        return g_strdup(path);
    g_autofree char *related = *run->ran_in ? in_same_relation(run, path) : NULL;
    if (related && is_served(run, related))
        return g_steal_pointer(&related);
    char *namesake = is_served(run, path) ? NULL : by_name(run, path);
    return namesake ? namesake : g_strdup(path);
}
