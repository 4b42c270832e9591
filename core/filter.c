#include "core/filter.h"

#include "cpu.h"

#include <assert.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

const char *itr_quantity_name(int quantity)
{
    static const char *const names[ITR_QUANTITIES] = {
        [ITR_TEMPERATURE] = "temperature",
        [ITR_DENSITY] = "density",
        [ITR_ELECTRON_TEMPERATURE] = "electron_temperature",
        [ITR_ELECTRON_DENSITY] = "electron_density",
        [ITR_POSITION] = "position",
        [ITR_POSITION + 1] = "position",
        [ITR_POSITION + 2] = "position",
        [ITR_VELOCITY] = "velocity",
        [ITR_VELOCITY + 1] = "velocity",
        [ITR_VELOCITY + 2] = "velocity",
        [ITR_MASS] = "mass",
        [ITR_TIME] = "time",
        [ITR_TAG] = "tag",
        [ITR_BIRTH_RANK] = "birth rank",
        [ITR_MESH_BLOCK] = "mesh block",
    };
    return names[quantity];
}

static inline bool is_finite(float value)
{
    return fabsf(value) <= FLT_MAX;
}

/* A positive temperature or density that rounded to zero would be taken for an artefact and
 * replaced, whereas a tiny velocity is as good as zero. */
static inline bool fits(int quantity, double value)
{
    float single = (float)value;
    return is_finite(single) && (single != 0 || value <= 0 || quantity >= ITR_HISTORY_FIELDS);
}

/* Nearly all values are, which vector instructions can tell. */
ITR_FOR_EACH_CPU static bool all_normal(const float *values, size_t count)
{
    int abnormal = 0;
#pragma omp simd reduction(| : abnormal)
    for (size_t i = 0; i < count; i++)
        abnormal |= !is_finite(values[i]) | (values[i] == 0);
    return !abnormal;
}

size_t itr_filter_floats(const float *values, size_t count)
{
    size_t i = all_normal(values, count) ? count : 0;
    while (i < count && is_finite(values[i]))
        i++;
    return i;
}

size_t itr_filter_doubles(int quantity, const double *values, size_t count, double unit, float *out)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        out[i] = (float)(values[i] * unit);
    size_t i = all_normal(out, count) ? count : 0;
    while (i < count && fits(quantity, values[i] * unit))
        i++;
    return i;
}

const char *itr_filter_objection(double value)
{
    if (isnan(value))
        return "is NaN";
    if (isinf(value))
        return "is infinite";
    return fabs(value) > 1 ? "is too large for single precision; check its unit"
                           : "is too small for single precision; check its unit";
}

itr_status itr_filter_refuse(const char *source, int64_t tag, int quantity, double value,
                             itr_error *err)
{
    return itr_fail(err, "%s: tag %" PRId64 ": the %s %s", source, tag, itr_quantity_name(quantity),
                    itr_filter_objection(value));
}

static inline bool is_tag(double value)
{
    return fabs(value) <= 0x1p53 && (double)(int64_t)value == value;
}

itr_status itr_filter_tag(const char *source, double value, int64_t *tag, itr_error *err)
{
    if (is_tag(value)) {
        *tag = (int64_t)value;
        return ITR_OK;
    }
    if (!isfinite(value))
        return itr_fail(err, "%s: a tag %s", source, itr_filter_objection(value));
    return itr_fail(err, "%s: the tag %.17g is not a whole number up to 2^53", source, value);
}

itr_status itr_filter_mass(const char *source, int64_t tag, double mass_g, itr_error *err)
{
    if (!isfinite(mass_g))
        return itr_filter_refuse(source, tag, ITR_MASS, mass_g, err);
    if (mass_g < 0)
        return itr_fail(err, "%s: tag %" PRId64 ": the mass is negative", source, tag);
    return ITR_OK;
}

/* A column on its way to single precision. */
typedef struct {
    int quantity, column;
    double unit;
} pick;

/* Those of the quantities from `first` up to `end` that the records have. */
static int list_picks(const itr_records *records, int first, int end, pick *picks)
{
    int count = 0;
    for (int quantity = first; quantity < end; quantity++)
        if (records->column[quantity] != ITR_NO_COLUMN)
            picks[count++] = (pick){quantity, records->column[quantity], records->unit[quantity]};
    return count;
}

/* One pass takes all that is wanted of a record, since fetching it costs more than the rest. */
static inline itr_status pick_records(itr_filter *restrict filter, const itr_records *records,
                                      const pick *picks, int pick_count, size_t *tracers,
                                      itr_error *err)
{
    const int tag = records->column[ITR_TAG], mesh_block = records->column[ITR_MESH_BLOCK];
    const double *values = records->values;
    const size_t stride = records->stride, end = records->rows * stride;
    size_t kept = 0;
    for (size_t offset = 0; offset < end; offset += stride) {
        const double *record = values + offset;
        if (mesh_block != ITR_NO_COLUMN && record[mesh_block] < 1)
            continue;
        if (!is_tag(record[tag]))
            return itr_filter_tag(records->source, record[tag], &filter->tag[kept], err);
        filter->tag[kept] = (int64_t)record[tag];
        for (int p = 0; p < pick_count; p++)
            filter->single[picks[p].quantity][kept] =
                (float)(record[picks[p].column] * picks[p].unit);
        filter->kept[kept++] = offset;
    }
    *tracers = kept;
    return ITR_OK;
}

static itr_status add_birth_ranks(itr_filter *filter, const itr_records *records, size_t tracers,
                                  itr_error *err)
{
    const int64_t most_ranks = INT64_MAX / ITR_TAGS_PER_RANK;
    for (size_t i = 0; i < tracers; i++) {
        double rank = records->values[filter->kept[i] + (size_t)records->column[ITR_BIRTH_RANK]];
        int64_t tag = filter->tag[i];
        if (!(rank >= 0 && rank < (double)most_ranks) || tag < 0 || tag >= ITR_TAGS_PER_RANK)
            return itr_fail(err, "%s: tag %" PRId64 " and birth rank %g are out of range",
                            records->source, tag, rank);
        filter->tag[i] += (int64_t)rank * ITR_TAGS_PER_RANK;
    }
    return ITR_OK;
}

static itr_status pick_masses(itr_filter *filter, const itr_records *records, size_t tracers,
                              itr_error *err)
{
    const double *column = records->values + records->column[ITR_MASS];
    for (size_t i = 0; i < tracers; i++) {
        filter->mass[i] = column[filter->kept[i]] * records->unit[ITR_MASS];
        ITR_TRY(itr_filter_mass(records->source, filter->tag[i], filter->mass[i], err));
    }
    return ITR_OK;
}

static itr_status check_pick(const itr_filter *filter, const itr_records *records, pick picked,
                             size_t tracers, itr_error *err)
{
    if (all_normal(filter->single[picked.quantity], tracers))
        return ITR_OK;
    for (size_t i = 0; i < tracers; i++) {
        double value = records->values[filter->kept[i] + (size_t)picked.column] * picked.unit;
        if (!fits(picked.quantity, value))
            return itr_filter_refuse(records->source, filter->tag[i], picked.quantity, value, err);
    }
    return ITR_OK;
}

static const float **field_of(itr_block *block, int quantity)
{
    if (quantity < ITR_POSITION)
        return &block->history[quantity];
    return quantity < ITR_VELOCITY ? &block->position[quantity - ITR_POSITION]
                                   : &block->velocity[quantity - ITR_VELOCITY];
}

static itr_status pick_kept(itr_filter *filter, const itr_records *records, int k, itr_block *block,
                            itr_error *err)
{
    const itr_kept_column *kept = &records->kept[k];
    const double *column = records->values + kept->column;
    for (size_t i = 0; i < block->tracers; i++)
        filter->extra[k][i] = (float)(column[filter->kept[i]] * kept->unit);
    size_t bad = itr_filter_floats(filter->extra[k], block->tracers);
    if (bad < block->tracers)
        return itr_fail(err, "%s: tag %" PRId64 ": \"%s\" %s", records->source, filter->tag[bad],
                        kept->name, itr_filter_objection(column[filter->kept[bad]] * kept->unit));
    block->kept[k] = filter->extra[k];
    return ITR_OK;
}

itr_status itr_filter_apply(itr_filter *filter, const itr_records *records, bool frame,
                            itr_block *block, itr_error *err)
{
    assert(records->rows <= ITR_FILTER_ROWS);
    size_t tracers = 0;
    pick picks[ITR_MASS];
    int count = list_picks(records, 0, frame ? ITR_MASS : ITR_HISTORY_FIELDS, picks);
    if (count == 2) /* the usual number; as a constant, it keeps the picks in registers */
        ITR_TRY(pick_records(filter, records, picks, 2, &tracers, err));
    else
        ITR_TRY(pick_records(filter, records, picks, count, &tracers, err));
    *block = (itr_block){.tracers = tracers, .snapshots = 1, .stride = tracers, .tag = filter->tag};
    if (records->column[ITR_BIRTH_RANK] != ITR_NO_COLUMN)
        ITR_TRY(add_birth_ranks(filter, records, tracers, err));
    if (records->column[ITR_MASS] != ITR_NO_COLUMN) {
        ITR_TRY(pick_masses(filter, records, tracers, err));
        block->mass = filter->mass;
    }
    for (int k = 0; k < records->kept_count; k++)
        ITR_TRY(pick_kept(filter, records, k, block, err));
    for (int p = 0; p < count; p++) {
        ITR_TRY(check_pick(filter, records, picks[p], tracers, err));
        *field_of(block, picks[p].quantity) = filter->single[picks[p].quantity];
    }
    return ITR_OK;
}

static void add_up(const double *values, size_t count, float *room, const float **field)
{
    if (!*field)
        *field = memset(room, 0, count * sizeof *room);
    for (size_t i = 0; i < count; i++)
        room[i] += (float)values[i];
}

void itr_filter_add_species(itr_species_room *room, itr_species species, const double *fraction,
                            itr_block *block)
{
    int z = itr_species_element(species), isotope = itr_species_isotope(species);
    add_up(fraction, block->tracers, room->element[z], &block->mass_fraction[z]);
    if (isotope >= 0)
        add_up(fraction, block->tracers, room->isotope[isotope], &block->isotope[isotope]);
}

itr_status itr_filter_births(itr_filter *filter, const itr_records *records, itr_block *block,
                             itr_error *err)
{
    size_t tracers = block->tracers;
    pick axes[3];
    for (int a = 0, count = list_picks(records, ITR_POSITION, ITR_VELOCITY, axes); a < count; a++) {
        const double *column = records->values + axes[a].column;
        float *single = filter->single[axes[a].quantity];
        for (size_t i = 0; i < tracers; i++)
            single[i] = (float)(column[filter->kept[i]] * axes[a].unit);
        ITR_TRY(check_pick(filter, records, axes[a], tracers, err));
        block->origin[axes[a].quantity - ITR_POSITION] = single;
    }
    for (size_t s = 0; s < records->species_count; s++) {
        int z = itr_species_element(records->species[s].species);
        const double *column = records->values + records->species[s].column;
        double fraction[ITR_FILTER_ROWS];
        for (size_t i = 0; i < tracers; i++)
            fraction[i] = column[filter->kept[i]];
        itr_filter_add_species(&filter->species, records->species[s].species, fraction, block);
        const float *sum = block->mass_fraction[z];
        size_t bad = itr_filter_floats(sum, tracers);
        if (bad < tracers)
            return itr_fail(err, "%s: tag %" PRId64 ": the mass fraction of %s %s", records->source,
                            filter->tag[bad], itr_element_symbol(z),
                            itr_filter_objection(sum[bad]));
    }
    return ITR_OK;
}
