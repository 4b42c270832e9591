/** The coordinates of a simulation, which results carry from the input to the maps. */
#ifndef ITR_IO_GEOMETRY_H
#define ITR_IO_GEOMETRY_H

#include <stdbool.h>
#include <string.h>

typedef struct {
    char name[16]; /* "cartesian", "cylindrical", "spherical" or "polar", with FLASH's axes */
    bool has_domain;
    bool is_assumed;           /* neither the input nor the settings give the name */
    double lower[3], upper[3]; /* cm or radians */
} itr_geometry;

static inline bool itr_geometry_is_angle(const itr_geometry *geometry, int axis)
{
    return (axis == 1 && strcmp(geometry->name, "polar") == 0) ||
           (axis == 2 && strcmp(geometry->name, "cylindrical") == 0) ||
           (axis >= 1 && strcmp(geometry->name, "spherical") == 0);
}

#endif
