#include "analysis/spectrum/share.h"

#include "analysis/view/selection.h"
#include "analysis/view/view.h"

/* Rings and shells are cut into so many parts in all, and each within these limits. */
enum { ALL_PARTS = 1 << 24, FEWEST_PARTS = 8, MOST_PARTS = 1 << 17 };

/* sqrt(2) - 1, for a second sequence like that of ITR_GOLDEN. */
#define SILVER 0.4142135623730951

void itr_shares_clear(itr_shares *shares)
{
    g_free(shares->counted);
    g_free(shares->first);
    g_clear_pointer(&shares->speeds, g_array_unref);
}

static bool is_between(double place, const double ends[2])
{
    return place >= ends[0] && place < ends[1];
}

/* The region is that of a map: of the simulation's own plane or line, or in 3D of a projection. */
static itr_status apply_region(const itr_result *result, const itr_map_request *sight,
                               float *counted, itr_error *err)
{
    g_auto(itr_map_tracers) places = {0};
    ITR_TRY(itr_vectors_read(result, "position", "--region", &places, err));
    int axes = MIN(places.axes, 2);
    if (isnan(sight->region[1][0]) != (axes == 1))
        return itr_misuse(err, "--region: needs %d edges for a %dD result", 2 * axes, places.axes);
    itr_map_request facing = *sight;
    facing.direction.axis = places.axes == 3 ? sight->direction.axis : -1;
    itr_view view;
    ITR_TRY(itr_view_open(result, &facing, places.axes, places.axes < 3, &view, err));
    itr_view_turn(&view, &places);
    bool mirrored = view.coordinates.shape == ITR_RING;
    for (size_t t = 0; t < result->tracers; t++) {
        double across = places.position[0][t];
        if (!(is_between(across, sight->region[0]) ||
              (mirrored && is_between(-across, sight->region[0]))) ||
            (axes == 2 && !is_between(places.position[1][t], sight->region[1])))
            counted[t] = 0;
    }
    return ITR_OK;
}

typedef struct {
    double cos, sin;
} angle;

static angle angle_of(double radians)
{
    return (angle){cos(radians), sin(radians)};
}

static angle angle_sum(angle a, angle b)
{
    return (angle){a.cos * b.cos - a.sin * b.sin, a.sin * b.cos + a.cos * b.sin};
}

/* Each tracer's parts start somewhere else, so that the errors of many cancel. */
typedef struct {
    const itr_view *view;
    const itr_aperture *aperture;
    int parts;
    angle *angles; /* [part]: from a ring's or a shell's first */
} cutter;

/* These give the number of parts inside the aperture, and their speeds. */

/* Parts of a shell are even in the cosine to the line of sight, and wind around that line. */
static int cut_shell(const cutter *self, size_t row, double radius, float *speeds)
{
    double start = fmod((double)row * SILVER + 0.5, 1);
    angle turn = angle_of(2 * G_PI * ITR_GOLDEN * (double)row);
    int inside = 0;
    for (int p = 0; p < self->parts; p++) {
        double toward = 2 * (p + start) / self->parts - 1, out = radius * sqrt(1 - toward * toward);
        angle at = angle_sum(self->angles[p], turn);
        speeds[inside] = (float)toward;
        inside += itr_aperture_holds(self->aperture, out * at.cos, out * at.sin);
    }
    return inside;
}

/* Parts of a ring go in pairs, to both sides of the one that approaches fastest. `heading` is the
 * angle around z from a part's outward direction to its velocity. */
static int cut_ring(const cutter *self, size_t row, double radius, double z, double heading,
                    float *speeds)
{
    const double *right = self->view->basis[0], *up = self->view->basis[1];
    double toward[3];
    itr_view_toward(self->view, toward);
    angle fastest = angle_of(atan2(toward[ITR_Y], toward[ITR_X]) - heading);
    angle start = angle_of(2 * G_PI * fmod((double)row * SILVER + 0.5, 1) / self->parts);
    int inside = 0;
    for (int p = 0; p < self->parts; p++) {
        angle away = angle_sum(self->angles[p / 2], start);
        angle at = angle_sum(fastest, (angle){away.cos, p % 2 ? away.sin : -away.sin});
        double x = radius * at.cos, y = radius * at.sin;
        speeds[inside] = (float)away.cos;
        inside += itr_aperture_holds(self->aperture, x * right[ITR_X] + y * right[ITR_Y],
                                     x * up[ITR_X] + y * up[ITR_Y] + z * up[ITR_Z]);
    }
    return inside;
}

/* Of a ring, whose place is still in the simulation's coordinates. */
static double heading_of(const itr_view *view, const itr_map_tracers *places,
                         const itr_map_tracers *velocities, size_t row)
{
    double v[3];
    itr_view_velocity(view, places, velocities, row, v);
    return isfinite(v[ITR_X] + v[ITR_Y]) ? atan2(v[ITR_Y], v[ITR_X]) : 0;
}

static void cut_all(const itr_view *view, const itr_aperture *aperture, itr_map_tracers *places,
                    const itr_map_tracers *velocities, itr_shares *shares)
{
    bool shells = view->coordinates.shape == ITR_SHELL;
    g_autofree float *heading = g_new0(float, places->count);
    for (size_t t = 0; velocities->count && !shells && t < places->count; t++)
        heading[t] = (float)heading_of(view, places, velocities, t);
    itr_view_turn(view, places);

    int parts = 2 * (int)CLAMP(ALL_PARTS / places->count / 2, FEWEST_PARTS / 2, MOST_PARTS / 2);
    g_autofree angle *angles = g_new(angle, parts);
    g_autofree float *speeds = g_new(float, parts);
    for (int p = 0; p < parts; p++)
        angles[p] = angle_of(2 * G_PI * p * (shells ? ITR_GOLDEN : 1.0 / parts));
    const cutter cutting = {view, aperture, parts, angles};
    shares->speeds = g_array_new(FALSE, FALSE, sizeof *speeds);
    shares->first = g_new0(uint32_t, places->count + 1);
    for (size_t t = 0; t < places->count; t++) {
        double radius = places->position[0][t];
        int inside =
            shares->counted[t] == 0 ? 0
            : shells                ? cut_shell(&cutting, t, radius, speeds)
                     : cut_ring(&cutting, t, radius, places->position[1][t], heading[t], speeds);
        shares->counted[t] = (float)inside / (float)parts;
        if (inside < parts && velocities->count)
            g_array_append_vals(shares->speeds, speeds, (guint)inside);
        shares->first[t + 1] = shares->speeds->len;
    }
}

static itr_status apply_aperture(const itr_result *result, const itr_map_request *sight,
                                 const itr_aperture *aperture, itr_shares *shares, itr_error *err)
{
    g_auto(itr_map_tracers) places = {0}, velocities = {0};
    itr_view view;
    ITR_TRY(itr_vectors_read(result, "position", "a region on the sky", &places, err));
    ITR_TRY(itr_view_open(result, sight, places.axes, false, &view, err));
    if (view.coordinates.shape == ITR_LUMP) {
        itr_view_turn(&view, &places);
        for (size_t t = 0; t < result->tracers; t++)
            if (!itr_aperture_holds(aperture, places.position[0][t], places.position[1][t]))
                shares->counted[t] = 0;
        return ITR_OK;
    }
    if (sight->project && itr_result_axes(result, "velocity"))
        ITR_TRY(itr_vectors_read(result, "velocity", "--project", &velocities, err));
    cut_all(&view, aperture, &places, &velocities, shares);
    return ITR_OK;
}

itr_status itr_shares_read(const itr_result *result, const itr_map_request *sight,
                           const itr_aperture *aperture, itr_shares *shares, itr_error *err)
{
    g_autofree bool *chosen = NULL;
    ITR_TRY(itr_selection_read(result, sight->where, &chosen, err));
    shares->counted = g_new0(float, result->tracers + 1);
    for (size_t t = 0; t < result->tracers; t++)
        shares->counted[t] = chosen[t];
    if (!isnan(sight->region[0][0]))
        ITR_TRY(apply_region(result, sight, shares->counted, err));
    if (aperture->shape != ITR_WHOLE_SKY)
        ITR_TRY(apply_aperture(result, sight, aperture, shares, err));
    for (size_t t = 0; t < result->tracers; t++)
        if (shares->counted[t] > 0)
            return ITR_OK;
    return itr_fail(err, "%s: no chosen tracer lies in the region", result->path);
}
