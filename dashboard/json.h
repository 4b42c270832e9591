/** Values for answers. Jansson takes only valid UTF-8 and finite numbers; files hold anything. */
#ifndef ITR_DASHBOARD_JSON_H
#define ITR_DASHBOARD_JSON_H

#include "dashboard/http_request.h"

json_t *itr_json_text(const char *text);

/** null unless it is finite. */
json_t *itr_json_number(double value);

/** A member's text, which is empty if it has none. */
const char *itr_json_string(const json_t *object, const char *key);

/** A failure's message, with paths from the served directory. */
json_t *itr_json_message(const itr_http_request *http, const itr_error *err);

/** A PNG as a data URL. */
json_t *itr_json_png(const void *bytes, size_t size);

#endif
