#include "core/filter.h"

#include "core/fill.h"
#include "cpu.h"

#include <assert.h>
#include <float.h>
#include <glib.h>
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
        [ITR_PARTICLE_TYPE] = "particle type",
    };
    return names[quantity];
}

itr_status itr_filter_parse_keep(const char *keep, itr_fields *fields, itr_error *err)
{
    g_autofree char *lower = g_ascii_strdown(keep, -1);
    g_auto(GStrv) names = g_strsplit_set(lower, ",; \t", -1);
    fields->kept = 0;
    for (char **name = names; *name; name++) {
        if (!**name || g_strv_contains((const char *const *)name + 1, *name))
            continue;
        if (fields->kept == ITR_MAX_KEPT || strlen(*name) >= ITR_KEPT_NAME_BYTES ||
            (*name)[strspn(*name, G_CSET_a_2_z G_CSET_DIGITS "_")])
            return itr_fail(err,
                            "filter.keep takes up to %d names of up to %d letters, digits or _",
                            ITR_MAX_KEPT, ITR_KEPT_NAME_BYTES - 1);
        g_strlcpy(fields->kept_name[fields->kept++], *name, ITR_KEPT_NAME_BYTES);
    }
    return ITR_OK;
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

itr_status itr_filter_kept(const char *source, const char *name, const int64_t *tag,
                           const double *values, size_t count, float *out, itr_error *err)
{
    for (size_t i = 0; i < count; i++)
        out[i] = (float)values[i];
    size_t bad = itr_filter_floats(out, count);
    return bad == count ? ITR_OK
                        : itr_fail(err, "%s: tag %" PRId64 ": \"%s\" %s", source, tag[bad], name,
                                   itr_filter_objection(values[bad]));
}

const char *itr_filter_objection(double value)
{
    if (isnan(value))
        return "is NaN";
    if (itr_is_never_data(value))
        return "is a fill value; an absent tracer has one in all of its fields";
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

itr_status itr_filter_refuse_column(const char *source, int field, itr_error *err)
{
    return itr_fail(err,
                    "%s: the %s is never positive; it may be a logarithm, rounded to zero when it "
                    "was printed, or never filled in",
                    source, itr_quantity_name(field));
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

static bool holds_only_fills(const itr_records *records, const double *record)
{
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++)
        if (records->column[field] != ITR_NO_COLUMN && !itr_is_fill(record[records->column[field]]))
            return false;
    return true;
}

/* One pass takes all that is wanted of a record, since fetching it costs more than the rest. */
static inline itr_status pick_records(itr_filter *restrict filter, const itr_records *records,
                                      const pick *picks, int pick_count, size_t *tracers,
                                      itr_error *err)
{
    const int tag = records->column[ITR_TAG], mesh_block = records->column[ITR_MESH_BLOCK];
    const int temperature = records->column[ITR_TEMPERATURE], type = records->type;
    const double *values = records->values;
    const size_t stride = records->stride, end = records->rows * stride;
    size_t kept = 0;
    for (size_t offset = 0; offset < end; offset += stride) {
        const double *record = values + offset;
        if ((mesh_block != ITR_NO_COLUMN && record[mesh_block] < 1) ||
            (type != 0 && record[records->column[ITR_PARTICLE_TYPE]] != type) ||
            (!itr_is_ordinary(record[temperature]) && holds_only_fills(records, record)))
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
    double values[ITR_FILTER_ROWS];
    const size_t count = block->tracers;
    for (size_t i = 0; i < count; i++)
        values[i] = column[filter->kept[i]] * kept->unit;
    block->kept[k] = filter->extra[k];
    return itr_filter_kept(records->source, kept->name, filter->tag, values, count,
                           filter->extra[k], err);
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

itr_status itr_filter_fractions(const char *source, const itr_block *block, itr_error *err)
{
    for (int z = 1; z <= ITR_MAX_Z; z++) {
        const float *sum = block->mass_fraction[z];
        size_t bad = sum ? itr_filter_floats(sum, block->tracers) : block->tracers;
        if (bad < block->tracers)
            return itr_fail(err, "%s: tag %" PRId64 ": the mass fraction of %s %s", source,
                            block->tag[bad], itr_element_symbol(z), itr_filter_objection(sum[bad]));
    }
    return ITR_OK;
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
        const double *column = records->values + records->species[s].column;
        double fraction[ITR_FILTER_ROWS];
        for (size_t i = 0; i < tracers; i++)
            fraction[i] = column[filter->kept[i]];
        itr_filter_add_species(&filter->species, records->species[s].species, fraction, block);
    }
    return itr_filter_fractions(records->source, block, err);
}
