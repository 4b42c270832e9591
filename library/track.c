#include "pipeline/track/track.h"
#include "core/files.h"
#include "library/product.h"

#include <iontrace/track.h>

static void clear(void *tracks)
{
    itr_tracks_clear(tracks);
}

static itr_status write_file(const void *tracks, const char *path, itr_error *err)
{
    ITR_TRY(itr_tracks_check_path(tracks, path, err));
    return itr_tracks_write(tracks, 0, NULL, path, err);
}

static itr_status show_dataset(itr_product *product, int d, size_t rows, itr_error *err)
{
    const itr_tracks *tracks = product->made;
    const itr_dataset *dataset = &tracks->datasets[d];
    size_t row_bytes = itr_row_bytes(dataset);
    char *values = itr_product_own(product, g_try_malloc_n(rows, row_bytes)), *next = values;
    if (!values)
        return itr_fail(err, "out of memory for %zu samples; track fewer tracers", rows);
    for (size_t t = 0; t < tracks->count; t++)
        for (size_t sample = 0; sample < itr_track_samples(tracks, t); sample++, next += row_bytes)
            memcpy(next, itr_track_row(tracks, t, sample, d), row_bytes);
    itr_product_add(product, (itr_array){dataset->name,
                                         dataset->type,
                                         values,
                                         dataset->columns ? 2 : 1,
                                         {rows, (size_t)dataset->columns},
                                         dataset->units,
                                         .description = dataset->description});
    return ITR_OK;
}

itr_status itr_track(const itr_run_request *request, const int64_t *tags, size_t count,
                     itr_product **out, itr_error *err)
{
    static const itr_product_kind kind = {sizeof(itr_tracks), clear, write_file};
    *out = NULL;
    g_autoptr(itr_product) product = itr_product_create(&kind);
    itr_tracks *tracks = product->made;
    ITR_TRY(itr_tracks_choose(tracks, tags, count, err));
    ITR_TRY(itr_tracks_follow(tracks, request, err));
    size_t rows = 0;
    for (size_t t = 0; t < tracks->count; t++)
        rows += itr_track_samples(tracks, t);
    for (int d = 0; d < tracks->dataset_count; d++)
        ITR_TRY(show_dataset(product, d, rows, err));
    *out = g_steal_pointer(&product);
    return ITR_OK;
}
