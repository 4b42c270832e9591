/** How much of each tracer a spectrum takes in. A region on the sky may cut through a ring or a
 *  shell, and then only the part inside gives its light and its Doppler shifts. */
#ifndef ITR_ANALYSIS_SPECTRUM_SHARE_H
#define ITR_ANALYSIS_SPECTRUM_SHARE_H

#include "analysis/spectrum/aperture.h"
#include "io/result_reader.h"

/** `g_auto(itr_shares) shares = {0};` */
typedef struct {
    float *counted; /* [row], from 0 to 1 */
    /* A ring or shell that is cut is a list of equal parts, in order of their speed toward the
     * observer. That is given from -1 to 1, the least and the most in the whole tracer. */
    GArray *speeds;  /* floats; or NULL if no tracer is cut */
    uint32_t *first; /* [row + 1], in the speeds; a whole tracer has none */
} itr_shares;

void itr_shares_clear(itr_shares *shares);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(itr_shares, itr_shares_clear)

/** Apply the request's selection and region, and the aperture. Fails if nothing is left. */
itr_status itr_shares_read(const itr_result *result, const itr_map_request *sight,
                           const itr_aperture *aperture, itr_shares *shares, itr_error *err);

#endif
