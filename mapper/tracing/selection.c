#include "mapper/tracing/selection.h"

#include <math.h>

static itr_status look_up(void *context G_GNUC_UNUSED, const char *name, itr_variable *variable,
                          itr_error *err)
{
    static const struct {
        const char *name, *unit;
    } known[] = {{"x", "cm"},
                 {"y", "cm"},
                 {"z", "cm"},
                 {"r", "cm"},
                 {"axis_distance", "cm"},
                 {"temperature", "K"},
                 {"density", "g/cm^3"}};
    for (int v = 0; v < (int)G_N_ELEMENTS(known); v++)
        if (g_ascii_strcasecmp(name, known[v].name) == 0) {
            *variable = (itr_variable){v, known[v].unit};
            return ITR_OK;
        }
    return itr_fail(
        err, "\"%s\" is unknown; it can test x, y, z, r, axis_distance, temperature and density",
        name);
}

itr_status itr_selection_parse(const itr_settings *settings, const char *key, itr_condition **out,
                               itr_error *err)
{
    const char *text = itr_settings_text(settings, key);
    return *text ? itr_error_in(key, itr_condition_parse(text, look_up, NULL, out, err), err)
                 : ITR_OK;
}

bool itr_selection_holds(const itr_condition *condition, const itr_coordinates *coordinates,
                         const double at[3], const itr_gas *gas)
{
    double place[3];
    itr_to_cartesian(coordinates, at, place);
    const double x = place[ITR_X], y = place[ITR_Y], z = place[ITR_Z];
    return itr_condition_holds(condition,
                               (double[]){x, y, z, sqrt(x * x + y * y + z * z), sqrt(x * x + y * y),
                                          gas->temperature, gas->density});
}
