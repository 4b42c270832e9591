/* A tracer's history, as `iontrace track` draws it. */
#include "core/files.h"
#include "dashboard/answers.h"
#include "pipeline/run/run.h"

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

itr_status itr_answer_track(const itr_http_request *http, json_t *answer, itr_error *err)
{
    enum { DEEPEST_INPUT = 2 };
    const char *tag = itr_argument(http, "tag", 0);
    const char *element = itr_argument(http, "element", 0);
    g_autofree char *frame = NULL;
    ITR_TRY(itr_frame_path(http, 0, &frame, err));
    g_autofree char *folder = g_path_get_dirname(frame);
    g_autofree char *config = itr_file_in(http, folder, "config.ini");
    g_auto(GStrv) inputs = NULL;
    if (!config || itr_run_inputs(config, &inputs, err) != ITR_OK)
        return itr_fail(err, "tracks need a finished run whose histories are on disk");
    for (char **input = inputs; *input; input++)
        ITR_TRY(admit_all(*input, DEEPEST_INPUT, err));
    g_autofree char *picture = g_build_filename(http->scratch, "track.png", NULL);
    const char *words[] = {"track",        frame,    "--out", picture, "--tags",
                           tag ? tag : "", "--plot", element, NULL};
    int count = (int)G_N_ELEMENTS(words) - (element ? 1 : 3);
    words[count] = NULL;
    ITR_TRY(http->track(count, (char **)words, err));
    g_autofree char *bytes = NULL;
    size_t size;
    if (!g_file_get_contents(picture, &bytes, &size, NULL))
        return itr_fail(err, "no picture was drawn");
    json_object_set_new(answer, "picture", itr_json_png(bytes, size));
    return ITR_OK;
}
