/** The X-ray spectrum of a result. docs/spectra.md explains its options. */
#ifndef IONTRACE_SPECTRUM_H
#define IONTRACE_SPECTRUM_H

#include <iontrace/product.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The options of `iontrace spectrum`, at their defaults. Free them with itr_settings_free. */
itr_settings *itr_spectrum_options_create(void);

/** The arrays are "data", the amount in each bin; "energy" and "energy_edges", the bins' centres
 *  and edges; and the amount from each component, such as "lines". With a telescope the bins are
 *  the band's channels, and an exposure adds the "counts" in all channels. On failure *out is NULL.
 */
itr_status itr_result_spectrum(const itr_result *result, const itr_settings *options,
                               itr_product **out, itr_error *err);

/** The same for `iontrace lines`. Its arrays are single numbers, such as "centroid". */
itr_settings *itr_lines_options_create(void);
itr_status itr_result_lines(const itr_result *result, const itr_settings *options,
                            itr_product **out, itr_error *err);

#ifdef __cplusplus
}
#endif
#endif
