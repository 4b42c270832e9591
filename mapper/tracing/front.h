/** Times the shock that a tracer met between two dumps, from where its front is in each. */
#ifndef ITR_MAPPER_TRACING_FRONT_H
#define ITR_MAPPER_TRACING_FRONT_H

#include "mapper/tracing/sample.h"
#include "mapper/tracing/step.h"

/** Whether K = T / density^(2/3) has grown by more than a factor. */
static inline bool itr_entropy_grows(const itr_gas *before, const itr_gas *after, double factor)
{
    const double warming = after->temperature / (factor * before->temperature);
    const double thinning = before->density / after->density;
    return warming * warming * warming * thinning * thinning > 1;
}

/** A small rise of K counts, since the earlier dump may show the tracer halfway through the front.
 *  Gas that expands on a temperature floor has one too, but neither warms nor is compressed. */
static inline bool itr_front_may_have_passed(const itr_gas *before, const itr_gas *after)
{
    return (after->temperature > 1.05f * before->temperature || after->density > before->density) &&
           itr_entropy_grows(before, after, 1.1);
}

/** Returns the share of the interval that follows the shock, and moves `start` to suit it. If there
 *  is no strong front that moves, it leaves that alone and gives NaN. */
double itr_front_time(itr_stepper *stepper, sample *start, const sample *end);

#endif
