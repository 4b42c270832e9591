/** The tracers that go into a map. */
#ifndef ITR_ANALYSIS_VIEW_TRACERS_H
#define ITR_ANALYSIS_VIEW_TRACERS_H

#include "analysis/view/scale.h"
#include "io/result_reader.h"
#include "plot/image.h"

/** Owns its arrays, whose values are finite. `g_auto(itr_map_tracers) tracers = {0};` */
typedef struct {
    size_t count;
    int axes;
    double *position[3]; /* [axis][tracer] */
    /* In a plane, the value at the tracer. In a projection or profile, pixels are the sum of the
     * values over the sum of the divisors; or over their area, if `divisor` is NULL. */
    double *value, *divisor;
    double *mass; /* g, for a profile over the mass coordinate; or NULL */
    bool *grey;   /* those that do not count, but show where there is gas; or NULL */
    bool projected;
    bool lacking; /* some are grey for having none of the quantity's element */
    itr_scale_defaults usual_scale;
} itr_map_tracers;

void itr_map_tracers_clear(itr_map_tracers *tracers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(itr_map_tracers, itr_map_tracers_clear)

/** Read the tracers that are still in the domain, with positions in the simulation's coordinates,
 *  and give the image its labels. At least one tracer is read. */
itr_status itr_map_tracers_read(const itr_result *result, const itr_map_request *request,
                                itr_map_tracers *tracers, itr_image *image, itr_error *err);

/** Read a vector of every row, such as "velocity", into the positions of `vectors`. A message says
 *  what it is needed for. */
itr_status itr_vectors_read(const itr_result *result, const char *name, const char *purpose,
                            itr_map_tracers *vectors, itr_error *err);

#endif
