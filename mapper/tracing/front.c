/* Along the front's normal, the gas between the tracer and the front was swept up after the tracer.
 * Its column density, over that of all the gas swept up in the interval, is the share that follows
 * the shock. Mass is conserved however the hydro code smears the front. */
#include "mapper/tracing/front.h"

#include <math.h>

enum {
    MOST_STEPS_AHEAD = 64,
    MOST_STEPS_BEHIND = 256,
    STEPS_IN_PUSH = 16, /* at most, in the distance by which the shock moves the tracer */
    STEPS_TO_CLEAR = 5  /* of half a cell, from a front to undisturbed gas */
};

/* Shares of the peak pressure. Gas with less than the first is untouched, and a front with more
 * than the second ahead of it is too weak. The front lies at the third: a smeared shock heats gas
 * before it compresses it fourfold. */
static const double UNTOUCHED = 0.05, WEAKEST = 0.2, FRONT = 0.25;

/* Of a cell: a front that moves less cannot be timed. */
static const double LEAST_SWEPT = 0.25;

typedef struct {
    vector normal; /* the way that the front moves */
    double width;  /* of a cell along it */
    double step;
} ray;

typedef struct {
    double distance; /* from the tracer */
    double column;   /* g/cm^2 on the way */
    sample peak, ahead;
} front;

static double pressure_of(const sample *at)
{
    return (double)at->gas.density * at->gas.temperature;
}

static sample along(itr_probe *probe, const sample *from, const ray *line, double steps)
{
    return sample_at(probe, plus(from->place, steps * line->step, line->normal));
}

static vector fall_of_pressure(itr_probe *probe, const sample *at, double step)
{
    vector fall;
    for (int axis = 0; axis < 3; axis++) {
        ray line = {.step = step};
        line.normal.x[axis] = 1;
        const sample before = along(probe, at, &line, -1), after = along(probe, at, &line, 1);
        fall.x[axis] = pressure_of(&before) - pressure_of(&after);
    }
    return fall;
}

/* A shock pushes gas along its normal. A tracer that starts within the front has had much of that
 * push already, but there the pressure shows the way. */
static bool aim(itr_stepper *stepper, const sample *start, const sample *end, ray *line)
{
    const itr_coordinates *coordinates = &stepper->later.flow->coordinates;
    double width[3];
    itr_probe_cell(&stepper->later, end->native, width);
    const vector push = plus(end->velocity, -1, start->velocity);
    const vector way = itr_entropy_grows(&start->gas, &end->gas, 3)
                           ? push
                           : fall_of_pressure(&stepper->earlier, start, width[0] / 2);
    if (!(dot(way, way) > 0))
        return false;
    *line = (ray){.normal = plus((vector){{0}}, 1 / sqrt(dot(way, way)), way)};
    for (int axis = 0; axis < coordinates->dimensions; axis++) {
        itr_gas unit = {0};
        unit.velocity[axis] = 1;
        line->width =
            hypot(line->width,
                  width[axis] * dot(line->normal, velocity_of(coordinates, end->native, &unit)));
    }
    line->step = fmax(line->width / 2, sqrt(dot(push, push)) * stepper->duration / STEPS_IN_PUSH);
    return line->width > 0;
}

static bool find_ahead(itr_probe *probe, const sample *from, const ray *line, front *found)
{
    *found = (front){.peak = *from};
    sample last = *from;
    for (int i = 1; i <= MOST_STEPS_AHEAD; i++) {
        const sample next = along(probe, from, line, i);
        const double level = FRONT * pressure_of(&found->peak);
        const bool crosses = pressure_of(&next) < level;
        const double part =
            crosses ? (pressure_of(&last) - level) / (pressure_of(&last) - pressure_of(&next)) : 1;
        found->distance += part * line->step;
        found->column += part * line->step *
                         (last.gas.density + part / 2 * (next.gas.density - last.gas.density));
        if (crosses) {
            found->ahead = along(probe, from, line, i + STEPS_TO_CLEAR);
            return pressure_of(&found->ahead) < WEAKEST * pressure_of(&found->peak) &&
                   dot(plus(found->peak.velocity, -1, found->ahead.velocity), line->normal) > 0;
        }
        if (pressure_of(&next) > pressure_of(&found->peak))
            found->peak = next;
        last = next;
    }
    return false;
}

/* Its distance is 0 if the tracer is past the front already. */
static bool find_behind(itr_probe *probe, const sample *from, const ray *line, double level,
                        front *found)
{
    *found = (front){.peak = *from};
    for (int i = 1; i <= MOST_STEPS_BEHIND; i++) {
        const sample next = along(probe, from, line, -i);
        const double here = pressure_of(&found->peak), there = pressure_of(&next);
        if (here >= level && there <= here)
            return true;
        if (here < level && there >= level)
            found->distance = (i - (there - level) / (there - here)) * line->step;
        found->peak = next;
    }
    return false;
}

double itr_front_time(itr_stepper *stepper, sample *start, const sample *end)
{
    ray line;
    front now, then;
    if (!aim(stepper, start, end, &line) || !find_ahead(&stepper->later, end, &line, &now) ||
        !find_behind(&stepper->earlier, start, &line, FRONT * pressure_of(&now.peak), &then))
        return NAN;
    const double dt = stepper->duration;
    const sample ahead =
        pressure_of(start) < UNTOUCHED * pressure_of(&now.peak) ? *start : now.ahead;
    const double pushed =
        dot(plus(plus(end->place, -1, start->place), -dt, ahead.velocity), line.normal);
    const double swept = then.distance + pushed + now.distance;
    if (swept < LEAST_SWEPT * line.width)
        return NAN;
    if (now.column > 2 * ahead.gas.density * (swept + line.width)) /* it was shocked long before */
        return NAN;
    const double share = fmin(now.column / (ahead.gas.density * swept), 1);

    /* Behind the front, the tracer's velocity goes from the peak of that time to its own. */
    const bool in_front =
        pressure_of(end) == pressure_of(&now.peak) && now.distance < 1.5 * line.width;
    const vector slowing = plus(then.peak.velocity, -1, now.peak.velocity);
    const vector peak =
        plus(now.peak.velocity, !in_front && dot(slowing, line.normal) > 0 ? share : 0, slowing);
    const vector shocked =
        plus(plus(end->place, -share * dt / 2, end->velocity), -share * dt / 2, peak);
    *start = sample_at(&stepper->earlier, plus(shocked, -(1 - share) * dt, ahead.velocity));

    /* The solver gives all of the share the later sample's values. So it is lengthened if the gas
     * has been denser since the shock, and shortened if its pressure is still rising. */
    if (!in_front)
        return fmin(share * fmax(now.column / now.distance / end->gas.density, 1), 1);
    const sample behind = along(&stepper->later, end, &line, -line.width / line.step);
    return share * sqrt(fmin(pressure_of(end) / pressure_of(&behind), 1));
}
