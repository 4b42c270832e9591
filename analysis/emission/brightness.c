#include "analysis/emission/brightness.h"

#include "analysis/observer/band.h"
#include "atomic/emission_table.h"

#include <math.h>

#define NAMED(name) (1U << (name))
#define INTERCOMBINATION (NAMED(ITR_LINE_X) | NAMED(ITR_LINE_Y))

static const struct {
    const char *name;
    unsigned decays;
} line_names[] = {
    {"Lya", NAMED(ITR_LYMAN_ALPHA)},
    {"Lyb", NAMED(ITR_LYMAN_BETA)},
    {"Hea", NAMED(ITR_LINE_W) | INTERCOMBINATION | NAMED(ITR_LINE_Z)},
    {"Heb", NAMED(ITR_HELIUM_BETA)},
    {"w", NAMED(ITR_LINE_W)},
    {"x", NAMED(ITR_LINE_X)},
    {"y", NAMED(ITR_LINE_Y)},
    {"z", NAMED(ITR_LINE_Z)},
    {"r", NAMED(ITR_LINE_W)},
    {"i", INTERCOMBINATION},
    {"f", NAMED(ITR_LINE_Z)},
    {"Ka", NAMED(ITR_K_ALPHA)},
    {"Kb", NAMED(ITR_K_BETA)},
};

typedef enum { NAMED_LINES, BAND, BAND_LINES, CENTROID, EQUIVALENT_WIDTH, MEASURES } measure;

static const struct {
    const char *name, *words;
} measures[MEASURES] = {{"line", ""},
                        {"band", ""},
                        {"lines", " lines"},
                        {"centroid", " line centroid"},
                        {"ew", " equivalent width"}};

typedef struct {
    measure measure;
    int z;           /* 0 for all */
    unsigned decays; /* 0 for a band */
    double band[2];
} light;

/* MEASURES if the name is none of these. */
static measure measure_of(const char *name)
{
    g_autofree char *word = g_ascii_strdown(name, (gssize)strcspn(name, "/"));
    measure found = 0;
    while (found < MEASURES && !g_str_equal(word, measures[found].name))
        found++;
    return found;
}

bool itr_brightness_knows(const char *name)
{
    return measure_of(name) < MEASURES;
}

static itr_status parse_lines(const char *text, light *wanted, itr_error *err)
{
    g_auto(GStrv) words = g_strsplit(*text ? text : " ", "+", -1);
    for (char **word = words; *word; word++) {
        size_t n = 0;
        while (n < G_N_ELEMENTS(line_names) &&
               g_ascii_strcasecmp(g_strstrip(*word), line_names[n].name) != 0)
            n++;
        if (n == G_N_ELEMENTS(line_names))
            return itr_misuse(
                err, "\"%s\" is none of Lya, Lyb, Hea, Heb, w, x, y, z, r, i, f, Ka and Kb", *word);
        wanted->decays |= line_names[n].decays;
    }
    return ITR_OK;
}

static itr_status parse(const char *name, light *wanted, char **words, itr_error *err)
{
    g_auto(GStrv) parts = g_strsplit(name, "/", 3);
    bool is_band = wanted->measure != NAMED_LINES;
    if (!parts[1] || (!is_band && !parts[2]))
        return itr_misuse(err, "expected band/0.5-2, band/6.4-7/Fe or line/O/Lya");
    const char *symbol = parts[is_band ? 2 : 1];
    wanted->z = symbol ? itr_element_find(symbol) : 0;
    if (symbol && !wanted->z)
        return itr_misuse(err, "\"%s\" is no element from H to Zn", symbol);
    symbol = symbol ? itr_element_symbol(wanted->z) : "";
    ITR_TRY(is_band ? itr_band_parse(parts[1], wanted->band, err)
                    : parse_lines(parts[2], wanted, err));
    *words = is_band ? g_strchug(g_strdup_printf("%s %g–%g keV%s", symbol, wanted->band[0],
                                                 wanted->band[1], measures[wanted->measure].words))
                     : g_strdup_printf("%s %s", symbol, parts[2]);
    return ITR_OK;
}

static double gain_at(const void *band, double rest_kev)
{
    return itr_observed_band_gain(band, rest_kev);
}

static double gain_times_ev(const void *context, double rest_kev)
{
    const itr_observed_band *band = context;
    return gain_at(band, rest_kev) * 1e3 * rest_kev / (1 + band->observer->redshift);
}

/* Each of these fills in a quantity that has its name, its label and zeroed values. */

static itr_status read_amount(const itr_plasma *gas, itr_light chosen, const itr_observer *observer,
                              itr_quantity *quantity, itr_error *err)
{
    quantity->units = itr_observer_units(observer);
    quantity->column_units = itr_observer_surface_units(observer);
    quantity->column_label = quantity->label;
    quantity->label = g_strconcat(quantity->column_label, " emission", NULL);
    quantity->unit_area = pow(ITR_ARCSEC * itr_angular_distance(observer), 2);
    quantity->usual_scale = (itr_scale_defaults){.decades = 8};
    return itr_light_add(gas, &chosen, quantity->value, err);
}

/* These are ratios of two sums, and so are means that have the lower sum for their weight. */
static void divide(size_t rows, double factor, itr_quantity *quantity)
{
    quantity->units = "eV";
    for (size_t row = 0; row < rows; row++)
        quantity->value[row] =
            quantity->weight[row] > 0 ? factor * quantity->value[row] / quantity->weight[row] : NAN;
}

static itr_status read_centroid(const itr_plasma *gas, itr_light lines, itr_quantity *quantity,
                                itr_error *err)
{
    quantity->usual_scale = (itr_scale_defaults){4, .linear = true};
    quantity->weight_label = "the lines' photons";
    quantity->weight = g_new0(double, gas->result->tracers + 1);
    ITR_TRY(itr_light_add(gas, &lines, quantity->weight, err));
    lines.weight = &(itr_energy_weight){gain_times_ev, lines.weight->context};
    ITR_TRY(itr_light_add(gas, &lines, quantity->value, err));
    divide(gas->result->tracers, 1, quantity);
    return ITR_OK;
}

/* The continuum is that of all elements. */
static itr_status read_equivalent_width(itr_plasma *gas, itr_light lines, double width_kev,
                                        itr_quantity *quantity, itr_error *err)
{
    const itr_result *result = gas->result;
    quantity->usual_scale = (itr_scale_defaults){.decades = 4};
    quantity->weight_label = "the continuum";
    quantity->weight = g_new0(double, result->tracers + 1);
    ITR_TRY(itr_light_add(gas, &lines, quantity->value, err));
    itr_light continuum = lines;
    for (int c = 0; c < ITR_COMPONENTS; c++)
        continuum.wanted[c] = c != ITR_LINES;
    itr_plasma_clear(gas);
    *gas = (itr_plasma){0};
    ITR_TRY(itr_plasma_read(result, NULL, 0, gas, err));
    ITR_TRY(itr_light_add(gas, &continuum, quantity->weight, err));
    divide(result->tracers, 1e3 * width_kev, quantity);
    return ITR_OK;
}

itr_status itr_brightness_read(const itr_result *result, const char *name,
                               const itr_observer *observer, itr_quantity *quantity, itr_error *err)
{
    light wanted = {measure_of(name), .band = {0, INFINITY}};
    itr_observer seen_by = *observer;
    seen_by.in_energy &= wanted.measure < CENTROID;
    g_autofree char *words = NULL;
    g_auto(itr_observed_band) band = {0};
    g_auto(itr_plasma) gas = {0};
    ITR_TRY(itr_error_in(name, parse(name, &wanted, &words, err), err));
    ITR_TRY(itr_observed_band_open(&seen_by, wanted.band, &band, err));
    ITR_TRY(itr_plasma_read(result, NULL, wanted.z ? ITR_ELEMENT(wanted.z) : 0, &gas, err));
    *quantity = (itr_quantity){
        .name = g_strdup(name),
        .label = g_strconcat(words, gas.unsolved ? ", solved elements only" : "", NULL),
        .light = wanted.measure == BAND ? ITR_BAND_LIGHT : ITR_LINE_LIGHT,
        .value = g_new0(double, result->tracers + 1)};
    const itr_energy_weight gain = {gain_at, &band};
    itr_light chosen = {{band.rest[0], band.rest[1]}, .names = wanted.decays, .weight = &gain};
    for (int c = 0; c < ITR_COMPONENTS; c++)
        chosen.wanted[c] = c == ITR_LINES || wanted.measure == BAND;
    if (wanted.measure == CENTROID)
        return read_centroid(&gas, chosen, quantity, err);
    if (wanted.measure == EQUIVALENT_WIDTH)
        return read_equivalent_width(&gas, chosen, wanted.band[1] - wanted.band[0], quantity, err);
    if (seen_by.distance == 0 && seen_by.column == 0 && !seen_by.in_energy)
        chosen.weight = NULL;
    return read_amount(&gas, chosen, observer, quantity, err);
}

void itr_brightness_describe(itr_light_kind kind, itr_image *image)
{
    if (kind == ITR_NO_LIGHT)
        return;
    GPtrArray *notes = g_ptr_array_new();
    if (kind == ITR_BAND_LIGHT) {
        image->holds = "holds recombination continua, free-free, two-photon and lines";
        for (int c = 0; c < ITR_COMPONENTS; c++)
            g_ptr_array_add(notes, g_strdup_printf("Holds %s: %s", itr_component_names[c],
                                                   itr_component_meanings[c]));
    } else {
        image->holds = "holds lines from excitation, recombination and inner-shell ionization";
        g_ptr_array_add(notes, g_strdup("Holds lines: those named, from " ITR_LINE_PROCESSES));
    }
    g_ptr_array_add(notes, NULL);
    image->notes = (char **)g_ptr_array_free(notes, FALSE);
}
