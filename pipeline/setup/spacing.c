/* A seed's cell, in coordinates, is taken as a factor times its weight, J^-a density^-b, where J is
 * the volume of a unit of coordinates. So a = 1 means seeding by true volume, and b = 1 by mass.
 * The balls around a seed give the factor there: their volume over the weight of the seeds in them.
 * With the right law that holds even across a jump in density. It fails where a ball reaches out of
 * the seeded region, so the seeds near its rim go by those further in. */
#include "pipeline/setup/spacing.h"

#include "core/tree.h"

#include <math.h>

enum {
    NEIGHBOURS = 40,
    SMALLEST_BALL = 12, /* using many sizes evens out the shells of regular patterns */
    RIM_NEIGHBOURS = 28,
    DONORS = 12,
    FEWEST_INNER = 20,
    REMOTE = 3 /* hops from neighbour to neighbour */
};

/* Random seeds give the logarithm of the factor a variance of 0.035. Jumps in their density add
 * to that, but only a small share of what they add if no law allows for them. */
static const double UNIFORM_MISFIT = 0.05, JUMP_SHARE = 0.02;

/* Balls measure volumes only among seeds that are spread in all directions, and near some that
 * lie away from the rim. Where no one law holds, each seed at the rim is measured on its own, and
 * too low, so those must not be nearly all. The bounds are shares of the mass. */
static const double FLATNESS = 0.1, MOST_FLAT = 0.03, MOST_REMOTE = 0.25, LEAST_INNER = 0.25;

typedef struct {
    int by_volume;  /* a */
    double by_mass; /* b */
} law;

/* The usual ones come first. */
static const law LAWS[] = {{1, 0},   {1, 1},    {0, 0},    {0, 1},   {1, 0.25},
                           {1, 0.5}, {1, 0.75}, {0, 0.25}, {0, 0.5}, {0, 0.75}};
enum { USUAL_LAWS = 4 };

typedef struct {
    uint32_t neighbour[NEIGHBOURS];
    double balls, held; /* their volume, and the weight in them, summed over their sizes */
    double factor;
    bool on_rim, inner, is_flat;
    int hops; /* to an inner seed, up to REMOTE */
} probe;

struct itr_spacing {
    const itr_seeding *sample;
    double lower[3], scale[3]; /* to the tree's coordinates */
    double to_cell;            /* from a volume there, per seed of the sample */
    double least_density, least_jacobian;
    itr_point *points;
    itr_tree *tree;
    probe *probes;
    size_t inner_count;
    law chosen;
    double factor, mean_cell;
    bool uniform;
};

static double jacobian(const itr_spacing *self, const itr_seed *seed)
{
    const double at[] = {seed->at[0], seed->at[1], seed->at[2]};
    return MAX(itr_cell_weight(self->sample->coordinates, at, at), self->least_jacobian);
}

static double weight_of(const itr_spacing *self, law rule, const itr_seed *seed)
{
    double ratio = self->least_density / MAX(seed->density, self->least_density);
    double weight = rule.by_mass == 0 ? 1 : rule.by_mass == 1 ? ratio : pow(ratio, rule.by_mass);
    return rule.by_volume ? weight / jacobian(self, seed) : weight;
}

static itr_point point_of(const itr_spacing *self, const itr_seed *seed, size_t index)
{
    itr_point point = {.tracer = (uint32_t)index};
    for (int axis = 0; axis < self->sample->axes; axis++)
        point.at[axis] = (float)((seed->at[axis] - self->lower[axis]) * self->scale[axis]);
    return point;
}

/* Lengths keep their proportions, and angles are measured at half the largest radius. */
static void choose_scales(itr_spacing *self)
{
    const itr_seeding *sample = self->sample;
    double extent = 0, radius = 0, largest_jacobian = 0;
    self->least_density = INFINITY;
    for (int axis = 0; axis < sample->axes; axis++)
        self->lower[axis] = sample->seeds->at[axis];
    for (size_t i = 0; i < sample->count; i++) {
        const itr_seed *seed = &sample->seeds[i];
        extent = fmax(extent, fabs(seed->at[0] - self->lower[0]));
        radius = fmax(radius, fabsf(seed->at[0]));
        largest_jacobian = fmax(largest_jacobian, jacobian(self, seed));
        if (seed->density > 0)
            self->least_density = fmin(self->least_density, seed->density);
    }
    /* The sample may have missed the thinnest gas. */
    self->least_density = isfinite(self->least_density) ? self->least_density / 100 : 1;
    self->least_jacobian = 1e-9 * largest_jacobian;
    self->to_cell = (double)sample->count / (double)sample->total;
    for (int axis = 0; axis < sample->axes; axis++) {
        self->scale[axis] =
            (itr_geometry_is_angle(sample->coordinates->geometry, axis) ? radius / 2 : 1) / extent;
        self->to_cell /= self->scale[axis];
    }
}

static void offset_to(const itr_spacing *self, const itr_point *centre, uint32_t seed,
                      double *offset)
{
    itr_point other = point_of(self, &self->sample->seeds[seed], seed);
    for (int axis = 0; axis < 3; axis++)
        offset[axis] = other.at[axis] - centre->at[axis];
}

static double dot(const double *one, const double *other)
{
    return one[0] * other[0] + one[1] * other[1] + one[2] * other[2];
}

/* A seed is on the rim if it has no neighbour within 60 degrees of straight away from them all. */
static bool is_on_rim(const double (*offset)[3])
{
    double inward[3] = {0};
    for (int n = 0; n < NEIGHBOURS; n++)
        for (int axis = 0; axis < 3; axis++)
            inward[axis] += offset[n][axis];
    for (int n = 0; n < NEIGHBOURS; n++) {
        double along = dot(inward, offset[n]), squared = dot(offset[n], offset[n]);
        if (along <= 0 && squared > 0 && 4 * along * along >= dot(inward, inward) * squared)
            return false;
    }
    return true;
}

/* Whether the nearest neighbours lie along a line or in a sheet, as on rays or thin shells. The
 * geometric mean of their spreads along the principal axes is then far below the arithmetic one. */
static bool is_flat(const double (*offset)[3], int axes)
{
    double m[3][3] = {{0}};
    for (int n = 0; n < SMALLEST_BALL; n++)
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 3; j++)
                m[i][j] += offset[n][i] * offset[n][j];
    const double mean = (m[0][0] + m[1][1] + m[2][2]) / axes;
    for (int axis = axes; axis < 3; axis++)
        m[axis][axis] = mean;
    const double determinant = m[0][0] * (m[1][1] * m[2][2] - m[1][2] * m[1][2]) -
                               m[0][1] * (m[0][1] * m[2][2] - m[1][2] * m[0][2]) +
                               m[0][2] * (m[0][1] * m[1][2] - m[1][1] * m[0][2]);
    return determinant <= FLATNESS * mean * mean * mean;
}

/* *reach is the squared distance to the last neighbour of the point before, which is near. */
static void survey(itr_spacing *self, const itr_point *centre, float *reach)
{
    static const double unit_ball[] = {0, 2, M_PI, 4 * M_PI / 3};
    const itr_seeding *sample = self->sample;
    probe *each = &self->probes[centre->tracer];
    itr_neighbour found[NEIGHBOURS + 1], *nearest = found + 1;
    const float slack = 1 + 1.2f / (float)sample->axes; /* for some 1.7 times the volume */
    itr_tree_nearest_within(self->tree, centre->at, NEIGHBOURS + 1, slack * *reach, found);
    *reach = found[NEIGHBOURS].distance_squared;
    double offset[NEIGHBOURS][3];
    for (int n = 0; n < NEIGHBOURS; n++) {
        each->neighbour[n] = nearest[n].tracer;
        offset_to(self, centre, nearest[n].tracer, offset[n]);
        double squared = nearest[n].distance_squared;
        double power = (sample->axes % 2 ? sqrt(squared) : 1) * (sample->axes > 1 ? squared : 1);
        each->balls += n + 1 >= SMALLEST_BALL ? unit_ball[sample->axes] * power : 0;
    }
    each->on_rim = is_on_rim(offset);
    each->is_flat = is_flat(offset, sample->axes);
}

static void mark_inner(itr_spacing *self)
{
    for (size_t i = 0; i < self->sample->count; i++) {
        probe *each = &self->probes[i];
        each->inner = !each->on_rim;
        for (int n = 0; n < RIM_NEIGHBOURS; n++)
            each->inner &= !self->probes[each->neighbour[n]].on_rim;
        self->inner_count += each->inner;
        each->hops = each->inner ? 0 : REMOTE;
    }
    for (int hops = 1; hops < REMOTE; hops++)
        for (size_t i = 0; i < self->sample->count; i++) {
            probe *each = &self->probes[i];
            for (int n = 0; n < NEIGHBOURS && each->hops == REMOTE; n++)
                if (self->probes[each->neighbour[n]].hops < hops)
                    each->hops = hops;
        }
}

/* A seed's mass goes roughly as its density times its balls. */
static bool is_measurable(const itr_spacing *self)
{
    double all = 0, flat = 0, remote = 0, inner = 0;
    for (size_t i = 0; i < self->sample->count; i++) {
        const probe *each = &self->probes[i];
        const double mass = each->balls * MAX(self->sample->seeds[i].density, self->least_density);
        all += mass;
        flat += each->is_flat ? mass : 0;
        remote += each->hops == REMOTE ? mass : 0;
        inner += each->inner ? mass : 0;
    }
    return flat <= MOST_FLAT * all && remote <= MOST_REMOTE * all &&
           (self->uniform || inner >= LEAST_INNER * all);
}

/* Set the factors under a law, and give the variance of their logarithms that the rim does not
 * explain. */
static double try_law(itr_spacing *self, law rule)
{
    size_t count = self->sample->count;
    g_autofree double *weight = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        weight[i] = weight_of(self, rule, &self->sample->seeds[i]);
    double sum = 0, inner = 0, misfit = 0;
    for (size_t i = 0; i < count; i++) {
        probe *each = &self->probes[i];
        double inside = 0;
        each->held = 0;
        for (int n = 0; n < NEIGHBOURS; n++) {
            inside += weight[each->neighbour[n]];
            each->held += n + 1 >= SMALLEST_BALL ? inside : 0;
        }
        sum += each->inner ? each->balls / each->held : 0;
        inner += each->inner;
    }
    self->factor = sum / inner;
    for (size_t i = 0; i < count; i++) {
        const probe *each = &self->probes[i];
        double excess = log(each->balls / each->held / self->factor);
        if (!each->inner && excess > 0)
            excess = fmax(excess - self->sample->axes * M_LN2, 0);
        misfit += excess * excess;
    }
    self->chosen = rule;
    return misfit / (double)count;
}

static bool choose_law(itr_spacing *self)
{
    double lawless = try_law(self, (law){0, 0});
    self->mean_cell = self->factor * self->to_cell;
    double least = INFINITY;
    law best = LAWS[0];
    for (size_t l = 0; l < G_N_ELEMENTS(LAWS) && !self->uniform; l++) {
        /* A later law must be clearly better. */
        double misfit = try_law(self, LAWS[l]) * (l > 0 ? 1.02 : 1);
        best = misfit < least ? LAWS[l] : best;
        least = fmin(least, misfit);
        self->uniform = l + 1 == USUAL_LAWS && least < UNIFORM_MISFIT + JUMP_SHARE * lawless;
    }
    try_law(self, best);
    return isfinite(least);
}

/* Replace a rim seed's balls by their halves that face the nearest inner seeds. */
static void turn_inward(itr_spacing *self, const itr_tree *inner, const itr_point *centre)
{
    const itr_seed *seeds = self->sample->seeds;
    probe *each = &self->probes[centre->tracer];
    itr_neighbour donors[DONORS];
    itr_tree_nearest(inner, centre->at, DONORS, donors);
    double inward[3] = {0}, offset[3], inside = 0, held = 0;
    for (int n = 0; n < DONORS; n++) {
        offset_to(self, centre, donors[n].tracer, offset);
        for (int axis = 0; axis < 3; axis++)
            inward[axis] += offset[axis];
    }
    for (int n = 0; n < NEIGHBOURS; n++) {
        offset_to(self, centre, each->neighbour[n], offset);
        if (dot(inward, offset) > 0)
            inside += weight_of(self, self->chosen, &seeds[each->neighbour[n]]);
        held += n + 1 >= SMALLEST_BALL ? inside : 0;
    }
    each->held = MAX(2 * held, each->held / 2);
}

static void find_local_factors(itr_spacing *self)
{
    const itr_seeding *sample = self->sample;
    g_autofree itr_point *points = g_new(itr_point, sample->count);
    size_t count = 0;
    for (size_t p = 0; p < sample->count; p++)
        if (self->probes[self->points[p].tracer].inner)
            points[count++] = self->points[p];
    g_autoptr(itr_tree) inner = itr_tree_create(points, count);
#pragma omp parallel for num_threads(sample->threads)
    for (size_t p = 0; p < sample->count; p++)
        if (!self->probes[self->points[p].tracer].inner)
            turn_inward(self, inner, &self->points[p]);
    for (size_t i = 0; i < sample->count; i++) {
        probe *each = &self->probes[i];
        each->factor = each->balls / each->held / (DONORS + 1);
        for (int n = 0; n < DONORS; n++) {
            const probe *near = &self->probes[each->neighbour[n]];
            each->factor += near->balls / near->held / (DONORS + 1);
        }
    }
}

itr_spacing *itr_spacing_measure(const itr_seeding *sample)
{
    if (sample->count <= NEIGHBOURS)
        return NULL;
    g_autoptr(itr_spacing) self = g_new(itr_spacing, 1);
    *self = (itr_spacing){.sample = sample,
                          .points = g_new(itr_point, sample->count),
                          .probes = g_new0(probe, sample->count)};
    choose_scales(self);
    for (size_t i = 0; i < sample->count; i++)
        self->points[i] = point_of(self, &sample->seeds[i], i);
    self->tree = itr_tree_create(self->points, sample->count);
    float reach = 0;
#pragma omp parallel for num_threads(sample->threads) firstprivate(reach)
    for (size_t p = 0; p < sample->count; p++)
        survey(self, &self->points[p], &reach);
    mark_inner(self);
    if (self->inner_count < FEWEST_INNER || !choose_law(self) || !is_measurable(self))
        return NULL;
    if (!self->uniform)
        find_local_factors(self);
    return g_steal_pointer(&self);
}

void itr_spacing_free(itr_spacing *spacing)
{
    if (!spacing)
        return;
    itr_tree_free(spacing->tree);
    g_free(spacing->points);
    g_free(spacing->probes);
    g_free(spacing);
}

bool itr_spacing_is_uniform(const itr_spacing *spacing)
{
    return spacing->uniform;
}

double itr_spacing_cell(const itr_spacing *spacing)
{
    return spacing ? spacing->mean_cell : NAN;
}

double itr_spacing_volume(const itr_spacing *spacing, const itr_seed *seed)
{
    double factor = spacing->factor;
    if (!spacing->uniform) {
        itr_neighbour nearest;
        itr_point point = point_of(spacing, seed, 0);
        itr_tree_nearest(spacing->tree, point.at, 1, &nearest);
        factor = spacing->probes[nearest.tracer].factor;
    }
    return factor * spacing->to_cell * weight_of(spacing, spacing->chosen, seed) *
           jacobian(spacing, seed);
}

const char *itr_spacing_describe(const itr_spacing *spacing)
{
    if (!spacing->uniform)
        return "unevenly";
    return spacing->chosen.by_mass ? "in proportion to the density" : "evenly";
}
