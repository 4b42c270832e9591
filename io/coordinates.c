#include "io/coordinates.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum { NONE = ITR_NO_AXIS };

static const struct {
    const char *name;
    int height, colatitude, azimuth;
    const char *line;
    itr_tracer_shape shape[3]; /* in 1D, 2D and 3D */
} systems[] = {
    {"cartesian", NONE, NONE, NONE, "x", {ITR_UNBOUNDED, ITR_UNBOUNDED, ITR_LUMP}},
    {"cylindrical", 1, NONE, 2, "R", {ITR_UNBOUNDED, ITR_RING, ITR_LUMP}},
    {"spherical", NONE, 1, 2, "r", {ITR_SHELL, ITR_RING, ITR_LUMP}},
    {"polar", 2, NONE, 1, "R", {ITR_UNBOUNDED, ITR_UNBOUNDED, ITR_LUMP}},
};

itr_status itr_coordinates_of(const itr_geometry *geometry, int dimensions, itr_coordinates *out,
                              itr_error *err)
{
    for (size_t s = 0; s < G_N_ELEMENTS(systems); s++)
        if (strcmp(systems[s].name, geometry->name) == 0) {
            *out = (itr_coordinates){.geometry = geometry,
                                     .dimensions = dimensions,
                                     .shape = systems[s].shape[dimensions - 1],
                                     .curved = systems[s].azimuth != NONE,
                                     .height = systems[s].height,
                                     .colatitude = systems[s].colatitude,
                                     .azimuth = systems[s].azimuth,
                                     .line = systems[s].line};
            return ITR_OK;
        }
    return itr_fail(err, "has the unknown geometry \"%s\"", geometry->name);
}

bool itr_geometry_lacks_length(const itr_geometry *geometry, int dimensions)
{
    itr_coordinates coordinates;
    return itr_coordinates_of(geometry, dimensions, &coordinates, &(itr_error){0}) == ITR_OK &&
           coordinates.shape == ITR_UNBOUNDED;
}

static bool has_angles(const itr_coordinates *c)
{
    return c->curved && c->dimensions > 1;
}

void itr_to_cartesian(const itr_coordinates *coordinates, const double native[3], double place[3])
{
    itr_vector_to_cartesian(coordinates, native,
                            has_angles(coordinates) ? (double[]){native[0], 0, 0} : native, place);
    if (has_angles(coordinates) && coordinates->height != NONE)
        place[ITR_Z] = native[coordinates->height];
}

void itr_vector_to_cartesian(const itr_coordinates *coordinates, const double native[3],
                             const double components[3], double vector[3])
{
    const itr_coordinates *c = coordinates;
    if (!has_angles(c)) {
        memcpy(vector, components, 3 * sizeof *vector);
        return;
    }
    double outward = components[0], around = components[c->azimuth];
    if (c->colatitude == NONE) {
        vector[ITR_Z] = components[c->height];
    } else {
        double theta = native[c->colatitude], south = components[c->colatitude];
        outward = components[0] * sin(theta) + south * cos(theta);
        vector[ITR_Z] = components[0] * cos(theta) - south * sin(theta);
    }
    double phi = native[c->azimuth];
    vector[ITR_X] = outward * cos(phi) - around * sin(phi);
    vector[ITR_Y] = outward * sin(phi) + around * cos(phi);
}

void itr_from_cartesian(const itr_coordinates *coordinates, const double place[3], double native[3])
{
    const itr_coordinates *c = coordinates;
    memcpy(native, place, 3 * sizeof *native);
    if (!has_angles(c))
        return;
    double radius = sqrt(place[ITR_X] * place[ITR_X] + place[ITR_Y] * place[ITR_Y]);
    double z = place[ITR_Z];
    bool spherical = c->colatitude != NONE;
    native[0] = spherical ? hypot(radius, z) : radius;
    native[spherical ? c->colatitude : c->height] = spherical ? atan2(radius, z) : z;
    double start = c->geometry->lower[c->azimuth];
    double turned = atan2(place[ITR_Y], place[ITR_X]) - start;
    native[c->azimuth] = start + turned - 2 * G_PI * floor(turned / (2 * G_PI));
}

double itr_cell_weight(const itr_coordinates *coordinates, const double lower[3],
                       const double upper[3])
{
    const itr_coordinates *c = coordinates;
    if (!c->curved)
        return 1;
    const double inner = fabs(lower[0]), outer = fabs(upper[0]);
    const double turn = c->azimuth < c->dimensions ? 1 : 2 * G_PI;
    if (c->colatitude == NONE)
        return (inner + outer) / 2 * turn;
    const double radial = (inner * inner + inner * outer + outer * outer) / 3;
    if (c->colatitude >= c->dimensions)
        return radial * 2 * turn;
    const double half = (upper[c->colatitude] - lower[c->colatitude]) / 2;
    return radial * (fabs(sin(lower[c->colatitude] + half)) * (half > 0 ? sin(half) / half : 1)) *
           turn;
}
