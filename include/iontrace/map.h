/** Maps, radial profiles and distributions of a result. docs/maps.md explains their options. */
#ifndef IONTRACE_MAP_H
#define IONTRACE_MAP_H

#include <iontrace/product.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The options of `iontrace map`, at their defaults. Free them with itr_settings_free. */
itr_settings *itr_map_options_create(void);

/** The arrays are "data", as [y][x] with the lowest row first and NaN where blank; "x" and "y", the
 *  pixels' centres; and "x_edges" and "y_edges". A profile has no y. On failure *out is NULL. */
itr_status itr_result_map(const itr_result *result, const itr_settings *options, itr_product **out,
                          itr_error *err);

/** The same for `iontrace distribution`. Its x and y are the logarithms of two quantities. */
itr_settings *itr_distribution_options_create(void);
itr_status itr_result_distribution(const itr_result *result, const itr_settings *options,
                                   itr_product **out, itr_error *err);

#ifdef __cplusplus
}
#endif
#endif
