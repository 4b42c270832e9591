/** The tracers of a frame whose results deserve doubt. */
#ifndef ITR_DASHBOARD_HEALTH_H
#define ITR_DASHBOARD_HEALTH_H

#include "dashboard/http_request.h"

/** Which tracers have the kind of doubt that the argument "mark" names. *marked is NULL if there is
 * no such argument; free it with g_free. */
itr_status itr_marked_asked(const itr_http_request *http, const itr_result *result, bool **marked,
                            itr_error *err);

#endif
