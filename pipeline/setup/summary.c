/* What the closing summary says of regions, composition, mass and temperatures. */
#include "core/settings.h"
#include "core/sum.h"
#include "core/units.h"
#include "io/coordinates.h"
#include "pipeline/setup/stage.h"

#include <math.h>

enum { TRACERS, IN_TABLE, CLIPPED, MASSLESS, UNWEIGHED, RESCALED, COUNTS };

typedef struct {
    double count[COUNTS];
    double scale[2]; /* the largest of those that are not 1, and the least, negated */
    double *members; /* [region] */
    itr_sum *mass;   /* [region]; 0 stands for all tracers */
} counts;

/* Collective. */
static void count_tracers(const itr_tracer_setup *tracer_setup, const itr_block *block, counts *all)
{
    const itr_setup_rules *rules = &tracer_setup->rules;
    all->count[TRACERS] = (double)block->tracers;
    all->count[CLIPPED] = (double)tracer_setup->clipped;
    for (size_t i = 0; i < block->tracers; i++) {
        int region = block->region ? (int)block->region[i] : 0;
        all->members[region]++;
        all->count[IN_TABLE] += rules->table && itr_tag_table_find(rules->table, block->tag[i]);
        if (block->mass) {
            if (region > 0)
                itr_sum_add(&all->mass[region], block->mass[i]);
            itr_sum_add(&all->mass[0], block->mass[i]);
            all->count[MASSLESS] += block->mass[i] == 0;
            all->count[UNWEIGHED] += isnan(block->mass[i]) != 0;
        }
        if (block->temperature_scale[i] != 1) {
            all->count[RESCALED]++;
            all->scale[0] = fmax(all->scale[0], block->temperature_scale[i]);
            all->scale[1] = fmax(all->scale[1], -block->temperature_scale[i]);
        }
    }
    itr_team_reduce(tracer_setup->team, all->count, COUNTS, MPI_DOUBLE, MPI_SUM);
    itr_team_reduce(tracer_setup->team, all->scale, 2, MPI_DOUBLE, MPI_MAX);
    itr_team_reduce(tracer_setup->team, all->members, rules->region_count, MPI_DOUBLE, MPI_SUM);
    itr_sum_ranks(tracer_setup->team, all->mass, rules->region_count);
}

static void record(itr_report *report, const char *region, const char *figure, double value)
{
    g_autofree char *key = g_strdup_printf("regions.%s.%s", region, figure);
    itr_report_number(report, key, value);
}

static void describe_regions(const itr_setup_rules *rules, const counts *all, itr_report *report)
{
    const itr_settings *settings = rules->settings;
    for (int r = 1; r < rules->region_count; r++) {
        const char *name = rules->regions[r].name;
        double mass = itr_sum_value(&all->mass[r]);
        g_autoptr(GString) more = g_string_new(NULL);
        record(report, name, "number", r);
        record(report, name, "tracers", all->members[r]);
        if (mass > 0) {
            record(report, name, "mass", mass);
            g_string_append_printf(more, ", %.4g Msun", mass / ITR_SOLAR_MASS_G);
        }
        const char *fractions = itr_settings_text(
            settings, itr_settings_key(settings, "region", name, "mass_fractions"));
        const char *metals =
            itr_settings_text(settings, itr_settings_key(settings, "region", name, "metallicity"));
        g_string_append_printf(more, "%s%s%s%s", *fractions ? ", made of " : "", fractions,
                               *metals ? ", metallicity " : "", metals);
        itr_report_say(report, all->members[r] > 0 ? ITR_ASSUMED : ITR_WARNING,
                       "Region %d, %s, has %.0f tracers%s.", r, name, all->members[r], more->str);
    }
}

static void describe_composition(const itr_setup_rules *rules, const counts *all, bool is_unused,
                                 itr_report *report)
{
    double listed = all->count[IN_TABLE], clipped = all->count[CLIPPED];
    bool from_table = rules->table && rules->table->elements, from_regions = false;
    if (rules->table) {
        itr_report_number(report, "composition.tracers_in_table", listed);
        itr_report_say(report, ITR_READ, "%s gives the %s of %.0f tracers.", rules->table_path,
                       !from_table              ? "masses"
                       : rules->table->has_mass ? "compositions and masses"
                                                : "compositions",
                       listed);
        if (rules->table->unread)
            itr_report_say(report, ITR_READ, "Left unread in that table: %s.",
                           rules->table->unread);
        if (listed < (double)rules->table->rows && rules->sampled_share == 1)
            itr_report_say(report, ITR_WARNING, "%.0f tags of %s are absent from the run.",
                           (double)rules->table->rows - listed, rules->table_path);
    }
    itr_report_number(report, "composition.clipped_tracers", clipped);
    if (clipped > 0)
        itr_report_say(report, ITR_REPAIRED,
                       "%.0f tracers had mass fractions below zero, which count as zero.", clipped);
    if (is_unused)
        return;
    bool all_listed = from_table && listed == all->count[TRACERS];
    if ((all_listed || rules->input.mass_fractions) &&
        !itr_settings_is(rules->settings, "composition.mass_fractions", "solar"))
        itr_report_say(report, ITR_WARNING,
                       "composition.mass_fractions was not used, as each tracer has a composition "
                       "of its own.");
    if (all_listed)
        return;
    for (int r = 1; r < rules->region_count; r++)
        from_regions |= rules->regions[r].elements != 0;
    g_autoptr(GString) common = g_string_new("the input's");
    double metallicity = itr_settings_number(rules->settings, "composition.metallicity");
    if (!rules->input.mass_fractions)
        g_string_assign(common, itr_settings_text(rules->settings, "composition.mass_fractions"));
    if (!rules->input.mass_fractions && metallicity != 1)
        g_string_append_printf(common, ", with metallicity %g", metallicity);
    itr_report_text(report, "composition.mass_fractions", common->str);
    itr_report_say(report, ITR_ASSUMED, "The composition is %s%s.",
                   from_table || from_regions ? "otherwise " : "", common->str);
}

static void describe_mass(const itr_tracer_setup *tracer_setup, const counts *all,
                          itr_report *report)
{
    static const char *const sources[] = {"none", "given", "volume", "equal"};
    const itr_setup_rules *rules = &tracer_setup->rules;
    itr_report_text(report, "mass.source", sources[rules->mass_source]);
    if (rules->mass_source == ITR_NO_MASS && rules->lacks_geometry &&
        itr_settings_is(rules->settings, "mass.source", "auto"))
        itr_report_say(report, ITR_WARNING,
                       "The tracers have no masses, as the input is %dD and states no geometry. "
                       "Give that, as in --set input.geometry=%s.",
                       rules->input.origin_axes,
                       rules->input.origin_axes == 1 ? "spherical" : "cylindrical");
    if (rules->mass_source == ITR_NO_MASS)
        return;
    if (all->count[UNWEIGHED] > 0) {
        itr_report_say(
            report, ITR_WARNING,
            "The first positions are too few, or lie along lines or in sheets, so they give no "
            "volumes and the masses are NaN. Give masses in the input, or mass.total to share one "
            "out equally.");
        return;
    }
    double total = itr_sum_value(all->mass);
    g_autoptr(GString) how =
        g_string_new(rules->mass_source == ITR_GIVEN_MASS ? "as given" : "shared out");
    if (rules->mass_source == ITR_MASS_BY_VOLUME)
        g_string_assign(how, "derived from the first snapshot");
    if (tracer_setup->seeding) {
        itr_report_text(report, "mass.seeding", tracer_setup->seeding);
        g_string_printf(how, "the first density times the volume of each tracer, seeded %s",
                        tracer_setup->seeding);
    }
    bool stated = false;
    for (int r = 0; r < rules->region_count; r++)
        stated |= rules->regions[r].mass > 0;
    if (stated && rules->mass_source != ITR_EQUAL_MASS)
        g_string_append(how, ", and scaled to the stated totals");
    if (rules->sampled_share < 1)
        g_string_append(how, ", with each tracer standing for those that input.sample leaves out");
    itr_report_number(report, "mass.total", total);
    itr_report_say(report, ITR_ASSUMED, "Masses are %s. They sum to %.4g g, or %.4g Msun.",
                   how->str, total, total / ITR_SOLAR_MASS_G);

    if (rules->mass_source == ITR_MASS_BY_VOLUME && !stated &&
        itr_geometry_lacks_length(&rules->geometry, rules->input.origin_axes))
        itr_report_say(report, ITR_ASSUMED,
                       "The gas is 1 cm deep along each axis that the run lacks.");
    itr_report_number(report, "mass.massless_tracers", all->count[MASSLESS]);
    if (all->count[MASSLESS] > 0)
        itr_report_say(report, ITR_WARNING,
                       "%.0f tracers have no mass. Those that appear after the first snapshot get "
                       "mass.injected unless their masses are given.",
                       all->count[MASSLESS]);
}

static void describe_rescaling(const itr_setup_rules *rules, const counts *all, itr_report *report)
{
    double rescaled = all->count[RESCALED];
    itr_report_number(report, "temperature.rescaled_tracers", rescaled);
    if (rules->mu > 0)
        itr_report_number(report, "temperature.input_mu", rules->mu);
    g_autofree char *least = g_strdup_printf("%.3g", -all->scale[1]);
    g_autofree char *most = g_strdup_printf("%.3g", all->scale[0]);
    g_autofree char *factors =
        g_strjoin(" to ", least, g_str_equal(least, most) ? NULL : most, NULL);
    if (rescaled > 0)
        itr_report_say(report, ITR_REPAIRED,
                       "The input's temperatures are for a mean molecular weight of %g (input.mu). "
                       "Those of %.0f tracers were multiplied by %s, to suit their own.",
                       rules->mu, rescaled, factors);
    else if (rules->mu == 0 && rules->fields.mass_fractions)
        itr_report_say(report, ITR_ASSUMED,
                       "The input's temperatures allow for each tracer's composition; if they are "
                       "for one mean molecular weight, give input.mu.");
}

void itr_tracer_setup_summarize(const itr_tracer_setup *tracer_setup, const itr_block *block,
                                itr_report *report)
{
    const itr_setup_rules *rules = &tracer_setup->rules;
    g_autofree double *members = g_new0(double, rules->region_count);
    g_autofree itr_sum *mass = g_new0(itr_sum, rules->region_count);
    counts all = {.scale = {-INFINITY, -INFINITY}, .members = members, .mass = mass};
    count_tracers(tracer_setup, block, &all);
    describe_regions(rules, &all, report);
    describe_composition(rules, &all, tracer_setup->composition_is_unused, report);
    describe_mass(tracer_setup, &all, report);
    describe_rescaling(rules, &all, report);
}
