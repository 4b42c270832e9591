#include "analysis/view/view.h"

#include <math.h>

enum { X = ITR_X, Y = ITR_Y, Z = ITR_Z, NONE = ITR_NO_AXIS };
enum { MOST_ZOOM = 1000000 }; /* positions have single precision */

static bool is_meridional(const itr_view *view)
{
    return view->dimensions == 2 && view->coordinates.shape == ITR_RING;
}

static bool is_revolved(const itr_view *view)
{
    return view->dimensions > view->coordinates.dimensions;
}

/* The z axis points up, as far as it can. */
static void orient(itr_view *view, itr_direction direction)
{
    if (direction.axis == ITR_OBLIQUE) {
        double theta = direction.inclination * G_PI / 180, phi = direction.azimuth * G_PI / 180;
        const double basis[3][3] = {{-sin(phi), cos(phi), 0},
                                    {-cos(theta) * cos(phi), -cos(theta) * sin(phi), sin(theta)},
                                    {sin(theta) * cos(phi), sin(theta) * sin(phi), cos(theta)}};
        memcpy(view->basis, basis, sizeof basis);
        view->axis[0] = view->axis[1] = view->axis[2] = NONE;
        return;
    }
    int normal = direction.axis != NONE                ? direction.axis
                 : view->coordinates.shape == ITR_RING ? Y
                                                       : Z;
    view->axis[0] = normal == X ? Y : X;
    view->axis[1] = normal == Z ? Y : Z;
    view->axis[2] = normal;
    for (int a = 0; a < 3; a++)
        view->basis[a][view->axis[a]] = 1;
}

itr_status itr_view_open(const itr_result *result, const itr_map_request *request, int dimensions,
                         bool native, itr_view *view, itr_error *err)
{
    *view = (itr_view){.request = request, .dimensions = native ? dimensions : 3};
    ITR_TRY(itr_error_in(result->path,
                         itr_coordinates_of(&result->geometry, dimensions, &view->coordinates, err),
                         err));
    itr_tracer_shape shape = view->coordinates.shape;
    if (!native && shape == ITR_UNBOUNDED)
        return itr_misuse(err,
                          "%s: is %dD %s, and only 3D, axisymmetric and spherical results are "
                          "sliced or projected",
                          result->path, dimensions, result->geometry.name);
    const double *centre = request->centre;
    if ((shape == ITR_RING || shape == ITR_SHELL) &&
        (centre[X] != 0 || centre[Y] != 0 || (shape == ITR_SHELL && centre[Z] != 0)))
        return itr_misuse(err, "%s: is symmetric about its %s, so the centre must be there",
                          result->path, shape == ITR_RING ? "z axis" : "origin");
    orient(view, request->direction);
    return ITR_OK;
}

static double dot(const double a[3], const double b[3])
{
    return a[X] * b[X] + a[Y] * b[Y] + a[Z] * b[Z];
}

void itr_view_turn(const itr_view *view, itr_map_tracers *tracers)
{
    static const double meridian[3][3] = {{1, 0, 0}, {0, 0, 1}};
    const double(*basis)[3] = is_revolved(view) ? meridian : view->basis;
    for (size_t t = 0; t < tracers->count; t++) {
        double native[3] = {0}, place[3];
        for (int a = 0; a < tracers->axes; a++)
            native[a] = tracers->position[a][t];
        itr_to_cartesian(&view->coordinates, native, place);
        for (int a = 0; a < 3; a++)
            place[a] -= view->request->centre[a];
        for (int a = 0; a < tracers->axes; a++)
            tracers->position[a][t] = dot(place, basis[a]);
    }
}

/* A view along y has x rightward and z upward, and so is seen from -y. */
void itr_view_toward(const itr_view *view, double toward[3])
{
    for (int a = 0; a < 3; a++)
        toward[a] = view->axis[2] == Y ? -view->basis[2][a] : view->basis[2][a];
}

void itr_view_velocity(const itr_view *view, const itr_map_tracers *places,
                       const itr_map_tracers *velocities, size_t tracer, double velocity[3])
{
    double place[3] = {0}, components[3] = {0};
    for (int a = 0; a < places->axes; a++)
        place[a] = places->position[a][tracer];
    for (int a = 0; a < velocities->axes; a++)
        components[a] = velocities->position[a][tracer];
    itr_vector_to_cartesian(&view->coordinates, place, components, velocity);
}

itr_extent itr_view_extent(const itr_view *view, const itr_map_tracers *tracers, const float *radii)
{
    itr_extent box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    bool revolved = is_revolved(view), rings = view->coordinates.shape == ITR_RING;
    for (int a = 0; a < view->dimensions; a++) {
        double rise = view->basis[a][Z], level = hypot(view->basis[a][X], view->basis[a][Y]);
        for (size_t t = 0; t < tracers->count; t++) {
            double at = !revolved ? tracers->position[a][t]
                        : rings   ? rise * tracers->position[1][t]
                                  : 0;
            double reach = revolved ? (rings ? level : 1) * fabs(tracers->position[0][t]) : 0;
            reach += radii ? radii[t] : 0;
            box.lower[a] = MIN(box.lower[a], at - reach);
            box.upper[a] = MAX(box.upper[a], at + reach);
        }
    }
    return box;
}

/* The simulation's coordinate that runs along one of the image's axes, if any does. */
static int coordinate_along(const itr_view *view, int a)
{
    const itr_coordinates *c = &view->coordinates;
    if (!c->curved || view->dimensions == 1 || (is_meridional(view) && c->height != NONE))
        return view->dimensions == 3 ? view->axis[a] : a;
    return view->axis[a] == Z ? c->height : NONE;
}

void itr_view_pad(const itr_view *view, size_t tracers, itr_extent *box)
{
    double longest = 0, farthest = 0;
    for (int a = 0; a < view->dimensions; a++) {
        longest = fmax(longest, box->upper[a] - box->lower[a]);
        farthest = fmax(farthest, fabs(box->upper[a]));
    }
    double spacing = longest * pow((double)tracers, -1.0 / view->coordinates.dimensions);
    double margin = longest * MOST_ZOOM > farthest
                        ? fmin(fmax(spacing, 0.03 * longest), 0.25 * longest)
                        : fmax(farthest, 1);
    const itr_geometry *domain = view->coordinates.geometry;
    for (int a = 0; a < view->dimensions; a++) {
        box->lower[a] -= margin;
        box->upper[a] += margin;
        int c = domain->has_domain ? coordinate_along(view, a) : NONE;
        if (c == NONE)
            continue;
        double centre = view->request->centre[view->axis[a]];
        double lower = fmax(box->lower[a], domain->lower[c] - centre);
        double upper = fmin(box->upper[a], domain->upper[c] - centre);
        if (lower < upper) {
            box->lower[a] = lower;
            box->upper[a] = upper;
        }
    }
    bool radial = view->coordinates.curved && (view->dimensions == 1 || is_meridional(view));
    if (radial && box->upper[0] > 0)
        box->lower[0] = fmax(box->lower[0], 0);
}

/* Of what runs right, up or out of the image. */
static const char *axis_name(const itr_view *view, int a)
{
    static const char *const straight[] = {"x", "y", "z"}, *const oblique[] = {"u", "v", "w"};
    if (view->dimensions == 1)
        return view->coordinates.line;
    if (a == 0 && is_meridional(view))
        return "R";
    return view->axis[a] == NONE ? oblique[a] : straight[view->axis[a]];
}

itr_status itr_view_zoom(const itr_view *view, int axes, itr_extent *box, itr_error *err)
{
    const double(*region)[2] = view->request->region;
    if (isnan(region[0][0]))
        return ITR_OK;
    if (isnan(region[1][0]) != (axes == 1))
        return itr_misuse(err, "the region of a %s needs %d lengths", axes == 1 ? "profile" : "map",
                          2 * axes);
    for (int a = 0; a < axes; a++) {
        double lower = box->lower[a], upper = box->upper[a];
        double magnification = (upper - lower) / (region[a][1] - region[a][0]);
        itr_unit unit = itr_length_unit(fmax(fabs(lower), fabs(upper)));
        if (region[a][0] >= upper || region[a][1] <= lower || magnification > MOST_ZOOM ||
            magnification < 1.0 / MOST_ZOOM)
            return itr_fail(err,
                            "the region misses the tracers, or is out of scale with them; they "
                            "span %.3g to %.3g %s in %s",
                            lower / unit.size, upper / unit.size, unit.name,
                            view->request->profile ? "radius" : axis_name(view, a));
        box->lower[a] = region[a][0];
        box->upper[a] = region[a][1];
    }
    return ITR_OK;
}

void itr_view_describe(const itr_view *view, itr_image *image)
{
    image->normal = axis_name(view, 2);
    image->oblique = view->axis[2] == NONE;
    image->inclination = view->request->direction.inclination;
    image->azimuth = view->request->direction.azimuth;
}

/* Pixels are square, so the shorter side is rounded to a whole number of them. */
itr_status itr_view_frame(const itr_view *view, itr_extent box, itr_image *image, itr_error *err)
{
    image->axes = MIN(view->dimensions, 2);
    ITR_TRY(itr_view_zoom(view, image->axes, &box, err));
    image->axis[1].pixels = 1;
    double pixel = 0;
    for (int a = 0; a < image->axes; a++)
        pixel = fmax(pixel, (box.upper[a] - box.lower[a]) / view->request->pixels);
    for (int a = 0; a < image->axes; a++) {
        double middle = (box.lower[a] + box.upper[a]) / 2;
        int count = MAX((int)lround((box.upper[a] - box.lower[a]) / pixel), 1);
        image->axis[a] = (itr_image_axis){axis_name(view, a), count, middle - count * pixel / 2,
                                          middle + count * pixel / 2};
    }
    if (view->dimensions == 3)
        itr_view_describe(view, image);
    return ITR_OK;
}

void itr_view_place(const itr_view *view, const itr_image *image, size_t pixel, double place[3])
{
    size_t columns = (size_t)image->axis[0].pixels;
    double right = itr_axis_centre(image->axis[0], pixel % columns);
    double up = itr_axis_centre(image->axis[1], pixel / columns);
    for (int c = 0; c < 3; c++)
        place[c] = right * view->basis[0][c] + up * view->basis[1][c] +
                   image->slice_at * view->basis[2][c];
}
