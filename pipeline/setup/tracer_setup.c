#include "io/plausible.h"
#include "pipeline/setup/birth.h"
#include "pipeline/setup/masses.h"
#include "pipeline/setup/stage.h"

#include <float.h>
#include <math.h>

enum { TRACERS_PER_TURN = 4096 };

static bool is_owned(const void *tracer_setup, int64_t tag)
{
    return ((const itr_tracer_setup *)tracer_setup)->owned[itr_bucket_of(tag)];
}

itr_status itr_tracer_setup_create(itr_reducer_setup *setup, const itr_geometry *geometry,
                                   itr_team team, itr_tracer_setup **out, itr_error *err)
{
    itr_tracer_setup *tracer_setup = *out = g_new(itr_tracer_setup, 1);
    *tracer_setup = (itr_tracer_setup){.team = team, .threads = setup->threads};
    for (int bucket = 0; bucket < ITR_BUCKETS; bucket++)
        tracer_setup->owned[bucket] = itr_first_owner(bucket, team) == team.rank;
    ITR_TRY(itr_setup_rules_read(setup, geometry, (itr_tag_choice){is_owned, tracer_setup},
                                 &tracer_setup->rules, err));
    setup->fields = tracer_setup->rules.fields;
    setup->composition = tracer_setup->rules.common_composition;
    return ITR_OK;
}

void itr_tracer_setup_free(itr_tracer_setup *tracer_setup)
{
    if (tracer_setup)
        itr_setup_rules_clear(&tracer_setup->rules);
    g_free(tracer_setup);
}

/* Collective. */
static itr_status check_table_masses(const itr_tracer_setup *tracer_setup, itr_error *err)
{
    const itr_setup_rules *rules = &tracer_setup->rules;
    if (!rules->table || !rules->table->mass_is_bare || rules->mass_source != ITR_GIVEN_MASS)
        return ITR_OK;
    double most = itr_tag_table_largest_mass(rules->table);
    itr_team_reduce(tracer_setup->team, &most, 1, MPI_DOUBLE, MPI_MAX);
    if (itr_masses_are_implausible(rules->settings, most))
        return itr_fail(err,
                        "%s: the mass has no stated unit, and is never above %.3g g, which cannot "
                        "be right; name the column mass_Msun, or mass_g if that is truly meant",
                        rules->table_path, most);
    return ITR_OK;
}

itr_status itr_tracer_setup_suit(itr_tracer_setup *tracer_setup, const itr_reducer_set *reducer_set,
                                 itr_input *input, itr_error *err)
{
    bool has_own = false, uses = false, needs_thin_gas = false;
    const itr_reducer_shape *shape;
    const char *name;
    for (int r = 0; (shape = itr_reducer_set_shape(reducer_set, r, &name)); r++) {
        has_own |= shape->composition == ITR_HAS_OWN_COMPOSITION;
        uses |= shape->composition == ITR_USES_COMPOSITION;
        needs_thin_gas |= shape->needs_thin_gas;
    }
    tracer_setup->composition_is_unused = has_own && !uses;
    itr_setup_rules *rules = &tracer_setup->rules;
    if (has_own && itr_settings_is(rules->settings, "input.mu", "auto")) {
        rules->mu = 0;
        rules->common_scale = 1;
    }
    if (needs_thin_gas)
        ITR_TRY(check_table_masses(tracer_setup, err));
    if (!input)
        return itr_sample_repair_check(itr_reducer_set_repair(reducer_set), tracer_setup->team,
                                       "the host's stream", err);
    return itr_input_check_values(input, needs_thin_gas ? ITR_FOR_THIN_GAS : ITR_FOR_ANY_GAS, err);
}

void itr_tracer_setup_reset(itr_tracer_setup *tracer_setup)
{
    tracer_setup->has_first_tracers = false;
    tracer_setup->clipped = 0;
}

static itr_status read_table_again(itr_tracer_setup *tracer_setup, itr_error *err)
{
    itr_setup_rules *rules = &tracer_setup->rules;
    const itr_tag_table before = *rules->table;
    itr_tag_table_free(rules->table);
    ITR_TRY(itr_tag_table_read(rules->table_path, before.wanted, &rules->table, err));
    const itr_tag_table *now = rules->table;
    if (now->rows != before.rows || now->elements != before.elements ||
        now->has_mass != before.has_mass)
        return itr_fail(err, "%s: has changed since the run began", rules->table_path);
    return ITR_OK;
}

itr_status itr_tracer_setup_follow(itr_tracer_setup *tracer_setup, const int *owner, itr_error *err)
{
    if (!tracer_setup->rules.table)
        return ITR_OK;
    bool gained = false;
    for (int bucket = 0; bucket < ITR_BUCKETS; bucket++)
        if (owner[bucket] == tracer_setup->team.rank && !tracer_setup->owned[bucket])
            gained = tracer_setup->owned[bucket] = true;
    return itr_team_agree(tracer_setup->team, gained ? read_table_again(tracer_setup, err) : ITR_OK,
                          err);
}

static bool is_new(const itr_block *block, size_t tracer)
{
    return isnan(block->temperature_scale[tracer]);
}

/* Of several failures, that of the first slot is told. */
static itr_status complete_births(itr_tracer_setup *tracer_setup, const itr_block *block,
                                  itr_error *err)
{
    size_t failed = SIZE_MAX;
    int64_t clipped = 0;
    bool rescales = false;
#pragma omp parallel for schedule(static, TRACERS_PER_TURN) num_threads(tracer_setup->threads)           \
    if (block->tracers > TRACERS_PER_TURN) reduction(min : failed) reduction(+ : clipped)          \
    reduction(|| : rescales)
    for (size_t i = 0; i < block->tracers; i++) {
        bool was_clipped = false;
        itr_error cause;
        if (is_new(block, i) && i < failed &&
            itr_birth_complete(&tracer_setup->rules, block, i, &was_clipped, &cause) != ITR_OK)
            failed = i;
        clipped += was_clipped;
        rescales |= block->temperature_scale[i] != 1;
    }
    tracer_setup->clipped += clipped;
    tracer_setup->rescales = rescales;
    if (failed == SIZE_MAX)
        return ITR_OK;
    bool ignored = false;
    return itr_birth_complete(&tracer_setup->rules, block, failed, &ignored,
                              err); /* for its message */
}

/* Collective: the first snapshot of the block that has tracers, or its length if none has. It is -1
 * if there were tracers before, as in a run that was resumed. */
static int snapshot_of_first_tracers(const itr_tracer_setup *tracer_setup, const itr_block *block)
{
    int first = block->snapshots;
    for (size_t i = 0; i < block->tracers && first >= 0; i++)
        if (!is_new(block, i))
            first = -1;
        else if (first > 0)
            first = MIN(first, itr_birth_snapshot(block, i));
    itr_team_reduce(tracer_setup->team, &first, 1, MPI_INT, MPI_MIN);
    return first;
}

static itr_status take_first_tracers(itr_tracer_setup *tracer_setup, const itr_block *block,
                                     itr_error *err)
{
    itr_first_tracers first_tracers = {block, snapshot_of_first_tracers(tracer_setup, block),
                                       tracer_setup->team, tracer_setup->threads};
    tracer_setup->has_first_tracers = first_tracers.snapshot < block->snapshots;
    ITR_TRY(itr_team_agree(tracer_setup->team, complete_births(tracer_setup, block, err), err));
    if (first_tracers.snapshot < 0 || !tracer_setup->has_first_tracers)
        return ITR_OK;
    return itr_masses_settle(&tracer_setup->rules, &first_tracers, &tracer_setup->seeding, err);
}

void itr_tracer_setup_rescale(const itr_tracer_setup *tracer_setup, const itr_block *block)
{
#pragma omp parallel for num_threads(tracer_setup->threads) if (block->tracers > TRACERS_PER_TURN)
    for (int snapshot = 0; snapshot < block->snapshots; snapshot++) {
        float *row = (float *)block->history[ITR_TEMPERATURE] + (size_t)snapshot * block->stride;
#pragma omp simd
        for (size_t i = 0; i < block->tracers; i++) {
            float scaled = row[i] * block->temperature_scale[i];
            row[i] = scaled > FLT_MAX ? FLT_MAX : scaled;
        }
    }
}

itr_status itr_tracer_setup_apply(itr_tracer_setup *tracer_setup, const itr_block *block,
                                  itr_error *err)
{
    ITR_TRY(tracer_setup->has_first_tracers ? complete_births(tracer_setup, block, err)
                                            : take_first_tracers(tracer_setup, block, err));
    if (tracer_setup->rescales)
        itr_tracer_setup_rescale(tracer_setup, block);
    return ITR_OK;
}
