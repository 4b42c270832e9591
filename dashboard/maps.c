/* Maps of one run, or of several on one grid and one colour scale. */
#include "analysis/map/map.h"
#include "dashboard/answers.h"
#include "dashboard/charts.h"
#include "dashboard/places.h"
#include "plot/formats.h"

#include <math.h>

enum { PIXELS = 500, PROFILE_PIXELS = 1000, PROFILE_POINTS = 260, PROFILE_DECADES = 12 };

typedef struct {
    size_t count;
    itr_result *result[ITR_MOST_COMPARED];
    itr_image image[ITR_MOST_COMPARED];
} gallery;

static void gallery_clear(gallery *all)
{
    for (size_t r = 0; r < G_N_ELEMENTS(all->image); r++) {
        itr_result_close(all->result[r]);
        itr_image_clear(&all->image[r]);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gallery, gallery_clear)

static itr_status make_all(const itr_http_request *http, bool profile, gallery *all, itr_error *err)
{
    const char *const names[] = {"quantity", "project", "slice", "region",
                                 "range",    "scale",   "where", NULL};
    g_autoptr(itr_settings) options = itr_options_create(itr_map_options);
    itr_map_request request;
    ITR_TRY(itr_arguments_apply(http, names, options, err));
    ITR_TRY(itr_option_set(options, "profile", profile ? "yes" : "no", err));
    ITR_TRY(itr_map_request_read(options, "", &request, err));
    request.pixels = profile ? PROFILE_PIXELS : PIXELS;
    ITR_TRY(itr_runs_named(http, &all->count, err));
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (size_t r = 0; r < all->count; r++) {
        ITR_TRY(itr_frame_open(http, r, &all->result[r], err));
        g_ptr_array_add(paths, all->result[r]->path);
    }
    if (all->count > 1 && !profile)
        ITR_TRY(itr_map_unify(paths, &request, err));
    for (size_t r = 0; r < all->count; r++)
        ITR_TRY(itr_map_make(all->result[r], &request, &all->image[r], NULL, err));
    return ITR_OK;
}

/* With what the page needs to turn a place in the picture into one in the gas. */
static itr_status add_picture(const itr_http_request *http, const gallery *all, size_t run,
                              json_t *maps, itr_error *err)
{
    const itr_image *image = &all->image[run];
    g_autoptr(GByteArray) png = g_byte_array_new();
    ITR_TRY(itr_image_encode_png(image, png, err));
    double box[4];
    itr_image_plot_box(image, box);
    json_t *region = json_array(), *marks = json_array();
    for (int a = 0; a < image->axes; a++)
        json_array_append_new(region,
                              json_pack("[ff]", image->axis[a].lower, image->axis[a].upper));
    json_array_append_new(
        maps, json_pack("{si so so so s[ffff] s[oo] sb sb so so}", "run", (int)run, "picture",
                        itr_json_png(png->data, png->len), "label", itr_json_text(image->label),
                        "region", region, "box", box[0], box[1], box[2], box[3], "range",
                        itr_json_number(image->scale.low), itr_json_number(image->scale.high),
                        "logarithmic", image->scale.logarithmic, "projected", image->projected,
                        "depth", itr_json_number(image->slice_at), "marks", marks));
    return itr_argument(http, "mark", 0) ? itr_list_marks(http, all->result[run], image, marks, err)
                                         : ITR_OK;
}

/* Raises *largest to the size of the largest difference that is shown. */
static itr_status subtract(itr_image *image, const itr_image *first, double *largest,
                           itr_error *err)
{
    if (image->axes != first->axes || itr_image_size(image) != itr_image_size(first))
        return itr_fail(err, "maps of runs with unlike dimensions have no difference");
    for (size_t p = 0; p < itr_image_size(image); p++) {
        image->value[p] -= first->value[p];
        if (image->grey && !isnan(image->value[p]))
            image->grey[p] &= first->grey && first->grey[p];
        if (!image->grey || !image->grey[p])
            *largest = fmax(*largest, fabs(image->value[p]));
    }
    image->low_meaning = image->high_meaning = NULL;
    g_autofree char *label = image->label;
    image->label = g_strconcat("difference in ", label, NULL);
    return ITR_OK;
}

static itr_status draw_differences(const itr_http_request *http, gallery *all, json_t *maps,
                                   itr_error *err)
{
    if (all->count < 2)
        return itr_misuse(err, "a difference takes two runs or more");
    double largest = 0;
    for (size_t r = 1; r < all->count; r++)
        ITR_TRY(subtract(&all->image[r], &all->image[0], &largest, err));
    const double end = largest > 0 ? largest : 1;
    for (size_t r = 1; r < all->count; r++) {
        all->image[r].scale = (itr_colour_scale){-end, end, .diverging = true};
        ITR_TRY(add_picture(http, all, r, maps, err));
    }
    return ITR_OK;
}

static itr_status draw_profiles(const itr_http_request *http, const gallery *all, json_t *answer,
                                itr_error *err)
{
    const itr_image *first = &all->image[0];
    g_autofree char *up =
        g_strdup_printf(*first->units ? "%s (%s)" : "%s%s", first->label, first->units);
    itr_plot plot = {.x_name = first->axis[0].name,
                     .y_name = up,
                     .x_unit = itr_image_length_unit(first),
                     .ends = {INFINITY, -INFINITY},
                     .decades = first->scale.logarithmic ? PROFILE_DECADES : 0,
                     .height = PROFILE_POINTS,
                     .runs = all->count};
    g_autoptr(GPtrArray) profiles = itr_series_list();
    for (size_t r = 0; r < all->count; r++) {
        const itr_image *image = &all->image[r];
        itr_series *profile = itr_series_add(profiles, "");
        for (size_t p = 0; p < itr_image_size(image); p++)
            itr_series_append(profile, itr_axis_centre(image->axis[0], p), image->value[p]);
        plot.series[r] = profile;
        plot.ends[0] = fmin(plot.ends[0], image->axis[0].lower);
        plot.ends[1] = fmax(plot.ends[1], image->axis[0].upper);
    }
    ITR_TRY(itr_zoom_asked(http, plot.ends, err));
    json_t *charts = json_array();
    json_object_set_new(answer, "charts", charts);
    return itr_plot_draw(&plot, charts, err);
}

itr_status itr_answer_map(const itr_http_request *http, json_t *answer, itr_error *err)
{
    const char *show = itr_argument(http, "show", 0);
    bool profiles = g_strcmp0(show, "profiles") == 0;
    if (show && !profiles && !g_str_equal(show, "difference"))
        return itr_misuse(err, "show: must be profiles or difference, not \"%s\"", show);
    g_auto(gallery) all = {0};
    ITR_TRY(make_all(http, profiles, &all, err));
    if (profiles)
        return draw_profiles(http, &all, answer, err);
    json_t *maps = json_array();
    json_object_set_new(answer, "maps", maps);
    if (show)
        return draw_differences(http, &all, maps, err);
    for (size_t r = 0; r < all.count; r++)
        ITR_TRY(add_picture(http, &all, r, maps, err));
    return ITR_OK;
}
