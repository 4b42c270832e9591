/** The state of chosen tracers at every sample. */
#ifndef IONTRACE_TRACK_H
#define IONTRACE_TRACK_H

#include <iontrace/product.h>
#include <iontrace/run.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { ITR_MOST_TRACKS = 10000 };

/** Solve only the tracers with these tags, from the request's input and with its settings. Nothing
 *  is written. The arrays are "tag", "time", "temperature", "density" and the datasets of
 *  ionization, with a row for each sample of each tracer, in order of tag. On failure *out is NULL.
 */
itr_status itr_track(const itr_run_request *request, const int64_t *tags, size_t count,
                     itr_product **out, itr_error *err);

#ifdef __cplusplus
}
#endif
#endif
