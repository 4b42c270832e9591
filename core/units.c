#include "core/units.h"

#include "core/text.h"

#include <math.h>
#include <string.h>

/* Spellings have no blanks, carets or braces. Those in lower case may be typed in any case. */
static const struct {
    const char *cgs, *spellings;
    double size;
} known_units[] = {
    {"s", "s sec second seconds", 1},
    {"s", "ms", 1e-3},
    {"s", "min", 60},
    {"s", "ks ksec", 1e3},
    {"s", "Ms", 1e6},
    {"s", "h hr hour hours", 3600},
    {"s", "d day days", 86400},
    {"s", "yr yrs year years", ITR_YEAR_S},
    {"s", "kyr", 1e3 * ITR_YEAR_S},
    {"s", "myr", 1e6 * ITR_YEAR_S},
    {"s", "gyr", 1e9 * ITR_YEAR_S},
    {"K", "k kelvin", 1},
    {"K", "gk", 1e9},
    {"K", "ev", 1.160451812e4},
    {"K", "kev", 1.160451812e7},
    {"g/cm^3", "g/cm3 g/cm³ gcm-3 gcm⁻³ g/cc gcc gcm3", 1},
    {"g/cm^3", "kg/m3 kg/m³ kgm-3", 1e-3},
    {"g/cm^3", "mp/cm3 m_p/cm3", ITR_PROTON_MASS_G},
    {"cm^-3", "cm-3 cm⁻³ 1/cm3 1/cm³ /cm3 1/cc /cc cm3", 1},
    {"cm^-3", "m-3 m⁻³ 1/m3 1/m³ /m3", 1e-6},
    {"g", "g gram grams", 1},
    {"g", "kg", 1e3},
    {"g", "msun m_sun solmass msol", ITR_SOLAR_MASS_G},
    {"cm", "cm", 1},
    {"cm", "m", 1e2},
    {"cm", "km", 1e5},
    {"cm", "Mm", 1e8},
    {"cm", "au", ITR_AU_CM},
    {"cm", "pc", ITR_PARSEC_CM},
    {"cm", "kpc", 1e3 * ITR_PARSEC_CM},
    {"cm", "mpc", 1e6 * ITR_PARSEC_CM},
    {"rad", "mas", G_PI / 648e6},
    {"rad", "arcsec \" ''", G_PI / 648e3},
    {"rad", "arcmin '", G_PI / 10800},
    {"rad", "deg", G_PI / 180},
    {"cm^-2", "cm-2 cm⁻² 1/cm2 1/cm² /cm2", 1},
    {"cm/s", "cm/s cms-1 cms", 1},
    {"cm/s", "m/s ms-1", 1e2},
    {"cm/s", "km/s kms-1 kms", 1e5},
    {"s/cm^3", "s/cm3 scm-3", 1},
    {"GB", "gb g", 1},
    {"GB", "gib", 1.073741824},
    {"GB", "mb m", 1e-3},
    {"GB", "tb t", 1e3},
    {"keV", "kev", 1},
    {"keV", "ev", 1e-3},
    {"cm^2", "cm2 cm²", 1},
    {"rad", "rad", 1},
    {"", "%", 0.01},
};

static double size_of(const char *cgs, const char *spelling)
{
    for (size_t i = 0; i < G_N_ELEMENTS(known_units); i++) {
        if (!g_str_equal(known_units[i].cgs, cgs))
            continue;
        g_auto(GStrv) spellings = g_strsplit(known_units[i].spellings, " ", -1);
        if (g_strv_contains((const char *const *)spellings, spelling))
            return known_units[i].size;
    }
    return 0;
}

double itr_unit_size(const char *cgs, const char *unit)
{
    g_autoptr(GString) plain = g_string_new(NULL);
    for (; *unit; unit++)
        if (!strchr(" ^*{}", *unit))
            g_string_append_c(plain, *unit);
    double exact = size_of(cgs, plain->str);
    g_string_ascii_down(plain);
    if (plain->len == 0 || g_str_equal(plain->str, "cgs"))
        return 1;
    return exact > 0 ? exact : size_of(cgs, plain->str);
}

bool itr_unit_is_known(const char *unit)
{
    for (size_t i = 0; i < G_N_ELEMENTS(known_units); i++)
        if (!g_str_equal(known_units[i].cgs, "GB") && itr_unit_size(known_units[i].cgs, unit) != 0)
            return true;
    return false;
}

static itr_status refuse_unit(const char *unit, const char *cgs, itr_error *err)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(known_units); i++)
        if (g_str_equal(known_units[i].cgs, cgs))
            g_string_append_printf(list, "%.*s, ", (int)strcspn(known_units[i].spellings, " "),
                                   known_units[i].spellings);
    return itr_fail(err, "\"%.60s\" is not a unit of this quantity; write %sor none%s%s", unit,
                    list->str, *cgs ? " for " : "", cgs);
}

itr_status itr_amount_parse(const char *text, const char *cgs, double *value, itr_error *err)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("^\\s*([-+]?[\\d.]+(?:[eEdD][-+]?\\d+)?)\\s*", text, G_REGEX_RAW, 0);
    if (g_strv_length(parts) < 2 || !itr_parse_number(parts[1], value))
        return itr_fail(err, "\"%.60s\" is not a number", text);
    const char *unit = parts[2] ? parts[2] : "";
    double size = itr_unit_size(cgs, unit);
    if (size == 0)
        return refuse_unit(unit, cgs, err);
    *value *= size;
    return isfinite(*value) ? ITR_OK : itr_fail(err, "\"%.60s\" is too large", text);
}

bool itr_measure_parse(const char *text, const char *cgs, double *value)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    itr_error ignored;
    return itr_parse_number(trimmed, value)
               ? *value == 0
               : itr_amount_parse(text, cgs, value, &ignored) == ITR_OK;
}

itr_status itr_length_parse(const char *text, double *length_cm, itr_error *err)
{
    if (itr_measure_parse(text, "cm", length_cm))
        return ITR_OK;
    return itr_misuse(
        err, "\"%s\" is not a length; give a number and cm, m, km, Mm, AU, pc, kpc or Mpc", text);
}
