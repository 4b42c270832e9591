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

/** Linear between points, of which there is at least one, and NaN outside them. */
double itr_series_at(const itr_series *series, double x);

/** Add the curves of the `index`th run. */
itr_status itr_series_read(const itr_http_request *http, size_t index, GPtrArray *all,
                           itr_error *err);

#endif
