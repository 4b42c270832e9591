#include "control/curves.h"

#include <inttypes.h>

#define HEAD "# iontrace curves 1\n# snapshot\ttime\tname\tvalue\n"

enum { SNAPSHOT, TIME, NAME, VALUE, COLUMNS };

static void free_curve(void *bytes)
{
    itr_live_curve *curve = bytes;
    g_free(curve->name);
    g_array_unref(curve->points);
    g_free(curve);
}

itr_status itr_curves_read(const char *directory, GPtrArray **curves, itr_error *err)
{
    g_autoptr(GPtrArray) rows = NULL;
    ITR_TRY(itr_live_read_rows(directory, ITR_CURVES_FILE, HEAD, COLUMNS, &rows, err));
    *curves = g_ptr_array_new_with_free_func(free_curve);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint r = 0; r < rows->len; r++) {
        char **cells = rows->pdata[r];
        itr_live_curve *curve = g_hash_table_lookup(by_name, cells[NAME]);
        if (!curve) {
            curve = g_new(itr_live_curve, 1);
            *curve = (itr_live_curve){g_strdup(cells[NAME]),
                                      g_array_new(FALSE, FALSE, sizeof(itr_curve_point))};
            g_hash_table_insert(by_name, curve->name, curve);
            g_ptr_array_add(*curves, curve);
        }
        itr_curve_point point = {g_ascii_strtoll(cells[SNAPSHOT], NULL, 10),
                                 g_ascii_strtod(cells[TIME], NULL),
                                 g_ascii_strtod(cells[VALUE], NULL)};
        GArray *points = curve->points;
        if (points->len == 0 ||
            g_array_index(points, itr_curve_point, points->len - 1).snapshot < point.snapshot)
            g_array_append_val(points, point);
    }
    return ITR_OK;
}

void itr_curves_format(GString *lines, const char *name, itr_curve_point point)
{
    g_autofree char *cell = g_strdelimit(g_strdup(name), "\t", ' ');
    g_string_append_printf(lines, "%" PRId64 "\t%.17g\t%s\t%.9g\n", point.snapshot, point.time,
                           cell, point.value);
}

itr_status itr_curves_append(const char *directory, const char *lines, itr_error *err)
{
    return itr_live_append(directory, ITR_CURVES_FILE, HEAD, lines, err);
}
