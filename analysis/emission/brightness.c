#include "analysis/emission/brightness.h"

#include "analysis/emission/components.h"
#include "analysis/emission/continuum.h"
#include "analysis/emission/plasma.h"

#include <math.h>

/* A band's continua are computed this far apart in ln T, and their logarithms are interpolated. */
#define CONTINUUM_STEP 0.2
#define CONTINUUM_FOLDS 14.0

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

typedef struct {
    const itr_plasma *gas;
    int z;
    double *rate;    /* [node][z + 1], photons cm^3/s */
    double *photons; /* [row] */
} tally;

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

/* Of one ion at one temperature. */
static double continuum_rate(int z, int charge, double kt, light wanted)
{
    double measure[ITR_MAX_Z + 1] = {0}, rate = 0;
    measure[charge] = 1;
    itr_population ion = {z, 1, &kt, measure};
    itr_passband band = {itr_integrator_create((itr_bins){1, wanted.band}, &rate), wanted.band[0],
                         wanted.band[1], CONTINUUM_FOLDS};
    itr_add_recombination(ion, band);
    itr_add_free_free(ion, band);
    itr_add_two_photon(ion, band);
    itr_integrator_finish(band.integrator);
    return rate;
}

static void add_continua(const tally *self, light wanted)
{
    const itr_plasma *gas = self->gas;
    double first = log(gas->kt[0]) - CONTINUUM_STEP;
    int steps = (int)((log(gas->kt[gas->nodes - 1]) - first) / CONTINUUM_STEP) + 4;
#pragma omp parallel for schedule(dynamic)
    for (int q = 0; q <= self->z; q++) {
        g_autofree double *rate = g_new0(double, steps);
        for (int step = 0; step < steps; step++)
            rate[step] =
                log(continuum_rate(self->z, q, exp(first + step * CONTINUUM_STEP), wanted));
        for (int node = 0; node < gas->nodes; node++) {
            double at = (log(gas->kt[node]) - first) / CONTINUUM_STEP, weight[4], log_rate = 0;
            int second = MAX((int)at, 1);
            itr_cubic_weights(at - second, weight);
            for (int i = 0; i < 4; i++)
                log_rate += weight[i] * rate[second - 1 + i];
            self->rate[node * (self->z + 1) + q] += isfinite(log_rate) ? exp(log_rate) : 0;
        }
    }
}

static void add_lines(const tally *self, light wanted)
{
    int count;
    const itr_yield *yields = itr_yields_of(self->z, &count);
#pragma omp parallel for schedule(static, 16)
    for (int node = 0; node < self->gas->nodes; node++)
        for (const itr_yield *each = yields; each < yields + count; each++)
            if (wanted.decays ? wanted.decays & NAMED(each->name)
                              : each->name != ITR_TWO_PHOTON && each->energy >= wanted.band[0] &&
                                    each->energy < wanted.band[1])
                self->rate[node * (self->z + 1) + each->driver] +=
                    itr_yield_at(each, self->gas->kt[node]);
}

static void add_emitter(void *context, size_t e, const double *ions_per_gram)
{
    const tally *self = context;
    const itr_emitter *emitter = &self->gas->emitters[e];
    const double *rate = self->rate + (size_t)emitter->node * (self->z + 1);
    double photons = 0;
    for (int n = 0; n < ITR_SHARES; n++, rate += self->z + 1) {
        double per_gram = 0;
#pragma omp simd reduction(+ : per_gram)
        for (int q = 0; q <= self->z; q++)
            per_gram += rate[q] * ions_per_gram[q];
        photons += emitter->share[n] * per_gram;
    }
    self->photons[emitter->row] += MAX(photons, 0);
}

itr_status itr_brightness_read(const itr_result *result, const char *name, itr_quantity *quantity,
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
    ITR_FOR_ELEMENTS (z, gas.elements) {
        g_autofree double *rate = g_new0(double, gas.nodes *(z + 1));
        tally sum = {&gas, z, rate, quantity->value};
        add_lines(&sum, wanted);
        if (!wanted.decays)
            add_continua(&sum, wanted);
        ITR_TRY(itr_plasma_visit(&gas, z, add_emitter, &sum, err));
    }
    return ITR_OK;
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
