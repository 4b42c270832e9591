/** How far the paths can be trusted. Some tracers have two copies after the others in the file of
 *  paths: one is traced like them, and one through every second dump. */
#ifndef ITR_MAPPER_TRACING_TRUST_H
#define ITR_MAPPER_TRACING_TRUST_H

#include "io/mesh/run.h"

/** The dump that a path goes back to from this one, if it takes only one in `stride`. */
static inline int64_t itr_dump_before(int64_t dump, int stride)
{
    return MAX(dump - stride, 0);
}

/** Collective; ranks agree on the outcome. Report how the ionization ages of this rank's copies
 *  differ, and where they start. */
itr_status itr_trust_report(const itr_input *input, itr_rows fine, itr_rows coarse, itr_error *err);

#endif
