/* The pixels of a run's map, or of the difference of two. The page colours them. */
#include "analysis/map/difference.h"
#include "analysis/map/map.h"
#include "dashboard/answers.h"
#include "dashboard/options.h"
#include "dashboard/places.h"

#include <math.h>

/* Single precision halves the answer, but photon rates would overflow it. */
static void add_values(const itr_image *image, json_t *answer)
{
    size_t count = itr_image_size(image);
    double largest = 0;
    for (size_t p = 0; p < count; p++)
        largest = fmax(largest, isfinite(image->value[p]) ? fabs(image->value[p]) : 0);
    double factor = largest > 0 ? exp2(logb(largest)) : 1;
    g_autofree float *values = g_new(float, count);
    for (size_t p = 0; p < count; p++)
        values[p] = (float)(image->value[p] / factor);
    json_object_update_new(answer,
                           json_pack("{sf so so*}", "factor", factor, "values",
                                     itr_json_bytes(values, count * sizeof *values), "grey",
                                     image->grey ? itr_json_bytes(image->grey, count) : NULL));
}

static json_t *describe_scale(const itr_image *image)
{
    itr_palette palette;
    itr_palette_init(&palette, image->scale);
    return json_pack("{s[oo] sb sb s[oo] so}", "range", itr_json_number(image->scale.low),
                     itr_json_number(image->scale.high), "logarithmic", image->scale.logarithmic,
                     "diverging", image->scale.diverging, "meanings",
                     itr_json_text(image->low_meaning), itr_json_text(image->high_meaning),
                     "colours", itr_json_bytes(palette.colours, sizeof palette.colours));
}

static json_t *describe_axes(const itr_image *image)
{
    json_t *axes = json_array();
    for (const itr_image_axis *axis = image->axis; axis < image->axis + image->axes; axis++)
        json_array_append_new(axes, json_pack("{ss si s[ff]}", "name", axis->name, "pixels",
                                              axis->pixels, "ends", axis->lower, axis->upper));
    return axes;
}

static json_t *describe_unit(itr_unit unit)
{
    return json_pack("{ss sf}", "name", unit.name, "size", unit.size);
}

static void describe(const itr_image *image, json_t *answer)
{
    const char *const texts[][2] = {{"label", image->label},  {"units", image->units},
                                    {"title", image->title},  {"weight", image->weight},
                                    {"holds", image->holds},  {"grey_meaning", image->grey_meaning},
                                    {"normal", image->normal}};
    for (size_t t = 0; t < G_N_ELEMENTS(texts); t++)
        json_object_set_new(answer, texts[t][0], itr_json_text(texts[t][1]));
    json_object_update_new(
        answer,
        json_pack("{so so so so so sb sb so}", "time", itr_json_number(image->time), "axes",
                  describe_axes(image), "length_unit", describe_unit(itr_image_length_unit(image)),
                  "axis_unit", describe_unit(itr_image_axis_unit(image)), "scale",
                  describe_scale(image), "binned", image->binned, "projected", image->projected,
                  "depth",
                  itr_json_number(image->normal && !image->projected ? image->slice_at : NAN)));
    add_values(image, answer);
}

itr_status itr_answer_map(const itr_http_request *http, json_t *answer, itr_error *err)
{
    g_autoptr(itr_settings) options = NULL;
    itr_map_request request;
    size_t runs;
    ITR_TRY(itr_runs_named(http, 2, &runs, err));
    ITR_TRY(itr_options_asked(http, itr_map_options, &options, err));
    ITR_TRY(itr_map_request_read(options, "", &request, err));
    g_autoptr(itr_result) reference = NULL, result = NULL;
    g_auto(itr_image) image = {0};
    ITR_TRY(itr_frame_open(http, runs - 1, &result, err));
    if (runs == 2)
        ITR_TRY(itr_frame_open(http, 0, &reference, err));
    ITR_TRY(reference ? itr_map_subtract(result, reference, &request, &image, err)
                      : itr_map_make(result, &request, &image, NULL, err));
    g_autofree char *download = itr_download_path(http);
    if (download) {
        ITR_TRY(itr_image_write(&image, download, err));
        return itr_download_attach(download, answer, err);
    }
    describe(&image, answer);
    json_t *marks = json_array();
    json_object_set_new(answer, "marks", marks);
    return itr_list_marks(http, result, &image, marks, err);
}
