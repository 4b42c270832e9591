#include "dashboard/options.h"

#include "analysis/spectrum/spectrum.h"
#include "analysis/view/request.h"
#include "dashboard/answers.h"

itr_status itr_options_asked(const itr_http_request *http, const itr_setting *table,
                             itr_settings **options, itr_error *err)
{
    *options = itr_options_create(table);
    for (const itr_setting *option = table; option->key; option++) {
        const char *name = itr_option_name(option);
        const char *given = itr_argument(http, name, 0);
        g_autofree char *value = given && option->type == ITR_PATH
                                     ? g_canonicalize_filename(given, http->root)
                                     : g_strdup(given);
        ITR_TRY(itr_error_in(name, itr_option_set(*options, name, value, err), err));
    }
    return ITR_OK;
}

static json_t *describe(const itr_setting *table)
{
    json_t *options = json_object();
    for (const itr_setting *option = table; option->key; option++) {
        json_t *described = itr_json_setting(option);
        json_object_set_new(described, "flag", json_boolean(itr_option_is_flag(option)));
        json_object_set_new(described, "path", json_boolean(option->type == ITR_PATH));
        json_object_set_new(options, itr_option_name(option), described);
    }
    return options;
}

itr_status itr_answer_options(const itr_http_request *http G_GNUC_UNUSED, json_t *answer,
                              itr_error *err G_GNUC_UNUSED)
{
    json_object_set_new(answer, "map", describe(itr_map_options));
    json_object_set_new(answer, "spectrum", describe(itr_spectrum_options));
    return ITR_OK;
}
