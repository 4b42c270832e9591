#include "analysis/map/distribution.h"

#include "analysis/emission/brightness.h"
#include "analysis/view/lookup.h"
#include "analysis/view/scale.h"
#include "analysis/view/selection.h"

#include <math.h>

enum { MOST_BINS = 4096, DECADES_SHOWN = 6 };

/* Read a quantity as the numbers of its bins. A tracer without a bin is no longer counted. */
static itr_status read_bins(const itr_result *result, const char *name, double dex, bool *counted,
                            itr_quantity *quantity, itr_error *err)
{
    ITR_TRY(itr_quantity_read(result, name, quantity, err));
    double *bin = quantity->value;
    bool any = false;
    for (size_t t = 0; t < result->tracers; t++) {
        bin[t] = floor(log10(bin[t]) / dex + 1e-9); /* round values start their bins */
        counted[t] &= isfinite(bin[t]) != 0;
        any |= counted[t];
    }
    if (!any)
        return itr_fail(err, "%s: the selection is empty: none of it has a positive %s",
                        result->path, quantity->name);
    return ITR_OK;
}

/* Make an axis around the counted tracers, and number their bins from its start. */
static itr_status fit_axis(const itr_result *result, itr_quantity *quantity, double dex,
                           const bool *counted, itr_image_axis *axis, itr_error *err)
{
    double *bin = quantity->value, first = INFINITY, last = -INFINITY;
    for (size_t t = 0; t < result->tracers; t++) {
        first = counted[t] ? fmin(first, bin[t]) : first;
        last = counted[t] ? fmax(last, bin[t]) : last;
    }
    if (last - first >= MOST_BINS)
        return itr_misuse(err, "%s needs over %d bins of %g dex", quantity->name, MOST_BINS, dex);
    first--; /* an empty bin on each side */
    last++;
    for (size_t t = 0; t < result->tracers; t++)
        bin[t] -= first;
    g_autofree char *label =
        *quantity->units ? g_strdup_printf("log10 %s (%s)", quantity->label, quantity->units)
                         : g_strconcat("log10 ", quantity->label, NULL);
    *axis = (itr_image_axis){g_intern_string(label), (int)(last - first) + 1, first * dex,
                             (last + 1) * dex};
    return ITR_OK;
}

static void choose_scale(itr_image *image)
{
    itr_map_request request = {.scale = ITR_SCALE_LOG, .low = NAN};
    itr_span span = itr_span_of_image(image, (itr_scale_defaults){.decades = DECADES_SHOWN});
    span.faintest = fmin(span.faintest, span.most / 10);
    image->scale.logarithmic = true;
    itr_scale_fit(image, span, &request);
}

itr_status itr_distribution_make(const itr_result *result, const itr_distribution_request *request,
                                 itr_image *image, double *left_out, itr_error *err)
{
    const char *usual = itr_result_find(result, "shock_age")
                            ? "electron_temperature,shock_age"
                            : "electron_temperature,ionization_age";
    g_auto(GStrv) names = g_strsplit(request->over ? request->over : usual, ",", -1);
    int axes = (int)g_strv_length(names);
    if (axes < 1 || axes > 2)
        return itr_misuse(err, "a distribution is over one quantity or two, not \"%s\"",
                          request->over);
    g_auto(itr_quantity) amount = {0};
    g_autofree bool *counted = NULL;
    ITR_TRY(itr_weight_read(result, request->amount ? request->amount : "em", &(itr_observer){0},
                            &amount, err));
    if (!amount.column_units)
        return itr_misuse(err, "%s: is no amount, such as em, em/Fe or mass", amount.name);
    ITR_TRY(itr_selection_read(result, request->where, &counted, err));
    double total = 0, binned = 0;
    for (size_t t = 0; t < result->tracers; t++)
        total += (counted[t] &= amount.value[t] > 0) ? amount.value[t] : 0;
    if (total == 0)
        return itr_fail(err, "%s: the selection is empty: none of it has any %s", result->path,
                        amount.label);

    *image = (itr_image){.axes = axes,
                         .axis[1].pixels = 1,
                         .name = g_strdup(amount.name),
                         .label = g_strconcat(amount.label, " per bin", NULL),
                         .units = g_strdup(amount.units),
                         .time = result->time,
                         .abstract = true,
                         .binned = true};
    itr_brightness_describe(amount.light, image);
    g_auto(itr_quantity) across = {0}, up = {0};
    itr_quantity *over[] = {&across, &up};
    for (int a = 0; a < axes; a++)
        ITR_TRY(read_bins(result, names[a], request->dex, counted, over[a], err));
    for (int a = 0; a < axes; a++)
        ITR_TRY(fit_axis(result, over[a], request->dex, counted, &image->axis[a], err));
    const double *column = across.value, *row = up.value;
    image->value = g_new0(double, itr_image_size(image));
    for (size_t t = 0; t < result->tracers; t++)
        if (counted[t]) {
            image->value[(size_t)((row ? row[t] : 0) * image->axis[0].pixels + column[t])] +=
                amount.value[t];
            binned += amount.value[t];
        }
    *left_out = 1 - binned / total;
    choose_scale(image);
    return ITR_OK;
}
