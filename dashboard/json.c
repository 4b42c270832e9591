#include "dashboard/json.h"

#include "core/settings.h"

#include <inttypes.h>
#include <math.h>

json_t *itr_json_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

json_t *itr_json_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *itr_json_numbers(const double *values, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, itr_json_number(values[i]));
    return list;
}

json_t *itr_json_tag(int64_t tag)
{
    return json_sprintf("%" PRId64, tag);
}

json_t *itr_json_stamp(uint64_t stamp)
{
    return json_sprintf("%" PRIx64, stamp);
}

json_t *itr_json_bytes(const void *bytes, size_t size)
{
    g_autofree char *encoded = g_base64_encode(bytes, size);
    return json_string_nocheck(encoded);
}

const char *itr_json_string(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

json_t *itr_json_assignments(char *const *texts, size_t count)
{
    json_t *object = json_object();
    for (size_t t = 0; t < count; t++) {
        g_auto(GStrv) sides = g_strsplit(texts[t], "=", 2);
        if (g_strv_length(sides) == 2)
            json_object_set_new(object, sides[0], itr_json_text(sides[1]));
    }
    return object;
}

json_t *itr_json_setting(const itr_setting *setting)
{
    bool number = setting->type == ITR_NUMBER || setting->type == ITR_INTEGER;
    g_autofree char *range = itr_setting_range(setting);
    return json_pack("{ss ss ss ss? ss? ss? sb sb so so}", "key", setting->key, "initial",
                     setting->fallback, "help", setting->help, "unit", setting->unit, "range",
                     range, setting->type == ITR_CHOICE ? "choices" : "form", setting->choices,
                     "number", number, "whole", setting->type == ITR_INTEGER, "least",
                     itr_json_number(setting->least), "most", itr_json_number(setting->most));
}

json_t *itr_json_message(const itr_http_request *http, const char *message)
{
    g_autofree char *prefix = g_strconcat(http->root, "/", NULL);
    g_auto(GStrv) pieces = g_strsplit(message, prefix, -1);
    g_autofree char *shorter = g_strjoinv("", pieces);
    return itr_json_text(shorter);
}
