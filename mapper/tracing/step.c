#include "mapper/tracing/step.h"

#include "mapper/tracing/front.h"
#include "mapper/tracing/selection.h"

#include <math.h>

enum { MOST_ITERATIONS = 24 };

/* Of the distance that the tracer moves. */
static const double TOLERANCE = 2e-3;

static sample sample_of(const itr_coordinates *coordinates, const itr_path_point *point)
{
    const float *at = point->position;
    const double native[] = {at[0], at[1], at[2]};
    const vector velocity = velocity_of(coordinates, native, &point->gas);
    if (!has_angles(coordinates))
        return (sample){
            {{at[0], at[1], at[2]}}, velocity, {at[0], at[1], at[2]}, point->gas, false};
    vector place;
    itr_to_cartesian(coordinates, native, place.x);
    return (sample){place, velocity, {at[0], at[1], at[2]}, point->gas, false};
}

/* Solve x0 = x1 - dt (v1 + v0(x0)) / 2, from the place that coasting gives. Each correction is
 * scaled by the secant of the one before, since in an early dump v0 may vary very steeply. */
static sample find_origin(itr_stepper *stepper, const sample *end)
{
    const double dt = stepper->duration;
    const vector target = plus(end->place, -dt / 2, end->velocity);
    vector place = plus(end->place, -dt, end->velocity), last_place = place, last_miss = {0};
    sample best = {0};
    double least = INFINITY, damping = 0.7;
    for (int i = 0; i < MOST_ITERATIONS; i++) {
        const sample start = sample_at(&stepper->earlier, place);
        const vector miss = plus(plus(place, -1, target), dt / 2, start.velocity);
        const vector path = plus(end->place, -1, place), moved = plus(place, -1, last_place);
        if (i == 0 || dot(miss, miss) < least) {
            least = dot(miss, miss);
            best = start;
        }
        if (least <= TOLERANCE * TOLERANCE * dot(path, path) + 1e-14 * dot(place, place))
            break;
        const double slope = dot(plus(miss, -1, last_miss), moved);
        if (i > 0)
            damping = slope > 0 ? fmin(dot(moved, moved) / slope, 1.5) : 1;
        last_place = place;
        last_miss = miss;
        place = plus(place, -damping, miss);
    }
    return best;
}

static bool is_on_open_boundary(const itr_flow *flow, const float position[3])
{
    const itr_mesh_layout *layout = flow->layout;
    bool is_on = false;
    for (int axis = 0; axis < layout->dimensions; axis++)
        is_on |= (position[axis] <= (float)layout->geometry.lower[axis] &&
                  layout->boundary[axis][0] == ITR_OPEN_FACE) ||
                 (position[axis] >= (float)layout->geometry.upper[axis] &&
                  layout->boundary[axis][1] == ITR_OPEN_FACE);
    return is_on;
}

static bool is_near(double value, double other, double tolerance)
{
    return fabs(value - other) <= tolerance * fabs(other);
}

/* A steady source: the gas stays as it is, and hardly moves, although it flows apart so fast that
 * it should have thinned many times. */
static bool is_in_source(itr_stepper *stepper, const sample *start, const sample *end)
{
    const double least_growth = 2; /* of ln(volume) */
    if (!is_near(start->gas.density, end->gas.density, 0.3) ||
        dot(end->velocity, end->velocity) == 0)
        return false;
    double width[3];
    itr_probe_cell(&stepper->earlier, start->native, width);
    const vector path = plus(end->place, -1, start->place);
    if (dot(path, path) > width[0] * width[0])
        return false;
    const itr_gas later = itr_probe_gas(&stepper->later, start->native);
    if (!is_near(later.density, start->gas.density, 0.01) ||
        !is_near(later.temperature, start->gas.temperature, 0.01))
        return false;
    double divergence = 0;
    for (int axis = 0; axis < 3; axis++) {
        vector step = {0};
        step.x[axis] = width[0] / 2;
        divergence += (sample_at(&stepper->earlier, plus(start->place, 1, step)).velocity.x[axis] -
                       start->velocity.x[axis]) /
                      step.x[axis];
    }
    return divergence * stepper->duration > least_growth;
}

/* A tracer's first temperature sets its ions. At the edge of an explosion's set-up, interpolation
 * gives temperatures that no gas had, so there the cell's own values count. */
static itr_gas first_gas(itr_probe *probe, const sample *start)
{
    const float contrast = 3, temperature = start->gas.temperature;
    const int64_t index = itr_probe_cell(probe, start->native, (double[3]){0});
    const itr_gas cell = itr_flow_cell(probe->flow, index, start->native);
    return temperature > contrast * cell.temperature || cell.temperature > contrast * temperature
               ? cell
               : start->gas;
}

float itr_step_back(itr_stepper *stepper, itr_path_point *point)
{
    const itr_flow *later = stepper->later.flow;
    if (isnan(point->gas.temperature))
        return NAN;
    const sample end = sample_of(&later->coordinates, point);
    sample start = find_origin(stepper, &end);
    if ((start.outside && is_on_open_boundary(later, point->position)) ||
        is_in_source(stepper, &start, &end) ||
        (stepper->source &&
         itr_selection_holds(stepper->source, &later->coordinates, end.native, &end.gas))) {
        point->gas.temperature = NAN;
        return NAN;
    }
    const double share = itr_front_may_have_passed(&start.gas, &end.gas)
                             ? itr_front_time(stepper, &start, &end)
                             : NAN;
    point->gas = stepper->reaches_first ? first_gas(&stepper->earlier, &start) : start.gas;
    for (int axis = 0; axis < later->layout->dimensions; axis++)
        point->position[axis] = (float)start.native[axis];
    return (float)share;
}
