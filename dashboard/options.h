/** The options of maps and spectra, as the page offers and sends them. */
#ifndef ITR_DASHBOARD_OPTIONS_H
#define ITR_DASHBOARD_OPTIONS_H

#include "analysis/view/options.h"
#include "dashboard/http_request.h"

/** A table's options, set by the arguments of the same names. A path is taken from the served
 *  directory. The caller frees *options even on failure. */
itr_status itr_options_asked(const itr_http_request *http, const itr_setting *table,
                             itr_settings **options, itr_error *err);

#endif
