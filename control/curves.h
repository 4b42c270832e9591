/** Figures of a whole run over time, in live/curves.tsv: "mean(mean_charge/Fe)" and the like at
 *  each frame, and what the triggers watch at each of their tests. */
#ifndef ITR_CONTROL_CURVES_H
#define ITR_CONTROL_CURVES_H

#include "control/folder.h"

typedef struct {
    int64_t snapshot;
    double time; /* s */
    double value;
} itr_curve_point;

typedef struct {
    char *name;
    GArray *points; /* of itr_curve_point, in order of snapshot */
} itr_live_curve;

/** A list of itr_live_curve *, which owns them. It is empty if the run has left none. */
itr_status itr_curves_read(const char *directory, GPtrArray **curves, itr_error *err);

/** Add a row to `lines`, for itr_curves_append. */
void itr_curves_format(GString *lines, const char *name, itr_curve_point point);
itr_status itr_curves_append(const char *directory, const char *lines, itr_error *err);

#endif
