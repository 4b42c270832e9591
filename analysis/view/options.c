#include "analysis/view/options.h"

#include "core/text.h"

#include <string.h>

itr_settings *itr_options_create(const itr_setting *table)
{
    return itr_settings_create((const itr_setting *[]){table, NULL});
}

const char *itr_option_name(const itr_setting *option)
{
    return strchr(option->key, '.') + 1;
}

bool itr_option_is_flag(const itr_setting *option)
{
    return g_strcmp0(option->choices, ITR_FLAG_CHOICES) == 0;
}

static itr_status assign(itr_settings *options, const itr_setting *option, const char *value,
                         itr_error *err)
{
    g_autofree char *line = g_strdelimit(g_strdup(value), "\r\n", ' ');
    itr_error cause;
    if (itr_settings_set(options, option->key, line, NULL, &cause) == ITR_OK)
        return ITR_OK;
    bool named = g_str_has_prefix(cause.message, option->key);
    return itr_misuse(err, "%s", cause.message + (named ? strlen(option->key) + 1 : 0));
}

itr_status itr_option_set(itr_settings *options, const char *name, const char *value,
                          itr_error *err)
{
    g_autofree char *wanted = g_strdelimit(g_strdup(name), "-", '_');
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const itr_setting *option; (option = itr_settings_declared(options, names->len));) {
        if (g_ascii_strcasecmp(itr_option_name(option), wanted) == 0)
            return value ? assign(options, option, value, err) : ITR_OK;
        g_ptr_array_add(names, (char *)itr_option_name(option));
    }
    g_ptr_array_add(names, NULL);
    const char *nearest = itr_nearest_name(wanted, (const char *const *)names->pdata);
    if (nearest)
        return itr_misuse(err, "unknown option \"%s\"; did you mean \"%s\"?", name, nearest);
    g_autofree char *all = g_strjoinv(", ", (char **)names->pdata);
    return itr_misuse(err, "unknown option \"%s\"; choose from %s", name, all);
}

const char *itr_option_text(itr_option_reader from, const char *name)
{
    g_autofree char *key = g_strjoin(".", from.section, name, NULL);
    const char *text =
        itr_settings_has(from.settings, key) ? itr_settings_text(from.settings, key) : "";
    return *text ? text : NULL;
}

double itr_option_number(itr_option_reader from, const char *name)
{
    g_autofree char *key = g_strjoin(".", from.section, name, NULL);
    return itr_settings_has(from.settings, key) ? itr_settings_number(from.settings, key) : 0;
}

bool itr_option_flag(itr_option_reader from, const char *name)
{
    return g_strcmp0(itr_option_text(from, name), "yes") == 0;
}

itr_status itr_option_blame(itr_option_reader from, const char *name, itr_status status,
                            itr_error *err)
{
    g_autofree char *place = g_strconcat(from.prefix, name, NULL);
    if (*from.prefix == '-')
        g_strdelimit(place, "_", '-');
    return itr_error_in(place, status, err);
}
