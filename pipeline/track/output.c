/* Which tracers to follow, and which file to write of them. */
#include "core/files.h"
#include "core/order.h"
#include "pipeline/track/track.h"

enum { IRON = 26 };

itr_status itr_tracks_choose(itr_tracks *tracks, const int64_t *tags, size_t count, itr_error *err)
{
    if (count == 0)
        return itr_misuse(err, "there is no tracer to track");
    if (count > ITR_MOST_TRACKS)
        return itr_misuse(err, "at most %d tracers are tracked at once", ITR_MOST_TRACKS);
    tracks->tags = g_memdup2(tags, count * sizeof *tags);
    qsort(tracks->tags, count, sizeof *tags, itr_int64_compare);
    for (size_t t = 0; t < count; t++)
        if (t == 0 || tracks->tags[t] != tracks->tags[tracks->count - 1])
            tracks->tags[tracks->count++] = tracks->tags[t];
    return ITR_OK;
}

itr_status itr_tracks_check_path(const itr_tracks *tracks, const char *path, itr_error *err)
{
    if (itr_file_has_suffix(path, ".csv"))
        return ITR_OK;
    if (!itr_file_has_suffix(path, ".png") && !itr_file_has_suffix(path, ".pdf"))
        return itr_misuse(err, "%s: the name must end in .png, .pdf or .csv", path);
    if (tracks->count > ITR_MOST_PLOTTED_TRACKS)
        return itr_misuse(err, "a plot has room for %d tracers, not %zu; a .csv table takes more",
                          ITR_MOST_PLOTTED_TRACKS, tracks->count);
    return ITR_OK;
}

static int usual_element(const itr_tracks *tracks)
{
    int z = 0;
    for (int d = 0; d < tracks->dataset_count && z != IRON; d++)
        if (g_str_has_prefix(tracks->datasets[d].name, "ions/"))
            z = tracks->datasets[d].columns - 1;
    return z;
}

itr_status itr_tracks_write(const itr_tracks *tracks, int z, const char *title, const char *path,
                            itr_error *err)
{
    return itr_file_has_suffix(path, ".csv")
               ? itr_tracks_write_table(tracks, path, err)
               : itr_tracks_write_plot(tracks, z ? z : usual_element(tracks), title, path, err);
}
