/** Spectra of counts, in the PHA files of OGIP memo 92-007. */
#ifndef ITR_ANALYSIS_OBSERVER_PHA_H
#define ITR_ANALYSIS_OBSERVER_PHA_H

#include "analysis/observer/response.h"

typedef struct {
    double *counts;  /* [channel of the response] */
    double exposure; /* s */
} itr_pha;

/** Read a file of type I. The caller frees the counts with g_free, even on failure. */
itr_status itr_pha_read(const char *path, const itr_response *response, itr_pha *pha,
                        itr_error *err);

/** Write a file of type I, with the notes as comments, replacing any old one. If the observer has
 *  no RMF, the response's matrix is written too, to `path` and then ITR_PHA_MATRIX. */
itr_status itr_pha_write(const double *counts, const itr_observer *observer,
                         const itr_response *response, const GPtrArray *notes, const char *path,
                         itr_error *err);
#define ITR_PHA_MATRIX ".rmf"

#endif
