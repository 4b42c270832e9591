#include "analysis/view/lookup.h"

#include "analysis/emission/brightness.h"
#include "analysis/quantity/derived.h"

itr_status itr_quantity_read(const itr_result *result, const char *name, itr_quantity *quantity,
                             itr_error *err)
{
    return itr_quantity_observe(result, name, &(itr_observer){0}, quantity, err);
}

itr_status itr_quantity_observe(const itr_result *result, const char *name,
                                const itr_observer *observer, itr_quantity *quantity,
                                itr_error *err)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(name));
    if (itr_brightness_knows(trimmed))
        return itr_brightness_read(result, trimmed, observer, quantity, err);
    if (itr_derived_knows(trimmed))
        return itr_derived_read(result, trimmed, quantity, err);
    return itr_stored_quantity_read(result, trimmed, quantity, err);
}

itr_status itr_weight_read(const itr_result *result, const char *name, const itr_observer *observer,
                           itr_quantity *weight, itr_error *err)
{
    ITR_TRY(itr_quantity_observe(result, name, observer, weight, err));
    for (size_t t = 0; t < result->tracers; t++)
        if (weight->value[t] < 0)
            return itr_fail(err, "%s: \"%s\" is negative in places, so it is no weight",
                            result->path, weight->name);
    return ITR_OK;
}
