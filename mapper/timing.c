#include "mapper/timing.h"

#include "core/columns.h"
#include "core/order.h"
#include "core/region.h"
#include "core/tag_index.h"

#include <glib.h>
#include <math.h>
#include <string.h>

/* A hydro code spreads a shock over more steps than this. */
enum { FEW_STEPS = 4 };

/* In an interval shorter than this share of the run so far, the middle is close enough. */
static const double SHORT_INTERVAL = 0.01;

/* No interval in which the gas warms by less holds a jump (nei/shocks.h). */
static const float LEAST_WARMING = 1.5f;

/* A share this far beyond 0 or 1 is not that of a coasting tracer, as at a periodic boundary. */
static const double MOST_EXCESS = 0.5;

typedef struct {
    float temperature, position[3], velocity[3];
} motion;

struct itr_timing {
    itr_coordinates coordinates;
    bool known;       /* the geometry is */
    int64_t snapshot; /* the last one taken, or -1 */
    size_t tracers;
    double time;          /* s, of that snapshot */
    itr_region times;     /* double[slot], if tracers have their own */
    itr_region last;      /* motion[slot] */
    itr_tag_slot *by_tag; /* if the slots have changed since */
};

bool itr_timing_needs(const itr_input_info *info, int64_t snapshot)
{
    const itr_fields *fields = &info->fields;
    if (fields->shock_share || !fields->history[ITR_DENSITY] || !fields->position_axes ||
        fields->velocity_axes < fields->position_axes || snapshot < info->first_snapshot ||
        (info->frame && !info->frame[snapshot]))
        return false;
    if (snapshot == 0)
        return true;
    int64_t steps = info->step[snapshot] - info->step[snapshot - 1];
    const double *time = info->time;
    return (info->step[snapshot] == 0 || steps > FEW_STEPS) &&
           time[snapshot] - time[snapshot - 1] >= SHORT_INTERVAL * (time[snapshot] - time[0]);
}

bool itr_timing_applies(const itr_input_info *info)
{
    for (int64_t snapshot = 1; snapshot < info->snapshots; snapshot++)
        if (itr_timing_needs(info, snapshot) && itr_timing_needs(info, snapshot - 1))
            return true;
    return info->growing;
}

itr_timing *itr_timing_create(const itr_fields *fields, const itr_geometry *geometry)
{
    itr_timing *timing = g_new0(itr_timing, 1);
    timing->snapshot = -1;
    timing->known = fields->position_axes > 0 &&
                    itr_coordinates_of(geometry, fields->position_axes, &timing->coordinates,
                                       &(itr_error){0}) == ITR_OK;
    return timing;
}

void itr_timing_free(itr_timing *timing)
{
    if (!timing)
        return;
    itr_timing_forget(timing);
    g_free(timing);
}

void itr_timing_forget(itr_timing *timing)
{
    timing->snapshot = -1;
    timing->tracers = 0;
    itr_region_clear(&timing->times);
    itr_region_clear(&timing->last);
    g_clear_pointer(&timing->by_tag, g_free);
}

bool itr_timing_has_taken(const itr_timing *timing, int64_t snapshot)
{
    return timing->snapshot == snapshot;
}

void itr_timing_remember_tags(itr_timing *timing, const itr_block *block)
{
    if (timing->snapshot != block->first_snapshot + block->snapshots - 1)
        return;
    timing->by_tag = g_renew(itr_tag_slot, timing->by_tag, timing->tracers + 1);
    for (size_t slot = 0; slot < timing->tracers; slot++)
        timing->by_tag[slot] = (itr_tag_slot){block->tag[slot], (uint32_t)slot};
    itr_sort_by_tag(timing->by_tag, timing->tracers);
}

static void to_cartesian(const itr_timing *timing, const motion *of, double place[3],
                         double velocity[3])
{
    double native[3], components[3];
    for (int axis = 0; axis < 3; axis++) {
        native[axis] = of->position[axis];
        components[axis] = of->velocity[axis];
    }
    itr_to_cartesian(&timing->coordinates, native, place);
    itr_vector_to_cartesian(&timing->coordinates, native, components, velocity);
}

/* The share g for which x1 - x0 = dt [(1 - g) v0 + g v1] holds best, or NaN. */
static float share_after_shock(const itr_timing *timing, const motion *then, const motion *now,
                               double dt)
{
    double x0[3], v0[3], x1[3], v1[3], along = 0, square = 0;
    to_cartesian(timing, then, x0, v0);
    to_cartesian(timing, now, x1, v1);
    for (int axis = 0; axis < 3; axis++) {
        double kick = v1[axis] - v0[axis];
        along += ((x1[axis] - x0[axis]) / dt - v0[axis]) * kick;
        square += kick * kick;
    }
    double share = along / square;
    return share > -MOST_EXCESS && share < 1 + MOST_EXCESS ? (float)CLAMP(share, 0, 1) : NAN;
}

static motion motion_of(const itr_timing *timing, const itr_block *block, size_t slot)
{
    motion now = {.temperature = itr_block_last_temperatures(block)[slot]};
    for (int axis = 0; axis < timing->coordinates.dimensions; axis++) {
        now.position[axis] = block->position[axis][slot];
        now.velocity[axis] = block->velocity[axis][slot];
    }
    return now;
}

/* The entries are packed, so their tags may not be aligned. */
static int compare_tag(const void *tag, const void *entry)
{
    return itr_int64_compare(tag, &(int64_t){((const itr_tag_slot *)entry)->tag});
}

/* A tracer's slot when the last snapshot was taken. It is beyond the slots if it had none. */
static size_t earlier_slot(const itr_timing *timing, const itr_block *block, size_t slot)
{
    if (!timing->by_tag)
        return slot;
    const itr_tag_slot *found =
        bsearch(&block->tag[slot], timing->by_tag, timing->tracers, sizeof *found, compare_tag);
    return found ? found->slot : SIZE_MAX;
}

static void time_interval(const itr_timing *timing, const itr_block *block)
{
    const int row = block->snapshots - 1;
    const motion *last = timing->last.bytes;
    const double *times = timing->times.bytes;
    float *share = (float *)block->shock_share + (size_t)row * block->stride;
    for (size_t slot = 0; slot < block->tracers; slot++) {
        const size_t then = earlier_slot(timing, block, slot);
        if (then >= timing->tracers ||
            !(itr_block_last_temperatures(block)[slot] > LEAST_WARMING * last[then].temperature))
            continue;
        const motion now = motion_of(timing, block, slot);
        const double dt = itr_block_time(block, row, slot) - (times ? times[then] : timing->time);
        share[slot] = share_after_shock(timing, &last[then], &now, dt);
    }
}

void itr_timing_take(itr_timing *timing, const itr_block *block)
{
    const int row = block->snapshots - 1;
    const int64_t snapshot = block->first_snapshot + row;
    const size_t tracers = timing->known ? block->tracers : 0;
    if (tracers > 0 && snapshot > 0 && timing->snapshot == snapshot - 1)
        time_interval(timing, block);
    motion *last = itr_region_reserve(&timing->last, tracers * sizeof *last);
    for (size_t slot = 0; slot < tracers; slot++)
        last[slot] = motion_of(timing, block, slot);
    if (block->tracer_time)
        memcpy(itr_region_reserve(&timing->times, tracers * sizeof(double)),
               block->tracer_time + (size_t)row * block->stride, tracers * sizeof(double));
    timing->time = block->time[row];
    timing->snapshot = snapshot;
    timing->tracers = tracers;
    g_clear_pointer(&timing->by_tag, g_free);
}
