/* Maps and profiles whose pixels are sums over tracers. */
#include "analysis/map/methods.h"
#include "analysis/map/psf.h"
#include "analysis/map/revolve.h"
#include "analysis/view/view.h"

#include <math.h>

enum { EDGE_PIXELS = 4, PIXELS_PER_RING = 4, FEWEST_SHELLS = 8 };

/* A pixel is blank where the kernels over it add up to less than this share of one's peak. That
 * trims their faint and ragged rims: less for sums, which lose what is trimmed. */
#define LEAST_COVER_OF_MEANS 0.15
#define LEAST_COVER_OF_SUMS 0.02

/* A PSF's wings are faint but true. Means end where those fall below this share of the peak. */
#define LEAST_COVER_IN_WINGS 0.01
#define PSF_MARGIN 3.5 /* sigmas */

static double least_cover(const itr_sums *sums, double area, bool mean, const itr_image *image)
{
    if (image->axes == 1 || (image->psf > 0 && !mean))
        return 0;
    if (image->psf == 0)
        return area * (mean ? LEAST_COVER_OF_MEANS : LEAST_COVER_OF_SUMS);
    double peak = 0;
    for (size_t p = 0; p < itr_image_size(image); p++)
        peak = fmax(peak, sums[p][ITR_SUM_COVER]);
    return LEAST_COVER_IN_WINGS * fmin(peak, area);
}

/* `area` is that which each sum was taken over, in cm^2. */
static void resolve(const itr_sums *sums, double area, const itr_map_tracers *tracers,
                    itr_image *image)
{
    image->value = g_new(double, itr_image_size(image));
    image->grey = tracers->grey && tracers->divisor ? g_new(bool, itr_image_size(image)) : NULL;
    double least = least_cover(sums, area, tracers->divisor, image);
    for (size_t p = 0; p < itr_image_size(image); p++) {
        double value =
            sums[p][ITR_SUM_VALUE] / (tracers->divisor ? sums[p][ITR_SUM_DIVISOR] : area);
        bool covered = sums[p][ITR_SUM_COVER] > least;
        bool counted = !tracers->divisor || sums[p][ITR_SUM_COUNTED_COVER] > least;
        image->value[p] = covered && counted && isfinite(value) ? value : NAN;
        if (image->grey)
            image->grey[p] = covered && isnan(image->value[p]) && image->axes == 2;
    }
}

static itr_status frame_profile(const itr_view *view, const char *name, double farthest, int bins,
                                itr_image *image, itr_error *err)
{
    itr_extent box = {.upper = {farthest > 0 ? farthest : 1}};
    ITR_TRY(itr_view_zoom(view, 1, &box, err));
    image->axes = 1;
    image->axis[0] = (itr_image_axis){name, bins, fmax(box.lower[0], 0), box.upper[0]};
    image->axis[1].pixels = 1;
    return ITR_OK;
}

static ptrdiff_t bin_of(itr_image_axis axis, double radius)
{
    double along = (radius - axis.lower) / itr_axis_step(axis);
    return along >= 0 && radius <= axis.upper ? MIN((ptrdiff_t)along, axis.pixels - 1) : -1;
}

static bool holds(itr_deposit_grid grid, itr_extent box)
{
    return grid.left < box.lower[0] && grid.left + grid.columns * grid.cell > box.upper[0] &&
           grid.bottom < box.lower[1] && grid.bottom + grid.rows * grid.cell > box.upper[1];
}

/* Sums over pixels miss the trimmed rims, and some of what lies very near an axis. This scales
 * values, `stride` apart, so that they add up to `share` of the tracers' total. */
static void restore_total(const itr_map_tracers *tracers, double share, double *values,
                          size_t count, size_t stride)
{
    double given = 0, held = 0;
    for (size_t t = 0; t < tracers->count; t++)
        given += tracers->value[t];
    for (size_t p = 0; p < count; p++)
        held += isnan(values[p * stride]) ? 0 : values[p * stride];
    for (size_t p = 0; held > 0 && p < count; p++)
        values[p * stride] *= share * given / held;
}

static itr_sums *spread(const itr_view *view, itr_deposit_grid grid, const itr_map_tracers *tracers,
                        const itr_smoothing *smoothing)
{
    return tracers->axes == 3
               ? itr_deposit_grid_spread(grid, tracers, smoothing->radii, smoothing->order)
               : itr_revolve(grid, tracers, smoothing, view->basis[1][ITR_Z]);
}

static itr_sums *look(const itr_view *view, itr_deposit_grid grid, const itr_map_tracers *tracers,
                      const itr_smoothing *smoothing)
{
    double sigma = view->request->psf;
    if (sigma == 0)
        return spread(view, grid, tracers, smoothing);
    itr_deposit_grid source = itr_psf_source(grid, sigma);
    g_autofree itr_sums *sharp = spread(view, source, tracers, smoothing);
    if (!tracers->divisor && holds(source, itr_view_extent(view, tracers, smoothing->radii)))
        restore_total(tracers, 1, (double *)sharp + ITR_SUM_VALUE,
                      (size_t)source.columns * (size_t)source.rows, sizeof *sharp / sizeof(double));
    return itr_psf_blur(source, sharp, grid, sigma);
}

/* The mean over each ring of a map around the centre, blank pixels included. */
static void average_rings(const itr_view *view, const itr_map_tracers *tracers,
                          const itr_smoothing *smoothing, itr_image *image)
{
    itr_image_axis axis = image->axis[0];
    int across = MAX(view->request->pixels, 2 * PIXELS_PER_RING * axis.pixels);
    itr_deposit_grid grid = {across, across, -axis.upper, -axis.upper, 2 * axis.upper / across,
                             false};
    g_autofree itr_sums *pixels = look(view, grid, tracers, smoothing);
    g_autofree itr_sums *rings = g_new0(itr_sums, axis.pixels);
    g_autofree double *counts = g_new0(double, axis.pixels);
    for (int row = 0; row < across; row++)
        for (int column = 0; column < across; column++) {
            double radius = hypot(row + 0.5 - across / 2.0, column + 0.5 - across / 2.0);
            ptrdiff_t ring = bin_of(axis, radius * grid.cell);
            if (ring >= 0) {
                rings[ring] += pixels[(size_t)row * (size_t)across + (size_t)column];
                counts[ring]++;
            }
        }
    for (int ring = 0; ring < axis.pixels; ring++)
        rings[ring] /= fmax(counts[ring], 1);
    resolve(rings, grid.cell * grid.cell, tracers, image);
}

/* Leave room for the discs that pixels widen. */
static void widen(itr_extent *box, int pixels)
{
    double longest = fmax(box->upper[0] - box->lower[0], box->upper[1] - box->lower[1]);
    double farthest = fmax(fabs(box->upper[0]), fabs(box->upper[1]));
    double margin = longest > 1e-6 * farthest
                        ? longest * fmax(0.01, EDGE_PIXELS / (pixels - 2.0 * EDGE_PIXELS))
                        : fmax(farthest, 1);
    for (int a = 0; a < 2; a++) {
        box->lower[a] -= margin;
        box->upper[a] += margin;
    }
}

/* A turned tracer's distance from the centre, in its first `axes` coordinates. */
static double radius_of(const itr_map_tracers *tracers, int axes, size_t t)
{
    double square = 0;
    for (int a = 0; a < MIN(axes, tracers->axes); a++)
        square += tracers->position[a][t] * tracers->position[a][t];
    return sqrt(square);
}

static double farthest_of(const itr_map_tracers *tracers, int axes, const float *radii)
{
    double farthest = 0;
    for (size_t t = 0; t < tracers->count; t++)
        farthest = fmax(farthest, radius_of(tracers, axes, t) + (radii ? radii[t] : 0));
    return farthest;
}

itr_status itr_map_project(const itr_result *result, const itr_map_request *request,
                           itr_map_tracers *tracers, itr_image *image, itr_error *err)
{
    itr_view view;
    g_auto(itr_smoothing) smoothing = {0};
    ITR_TRY(itr_view_open(result, request, tracers->axes, false, &view, err));
    itr_view_turn(&view, tracers);
    itr_smoothing_find(tracers, request->smoothing, &smoothing);
    image->projected = true;
    if (request->profile) {
        itr_view_describe(&view, image);
        ITR_TRY(frame_profile(&view, "projected radius",
                              farthest_of(tracers, 2, smoothing.radii) + PSF_MARGIN * request->psf,
                              MAX(request->pixels / (2 * PIXELS_PER_RING), FEWEST_SHELLS), image,
                              err));
        average_rings(&view, tracers, &smoothing, image);
        return ITR_OK;
    }
    itr_extent filled = itr_view_extent(&view, tracers, smoothing.radii);
    for (int a = 0; a < 2; a++) {
        filled.lower[a] -= PSF_MARGIN * request->psf;
        filled.upper[a] += PSF_MARGIN * request->psf;
    }
    itr_extent box = filled;
    widen(&box, request->pixels);
    ITR_TRY(itr_view_frame(&view, box, image, err));
    const itr_image_axis *axis = image->axis;
    itr_deposit_grid grid = {axis[0].pixels, axis[1].pixels,         axis[0].lower,
                             axis[1].lower,  itr_axis_step(axis[0]), false};
    g_autofree itr_sums *pixels = look(&view, grid, tracers, &smoothing);
    resolve(pixels, grid.cell * grid.cell, tracers, image);
    if (!tracers->divisor && holds(grid, filled))
        restore_total(tracers, 1 / (grid.cell * grid.cell), image->value, itr_image_size(image), 1);
    return ITR_OK;
}

typedef struct {
    double radius;
    size_t tracer;
} ranked_tracer;

static int compare_radii(const void *one, const void *other)
{
    const ranked_tracer *a = one, *b = other;
    return a->radius != b->radius ? (a->radius > b->radius) - (a->radius < b->radius)
                                  : (a->tracer > b->tracer) - (a->tracer < b->tracer);
}

/* In order of radius, each tracer takes up as much of the axis as it has mass. */
static itr_status average_over_mass(const itr_map_request *request, const itr_map_tracers *tracers,
                                    int bins, itr_image *image, itr_error *err)
{
    g_autofree ranked_tracer *ranked = g_new(ranked_tracer, tracers->count);
    double total = 0;
    for (size_t t = 0; t < tracers->count; t++) {
        ranked[t] = (ranked_tracer){radius_of(tracers, 3, t), t};
        total += tracers->mass[t] / ITR_SOLAR_MASS_G;
    }
    qsort(ranked, tracers->count, sizeof *ranked, compare_radii);
    const double(*region)[2] = request->region;
    bool zoomed = !isnan(region[0][0]);
    itr_image_axis axis = {"mass coordinate (Msun)", bins, zoomed ? region[0][0] : 0,
                           zoomed ? region[0][1] : total};
    if (!isnan(region[1][0]))
        return itr_misuse(err, "the region of a profile over mass needs 2 masses");
    if (!isfinite(total))
        return itr_fail(err, "some tracers have no mass, so there is no mass coordinate");
    if (axis.lower >= total || axis.upper <= 0)
        return itr_fail(err, "the region misses the tracers, which hold %.4g Msun", total);

    g_autofree itr_sums *sums = g_new0(itr_sums, bins);
    double inner = -axis.lower / itr_axis_step(axis); /* in bins */
    for (const ranked_tracer *each = ranked; each < ranked + tracers->count; each++) {
        double width = tracers->mass[each->tracer] / ITR_SOLAR_MASS_G / itr_axis_step(axis);
        itr_sums load = {0};
        itr_sums_add(&load, tracers, each->tracer, 1);
        for (int b = (int)CLAMP(inner, 0, bins); width > 0 && b < fmin(inner + width, bins); b++)
            sums[b] += load * ((fmin(inner + width, b + 1) - fmax(inner, b)) / width);
        inner += width;
    }
    image->axes = 1;
    image->axis[0] = axis;
    image->axis[1].pixels = 1;
    image->abstract = image->binned = true;
    image->distance = 0;
    resolve(sums, 0, tracers, image);
    return ITR_OK;
}

itr_status itr_map_shells(const itr_result *result, const itr_map_request *request,
                          itr_map_tracers *tracers, itr_image *image, itr_error *err)
{
    itr_view view;
    ITR_TRY(itr_view_open(result, request, tracers->axes, true, &view, err));
    itr_view_turn(&view, tracers);
    /* Shells about as thick as the tracers are apart are seldom empty. */
    double across = pow((double)tracers->count, 1.0 / tracers->axes);
    int bins = (int)fmin(fmax(across / 2, FEWEST_SHELLS), request->pixels);
    if (request->over_mass)
        return average_over_mass(request, tracers, tracers->axes == 1 ? request->pixels : bins,
                                 image, err);
    ITR_TRY(frame_profile(&view, "r", farthest_of(tracers, 3, NULL), bins, image, err));
    g_autofree itr_sums *shells = g_new0(itr_sums, bins);
    for (size_t t = 0; t < tracers->count; t++) {
        ptrdiff_t shell = bin_of(image->axis[0], radius_of(tracers, 3, t));
        if (shell >= 0)
            itr_sums_add(&shells[shell], tracers, t, 1);
    }
    image->binned = true;
    resolve(shells, 0, tracers, image);
    return ITR_OK;
}
