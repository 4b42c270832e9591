#include "analysis/map/map.h"

#include "analysis/map/methods.h"

#include <math.h>

enum { SURVEY_PIXELS = 256 };

/* Turn a map of count rates into the counts in each pixel. Other images stay as they are. */
static void expose(const itr_observer *observer, itr_image *image)
{
    if (observer->exposure == 0 || image->axes != 2 ||
        !g_str_equal(image->units, itr_observer_surface_units(observer)))
        return;
    double pixel_arcsec = itr_axis_step(image->axis[0]) / image->distance / ITR_ARCSEC;
    for (size_t p = 0; p < itr_image_size(image); p++)
        image->value[p] = isnan(image->value[p])
                              ? 0
                              : image->value[p] * observer->exposure * pixel_arcsec * pixel_arcsec;
    itr_observer_add_noise(observer, image->value, itr_image_size(image));
    g_free(image->units);
    image->units = g_strdup("count");
}

itr_status itr_map_make(const itr_result *result, const itr_map_request *request, itr_image *image,
                        itr_span *span, itr_error *err)
{
    g_auto(itr_map_tracers) tracers = {0};
    image->time = result->time;
    image->title = g_strdup(request->title);
    image->in_series = request->in_series;
    image->distance = itr_angular_distance(&request->observer);
    memcpy(image->sky, request->sky, sizeof image->sky);
    ITR_TRY(itr_map_tracers_read(result, request, &tracers, image, err));
    if (request->psf > 0 && !tracers.projected)
        return itr_misuse(
            err, "a PSF blurs what is seen along a line of sight, so it needs a projection");
    image->psf = request->psf * ITR_FWHM_PER_SIGMA;
    bool summed = tracers.projected || request->profile;
    if (summed) {
        ITR_TRY((tracers.projected ? itr_map_project : itr_map_shells)(result, request, &tracers,
                                                                       image, err));
        expose(&request->observer, image);
    } else {
        itr_span of_tracers =
            itr_span_of(tracers.value, tracers.grey, tracers.count, tracers.usual_scale);
        ITR_TRY(itr_scale_choose(of_tracers, request, &image->scale, err));
        ITR_TRY(itr_map_slice(result, request, &tracers, image, err));
    }
    itr_span shown = itr_span_of_image(image, tracers.usual_scale);
    if (summed)
        ITR_TRY(itr_scale_choose(shown, request, &image->scale, err));
    itr_scale_fit(image, shown, request);
    if (span)
        *span = shown;
    return ITR_OK;
}

static itr_status make_from(const char *path, const itr_map_request *request, itr_image *image,
                            itr_span *span, itr_error *err)
{
    g_autoptr(itr_result) result = NULL;
    ITR_TRY(itr_result_open(path, &result, err));
    return itr_map_make(result, request, image, span, err);
}

itr_status itr_map_draw(const char *path, const itr_map_request *request, const char *out,
                        itr_error *err)
{
    g_auto(itr_image) image = {0};
    ITR_TRY(make_from(path, request, &image, NULL, err));
    return itr_image_write(&image, out, err);
}

itr_status itr_map_unify(GPtrArray *paths, itr_map_request *request, itr_error *err)
{
    itr_map_request survey = *request;
    if (request->observer.exposure == 0) /* as counts depend on the size of a pixel */
        survey.pixels = MIN(request->pixels, SURVEY_PIXELS);
    g_auto(itr_image) last = {0};
    itr_span all;
    ITR_TRY(make_from(paths->pdata[paths->len - 1], &survey, &last, &all, err));
    if (last.normal && !last.projected)
        survey.slice_at = request->slice_at = last.slice_at;
    survey.scale = ITR_SCALE_AUTO; /* a frame without a positive value still belongs */
    for (guint p = paths->len - 1; p-- > 0;) {
        g_autoptr(itr_result) result = NULL;
        g_auto(itr_image) image = {0};
        itr_span span;
        itr_error ignored;
        ITR_TRY(itr_result_open(paths->pdata[p], &result, err));
        if (itr_map_make(result, &survey, &image, &span, &ignored) != ITR_OK) {
            g_ptr_array_remove_index(paths, p);
            continue;
        }
        all = itr_span_join(all, span);
        for (int a = 0; a < last.axes; a++) {
            last.axis[a].lower = fmin(last.axis[a].lower, image.axis[a].lower);
            last.axis[a].upper = fmax(last.axis[a].upper, image.axis[a].upper);
        }
    }
    for (int a = 0; a < last.axes; a++)
        if (isnan(survey.region[0][0])) {
            request->region[a][0] = last.axis[a].lower;
            request->region[a][1] = last.axis[a].upper;
        }
    ITR_TRY(itr_scale_choose(all, request, &last.scale, err));
    itr_scale_fit(&last, all, request);
    request->scale = last.scale.logarithmic ? ITR_SCALE_LOG : ITR_SCALE_LINEAR;
    request->in_series = true;
    request->low = last.scale.low;
    request->high = last.scale.high;
    return ITR_OK;
}
