/* A Type Ia supernova remnant in one dimension: the problem, and its coupling to iontrace.
 * hydro.c moves the gas. Each Lagrangian zone is one tracer. */
#include "hydro.h"

#include <glib.h>
#include <iontrace/elements.h>
#include <iontrace/plugin.h>
#include <math.h>
#include <stdio.h>

#define EJECTA_MASS_G (1.38 * ITR_SOLAR_MASS_G)
#define START_S (5 * ITR_YEAR_S)
#define FASTEST_EJECTA 12 /* in units of the profile's scale of velocity */
#define EJECTA_K 5000.0
#define AMBIENT_K 1e4

/* Round figures for a delayed detonation, after its nickel has decayed. */
static const struct {
    double outer_mass; /* in solar masses */
    const char *mass_fractions;
} layers[] = {
    {0.10, "Fe:0.80, Ni:0.15, Cr:0.02, Mn:0.03"},
    {0.75, "Fe:0.94, Ni:0.04, Ca:0.01, Cr:0.006, Mn:0.004"},
    {1.00, "Fe:0.35, Si:0.32, S:0.21, Ar:0.05, Ca:0.055, Cr:0.01, Mn:0.005"},
    {1.22, "Si:0.54, S:0.31, Ar:0.06, Ca:0.04, Fe:0.05"},
    {1.35, "O:0.58, Mg:0.10, Si:0.24, S:0.07, Ne:0.01"},
    {INFINITY, "C:0.48, O:0.50, Ne:0.02"},
};

static struct {
    double energy_erg, ambient_g_cm3, age_yr, floor_k;
    int zones, intervals;
    char **plugin;
} options = {1e51, 2e-24, 430, 100, 400, 0, NULL};

/* One row of what the plugin is given. */
typedef struct {
    double tag, temperature, density, mass, radius, velocity;
    double mass_fraction[ITR_MAX_Z + 1];
} tracer;

/* The share of the ejecta that is slower than x times the scale of velocity, where the density
 * falls as exp(-x) (Dwarkadas and Chevalier 1998). */
static double share_within(double x)
{
    return 1 - exp(-x) * (1 + x + x * x / 2);
}

static double speed_enclosing(double share)
{
    double low = 0, high = FASTEST_EJECTA;
    while (high - low > 1e-12) {
        double middle = (low + high) / 2;
        *(share_within(middle) < share * share_within(FASTEST_EJECTA) ? &low : &high) = middle;
    }
    return high;
}

/* Add a zone outside the others. Its temperature is that of fully ionized gas. */
static void add_zone(GArray *zones, GArray *tracers, zone added, const char *composition,
                     double kelvin)
{
    tracer row = {.tag = zones->len + 1, .mass = added.mass};
    itr_error err;
    if (itr_composition_parse(composition, row.mass_fraction, &err) != ITR_OK)
        g_error("%s", err.message);
    ITR_FOR_ELEMENTS (z, ITR_ALL_ELEMENTS)
        added.particles_per_g += row.mass_fraction[z] * (1 + z) / itr_element_mass_g(z);
    added.energy = zone_energy_at(&added, kelvin);
    g_array_append_val(zones, added);
    g_array_append_val(tracers, row);
}

static void set_up(GArray *zones, GArray *tracers)
{
    const double scale = sqrt(options.energy_erg / (6 * EJECTA_MASS_G));
    const double mass = EJECTA_MASS_G / options.zones;
    double radius = 0;
    for (int i = 0, layer = 0; i < options.zones; i++) {
        while ((i + 0.5) * mass > layers[layer].outer_mass * ITR_SOLAR_MASS_G)
            layer++;
        double speed = scale * speed_enclosing((i + 1.0) / options.zones);
        radius = speed * START_S;
        add_zone(zones, tracers, (zone){.mass = mass, .radius = radius, .velocity = speed},
                 layers[layer].mass_fractions, EJECTA_K);
    }
    /* The blast wave stays within Sedov's radius. Lighter zones would shorten the time step. */
    const double density = options.ambient_g_cm3, age_s = options.age_yr * ITR_YEAR_S;
    const double edge = 1.2 * pow(options.energy_erg * age_s * age_s / density, 0.2);
    while (radius < edge) {
        double inner = radius;
        radius = fmax(inner + edge / options.zones,
                      cbrt(pow(inner, 3) + mass / density / sphere_volume(1)));
        zone added = {.mass = density * (sphere_volume(radius) - sphere_volume(inner)),
                      .radius = radius};
        add_zone(zones, tracers, added, "solar", AMBIENT_K);
    }
}

#define COLUMN(member) .index = (int)(offsetof(tracer, member) / sizeof(double))
#define ELEMENT(symbol, z) "X_" #symbol, COLUMN(mass_fraction[z])

static const itr_host_column columns[] = {
    {"tag", COLUMN(tag)},
    {"temperature", COLUMN(temperature)},
    {"density", COLUMN(density)},
    {"mass", COLUMN(mass)},
    {"position1", COLUMN(radius)},
    {"velocity1", COLUMN(velocity)},
    {ELEMENT(H, 1)},
    {ELEMENT(He, 2)},
    {ELEMENT(C, 6)},
    {ELEMENT(N, 7)},
    {ELEMENT(O, 8)},
    {ELEMENT(Ne, 10)},
    {ELEMENT(Mg, 12)},
    {ELEMENT(Si, 14)},
    {ELEMENT(S, 16)},
    {ELEMENT(Ar, 18)},
    {ELEMENT(Ca, 20)},
    {ELEMENT(Cr, 24)},
    {ELEMENT(Mn, 25)},
    {ELEMENT(Fe, 26)},
    {ELEMENT(Ni, 28)},
    {0},
};

static itr_status push(itr_plugin *plugin, const gas *state, tracer *rows, itr_error *err)
{
    zone inner = {0};
    for (int i = 0; i < state->count; inner = state->zones[i++]) {
        const zone *each = &state->zones[i];
        rows[i].temperature = zone_temperature(each);
        rows[i].density = each->density;
        rows[i].radius = (inner.radius + each->radius) / 2;
        rows[i].velocity = (inner.velocity + each->velocity) / 2;
    }
    const itr_particles particles = {(const double *)rows, state->count,
                                     sizeof(tracer) / sizeof(double), 1};
    return itr_plugin_push(plugin, state->step, state->time_s, &particles, NULL, err);
}

/* A snapshot is taken at the first step that ends its interval, so that the flow does not depend
 * on their number. */
static itr_status evolve(itr_plugin *plugin, gas *state, tracer *rows, itr_error *err)
{
    const double end_s = options.age_yr * ITR_YEAR_S;
    ITR_TRY(push(plugin, state, rows, err));
    for (double taken = 0; state->time_s < end_s;) {
        gas_step(state, end_s);
        double due = floor(options.intervals * ((state->time_s - START_S) / (end_s - START_S)));
        if (options.intervals == 0 || due > taken)
            ITR_TRY(push(plugin, state, rows, err));
        taken = due;
    }
    return ITR_OK;
}

static itr_status simulate(itr_error *err)
{
    if (!(options.energy_erg > 0 && options.ambient_g_cm3 > 0 && options.floor_k > 0) ||
        !(options.age_yr * ITR_YEAR_S > START_S) || options.zones < 10 || options.intervals < 0)
        return itr_fail(err, "the age must be over 5 years, the zones at least 10, and the other "
                             "numbers positive");
    g_autoptr(GArray) zones = g_array_new(FALSE, FALSE, sizeof(zone));
    g_autoptr(GArray) tracers = g_array_new(FALSE, FALSE, sizeof(tracer));
    set_up(zones, tracers);
    gas state = gas_start((zone *)zones->data, (int)zones->len, START_S, options.floor_k);
    const itr_host host = {.columns = columns,
                           .settings = (const char *const *)options.plugin,
                           .geometry = "spherical",
                           .upper = {state.zones[state.count - 1].radius},
                           .end_time_s = options.age_yr * ITR_YEAR_S};
    itr_plugin *plugin;
    ITR_TRY(itr_plugin_open(MPI_COMM_SELF, &host, &plugin, err));
    const double energy_erg = gas_energy(&state);
    itr_status status = evolve(plugin, &state, (tracer *)tracers->data, err);
    if (status != ITR_OK) {
        itr_plugin_close(plugin, &(itr_error){0});
        return status;
    }
    printf("%d zones took %ld steps to %g years. Their energy changed by %.2f%%.\n", state.count,
           (long)state.step, options.age_yr, 100 * (gas_energy(&state) / energy_erg - 1));
    return itr_plugin_close(plugin, err);
}

int main(int argc, char **argv)
{
    const GOptionEntry entries[] = {
        {"energy", 0, 0, G_OPTION_ARG_DOUBLE, &options.energy_erg, "Of the explosion", "ERG"},
        {"ambient", 0, 0, G_OPTION_ARG_DOUBLE, &options.ambient_g_cm3, "Its density", "G/CM3"},
        {"age", 0, 0, G_OPTION_ARG_DOUBLE, &options.age_yr, "When to stop", "YEARS"},
        {"floor", 0, 0, G_OPTION_ARG_DOUBLE, &options.floor_k, "The least temperature", "K"},
        {"zones", 0, 0, G_OPTION_ARG_INT, &options.zones, "In the ejecta", "N"},
        {"intervals", 0, 0, G_OPTION_ARG_INT, &options.intervals,
         "Between snapshots, in place of one for each step", "N"},
        {"plugin", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options.plugin, "A setting of the plugin",
         "KEY=VALUE"},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("- a Type Ia remnant in 1D");
    g_autoptr(GError) misuse = NULL;
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, &misuse)) {
        fprintf(stderr, "type-ia: %s\n", misuse->message);
        return 2;
    }
    MPI_Init(NULL, NULL);
    itr_error err;
    itr_status status = simulate(&err);
    if (status != ITR_OK)
        fprintf(stderr, "type-ia: %s\n", err.message);
    MPI_Finalize();
    g_strfreev(options.plugin);
    return status != ITR_OK;
}
