#include "pipeline/setup/birth.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const double SUM_TOLERANCE = 0.01, ROUNDING = 1e-6;

/* A parabola through a step undershoots by 1/8, and further on several axes at once. */
static const double DEEPEST_UNDERSHOOT = -0.5;

int itr_birth_snapshot(const itr_block *block, size_t tracer)
{
    int snapshot = 0;
    while (snapshot < block->snapshots - 1 &&
           isnan(block->history[ITR_TEMPERATURE][(size_t)snapshot * block->stride + tracer]))
        snapshot++;
    return snapshot;
}

static int find_region(const itr_setup_rules *rules, const itr_block *block, size_t tracer)
{
    int snapshot = itr_birth_snapshot(block, tracer);
    size_t sample = (size_t)snapshot * block->stride + tracer;
    const float *density = block->history[ITR_DENSITY];
    double at[ITR_AT_VARIABLES] = {[ITR_AT_TAG] = (double)block->tag[tracer],
                                   [ITR_AT_TIME] = itr_block_time(block, snapshot, tracer),
                                   [ITR_AT_TEMPERATURE] = block->history[ITR_TEMPERATURE][sample],
                                   [ITR_AT_DENSITY] = density ? density[sample] : 0};
    double origin[3] = {0};
    for (int axis = 0; axis < rules->input.origin_axes; axis++)
        origin[axis] = block->origin[axis][tracer];
    itr_to_cartesian(&rules->coordinates, origin, at + ITR_AT_X);
    for (int r = 1; r < rules->region_count; r++) {
        const double *centre = rules->regions[r].centre;
        double x = at[0] - centre[0], y = at[1] - centre[1], z = at[2] - centre[2];
        at[ITR_AT_AXIS_DISTANCE] = sqrt(x * x + y * y);
        at[ITR_AT_RADIUS] = sqrt(x * x + y * y + z * z);
        if (itr_condition_holds(rules->regions[r].where, at))
            return r;
    }
    return 0;
}

/* Clip at zero and scale to a sum of 1. */
static itr_status normalize(const itr_setup_rules *rules, bool from_table, int64_t tag,
                            double *fraction, bool *clipped, itr_error *err)
{
    const char *source = from_table ? rules->table_path : "the input";
    double sum = 0, kept = 0;
    ITR_FOR_ELEMENTS (z, rules->fields.mass_fractions) {
        if (!(fraction[z] >= DEEPEST_UNDERSHOOT))
            return itr_fail(err, "%s: tag %" PRId64 ": the mass fraction of %s is %g", source, tag,
                            itr_element_symbol(z), fraction[z]);
        sum += fraction[z];
        *clipped |= fraction[z] < 0;
        kept += fraction[z] = MAX(fraction[z], 0);
    }
    if (fabs(sum - 1) > SUM_TOLERANCE + 1e-6)
        return itr_fail(err, "%s: tag %" PRId64 ": the mass fractions sum to %.4g, not 1%s", source,
                        tag, sum,
                        from_table ? ""
                                   : "; name all the species in input.species_columns, or set that "
                                     "to none");
    /* Fractions that were scaled once stay as they are, so a result's give the same result. */
    ITR_FOR_ELEMENTS (z, fabs(kept - 1) > ROUNDING ? rules->fields.mass_fractions : 0)
        fraction[z] /= kept;
    return ITR_OK;
}

/* The input's isotopes are scaled as its elements were, or void if those are replaced. */
static void scale_isotopes(const itr_block *block, size_t tracer, double factor)
{
    for (int i = 0; i < ITR_ISOTOPES; i++)
        if (block->isotope[i])
            ((float *)block->isotope[i])[tracer] =
                (float)(MAX(block->isotope[i][tracer], 0) * factor);
}

static itr_status compose(const itr_setup_rules *rules, const itr_block *block, size_t tracer,
                          const itr_tag_row *row, const itr_tracer_setup_region *region,
                          double *fraction, bool *clipped, itr_error *err)
{
    if (row && rules->table->elements) {
        const float *next = row->mass_fraction;
        scale_isotopes(block, tracer, NAN);
        ITR_FOR_ELEMENTS (z, rules->table->elements)
            fraction[z] = *next++;
        return normalize(rules, true, row->tag, fraction, clipped, err);
    }
    bool stated = region != rules->regions && region->elements;
    if (!stated && rules->input.mass_fractions) {
        double sum = 0;
        ITR_FOR_ELEMENTS (z, rules->input.mass_fractions) {
            fraction[z] = block->mass_fraction[z][tracer];
            sum += MAX(fraction[z], 0);
        }
        if (fabs(sum - 1) > ROUNDING)
            scale_isotopes(block, tracer, 1 / sum);
        return normalize(rules, false, block->tag[tracer], fraction, clipped, err);
    }
    scale_isotopes(block, tracer, NAN);
    memcpy(fraction, (stated ? region : rules->regions)->mass_fraction,
           sizeof region->mass_fraction);
    return ITR_OK;
}

itr_status itr_birth_complete(const itr_setup_rules *rules, const itr_block *block, size_t tracer,
                              bool *clipped, itr_error *err)
{
    int64_t tag = block->tag[tracer];
    const itr_tag_row *row = rules->table ? itr_tag_table_find(rules->table, tag) : NULL;
    if (rules->table && !row && !rules->table_may_lack_tags)
        return itr_fail(err,
                        "%s: has no row for tag %" PRId64
                        "; add one, or set composition.missing_tags=allow",
                        rules->table_path, tag);
    int region = 0;
    if (block->region)
        ((float *)block->region)[tracer] = region = find_region(rules, block, tracer);
    float scale = rules->common_scale;
    if (rules->fields.mass_fractions) {
        double fraction[ITR_MAX_Z + 1] = {0};
        ITR_TRY(
            compose(rules, block, tracer, row, &rules->regions[region], fraction, clipped, err));
        ITR_FOR_ELEMENTS (z, rules->fields.mass_fractions)
            ((float *)block->mass_fraction[z])[tracer] = (float)fraction[z];
        scale = itr_setup_rules_temperature_scale(rules, rules->fields.mass_fractions, fraction);
    }
    ((float *)block->temperature_scale)[tracer] = scale;

    double *mass = (double *)block->mass;
    if (rules->mass_source == ITR_GIVEN_MASS && row && rules->table->has_mass)
        mass[tracer] = row->mass;
    else if (mass && (rules->mass_source != ITR_GIVEN_MASS || !rules->input.mass))
        mass[tracer] = rules->injected_mass;
    if (mass)
        mass[tracer] /= rules->sampled_share;
    return ITR_OK;
}
