/* The maps that a run has drawn of itself, or its reasons for not drawing them. */
#include "core/files.h"
#include "dashboard/answers.h"
#include "dashboard/run.h"
#include "reducers/table.h"

#include <string.h>

enum { LONGEST_PICTURE_BYTES = 1 << 24 };

/* NULL if it cannot be read. */
static GBytes *read_whole(const char *path)
{
    FILE *file = itr_file_open(path, &(itr_error){0});
    if (!file)
        return NULL;
    char *bytes = g_malloc(LONGEST_PICTURE_BYTES);
    size_t size = fread(bytes, 1, LONGEST_PICTURE_BYTES, file);
    fclose(file);
    return g_bytes_new_take(bytes, size);
}

static json_t *describe(const itr_http_request *http, const char *path)
{
    json_t *picture = json_pack("{so so}", "name", itr_json_message(http, path), "stamp",
                                itr_json_stamp(itr_file_stamp(path)));
    bool failed = g_str_has_suffix(path, "." ITR_FAILED_MAP);
    bool drawn = g_str_has_suffix(path, ".png") && itr_argument(http, "with_bytes", 0);
    g_autoptr(GBytes) bytes = failed || drawn ? read_whole(path) : NULL;
    if (!bytes)
        return picture;
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    g_autofree char *text = failed ? g_strndup(data, size) : NULL;
    json_object_set_new(picture, failed ? "failure" : "png",
                        failed ? itr_json_message(http, text) : itr_json_bytes(data, size));
    return picture;
}

/* Those of the latest frame that has any. */
itr_status itr_answer_pictures(const itr_http_request *http, json_t *answer, itr_error *err)
{
    g_autofree char *folder = NULL;
    ITR_TRY(itr_run_path(http, 0, &folder, err));
    g_autoptr(GPtrArray) frames = itr_run_frames(http, folder);
    json_t *pictures = json_array();
    json_object_set_new(answer, "pictures", pictures);
    g_autofree char *own = frames->len ? g_path_get_dirname(frames->pdata[0]) : NULL;
    g_autoptr(GDir) entries = own ? g_dir_open(own, 0, NULL) : NULL;
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        char *path = strstr(name, ITR_MAP_INFIX) ? itr_file_in(http, own, name) : NULL;
        if (path)
            g_ptr_array_add(all, path);
    }
    for (guint f = frames->len; f-- > 0 && json_array_size(pictures) == 0;) {
        const char *frame = frames->pdata[f];
        size_t stem = (size_t)(strrchr(frame, '.') - frame) + 1;
        for (guint p = 0; p < all->len; p++)
            if (strncmp(all->pdata[p], frame, stem) == 0)
                json_array_append_new(pictures, describe(http, all->pdata[p]));
    }
    return ITR_OK;
}
