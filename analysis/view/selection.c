#include "analysis/view/selection.h"

#include "analysis/view/lookup.h"
#include "core/condition.h"

#include <math.h>

typedef struct {
    const itr_result *result;
    GArray *quantities;
    itr_status status; /* of reading them */
} named;

static itr_status look_up(void *context, const char *name, itr_variable *variable, itr_error *err)
{
    named *all = context;
    guint index = all->quantities->len;
    itr_quantity *added =
        &g_array_index(g_array_set_size(all->quantities, index + 1), itr_quantity, index);
    all->status = itr_quantity_read(all->result, name, added, err);
    *variable = (itr_variable){(int)index, added->units};
    return all->status;
}

static itr_status refuse_empty(const named *all, const char *where, itr_error *err)
{
    g_autoptr(GString) seen = g_string_new(NULL);
    for (guint q = 0; q < all->quantities->len; q++) {
        const itr_quantity *quantity = &g_array_index(all->quantities, itr_quantity, q);
        double least = INFINITY, most = -INFINITY;
        for (size_t t = 0; t < all->result->tracers; t++) {
            least = fmin(least, quantity->value[t]);
            most = fmax(most, quantity->value[t]);
        }
        g_string_append_printf(seen, "%s%s ", q ? ", and " : "", quantity->name);
        g_string_append_printf(seen, least <= most ? "is from %.4g to %.4g" : "has no values",
                               least, most);
    }
    return itr_fail(err, "%s: the selection is empty: no tracer is left by \"%s\", as %s",
                    all->result->path, where, seen->str);
}

static itr_status apply(const itr_result *result, const char *where, bool *chosen, itr_error *err)
{
    g_autoptr(GArray) quantities = g_array_new(FALSE, TRUE, sizeof(itr_quantity));
    g_array_set_clear_func(quantities, (GDestroyNotify)itr_quantity_clear);
    named all = {result, quantities, ITR_OK};
    g_autoptr(itr_condition) condition = NULL;
    if (itr_condition_parse(where, look_up, &all, &condition, err) != ITR_OK) {
        g_autofree char *place = g_strdup_printf("\"%s\" is no condition", where);
        return all.status != ITR_OK ? all.status : itr_error_in(place, ITR_BAD_USAGE, err);
    }
    g_autofree double *values = g_new(double, quantities->len);
    bool any = false;
    for (size_t t = 0; t < result->tracers; t++) {
        for (guint q = 0; q < quantities->len; q++)
            values[q] = g_array_index(quantities, itr_quantity, q).value[t];
        any |= chosen[t] &= itr_condition_holds(condition, values);
    }
    return any ? ITR_OK : refuse_empty(&all, where, err);
}

itr_status itr_selection_read(const itr_result *result, const char *where, bool **chosen,
                              itr_error *err)
{
    g_autofree double *place = NULL;
    const itr_result_dataset *position = itr_result_find(result, "position");
    if (position)
        ITR_TRY(
            itr_stored_read(result, position->columns ? "position/0" : "position", &place, err));
    *chosen = g_new0(bool, result->tracers + 1);
    bool any = false;
    for (size_t t = 0; t < result->tracers; t++)
        any |= (*chosen)[t] = !place || isfinite(place[t]);
    if (!any)
        return itr_fail(err, "%s: no tracer is in the domain", result->path);
    return where ? apply(result, where, *chosen, err) : ITR_OK;
}
