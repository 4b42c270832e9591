#include "analysis/map/difference.h"

#include "analysis/map/methods.h"

#include <math.h>

typedef struct {
    itr_image image[2];
} pair;

static void pair_clear(pair *both)
{
    itr_image_clear(&both->image[0]);
    itr_image_clear(&both->image[1]);
    *both = (pair){0};
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(pair, pair_clear)

static itr_status check_alike(const itr_result *const results[2], itr_error *err)
{
    int axes[] = {itr_result_axes(results[0], "position"), itr_result_axes(results[1], "position")};
    if (axes[0] == axes[1] && g_str_equal(results[0]->geometry.name, results[1]->geometry.name))
        return ITR_OK;
    return itr_fail(err, "%s is %dD %s and %s is %dD %s, so their maps have no difference",
                    results[0]->path, axes[0], results[0]->geometry.name, results[1]->path, axes[1],
                    results[1]->geometry.name);
}

/* Both are cut where the reference is. */
static itr_status make_both(const itr_result *const results[2], itr_map_request *request,
                            pair *maps, itr_error *err)
{
    pair_clear(maps);
    const itr_image *reference = &maps->image[1];
    ITR_TRY(itr_map_make(results[1], request, &maps->image[1], NULL, err));
    if (reference->normal && !reference->projected)
        request->slice_at = reference->slice_at;
    return itr_map_make(results[0], request, &maps->image[0], NULL, err);
}

static bool share_pixels(const pair *maps)
{
    bool same = maps->image[0].axes == maps->image[1].axes;
    for (int a = 0; a < maps->image[0].axes; a++) {
        itr_image_axis one = maps->image[0].axis[a], other = maps->image[1].axis[a];
        same &= one.pixels == other.pixels && one.lower == other.lower && one.upper == other.upper;
    }
    return same;
}

static itr_status make_on_one_grid(const itr_result *const results[2], itr_map_request *request,
                                   pair *maps, itr_error *err)
{
    ITR_TRY(make_both(results, request, maps, err));
    if (share_pixels(maps))
        return ITR_OK;
    for (int a = 0; a < maps->image[0].axes; a++) {
        request->region[a][0] = fmin(maps->image[0].axis[a].lower, maps->image[1].axis[a].lower);
        request->region[a][1] = fmax(maps->image[0].axis[a].upper, maps->image[1].axis[a].upper);
    }
    ITR_TRY(make_both(results, request, maps, err));
    return share_pixels(maps)
               ? ITR_OK
               : itr_fail(err, "the two profiles have unlike bins, so they have no difference");
}

/* Map the share that grey tracers have in each pixel of a plane. */
static itr_status map_grey_share(const itr_result *result, const itr_map_request *request,
                                 itr_image *share, itr_error *err)
{
    g_auto(itr_map_tracers) tracers = {0};
    ITR_TRY(itr_map_tracers_read(result, request, &tracers, share, err));
    for (size_t t = 0; t < tracers.count; t++)
        tracers.value[t] = tracers.grey && tracers.grey[t];
    g_clear_pointer(&tracers.grey, g_free);
    return itr_map_slice(result, request, &tracers, share, err);
}

/* Whether a plane has grey that hides its values. */
static bool has_gaps(const itr_image *image)
{
    for (size_t p = 0; image->grey && p < itr_image_size(image); p++)
        if (image->grey[p] && isnan(image->value[p]))
            return true;
    return false;
}

/* Beside gas that one run leaves out, its pixels are means of fewer tracers than the other run's,
 * and would differ even where every tracer agrees. They are left out too. */
static itr_status hide_edges(const itr_result *const results[2], const itr_map_request *request,
                             pair *maps, itr_error *err)
{
    const double rounding = 1e-9;
    itr_image *image = &maps->image[0];
    g_auto(pair) shares = {0};
    for (int r = 0; r < 2; r++)
        ITR_TRY(map_grey_share(results[r], request, &shares.image[r], err));
    for (size_t p = 0; p < itr_image_size(image); p++)
        if (fabs(shares.image[0].value[p] - shares.image[1].value[p]) > rounding) {
            image->value[p] = NAN;
            image->grey[p] = true;
        }
    return ITR_OK;
}

/* Gas that was never heated keeps its values beneath the grey, and shows if the other run's was.
 * Gives the size of the largest difference that shows. */
static double subtract(itr_image *image, const itr_image *reference)
{
    double largest = 0;
    for (size_t p = 0; p < itr_image_size(image); p++) {
        bool other_grey = reference->grey && reference->grey[p];
        image->value[p] -= reference->value[p];
        image->grey[p] =
            isnan(image->value[p]) ? image->grey[p] || other_grey : image->grey[p] && other_grey;
        largest = fmax(largest, image->grey[p] ? 0 : fabs(image->value[p]));
    }
    return largest;
}

itr_status itr_map_subtract(const itr_result *result, const itr_result *reference,
                            const itr_map_request *request, itr_image *image, itr_error *err)
{
    const itr_result *const results[] = {result, reference};
    itr_map_request each = *request;
    each.scale = ITR_SCALE_LINEAR; /* logarithms would be interpolated on each run's own scale */
    each.low = each.high = NAN;
    g_auto(pair) maps = {0};
    ITR_TRY(check_alike(results, err));
    ITR_TRY(make_on_one_grid(results, &each, &maps, err));
    if (!maps.image[0].grey)
        maps.image[0].grey = g_new0(bool, itr_image_size(&maps.image[0]));
    bool gaps = !maps.image[0].projected && !request->profile &&
                (has_gaps(&maps.image[0]) || has_gaps(&maps.image[1]));
    if (gaps)
        ITR_TRY(hide_edges(results, &each, &maps, err));
    double largest = subtract(&maps.image[0], &maps.image[1]), end = largest > 0 ? largest : 1;

    *image = maps.image[0];
    maps.image[0] = (itr_image){0};
    bool given = !isnan(request->low);
    image->scale = (itr_colour_scale){given ? request->low : -end, given ? request->high : end,
                                      .diverging = true};
    image->low_meaning = image->high_meaning = NULL;
    g_autofree char *label = image->label;
    image->label = g_strconcat("difference in ", label, NULL);
    if (gaps || !*image->grey_meaning) {
        g_free(image->grey_meaning);
        image->grey_meaning = g_strdup("left out by one of the runs, or beside such gas");
    }
    return ITR_OK;
}
