/** The gas at a place, in the coordinates in which tracers move. Private to this folder. */
#ifndef ITR_MAPPER_TRACING_SAMPLE_H
#define ITR_MAPPER_TRACING_SAMPLE_H

#include "mapper/tracing/flow.h"

/* Gas moves in straight lines unless it is pushed, so paths are found in Cartesian coordinates. A
 * mesh without angles has such coordinates already. */
typedef struct {
    double x[3];
} vector;

typedef struct {
    vector place, velocity;
    double native[3];
    itr_gas gas;
    bool outside; /* the place was asked for beyond an open boundary */
} sample;

static inline vector plus(vector a, double factor, vector b)
{
    return (vector){{a.x[0] + factor * b.x[0], a.x[1] + factor * b.x[1], a.x[2] + factor * b.x[2]}};
}

static inline double dot(vector a, vector b)
{
    return a.x[0] * b.x[0] + a.x[1] * b.x[1] + a.x[2] * b.x[2];
}

static inline bool has_angles(const itr_coordinates *coordinates)
{
    return coordinates->curved && coordinates->dimensions > 1 + (coordinates->height == 1);
}

static inline vector velocity_of(const itr_coordinates *coordinates, const double native[3],
                                 const itr_gas *gas)
{
    const float *own = gas->velocity;
    if (!has_angles(coordinates))
        return (vector){{own[0], own[1], own[2]}};
    vector velocity;
    itr_vector_to_cartesian(coordinates, native, (double[]){own[0], own[1], own[2]}, velocity.x);
    return velocity;
}

static inline sample sample_at(itr_probe *probe, vector place)
{
    const itr_coordinates *coordinates = &probe->flow->coordinates;
    double native[3] = {place.x[0], place.x[1], place.x[2]};
    if (has_angles(coordinates))
        itr_from_cartesian(coordinates, (double[]){place.x[0], place.x[1], place.x[2]}, native);
    const bool outside = itr_flow_confine(probe->flow, native);
    const itr_gas gas = itr_probe_gas(probe, native);
    return (sample){place,
                    velocity_of(coordinates, native, &gas),
                    {native[0], native[1], native[2]},
                    gas,
                    outside};
}

#endif
