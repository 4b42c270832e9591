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

ITR_FOR_EACH_CPU static bool all_finite(const float *values, size_t count)
{
    int others = 0;
#pragma omp simd reduction(| : others)
    for (size_t i = 0; i < count; i++)
        others |= !is_finite(values[i]);
    return !others;
}

size_t itr_filter_floats(const float *values, size_t count)
{
    size_t i = all_finite(values, count) ? count : 0;
    while (i < count && is_finite(values[i]))
        i++;
    return i;
}

ITR_FOR_EACH_CPU static void narrow(const double *values, size_t count, double unit, float *out)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        out[i] = (float)(values[i] * unit);
}

size_t itr_filter_doubles(int quantity, const double *values, size_t count, double unit, float *out)
{
    narrow(values, count, unit, out);
    /* Velocities are often zero. */
    const bool is_usual =
        quantity < ITR_HISTORY_FIELDS ? all_normal(out, count) : all_finite(out, count);
    size_t i = is_usual ? count : 0;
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

static bool holds_only_fills(const itr_records *records, const double *record)
{
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++)
        if (records->column[field] != ITR_NO_COLUMN && !itr_is_fill(record[records->column[field]]))
            return false;
    return true;
}

static inline bool is_tracer(const itr_records *records, const double *record)
{
    const int *column = records->column;
    return !(column[ITR_MESH_BLOCK] != ITR_NO_COLUMN && record[column[ITR_MESH_BLOCK]] < 1) &&
           (records->type == 0 || record[column[ITR_PARTICLE_TYPE]] == records->type) &&
           (itr_is_ordinary(record[column[ITR_TEMPERATURE]]) || !holds_only_fills(records, record));
}

/* Copy the quantities that have a bit in a set, in strips of records that fit the nearest cache. */
ITR_FOR_EACH_CPU static void transpose(itr_filter *restrict filter, const itr_records *records,
                                       unsigned quantities)
{
    enum { STRIP_ROWS = 128 };
    const size_t stride = records->stride;
    for (size_t first = 0; first < records->rows; first += STRIP_ROWS)
        for (unsigned left = quantities; left; left &= left - 1) {
            const int quantity = __builtin_ctz(left), column = records->column[quantity];
            if (column == ITR_NO_COLUMN)
                continue;
            const double *from = records->values + first * stride + column;
            double *to = filter->stored[quantity] + first;
            const size_t count = MIN(STRIP_ROWS, records->rows - first);
#pragma omp simd
            for (size_t i = 0; i < count; i++)
                to[i] = from[i * stride];
        }
}

/* The tracers' values in one column. */
static void take_column(const itr_filter *filter, const itr_records *records, int column,
                        size_t tracers, double *values)
{
    const double *from = records->values + column;
    for (size_t i = 0; i < tracers; i++)
        values[i] = from[(tracers < records->rows ? filter->kept[i] : i) * records->stride];
}

/* The usual case, which vector instructions can tell. */
ITR_FOR_EACH_CPU static bool are_all_tracers(const itr_filter *filter, const itr_records *records)
{
    const double *temperature = filter->stored[ITR_TEMPERATURE];
    const double *mesh_block = filter->stored[ITR_MESH_BLOCK];
    const int has_blocks = records->column[ITR_MESH_BLOCK] != ITR_NO_COLUMN;
    int doubtful = records->type != 0;
#pragma omp simd reduction(| : doubtful)
    for (size_t i = 0; i < records->rows; i++)
        doubtful |= (!itr_is_ordinary(temperature[i])) | (has_blocks & (mesh_block[i] < 1));
    return !doubtful;
}

/* Store the tracers' values of some quantities. Returns how many of the records are tracers. */
static size_t take_tracers(itr_filter *filter, const itr_records *records, unsigned quantities)
{
    transpose(filter, records, quantities | 1U << ITR_MESH_BLOCK);
    if (are_all_tracers(filter, records))
        return records->rows;
    size_t tracers = 0;
    for (size_t row = 0; row < records->rows; row++) {
        filter->kept[tracers] = row;
        tracers += is_tracer(records, records->values + row * records->stride);
    }
    for (unsigned left = tracers < records->rows ? quantities : 0; left; left &= left - 1) {
        const int quantity = __builtin_ctz(left);
        double *values = filter->stored[quantity];
        for (size_t i = 0; records->column[quantity] != ITR_NO_COLUMN && i < tracers; i++)
            values[i] = values[filter->kept[i]];
    }
    return tracers;
}

/* False unless all are whole numbers below 2^51. Adding 1.5 * 2^52 to one leaves it in the lowest
 * bits, which needs no instruction that only some processors have. */
ITR_FOR_EACH_CPU static bool convert_small_tags(const double *values, size_t count, int64_t *tag)
{
    typedef union {
        double value;
        uint64_t bits;
    } number;
    const number shift = {0x1.8p52};
    int64_t unfit = 0;
#pragma omp simd reduction(| : unfit)
    for (size_t i = 0; i < count; i++) {
        const double shifted = values[i] + shift.value;
        unfit |= !(fabs(values[i]) < 0x1p51) | (shifted - shift.value != values[i]);
        tag[i] = (int64_t)((number){shifted}.bits - shift.bits);
    }
    return !unfit;
}

static itr_status pick_tags(itr_filter *filter, const itr_records *records, size_t tracers,
                            itr_error *err)
{
    const double *values = filter->stored[ITR_TAG];
    if (!convert_small_tags(values, tracers, filter->tag))
        for (size_t i = 0; i < tracers; i++)
            ITR_TRY(itr_filter_tag(records->source, values[i], &filter->tag[i], err));
    return ITR_OK;
}

static itr_status add_birth_ranks(itr_filter *filter, const itr_records *records, size_t tracers,
                                  itr_error *err)
{
    const int64_t most_ranks = INT64_MAX / ITR_TAGS_PER_RANK;
    const double *ranks = filter->stored[ITR_BIRTH_RANK];
    for (size_t i = 0; i < tracers; i++) {
        double rank = ranks[i];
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
    take_column(filter, records, records->column[ITR_MASS], tracers, filter->mass);
    for (size_t i = 0; i < tracers; i++) {
        filter->mass[i] *= records->unit[ITR_MASS];
        ITR_TRY(itr_filter_mass(records->source, filter->tag[i], filter->mass[i], err));
    }
    return ITR_OK;
}

/* Set *field to a stored quantity in single precision, if the records have it. */
static itr_status pick(itr_filter *filter, const itr_records *records, int quantity, size_t tracers,
                       const float **field, itr_error *err)
{
    if (records->column[quantity] == ITR_NO_COLUMN)
        return ITR_OK;
    const double *values = filter->stored[quantity];
    const double unit = records->unit[quantity];
    size_t bad = itr_filter_doubles(quantity, values, tracers, unit, filter->single[quantity]);
    *field = filter->single[quantity];
    return bad == tracers ? ITR_OK
                          : itr_filter_refuse(records->source, filter->tag[bad], quantity,
                                              values[bad] * unit, err);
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
    const size_t count = block->tracers;
    double values[ITR_FILTER_ROWS];
    take_column(filter, records, kept->column, count, values);
    for (size_t i = 0; i < count; i++)
        values[i] *= kept->unit;
    block->kept[k] = filter->extra[k];
    return itr_filter_kept(records->source, kept->name, filter->tag, values, count,
                           filter->extra[k], err);
}

itr_status itr_filter_apply(itr_filter *filter, const itr_records *records, bool frame,
                            itr_block *block, itr_error *err)
{
    assert(records->rows <= ITR_FILTER_ROWS);
    const int singles = frame ? ITR_MASS : ITR_HISTORY_FIELDS;
    const size_t tracers =
        take_tracers(filter, records, ((1U << singles) - 1) | 1U << ITR_TAG | 1U << ITR_BIRTH_RANK);
    ITR_TRY(pick_tags(filter, records, tracers, err));
    *block = (itr_block){.tracers = tracers, .snapshots = 1, .stride = tracers, .tag = filter->tag};
    if (records->column[ITR_BIRTH_RANK] != ITR_NO_COLUMN)
        ITR_TRY(add_birth_ranks(filter, records, tracers, err));
    for (int k = 0; k < records->kept_count; k++)
        ITR_TRY(pick_kept(filter, records, k, block, err));
    for (int quantity = 0; quantity < singles; quantity++)
        ITR_TRY(pick(filter, records, quantity, tracers, field_of(block, quantity), err));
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
    if (records->column[ITR_MASS] != ITR_NO_COLUMN) {
        ITR_TRY(pick_masses(filter, records, tracers, err));
        block->mass = filter->mass;
    }
    for (int axis = 0, quantity = ITR_POSITION; axis < 3; axis++, quantity++) {
        if (records->column[quantity] != ITR_NO_COLUMN)
            take_column(filter, records, records->column[quantity], tracers,
                        filter->stored[quantity]);
        ITR_TRY(pick(filter, records, quantity, tracers, &block->origin[axis], err));
    }
    double fraction[ITR_FILTER_ROWS];
    for (size_t s = 0; s < records->species_count; s++) {
        take_column(filter, records, records->species[s].column, tracers, fraction);
        itr_filter_add_species(&filter->species, records->species[s].species, fraction, block);
    }
    return itr_filter_fractions(records->source, block, err);
}
