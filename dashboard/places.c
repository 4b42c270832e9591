#include "dashboard/places.h"

#include "analysis/view/view.h"
#include "dashboard/health.h"

#include <math.h>

enum { MARK_PIXELS = 5 };

/* With a mark, the other tracers have no place. */
static itr_status place_tracers(const itr_http_request *http, const itr_result *result,
                                itr_map_tracers *tracers, bool *mirrored, itr_error *err)
{
    const itr_result_dataset *position = itr_result_find(result, "position");
    if (!position || position->columns < 1 || position->columns > 3)
        return itr_fail(err, "%s: has no positions", result->path);
    *tracers = (itr_map_tracers){.count = result->tracers, .axes = position->columns};
    g_autofree bool *marked = NULL;
    ITR_TRY(itr_marked_asked(http, result, &marked, err));
    for (int a = 0; a < tracers->axes; a++) {
        tracers->position[a] = g_new(double, result->tracers);
        ITR_TRY(itr_result_read(result, position, a, tracers->position[a], err));
        for (size_t t = 0; marked && t < result->tracers; t++)
            tracers->position[a][t] = marked[t] ? tracers->position[a][t] : NAN;
    }
    g_autoptr(itr_settings) options = itr_options_create(itr_map_options);
    itr_map_request request;
    ITR_TRY(itr_arguments_apply(http, (const char *[]){"slice", "project", NULL}, options, err));
    ITR_TRY(itr_map_request_read(options, "", &request, err));
    if (request.direction.axis >= 0 && tracers->axes < 3)
        return itr_misuse(err, "tracers are picked and marked in the simulation's own plane");
    itr_view view;
    ITR_TRY(itr_view_open(result, &request, tracers->axes, true, &view, err));
    itr_view_turn(&view, tracers);
    *mirrored = view.coordinates.shape == ITR_RING;
    return ITR_OK;
}

itr_status itr_find_nearest(const itr_http_request *http, const itr_result *result, size_t *row,
                            itr_error *err)
{
    g_auto(itr_map_tracers) tracers = {0};
    bool mirrored;
    ITR_TRY(place_tracers(http, result, &tracers, &mirrored, err));
    const char *const names[] = {"right", "up", "depth"};
    int axes = MIN(tracers.axes, itr_argument(http, "mark", 0) ? 2 : 3);
    double at[3] = {0}, least = INFINITY;
    for (int a = 0; a < axes; a++)
        ITR_TRY(itr_argument_number(http, names[a], &at[a], err));
    at[0] = mirrored ? fabs(at[0]) : at[0];
    for (size_t t = 0; t < tracers.count; t++) {
        double squared = 0;
        for (int a = 0; a < axes; a++)
            squared += pow(tracers.position[a][t] - at[a], 2);
        if (squared < least) {
            least = squared;
            *row = t;
        }
    }
    return isfinite(least) ? ITR_OK : itr_fail(err, "%s: no tracer is near", result->path);
}

json_t *itr_place_of(const itr_http_request *http, const itr_result *result, size_t row)
{
    g_auto(itr_map_tracers) tracers = {0};
    bool mirrored;
    if (place_tracers(http, result, &tracers, &mirrored, &(itr_error){0}) != ITR_OK)
        return NULL;
    return json_pack("[ff]", tracers.position[0][row],
                     tracers.axes > 1 ? tracers.position[1][row] : 0);
}

itr_status itr_list_marks(const itr_http_request *http, const itr_result *result,
                          const itr_image *image, json_t *marks, itr_error *err)
{
    g_auto(itr_map_tracers) tracers = {0};
    bool mirrored;
    ITR_TRY(place_tracers(http, result, &tracers, &mirrored, err));
    g_autofree bool *taken = g_new0(bool, itr_image_size(image));
    const itr_image_axis *axis = image->axis;
    bool plane = image->axes > 1 && tracers.axes > 1;
    for (size_t t = 0; t < tracers.count; t++)
        for (int side = 1; side >= (mirrored ? -1 : 1); side -= 2) {
            double right = side * tracers.position[0][t], up = plane ? tracers.position[1][t] : 0;
            double column = (right - axis[0].lower) / itr_axis_step(axis[0]);
            double row = plane ? (up - axis[1].lower) / itr_axis_step(axis[1]) : 0;
            if (!(column >= 0 && column < axis[0].pixels && row >= 0 && row < axis[1].pixels))
                continue;
            size_t cell = (size_t)(row / MARK_PIXELS) * (size_t)axis[0].pixels +
                          (size_t)(column / MARK_PIXELS);
            if (!taken[cell])
                json_array_append_new(marks, json_pack("[ff]", right, up));
            taken[cell] = true;
        }
    return ITR_OK;
}
