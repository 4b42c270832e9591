/** Lines for charts, and those over time that a run's files and its FLASH input hold. */
#ifndef ITR_DASHBOARD_SERIES_H
#define ITR_DASHBOARD_SERIES_H

#include "dashboard/http_request.h"

typedef struct {
    char *name;
    GArray *x, *y; /* of doubles; x rises, and times are in s */
} itr_series;

/** An empty list of itr_series *, which owns them. */
GPtrArray *itr_series_list(void);

itr_series *itr_series_add(GPtrArray *all, const char *name);

/** An earlier x is a restart, which supersedes the points from there on. */
void itr_series_append(itr_series *series, double x, double y);

/** The one of this name that has points, or NULL. */
const itr_series *itr_series_find(const GPtrArray *all, const char *name);

/** The value at x, if a point lies within `reach` of it, and otherwise NaN. It is linear between
 *  points. */
double itr_series_near(const itr_series *series, double x, double reach);

/** {"x", "y"} between two ends, and a point beyond each. Of more than `most` points it keeps the
 *  least and the greatest of each stretch, so that spikes stay. */
json_t *itr_series_to_json(const itr_series *series, const double ends[2], double most);

/** Add the curves of the `index`th run. */
itr_status itr_series_read(const itr_http_request *http, size_t index, GPtrArray *all,
                           itr_error *err);

#endif
