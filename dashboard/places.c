#include "dashboard/places.h"

#include "analysis/view/view.h"
#include "dashboard/health.h"
#include "dashboard/options.h"

#include <math.h>

enum { MARK_PIXELS = 5 };

/* Tracers as itr_view_turn leaves them. */
typedef struct {
    itr_settings *options;
    itr_map_request request;
    itr_view view;
    itr_map_tracers tracers;
    bool round;    /* they are rings or shells, and their first coordinate is a radius */
    bool revolved; /* and are seen in three dimensions */
} scene;

static void scene_clear(scene *self)
{
    itr_map_tracers_clear(&self->tracers);
    itr_settings_free(self->options);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(scene, scene_clear)

static itr_status scene_open(const itr_http_request *http, const itr_result *result, scene *self,
                             itr_error *err)
{
    ITR_TRY(itr_options_asked(http, itr_map_options, &self->options, err));
    ITR_TRY(itr_map_request_read(self->options, "", &self->request, err));
    itr_map_tracers *tracers = &self->tracers;
    *tracers =
        (itr_map_tracers){.count = result->tracers, .axes = itr_result_axes(result, "position")};
    if (tracers->axes == 0)
        return itr_fail(err, "%s: has no positions", result->path);
    ITR_TRY(itr_result_read_vector(result, "position", tracers->position, err));
    self->revolved = tracers->axes < 3 && self->request.direction.axis != ITR_NO_AXIS;
    ITR_TRY(
        itr_view_open(result, &self->request, tracers->axes, !self->revolved, &self->view, err));
    itr_view_turn(&self->view, tracers);
    self->round = self->revolved || self->view.coordinates.shape == ITR_RING;
    return ITR_OK;
}

/* A ring is shown where it reaches farthest to the right, and to the left. */
static double up_of(const scene *self, size_t tracer)
{
    double up = self->tracers.axes > 1 ? self->tracers.position[1][tracer] : 0;
    return self->revolved ? up * self->view.basis[1][ITR_Z] : up;
}

/* From right, up and depth to the coordinates that the tracers have. */
static void fold(const scene *self, double at[3])
{
    if (!self->revolved) {
        at[0] = self->round ? fabs(at[0]) : at[0];
        return;
    }
    double place[3] = {0};
    for (int a = 0; a < 3; a++)
        for (int c = 0; c < 3; c++)
            place[c] += at[a] * self->view.basis[a][c];
    double radius = hypot(place[ITR_X], place[ITR_Y]);
    at[0] = self->tracers.axes == 1 ? hypot(radius, place[ITR_Z]) : radius;
    at[1] = place[ITR_Z];
}

itr_status itr_find_nearest(const itr_http_request *http, const itr_result *result, size_t *row,
                            itr_error *err)
{
    g_auto(scene) self = {0};
    g_autofree bool *marked = NULL;
    ITR_TRY(scene_open(http, result, &self, err));
    ITR_TRY(itr_marked_asked(http, result, &marked, err));
    double at[3] = {0}, least = INFINITY;
    ITR_TRY(itr_argument_number(http, "right", &at[0], err));
    ITR_TRY(itr_argument_number_if_given(http, "up", &at[1], err));
    ITR_TRY(itr_argument_number_if_given(http, "depth", &at[2], err));
    fold(&self, at);
    int axes = MIN(self.tracers.axes, marked || !itr_argument(http, "depth", 0) ? 2 : 3);
    for (size_t t = 0; t < self.tracers.count; t++) {
        double squared = 0;
        for (int a = 0; a < axes; a++)
            squared += pow(self.tracers.position[a][t] - at[a], 2);
        if (squared < least && (!marked || marked[t])) {
            least = squared;
            *row = t;
        }
    }
    return isfinite(least) ? ITR_OK : itr_fail(err, "%s: no tracer is near", result->path);
}

json_t *itr_places_of(const itr_http_request *http, const itr_result *result, size_t row)
{
    g_auto(scene) self = {0};
    json_t *places = json_array();
    if (scene_open(http, result, &self, &(itr_error){0}) != ITR_OK)
        return places;
    for (int side = 1; side >= (self.round ? -1 : 1); side -= 2) /* Jansson drops a NaN's pair */
        json_array_append_new(
            places, json_pack("[ff]", side * self.tracers.position[0][row], up_of(&self, row)));
    return places;
}

itr_status itr_list_marks(const itr_http_request *http, const itr_result *result,
                          const itr_image *image, json_t *marks, itr_error *err)
{
    g_auto(scene) self = {0};
    g_autofree bool *marked = NULL;
    ITR_TRY(itr_marked_asked(http, result, &marked, err));
    if (!marked)
        return ITR_OK;
    ITR_TRY(scene_open(http, result, &self, err));
    g_autofree bool *taken = g_new0(bool, itr_image_size(image));
    const itr_image_axis *axis = image->axis;
    for (size_t t = 0; t < self.tracers.count; t++)
        for (int side = 1; marked[t] && side >= (self.round ? -1 : 1); side -= 2) {
            double right = side * self.tracers.position[0][t], up = up_of(&self, t);
            double column = (right - axis[0].lower) / itr_axis_step(axis[0]);
            double row = image->axes > 1 ? (up - axis[1].lower) / itr_axis_step(axis[1]) : 0;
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
