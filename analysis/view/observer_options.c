#include "analysis/view/observer_options.h"

#include "core/text.h"
#include "core/units.h"

#include <math.h>

/* XSPEC's users type columns in units of 1e22. */
#define LEAST_COLUMN_CM2 1e10

itr_status itr_sky_length_parse(const char *text, const itr_observer *observer, double *cm,
                                itr_error *err)
{
    double radians = 0;
    if (!itr_measure_parse(text, "rad", &radians) || radians == 0)
        return itr_length_parse(text, cm, err);
    *cm = radians * itr_angular_distance(observer);
    return *cm != 0 ? ITR_OK : itr_misuse(err, "an angle such as %s needs a distance", text);
}

bool itr_degrees_parse(const char *text, double *degrees)
{
    if (itr_parse_number(text, degrees))
        return isfinite(*degrees);
    bool known = itr_measure_parse(text, "rad", degrees);
    *degrees /= G_PI / 180;
    return known;
}

static itr_status read_positive(itr_option_reader from, const char *name, const char *unit,
                                const char *example, double *value, itr_error *err)
{
    const char *text = itr_option_text(from, name);
    /* Only seconds go without saying. */
    bool parsed = text && (*unit == 's' ? itr_amount_parse(text, unit, value, err) == ITR_OK
                                        : itr_measure_parse(text, unit, value));
    if (!text || (parsed && *value > 0))
        return ITR_OK;
    return itr_option_blame(
        from, name,
        itr_misuse(err, "must be above zero and have a unit, as in %s; not \"%s\"", example, text),
        err);
}

itr_status itr_observer_read(itr_option_reader from, itr_observer *observer, itr_error *err)
{
    *observer = (itr_observer){.redshift = itr_option_number(from, "redshift"),
                               .column = itr_option_number(from, "nh"),
                               .in_energy = g_str_equal(itr_option_text(from, "units"), "energy"),
                               .arf = g_intern_string(itr_option_text(from, "arf")),
                               .rmf = g_intern_string(itr_option_text(from, "rmf")),
                               .noisy = itr_option_text(from, "seed"),
                               .seed = (guint32)itr_option_number(from, "seed")};
    ITR_TRY(read_positive(from, "distance", "cm", "3kpc", &observer->distance, err));
    ITR_TRY(read_positive(from, "resolution", "keV", "5eV", &observer->resolution, err));
    ITR_TRY(read_positive(from, "exposure", "s", "100ks", &observer->exposure, err));
    bool telescope = itr_observer_has_telescope(observer);
    const struct {
        bool wrong;
        const char *name, *cause;
    } rules[] = {
        {observer->column > 0 && observer->column < LEAST_COLUMN_CM2, "nh",
         "is in cm^-2, not in XSPEC's units; write 5e21 for its 0.5"},
        {observer->distance != 0 && (observer->distance < 1 || observer->distance > 1e32),
         "distance", "must be from 1 cm to 1e32 cm"},
        {observer->exposure > 1e15, "exposure", "must be at most 1e15 s"},
        {telescope && observer->distance == 0, "distance", "is missing, and counts depend on it"},
        {telescope && observer->in_energy, "units", "a telescope counts photons, not energy"},
        {observer->resolution > 0 && (observer->rmf || !observer->arf), "resolution",
         "goes with an ARF, in place of an RMF"},
        {observer->exposure > 0 && !telescope, "exposure", "needs a telescope's ARF and RMF"},
        {observer->noisy && observer->exposure == 0, "seed", "noise needs an exposure"},
    };
    for (size_t r = 0; r < G_N_ELEMENTS(rules); r++)
        if (rules[r].wrong)
            return itr_option_blame(from, rules[r].name, itr_misuse(err, "%s", rules[r].cause),
                                    err);
    return ITR_OK;
}
