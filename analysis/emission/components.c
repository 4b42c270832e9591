#include "analysis/emission/components.h"

#include "core/units.h"

#include <glib.h>

#define LEAST_KEV 1e-6
#define MOST_KEV 1e4

const char *const itr_component_names[] = {"rrc", "free-free", "two-photon", "lines", NULL};

const char *const itr_component_meanings[ITR_COMPONENTS] = {
    "radiative recombination continua, by level",
    "non-relativistic bremsstrahlung",
    "decays of 2s in H- and He-like ions",
    ("lines, satellites and fluorescence of all ions, from " ITR_LINE_PROCESSES),
};

itr_status itr_band_parse(const char *text, double band[2], itr_error *err)
{
    g_auto(GStrv) ends = g_regex_split_simple("[:,]|(?<=[0-9. vV])-", text, G_REGEX_RAW, 0);
    if (g_strv_length(ends) != 2 || itr_amount_parse(ends[0], "keV", &band[0], err) != ITR_OK ||
        itr_amount_parse(ends[1], "keV", &band[1], err) != ITR_OK)
        return itr_misuse(err, "expected two energies in keV, as in 0.5-2, not \"%s\"", text);
    if (band[0] >= band[1])
        return itr_misuse(err, "the band is empty: %g keV is not below %g keV", band[0], band[1]);
    if (band[0] < LEAST_KEV || band[1] > MOST_KEV)
        return itr_misuse(err, "the band must lie between %g and %g keV, and %s does not",
                          LEAST_KEV, MOST_KEV, text);
    return ITR_OK;
}
