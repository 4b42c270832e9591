#include "io/plausible.h"

#include "core/settings.h"
#include "io/reader.h"

#include <float.h>
#include <math.h>

/* In K. Collisions ionize nothing below COOL. Gas at 1e4 K is below the microwave BACKGROUND if
 * eV are taken for K, and X-ray gas is then above WARM but hardly ever HOT. */
static const double BACKGROUND = 2.7, WARM = 100, COOL = 5e3, HOT = 1e6, FEW = 0.05;

/* Particles per cm^3. Rates for thin gas fail above DENSEST, and intergalactic gas has 1e-7. */
static const double DENSEST = 1e15, THINNEST = 1e-12;

/* In s/cm^3. A remnant's ages are 1e8 to 1e13, and a year taken for a second divides them by 3e7.
 */
static const double LEAST_AGE = 1e6;

/* In cm. Thin gas has less than a mean free path within this length. */
static const double LEAST_LENGTH = 1e6;

/* In g. A tracer of a remnant has over 1e20. */
static const double LEAST_MASS = 1e6;

/* In cm/s. Gas at HOT has a sound speed of 150 km/s. Less than NOISE is gas at rest. */
static const double NOISE = 10, SLOW = 1e5;

/* In K, and the least that the alpha chain needs. */
static const double BURNING = 1e8;

enum { GLANCE_SAMPLES = 8192, BATCH_SNAPSHOTS = 64, MOST_SAMPLES = 100000000 };
enum { ALL, FROZEN, HEATED, SHOCKED, CLASSES };

typedef enum { AT_START, AT_ENDS, THROUGHOUT } depth;

/* Of the positive values, and of the magnitudes of vectors, which are at their first axis. */
typedef struct {
    double most[ITR_MASS + 1], negated_least[ITR_MASS + 1];
    double count[ITR_HISTORY_FIELDS][CLASSES];
    double samples;
} ranges;

typedef struct {
    const itr_input_info *info;
    ranges mine;
    double enough; /* samples, after which reading is cut short */
} survey;

static void note(ranges *found, int quantity, double value)
{
    if (!(value > 0))
        return;
    found->most[quantity] = MAX(found->most[quantity], value);
    found->negated_least[quantity] = MAX(found->negated_least[quantity], -value);
    if (quantity >= ITR_HISTORY_FIELDS)
        return;
    double *count = found->count[quantity];
    count[ALL]++;
    count[FROZEN] += value < BACKGROUND;
    count[HEATED] += value > WARM;
    count[SHOCKED] += value > HOT;
}

static void note_tracer(survey *self, const itr_block *block, size_t tracer)
{
    ranges *found = &self->mine;
    for (size_t s = 0, i = tracer; s < (size_t)block->snapshots; s++, i += block->stride) {
        if (isnan(block->history[ITR_TEMPERATURE][i]))
            continue;
        found->samples++;
        for (int field = 0; field < ITR_HISTORY_FIELDS; field++)
            if (block->history[field])
                note(found, field, block->history[field][i]);
    }
    for (int axis = 0; axis < 3; axis++) {
        if (itr_geometry_is_angle(&self->info->geometry, axis))
            continue;
        if (block->position[axis])
            note(found, ITR_POSITION, fabsf(block->position[axis][tracer]));
        if (block->velocity[axis])
            note(found, ITR_VELOCITY, fabsf(block->velocity[axis][tracer]));
    }
    if (block->mass)
        note(found, ITR_MASS, block->mass[tracer]);
}

static itr_status take(void *context, const itr_block *block, itr_error *err)
{
    survey *self = context;
    for (size_t tracer = 0; tracer < block->tracers; tracer++)
        note_tracer(self, block, tracer);
    return self->mine.samples < self->enough ? ITR_OK : itr_fail(err, "enough has been seen");
}

static itr_status look(itr_input *input, survey *self, int64_t first, int count, bool frame,
                       double samples, itr_error *err)
{
    self->enough = self->mine.samples + samples;
    itr_status status = itr_input_read(input, first, count, frame, take, self, err);
    return self->mine.samples >= self->enough ? ITR_OK : status;
}

static itr_status look_at_ends(itr_input *input, survey *self, depth how, itr_error *err)
{
    const itr_input_info *info = self->info;
    const double samples = how == THROUGHOUT ? INFINITY : GLANCE_SAMPLES;
    const bool frame = info->is_bare[ITR_POSITION] || info->is_bare[ITR_VELOCITY];
    ITR_TRY(look(input, self, info->first_snapshot, 1, frame, samples, err));
    /* Gas may start at rest. A fault in the last snapshot is told when the run gets there. */
    if (how != AT_START || (info->is_bare[ITR_VELOCITY] && self->mine.most[ITR_VELOCITY] < SLOW))
        look(input, self, info->snapshots - 1, 1, frame, samples, &(itr_error){0});
    return ITR_OK;
}

/* Of a very large input, evenly spaced snapshots. */
static itr_status look_throughout(itr_input *input, survey *self, itr_error *err)
{
    const itr_input_info *info = self->info;
    const int64_t first = info->first_snapshot, end = info->snapshots;
    const int64_t stride =
        (int64_t)ceil(itr_input_rows_in(info, first, end - first) / MOST_SAMPLES);
    const int64_t batch = stride > 1 ? 1 : BATCH_SNAPSHOTS;
    ITR_TRY(look_at_ends(input, self, THROUGHOUT, err));
    for (int64_t s = first + 1; s < end; s += MAX(stride, batch))
        ITR_TRY(look(input, self, s, (int)MIN(batch, end - s), false, INFINITY, err));
    return ITR_OK;
}

static bool is_bare(const itr_input *input, int quantity)
{
    return input->info.is_bare[quantity] &&
           (quantity >= ITR_HISTORY_FIELDS || input->info.fields.history[quantity]);
}

static itr_status refuse_unit(const itr_input *input, int quantity, const char *finding,
                              double value, const char *likely, itr_error *err)
{
    const itr_setting *setting = itr_input_unit_setting(quantity);
    g_autofree char *amount = g_strdup_printf("%.3g %s", value, setting->unit);
    return itr_fail(err,
                    "%s: the %s has no stated unit, and %s %s, which cannot be right; give the "
                    "unit, as in --set %s=%s, or %s=%s if that is truly meant",
                    input->paths[0], itr_quantity_name(quantity), finding, amount, setting->key,
                    likely, setting->key, setting->unit);
}

static itr_status judge_temperature(const itr_input *input, const ranges *all, int field,
                                    itr_error *err)
{
    const double *count = all->count[field], most = all->most[field];
    const char *likely = most < 5 * WARM ? "keV" : "eV";
    if (most < COOL)
        return refuse_unit(input, field, "is never above", most, likely, err);
    if (count[FROZEN] > FEW * count[ALL] && count[SHOCKED] < FEW * count[HEATED])
        return refuse_unit(input, field, "is seldom hot but often below", BACKGROUND, likely, err);
    return ITR_OK;
}

static itr_status judge_densities(const itr_input *input, const ranges *all, itr_error *err)
{
    const int fields[] = {ITR_DENSITY, ITR_ELECTRON_DENSITY};
    double densest = 0;
    for (size_t f = 0; f < G_N_ELEMENTS(fields); f++) {
        const int field = fields[f];
        const double particle = field == ITR_DENSITY ? ITR_PROTON_MASS_G : 1;
        const double least = -all->negated_least[field], most = all->most[field];
        const char *likely = field == ITR_DENSITY ? "mp/cm^3" : "m^-3";
        if (is_bare(input, field) && least > DENSEST * particle)
            return refuse_unit(input, field, "is never below", least, likely, err);
        if (is_bare(input, field) && most < THINNEST * particle)
            return refuse_unit(input, field, "is never above", most, "NUMBER", err);
        densest = MAX(densest, most / particle);
    }
    const itr_input_info *info = &input->info;
    const double span = info->time[info->snapshots - 1] - info->time[info->first_snapshot];
    if (is_bare(input, ITR_TIME) && span > 0 && span * densest < LEAST_AGE)
        return refuse_unit(input, ITR_TIME, "is too short for any ion to change, at", span, "yr",
                           err);
    return ITR_OK;
}

bool itr_masses_are_implausible(const itr_settings *settings, double largest_g)
{
    const bool are_scaled =
        itr_settings_has(settings, "mass.total") && *itr_settings_text(settings, "mass.total");
    return largest_g > 0 && largest_g < LEAST_MASS && largest_g != 1 && !are_scaled;
}

static itr_status judge_motion(const itr_input *input, const ranges *all, itr_error *err)
{
    const double length = all->most[ITR_POSITION], speed = all->most[ITR_VELOCITY];
    const double mass = all->most[ITR_MASS];
    if (is_bare(input, ITR_POSITION) && length > 0 && length < LEAST_LENGTH)
        return refuse_unit(input, ITR_POSITION, "is never beyond", length, "pc", err);
    if (is_bare(input, ITR_VELOCITY) && speed > NOISE && speed < SLOW &&
        all->most[ITR_TEMPERATURE] > HOT)
        return refuse_unit(input, ITR_VELOCITY, "in hot gas is never above", speed, "km/s", err);
    if (is_bare(input, ITR_MASS) && itr_masses_are_implausible(input->settings, mass))
        return refuse_unit(input, ITR_MASS, "is never above", mass, "Msun", err);
    return ITR_OK;
}

static itr_status judge(const itr_input *input, const ranges *all, itr_input_use use,
                        itr_error *err)
{
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++)
        if (input->info.fields.history[field] && all->most[field] == 0)
            return itr_filter_refuse_column(input->paths[0], field, err);
    if (use == ITR_FOR_ANY_GAS)
        return ITR_OK;
    if (is_bare(input, ITR_TEMPERATURE))
        ITR_TRY(judge_temperature(input, all, ITR_TEMPERATURE, err));
    if (is_bare(input, ITR_ELECTRON_TEMPERATURE))
        ITR_TRY(judge_temperature(input, all, ITR_ELECTRON_TEMPERATURE, err));
    bool may_burn = all->most[ITR_TEMPERATURE] > BURNING &&
                    all->most[ITR_DENSITY] > DENSEST * ITR_PROTON_MASS_G;
    if (use == ITR_FOR_A_STORE && may_burn)
        return ITR_OK;
    ITR_TRY(judge_densities(input, all, err));
    return judge_motion(input, all, err);
}

/* Collective. */
static itr_status find_ranges(itr_input *input, depth how, ranges *all, itr_error *err)
{
    survey self = {.info = &input->info};
    for (int quantity = 0; quantity <= ITR_MASS; quantity++)
        self.mine.negated_least[quantity] = -DBL_MAX;
    const itr_status status = how == THROUGHOUT ? look_throughout(input, &self, err)
                                                : look_at_ends(input, &self, how, err);
    ITR_TRY(itr_team_agree(input->team, status, err));
    *all = self.mine;
    itr_team_reduce(input->team, all->most, ITR_MASS + 1, MPI_DOUBLE, MPI_MAX);
    itr_team_reduce(input->team, all->negated_least, ITR_MASS + 1, MPI_DOUBLE, MPI_MAX);
    itr_team_reduce(input->team, all->count, ITR_HISTORY_FIELDS * CLASSES, MPI_DOUBLE, MPI_SUM);
    itr_team_reduce(input->team, &all->samples, 1, MPI_DOUBLE, MPI_SUM);
    return ITR_OK;
}

itr_status itr_input_check_values(itr_input *input, itr_input_use use, itr_error *err)
{
    const itr_input_info *info = &input->info;
    if (info->growing || info->first_snapshot >= info->snapshots)
        return ITR_OK;
    ranges all;
    for (depth how = AT_START; how <= THROUGHOUT; how++) {
        ITR_TRY(find_ranges(input, how, &all, err));
        if (judge(input, &all, use, err) == ITR_OK)
            return ITR_OK;
    }
    return all.samples > 0 ? ITR_FAILED : ITR_OK;
}
