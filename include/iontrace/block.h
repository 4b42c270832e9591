/** The block: consecutive snapshots of some tracers, one array per field. It is the one type that
 *  flows from readers through the scatter to reducers. A block borrows its arrays. Units are cgs
 *  and kelvin, and a field that the input lacks is NULL. */
#ifndef IONTRACE_BLOCK_H
#define IONTRACE_BLOCK_H

#include <iontrace/elements.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** Fields kept at every snapshot. */
typedef enum {
    ITR_TEMPERATURE,
    ITR_DENSITY,
    ITR_ELECTRON_TEMPERATURE,
    ITR_ELECTRON_DENSITY,
    ITR_HISTORY_FIELDS
} itr_history_field;

enum { ITR_MAX_KEPT = 8, ITR_KEPT_NAME_BYTES = 32 };

/** The isotopes of the alpha chain are numbered: he4, then c12, o16, ... ni56. */
enum { ITR_ISOTOPES = 13 };

/** Which fields the blocks of a run hold. Every run has temperatures and one of the densities. */
typedef struct {
    bool history[ITR_HISTORY_FIELDS];
    int kept; /* more history fields, which the setting filter.keep names */
    char kept_name[ITR_MAX_KEPT][ITR_KEPT_NAME_BYTES];
    bool tracer_time;
    int position_axes, velocity_axes; /* 0 to 3 */
    bool mass;
    itr_element_set mass_fractions;
    uint32_t isotopes;              /* a bit for each; they are part of the mass fractions */
    int origin_axes;                /* 0, or as many as positions have */
    bool region, temperature_scale; /* pipeline/setup/ adds these */
    bool shock_share;
    double mu; /* the one mean molecular weight with which the temperatures were computed, or 0 */
} itr_fields;

typedef struct {
    size_t tracers;
    int snapshots;
    int64_t first_snapshot; /* index among the run's surviving snapshots */
    size_t stride;          /* of the [snapshot][tracer] arrays, at least `tracers` */

    const double *time;        /* [snapshot] */
    const double *tracer_time; /* [snapshot][tracer], if tracers have times of their own */

    /* History fields, [snapshot][tracer]. The temperature is NaN where a tracer is absent. */
    const float *history[ITR_HISTORY_FIELDS], *kept[ITR_MAX_KEPT];

    /* Frame fields, [tracer], at the last snapshot; NULL unless that snapshot is a frame. */
    const float *position[3], *velocity[3];

    /* Birth fields, [tracer]. */
    const int64_t *tag;
    const double *mass;
    const float *mass_fraction[ITR_MAX_Z + 1];
    const float *isotope[ITR_ISOTOPES]; /* before decay; NaN if the composition was replaced */
    const float *origin[3];             /* the first position */
    const float *region;                /* its number among the settings' regions, from 1, or 0 */
    const float *temperature_scale;     /* by which the input's gas temperatures are multiplied */

    /* A history field: if a shock came in the interval that ends at a sample, the share of that
     * interval which follows it. NaN where that is not known. */
    const float *shock_share;
} itr_block;

static inline double itr_block_time(const itr_block *block, int snapshot, size_t tracer)
{
    return block->tracer_time ? block->tracer_time[(size_t)snapshot * block->stride + tracer]
                              : block->time[snapshot];
}

#endif
