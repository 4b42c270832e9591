/* The ion matrix: an element's ions in sample tracers at several times, against equilibrium. The
 * frames named are the times, and the first of them chooses the tracers. */
#include "analysis/quantity/quantity.h"
#include "core/order.h"
#include "dashboard/answers.h"
#include "dashboard/frames.h"
#include "dashboard/origins.h"
#include "dashboard/run.h"
#include "io/rates_file.h"
#include "plot/colours.h"

#include <math.h>

enum { SAMPLES = 7, MOST_TIMES = 16 };

typedef struct {
    int z;
    const itr_rates *rates;
    itr_palette palette;
    int64_t tags[SAMPLES];
    int count;
} matrix;

typedef struct {
    double departure;
    int64_t tag;
} candidate;

static int by_departure(const void *one, const void *other)
{
    double a = ((const candidate *)one)->departure, b = ((const candidate *)other)->departure;
    return (a < b) - (a > b);
}

/* Of the tracers that are present and hold the element: from the most over-ionized to the most
 * under-ionized, in about equal steps of departure. */
static itr_status choose(const itr_result *result, matrix *self, itr_error *err)
{
    g_autofree char *name = g_strconcat("di/", itr_element_symbol(self->z), NULL);
    g_autofree double *departure = NULL, *masses = NULL;
    g_autofree int64_t *tags = NULL;
    ITR_TRY(itr_stored_read(result, name, &departure, err));
    ITR_TRY(itr_frame_masses_of(result, self->z, &masses, err));
    ITR_TRY(itr_result_read_tags(result, &tags, err));
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(candidate));
    for (size_t t = 0; t < result->tracers; t++)
        if (masses[t] > 0 && isfinite(departure[t]))
            g_array_append_vals(all, &(candidate){departure[t], tags[t]}, 1);
    g_array_sort(all, by_departure);
    const candidate *each = (const candidate *)all->data;
    for (guint c = 0; c < all->len && self->count < SAMPLES; c++) {
        double span = each[0].departure - each[all->len - 1].departure;
        if (each[0].departure - each[c].departure >= span * self->count / (SAMPLES - 1) ||
            c == all->len - 1)
            self->tags[self->count++] = each[c].tag;
    }
    return ITR_OK;
}

static itr_status add_rows(const itr_result *result, const matrix *self, json_t *rows,
                           itr_error *err)
{
    g_autofree char *name = g_strconcat("ions/", itr_element_symbol(self->z), NULL);
    const itr_result_dataset *ions = itr_result_find(result, name);
    const itr_result_dataset *heat = itr_result_find(result, "electron_temperature");
    if (!ions || ions->columns != self->z + 1 || !heat || heat->columns)
        return itr_fail(err, "%s: has no %s", result->path, name);
    g_autofree int64_t *tags = NULL;
    g_autofree bool *present = NULL;
    ITR_TRY(itr_result_read_tags(result, &tags, err));
    ITR_TRY(itr_frame_presence(result, &present, err));
    for (int s = 0; s < self->count; s++) {
        const int64_t *found =
            bsearch(&self->tags[s], tags, result->tracers, sizeof *tags, itr_int64_compare);
        if (!found || !present[found - tags])
            continue;
        double fraction[ITR_MAX_Z + 1], settled[ITR_MAX_Z + 1], temperature;
        ITR_TRY(itr_frame_rows(result, ions, (size_t)(found - tags), 1, fraction, err));
        ITR_TRY(itr_frame_rows(result, heat, (size_t)(found - tags), 1, &temperature, err));
        itr_rates_equilibrium(self->rates, self->z, log10(temperature), settled);
        json_t *cells = json_array();
        for (int q = 0; q <= self->z; q++) {
            double excess = isfinite(fraction[q] - settled[q]) ? fraction[q] - settled[q] : 0;
            json_array_append_new(
                cells,
                json_pack("[ooo]", itr_json_number(fraction[q]), itr_json_number(settled[q]),
                          json_sprintf("#%06x", itr_palette_colour(&self->palette, excess))));
        }
        json_array_append_new(json_array_get(rows, s),
                              json_pack("{so so so so}", "tag", itr_json_tag(*found), "time",
                                        itr_json_number(result->time), "temperature",
                                        itr_json_number(temperature), "cells", cells));
    }
    return ITR_OK;
}

static itr_status read_rates(const itr_http_request *http, itr_rates **rates, itr_error *err)
{
    g_autofree char *folder = NULL;
    ITR_TRY(itr_run_path(http, 0, &folder, err));
    json_auto_t *run = itr_run_describe(http, folder);
    const char *path = itr_json_string(json_object_get(run, "settings"), "nei.rates");
    if (!*path)
        return itr_rates_builtin(rates, err);
    g_autofree char *found = itr_origin_find(
        &(itr_whereabouts){http->root, folder, itr_json_string(run, "ran_in")}, path);
    return itr_rates_read(found, 0, rates, err);
}

itr_status itr_answer_matrix(const itr_http_request *http, json_t *answer, itr_error *err)
{
    size_t frames;
    ITR_TRY(itr_runs_named(http, MOST_TIMES, &frames, err));
    g_autoptr(itr_rates) rates = NULL;
    ITR_TRY(read_rates(http, &rates, err));
    matrix self = {.rates = rates};
    ITR_TRY(itr_argument_element(http, &self.z, err));
    if (!(itr_rates_elements(rates) & ITR_ELEMENT(self.z)))
        return itr_misuse(err, "element: the run's rates have no such element");
    itr_palette_init(&self.palette, (itr_colour_scale){-1, 1, .diverging = true});
    json_t *rows = json_array();
    json_object_set_new(answer, "tracers", rows);
    for (size_t f = 0; f < frames; f++) {
        g_autoptr(itr_result) result = NULL;
        ITR_TRY(itr_frame_open(http, f, &result, err));
        if (f == 0)
            ITR_TRY(choose(result, &self, err));
        while (json_array_size(rows) < (size_t)self.count)
            json_array_append_new(rows, json_array());
        ITR_TRY(add_rows(result, &self, rows, err));
    }
    return ITR_OK;
}
