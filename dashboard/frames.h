/** The rows of one frame. */
#ifndef ITR_DASHBOARD_FRAMES_H
#define ITR_DASHBOARD_FRAMES_H

#include "dashboard/http_request.h"

/** As itr_result_read_rows, but as doubles whatever the dataset's type. */
itr_status itr_frame_rows(const itr_result *result, const itr_result_dataset *dataset, size_t first,
                          size_t count, double *rows, itr_error *err);

/** One tracer's value of a dataset without columns, or NaN if there is no such dataset. */
itr_status itr_frame_value(const itr_result *result, const char *name, size_t row, double *value,
                           itr_error *err);

/** The tracer of the argument "tag". */
itr_status itr_frame_find_tag(const itr_http_request *http, const itr_result *result, int64_t *tag,
                              size_t *row, itr_error *err);

/** Which tracers the frame's snapshot holds. Free *present with g_free, even on failure. */
itr_status itr_frame_presence(const itr_result *result, bool **present, itr_error *err);

/** Each tracer's mass of an element: its share if the result has no masses, and 0 if the tracer has
 *  left. Free *masses with g_free, even on failure. */
itr_status itr_frame_masses_of(const itr_result *result, int z, double **masses, itr_error *err);

#endif
