/** Choosing tracers by their values: "electron_temperature > 1e6 and di/Fe < 0". */
#ifndef ITR_ANALYSIS_VIEW_SELECTION_H
#define ITR_ANALYSIS_VIEW_SELECTION_H

#include "io/result_reader.h"

/** Make a flag for each tracer that the snapshot holds and that meets `where`, which may be NULL.
 *  The caller frees *chosen with g_free, even on failure. Fails if no tracer is chosen. */
itr_status itr_selection_read(const itr_result *result, const char *where, bool **chosen,
                              itr_error *err);

#endif
