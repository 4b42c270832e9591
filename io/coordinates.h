/** A simulation's coordinates, in FLASH's order, and Cartesian ones. */
#ifndef ITR_IO_COORDINATES_H
#define ITR_IO_COORDINATES_H

#include "io/geometry.h"

#include <iontrace/error.h>

enum { ITR_X, ITR_Y, ITR_Z, ITR_NO_AXIS = -1 };

/** What a tracer stands for in three dimensions. */
typedef enum {
    ITR_LUMP,
    ITR_RING,     /* around the z axis */
    ITR_SHELL,    /* around the origin */
    ITR_UNBOUNDED /* a rod, slab or tube, without a mass or a far side */
} itr_tracer_shape;

typedef struct {
    const itr_geometry *geometry;
    int dimensions;
    itr_tracer_shape shape;
    bool curved;                     /* if so, the first coordinate is a radius */
    int height, colatitude, azimuth; /* which coordinate each is, or ITR_NO_AXIS */
    const char *line;                /* the name of the axis in 1D */
} itr_coordinates;

itr_status itr_coordinates_of(const itr_geometry *geometry, int dimensions, itr_coordinates *out,
                              itr_error *err);

/** Whether its tracers are ITR_UNBOUNDED, so that their gas counts as 1 cm deep. */
bool itr_geometry_lacks_length(const itr_geometry *geometry, int dimensions);

/** Coordinates beyond the run's dimensions are zero, so rings lie in x-z and shells on x. */
void itr_to_cartesian(const itr_coordinates *coordinates, const double native[3], double place[3]);

/** Takes the azimuth in the turn that starts at the domain's edge. */
void itr_from_cartesian(const itr_coordinates *coordinates, const double place[3],
                        double native[3]);

/** The volume of a cell, divided by the product of its sides, which may be 0. Angles that the run
 *  lacks are whole, and lengths 1 cm. */
double itr_cell_weight(const itr_coordinates *coordinates, const double lower[3],
                       const double upper[3]);

/** The Cartesian form of a vector at a place, both in the simulation's coordinates. */
void itr_vector_to_cartesian(const itr_coordinates *coordinates, const double native[3],
                             const double components[3], double vector[3]);

#endif
