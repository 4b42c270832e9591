/** A result in the forms that other programs read. */
#ifndef ITR_ANALYSIS_EXPORT_EXPORT_H
#define ITR_ANALYSIS_EXPORT_EXPORT_H

#include "io/result_reader.h"

#include <iontrace/elements.h>

typedef struct {
    const itr_result *result;
    const bool *chosen;       /* [tracer] */
    itr_element_set elements; /* the datasets of others are left out */
    int copies;               /* particles for each ring or shell; 0 for the format's default */
} itr_export;

/** Whether the export takes a dataset. */
bool itr_export_takes(const itr_export *what, const itr_result_dataset *dataset);

/** These replace any old file. */
itr_status itr_export_csv(const itr_export *what, const char *path, itr_error *err);
itr_status itr_export_yt(const itr_export *what, const char *path, itr_error *err);
itr_status itr_export_gadget(const itr_export *what, const char *path, itr_error *err);

/** The arrays go into a second file, whose name is `path` and then ITR_XDMF_ARRAYS. */
itr_status itr_export_xdmf(const itr_export *what, const char *path, itr_error *err);
#define ITR_XDMF_ARRAYS ".h5"

#endif
