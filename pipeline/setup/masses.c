#include "pipeline/setup/masses.h"

#include "core/region.h"
#include "core/settings.h"
#include "core/sum.h"
#include "pipeline/setup/volumes.h"

#include <math.h>

static const float *first_row(const itr_first_tracers *first_tracers, itr_history_field field)
{
    return first_tracers->block->history[field] +
           (size_t)first_tracers->snapshot * first_tracers->block->stride;
}

static bool is_first_tracer(const itr_first_tracers *first_tracers, size_t tracer)
{
    return !isnan(first_row(first_tracers, ITR_TEMPERATURE)[tracer]);
}

static int region_of(const itr_block *block, size_t tracer)
{
    return block->region ? (int)block->region[tracer] : 0;
}

/* Collective. */
static const char *weigh_by_volume(const itr_setup_rules *rules,
                                   const itr_first_tracers *first_tracers)
{
    const itr_block *block = first_tracers->block;
    itr_region room = {0}; /* malloc might keep the memory */
    itr_seed *seeds = itr_region_reserve(&room, block->tracers * (sizeof *seeds + sizeof(double)));
    double *volumes = (double *)(seeds + block->tracers);
    itr_seeding mine = {.coordinates = &rules->coordinates,
                        .axes = rules->input.origin_axes,
                        .threads = first_tracers->threads,
                        .seeds = seeds,
                        .share = rules->sampled_share};
    for (size_t i = 0; i < block->tracers; i++) {
        if (!is_first_tracer(first_tracers, i))
            continue;
        itr_seed *seed = &seeds[mine.count++];
        seed->tag = block->tag[i];
        seed->density = MAX(first_row(first_tracers, ITR_DENSITY)[i], 0);
        for (int axis = 0; axis < mine.axes; axis++)
            seed->at[axis] = block->origin[axis][i];
    }
    const char *seeding = itr_volumes_find(mine, first_tracers->team, volumes);
    for (size_t i = 0, seed = 0; i < block->tracers; i++)
        if (is_first_tracer(first_tracers, i)) {
            ((double *)block->mass)[i] = seeding ? seeds[seed].density * volumes[seed] : NAN;
            seed++;
        }
    itr_region_clear(&room);
    return seeding;
}

/* Collective. */
static itr_status refuse_empty_regions(const itr_setup_rules *rules,
                                       const itr_first_tracers *first_tracers, itr_error *err)
{
    if (rules->region_count == 1)
        return ITR_OK;
    g_autofree int *filled = g_new0(int, rules->region_count);
    for (size_t i = 0; i < first_tracers->block->tracers; i++)
        filled[region_of(first_tracers->block, i)] |= is_first_tracer(first_tracers, i);
    itr_team_reduce(first_tracers->team, filled, rules->region_count, MPI_INT, MPI_MAX);
    for (int r = 1; r < rules->region_count; r++) {
        const itr_tracer_setup_region *region = &rules->regions[r];
        const char *key = itr_settings_key(rules->settings, "region", region->name, "where");
        if (!filled[r] && !region->may_start_empty)
            return itr_fail(
                err,
                "%s: \"%s\" selects no tracer of the first snapshot%s; check its units, "
                "or set may_start_empty=yes if its tracers come later",
                key, itr_settings_text(rules->settings, key),
                r > 1 ? " that an earlier region has not taken" : "");
    }
    return ITR_OK;
}

/* A region that states no mass shares in the total. */
static int pool_of(const itr_setup_rules *rules, const itr_block *block, size_t tracer)
{
    int region = region_of(block, tracer);
    return rules->regions[region].mass > 0 ? region : 0;
}

/* Collective. */
static itr_status share_totals(const itr_setup_rules *rules, const itr_first_tracers *first_tracers,
                               bool equally, itr_error *err)
{
    const itr_block *block = first_tracers->block;
    double *mass = (double *)block->mass;
    g_autofree itr_sum *sums = g_new0(itr_sum, rules->region_count);
    g_autofree double *scale = g_new(double, rules->region_count);
    for (size_t i = 0; i < block->tracers; i++)
        if (is_first_tracer(first_tracers, i))
            itr_sum_add(&sums[pool_of(rules, block, i)], equally ? 1 : mass[i]);
    itr_sum_ranks(first_tracers->team, sums, rules->region_count);
    for (int r = 0; r < rules->region_count; r++) {
        double stated = rules->regions[r].mass, found = itr_sum_value(&sums[r]);
        const char *key =
            r ? itr_settings_key(rules->settings, "region", rules->regions[r].name, "mass")
              : "mass.total";
        if (stated > 0 && found == 0)
            return itr_fail(err, "%s: no tracer of the first snapshot can take this mass", key);
        if (stated == 0 && found > 0 && equally)
            return itr_fail(
                err, "%.0f tracers are in no region with a mass, so give mass.total too", found);
        scale[r] = stated > 0 ? stated / found : 1;
    }
    for (size_t i = 0; i < block->tracers; i++)
        if (is_first_tracer(first_tracers, i))
            mass[i] = (equally ? 1 : mass[i]) * scale[pool_of(rules, block, i)];
    return ITR_OK;
}

itr_status itr_masses_settle(const itr_setup_rules *rules, const itr_first_tracers *first_tracers,
                             const char **seeding, itr_error *err)
{
    ITR_TRY(refuse_empty_regions(rules, first_tracers, err));
    bool equally = rules->mass_source == ITR_EQUAL_MASS, has_totals = false;
    if (rules->mass_source == ITR_MASS_BY_VOLUME) {
        *seeding = weigh_by_volume(rules, first_tracers);
        equally = !*seeding;
    }
    for (int r = 0; r < rules->region_count; r++)
        has_totals |= rules->regions[r].mass > 0;
    return has_totals ? share_totals(rules, first_tracers, equally, err) : ITR_OK;
}
