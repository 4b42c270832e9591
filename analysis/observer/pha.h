/** Spectra of counts, in the PHA files of OGIP memo 92-007. */
#ifndef ITR_ANALYSIS_OBSERVER_PHA_H
#define ITR_ANALYSIS_OBSERVER_PHA_H

#include "analysis/observer/response.h"

typedef struct {
    double *counts, *variance; /* [channel of the response]; counts are NaN in a bad one */
    double exposure;           /* s */
} itr_pha;

/** Read a file of type I, less the background that it names, and for an AREASCAL of 1. The caller
 *  clears it, even on failure. */
itr_status itr_pha_read(const char *path, const itr_response *response, itr_pha *pha,
                        itr_error *err);
void itr_pha_clear(itr_pha *pha);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(itr_pha, itr_pha_clear)

/** Write a file of type I, with the notes as comments, replacing any old one. If the observer has
 *  no RMF, the response's matrix is written too, to `path` and then ITR_PHA_MATRIX. */
itr_status itr_pha_write(const double *counts, const itr_observer *observer,
                         const itr_response *response, const GPtrArray *notes, const char *path,
                         itr_error *err);
#define ITR_PHA_MATRIX ".rmf"

#endif
