/** The filter: picks the few fields that reducers need out of a hydro code's particle records,
 *  converts them to cgs and single precision, and refuses what cannot be data. Records that hold
 *  only fill values are left out. Other values that are zero or negative pass untouched, for the
 *  run to repair. */
#ifndef ITR_CORE_FILTER_H
#define ITR_CORE_FILTER_H

#include "core/species.h"

#include <iontrace/block.h>
#include <iontrace/error.h>

/** What a column can hold: an itr_history_field, or one of these. */
enum {
    ITR_POSITION = ITR_HISTORY_FIELDS, /* plus the axis */
    ITR_VELOCITY = ITR_POSITION + 3,
    ITR_MASS = ITR_VELOCITY + 3,
    ITR_TIME,
    ITR_TAG,
    ITR_BIRTH_RANK, /* where each rank numbers its own particles */
    ITR_MESH_BLOCK, /* below 1 for a particle that was lost */
    ITR_PARTICLE_TYPE,
    ITR_QUANTITIES
};

enum { ITR_NO_COLUMN = -1 };

/** Where there is a birth rank, a tracer's tag is its own number plus the rank times this. */
#define ITR_TAGS_PER_RANK INT64_C(1000000000000)

const char *itr_quantity_name(int quantity);

/** A column that is kept at every snapshot, besides the usual ones. */
typedef struct {
    const char *name;
    int column;
    double unit;
} itr_kept_column;

/** Parse the setting filter.keep into the kept fields. */
itr_status itr_filter_parse_keep(const char *keep, itr_fields *fields, itr_error *err);

/** Particles of one snapshot, as a hydro code holds them. */
typedef struct {
    const char *source; /* for messages */
    const double *values;
    size_t rows, stride;
    const int *column;  /* [quantity], or ITR_NO_COLUMN; temperature and tag are required */
    const double *unit; /* [quantity]: a stored 1 in cgs */
    const itr_species_column *species;
    size_t species_count;
    const itr_kept_column *kept;
    int kept_count;
    int type; /* unless it is 0, only particles of this type are tracers */
} itr_records;

/** This many of FLASH's records fit in a core's own cache. */
enum { ITR_FILTER_ROWS = 2048 };

typedef struct {
    float element[ITR_MAX_Z + 1][ITR_FILTER_ROWS], isotope[ITR_ISOTOPES][ITR_FILTER_ROWS];
} itr_species_room;

/** Add a species' mass fractions to those of a block's elements and isotopes, which use `room`. */
void itr_filter_add_species(itr_species_room *room, itr_species species, const double *fraction,
                            itr_block *block);

/** Room for a filtered block. */
typedef struct {
    size_t kept[ITR_FILTER_ROWS]; /* the records that are tracers, unless all are */
    int64_t tag[ITR_FILTER_ROWS];
    /* The tracers' values as the records have them. The padding keeps the quantities from competing
     * for a few sets of the cache. */
    double stored[ITR_QUANTITIES][ITR_FILTER_ROWS + 8];
    double mass[ITR_FILTER_ROWS];
    float single[ITR_MASS][ITR_FILTER_ROWS], extra[ITR_MAX_KEPT][ITR_FILTER_ROWS];
    itr_species_room species;
} itr_filter;

/** Make a block of one snapshot from at most ITR_FILTER_ROWS records, with frame fields if `frame`.
 *  The block borrows the filter's arrays, and its time and index are left to the caller. */
itr_status itr_filter_apply(itr_filter *filter, const itr_records *records, bool frame,
                            itr_block *block, itr_error *err);

/** Add masses, first positions, and the mass fractions of species, to the block that the filter
 *  has just made from these records. It is needed only if the block may hold a new tracer. */
itr_status itr_filter_births(itr_filter *filter, const itr_records *records, itr_block *block,
                             itr_error *err);

/** The filter's rules, for readers that have an array for each field. These two check `count`
 *  values, and return the index of the first that is unfit, or `count`. */
size_t itr_filter_doubles(int quantity, const double *values, size_t count, double unit,
                          float *out);
size_t itr_filter_floats(const float *values, size_t count);

/** Make a kept column of a block, which may be zero or negative, from `count` values. */
itr_status itr_filter_kept(const char *source, const char *name, const int64_t *tag,
                           const double *values, size_t count, float *out, itr_error *err);

/** Why a value was unfit, to follow "the density ". */
const char *itr_filter_objection(double value);

/** Fail, naming the source, the tracer and the field of an unfit value. */
itr_status itr_filter_refuse(const char *source, int64_t tag, int quantity, double value,
                             itr_error *err);

/** Fail, because no sample of a history field is above zero. */
itr_status itr_filter_refuse_column(const char *source, int field, itr_error *err);

/** Check the mass fractions that a block's species have been added up to. */
itr_status itr_filter_fractions(const char *source, const itr_block *block, itr_error *err);

itr_status itr_filter_tag(const char *source, double value, int64_t *tag, itr_error *err);
itr_status itr_filter_mass(const char *source, int64_t tag, double mass_g, itr_error *err);

#endif
