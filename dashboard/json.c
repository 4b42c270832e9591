#include "dashboard/json.h"

#include <math.h>

json_t *itr_json_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

json_t *itr_json_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

const char *itr_json_string(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

json_t *itr_json_message(const itr_http_request *http, const itr_error *err)
{
    g_autofree char *prefix = g_strconcat(http->root, "/", NULL);
    g_auto(GStrv) pieces = g_strsplit(err->message, prefix, -1);
    g_autofree char *message = g_strjoinv("", pieces);
    return itr_json_text(message);
}

json_t *itr_json_png(const void *bytes, size_t size)
{
    g_autofree char *encoded = g_base64_encode(bytes, size);
    return json_sprintf("data:image/png;base64,%s", encoded);
}
