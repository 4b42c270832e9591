#include "analysis/emission/brightness.h"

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
};

typedef struct {
    int z;           /* 0 for all */
    unsigned decays; /* 0 for a band */
    double band[2];
} light;

bool itr_brightness_knows(const char *name)
{
    g_autofree char *word = g_ascii_strdown(name, (gssize)strcspn(name, "/"));
    return g_str_equal(word, "band") || g_str_equal(word, "line");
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
            return itr_misuse(err, "\"%s\" is none of Lya, Lyb, Hea, Heb, w, x, y, z, r, i and f",
                              *word);
        wanted->decays |= line_names[n].decays;
    }
    int count;
    itr_yields_of(wanted->z, &count);
    return count ? ITR_OK
                 : itr_fail(err, "there are no data for the lines of %s",
                            itr_element_symbol(wanted->z));
}

static itr_status parse(const char *name, light *wanted, char **words, itr_error *err)
{
    g_auto(GStrv) parts = g_strsplit(name, "/", 3);
    bool is_band = g_ascii_strcasecmp(parts[0], "band") == 0;
    if (!parts[1] || (!is_band && !parts[2]))
        return itr_misuse(err, "expected band/0.5-2, band/6.4-7/Fe or line/O/Lya");
    const char *symbol = parts[is_band ? 2 : 1];
    wanted->z = symbol ? itr_element_find(symbol) : 0;
    if (symbol && !wanted->z)
        return itr_misuse(err, "\"%s\" is no element from H to Zn", symbol);
    symbol = symbol ? itr_element_symbol(wanted->z) : "";
    ITR_TRY(is_band ? itr_band_parse(parts[1], wanted->band, err)
                    : parse_lines(parts[2], wanted, err));
    *words = is_band ? g_strchug(g_strdup_printf("%s %g–%g keV (no Fe L or fluorescence)", symbol,
                                                 wanted->band[0], wanted->band[1]))
                     : g_strdup_printf("%s %s", symbol, parts[2]);
    return ITR_OK;
}

itr_status itr_brightness_read(const itr_result *result, const char *name,
                               const itr_energy_weight *weight, itr_quantity *quantity,
                               itr_error *err)
{
    light wanted = {0};
    g_autofree char *words = NULL;
    g_auto(itr_plasma) gas = {0};
    ITR_TRY(itr_error_in(name, parse(name, &wanted, &words, err), err));
    ITR_TRY(itr_plasma_read(result, NULL, wanted.z ? ITR_ELEMENT(wanted.z) : 0, &gas, err));
    const char *scope = gas.unsolved ? ", solved elements only" : "";
    *quantity = (itr_quantity){.name = g_strdup(name),
                               .label = g_strconcat(words, " emission", scope, NULL),
                               .units = "photon/s",
                               .column_units = "photon/s/cm^2",
                               .column_label = g_strconcat(words, scope, NULL),
                               .habit = {.decades = 8},
                               .light = wanted.decays ? ITR_LINE_LIGHT : ITR_BAND_LIGHT,
                               .value = g_new0(double, result->tracers + 1)};
    itr_light chosen = {{0, INFINITY}, {[ITR_LINES] = true}, wanted.decays, weight};
    if (!wanted.decays)
        chosen = (itr_light){{wanted.band[0], wanted.band[1]}, {true, true, true, true}, 0, weight};
    return itr_light_add(&gas, &chosen, quantity->value, err);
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
        g_ptr_array_add(notes, g_strdup(ITR_LIGHT_LACKS));
    } else {
        image->holds = "lines from excitation, recombination and inner-shell ionization";
        g_ptr_array_add(notes, g_strdup("Holds lines: those named, from " ITR_LINE_PROCESSES));
        g_ptr_array_add(notes, g_strdup("Lacks: satellite lines; continua; absorption"));
    }
    g_ptr_array_add(notes, NULL);
    image->notes = (char **)g_ptr_array_free(notes, FALSE);
}
