/* Every rank studies the same sample of the seeds, which bounds the time and memory, and applies
 * what it finds to its own. Groups of seeds that an empty slab separates are studied one by one. */
#include "pipeline/setup/volumes.h"

#include "core/order.h"
#include "mapper/scatter.h"
#include "pipeline/setup/lattice.h"
#include "pipeline/setup/spacing.h"

#include <math.h>
#include <stdlib.h>

/* The first finds one constant to 1%, and the second maps a seeding that varies. */
enum { SMALL_SAMPLE = 1 << 14, LARGE_SAMPLE = 1 << 17, MOST_GROUPS = 256 };

/* How far a lattice's cell may be from the measured volume per tracer. */
static const double CELL_TOLERANCE = 0.2;

/* Collective: about `wanted` of all seeds, chosen by tag and in that order. */
static itr_seeding draw_sample(const itr_seeding *mine, itr_team team, int64_t wanted)
{
    double share = (double)wanted / (double)mine->total;
    g_autoptr(GByteArray) drawn = g_byte_array_new();
    for (size_t i = 0; i < mine->count; i++)
        if (0x1p-53 * (double)(itr_tag_hash(mine->seeds[i].tag) >> 11) < share)
            g_byte_array_append(drawn, (const guint8 *)&mine->seeds[i], sizeof(itr_seed));
    GByteArray *all = itr_team_gather(team, drawn);
    itr_seeding sample = *mine;
    sample.count = all->len / sizeof(itr_seed);
    sample.seeds = (itr_seed *)g_byte_array_free(all, FALSE);
    if (sample.count > 0)
        qsort(sample.seeds, sample.count, sizeof(itr_seed), itr_int64_compare);
    return sample;
}

/* A lattice with holes may fill a sphere, or have been thinned, which the spacing tells apart. */
static bool fits(const itr_lattice *lattice, const itr_spacing *spacing, double share)
{
    double cell = itr_lattice_cell(lattice), measured = itr_spacing_cell(spacing) * share;
    return cell > 0 && (spacing ? fabs(measured / cell - 1) < CELL_TOLERANCE
                                : itr_lattice_is_contiguous(lattice));
}

static const char *fill_from_lattice(const itr_lattice *lattice, bool by_step,
                                     const itr_seeding *mine, double *volumes)
{
#pragma omp parallel for num_threads(mine->threads)
    for (size_t i = 0; i < mine->count; i++)
        volumes[i] = itr_lattice_volume(lattice, by_step, &mine->seeds[i]);
    return "on a lattice";
}

static const char *fill_from_spacing(const itr_spacing *spacing, const itr_seeding *mine,
                                     double *volumes)
{
#pragma omp parallel for num_threads(mine->threads)
    for (size_t i = 0; i < mine->count; i++)
        volumes[i] = itr_spacing_volume(spacing, &mine->seeds[i]);
    return itr_spacing_describe(spacing);
}

static const char *fill(itr_seeding mine, itr_team team, int *groups, double *volumes);

static bool lies_between(const GArray *cuts, guint group, float at)
{
    return (group == 0 || at >= g_array_index(cuts, double, group - 1)) &&
           (group == cuts->len || at < g_array_index(cuts, double, group));
}

/* Collective. NULL if some group has no volumes. */
static const char *fill_groups(const itr_seeding *mine, itr_team team, int axis, const GArray *cuts,
                               int *groups, double *volumes)
{
    g_autofree itr_seed *seeds = g_new(itr_seed, mine->count + 1);
    g_autofree double *found = g_new(double, mine->count + 1);
    const char *how = NULL;
    for (guint group = 0; group <= cuts->len; group++) {
        itr_seeding part = *mine;
        part.seeds = seeds;
        part.count = 0;
        for (size_t i = 0; i < mine->count; i++)
            if (lies_between(cuts, group, mine->seeds[i].at[axis]))
                seeds[part.count++] = mine->seeds[i];
        const char *own = fill(part, team, groups, found);
        if (!own)
            return NULL;
        how = !how || g_str_equal(how, own) ? own : "in groups of several kinds";
        for (size_t i = 0, next = 0; i < mine->count; i++)
            if (lies_between(cuts, group, mine->seeds[i].at[axis]))
                volumes[i] = found[next++];
    }
    return how;
}

/* Collective. *groups counts those that have been tried. */
static const char *fill(itr_seeding mine, itr_team team, int *groups, double *volumes)
{
    mine.total = (int64_t)mine.count;
    itr_team_reduce(team, &mine.total, 1, MPI_INT64_T, MPI_SUM);
    g_autoptr(GArray) cuts = g_array_new(FALSE, FALSE, sizeof(double));
    for (int64_t wanted = SMALL_SAMPLE;; wanted = LARGE_SAMPLE) {
        itr_seeding sample = draw_sample(&mine, team, wanted);
        g_autofree itr_seed *drawn G_GNUC_UNUSED = sample.seeds;
        g_autoptr(itr_lattice) lattice = itr_lattice_find(&sample);
        if (!lattice)
            return NULL;
        for (int axis = 0; axis < mine.axes && cuts->len == 0; axis++) {
            itr_lattice_find_gaps(lattice, axis, cuts);
            const char *how = cuts->len > 0 && (*groups += (int)cuts->len) <= MOST_GROUPS
                                  ? fill_groups(&mine, team, axis, cuts, groups, volumes)
                                  : NULL;
            if (how)
                return how;
        }
        if (itr_lattice_is_full(lattice) && cuts->len == 0)
            return fill_from_lattice(lattice, false, &mine, volumes);
        g_autoptr(itr_spacing) spacing = itr_spacing_measure(&sample);
        if (fits(lattice, spacing, mine.share))
            return fill_from_lattice(lattice, true, &mine, volumes);
        const bool is_last_try = wanted >= MIN(mine.total, LARGE_SAMPLE);
        if (spacing && (itr_spacing_is_uniform(spacing) || is_last_try))
            return fill_from_spacing(spacing, &mine, volumes);
        if (is_last_try)
            return NULL;
    }
}

const char *itr_volumes_find(itr_seeding mine, itr_team team, double *volumes)
{
    int groups = 0;
    return fill(mine, team, &groups, volumes);
}
