/** Values for answers. Jansson takes only valid UTF-8 and finite numbers; files hold anything. */
#ifndef ITR_DASHBOARD_JSON_H
#define ITR_DASHBOARD_JSON_H

#include "dashboard/http_request.h"

/** null for NULL. */
json_t *itr_json_text(const char *text);

/** null unless it is finite. */
json_t *itr_json_number(double value);
json_t *itr_json_numbers(const double *values, size_t count);

/** A tag as text, since JavaScript would round a long one. */
json_t *itr_json_tag(int64_t tag);

/** The same for a stamp of files. */
json_t *itr_json_stamp(uint64_t stamp);

/** In base64. */
json_t *itr_json_bytes(const void *bytes, size_t size);

/** A member's text, which is empty if it has none. */
const char *itr_json_string(const json_t *object, const char *key);

/** An object from texts such as "key=value". */
json_t *itr_json_assignments(char *const *texts, size_t count);

/** A declaration, from which the page makes a control. */
json_t *itr_json_setting(const itr_setting *setting);

/** A message, with paths from the served directory. */
json_t *itr_json_message(const itr_http_request *http, const char *message);

#endif
