/* Natural-neighbour (Sibson) interpolation, in the discrete form of Park et al. 2006, IEEE TVCG 12,
 * 243: every place spreads the value of its nearest tracer over the disc that just reaches that
 * tracer, and a pixel is the mean of the discs that cover it. This follows the tracers' spacing in
 * each direction, has no smoothing length, and never overshoots. Lengths here are in pixels. */
#include "analysis/map/interpolate.h"

#include "core/tree.h"

#include <math.h>

/* A place is void if it is farther from its nearest tracer than this many other tracers are. */
enum { NEIGHBOURS = 8 };

/* But gaps too narrow for a ball of this radius, as a share of the tracers' extent, are bridged:
 * the rows of a stretched lattice are far apart. */
#define BRIDGE 0.05

/* Large discs change slowly from place to place, so one stands for a cell of many pixels. This is
 * how many cells, at least, fit in the square of its radius. */
enum { CELLS_PER_DISC = 100 };

/* A pixel is of the kind whose discs weigh most there, which makes edges crisp and smooth. */
typedef enum { COLOURED, GREY, VOID, KINDS } kind;

/* Kept as differences from the pixel to the left, so that a disc costs two updates a row. */
typedef struct {
    double weighted[VOID];
    int32_t weight[KINDS];
} sums;

typedef struct {
    const itr_map_tracers *tracers;
    const itr_image *image;
    double mirror; /* its column, or minus infinity */
    int columns, rows;
    const itr_tree *tree;
    float *reach; /* [tracer]: the distance at which void begins; 0 until needed */
    sums *sums;   /* [row][column + 1] */
} raster;

typedef struct {
    int column, row, columns, rows;
} cell;

static itr_point point_of(const raster *r, size_t tracer)
{
    const itr_image_axis *axis = r->image->axis;
    double pixel = (axis[0].upper - axis[0].lower) / axis[0].pixels;
    itr_point point = {.at = {0, 0.5F, 0}, .tracer = (uint32_t)tracer};
    for (int a = 0; a < r->tracers->axes; a++) {
        double origin = a < 2 ? axis[a].lower : 0;
        point.at[a] = (float)((r->tracers->position[a][tracer] - origin) / pixel);
    }
    return point;
}

static itr_point folded(const raster *r, itr_point place)
{
    place.at[0] = (float)MAX(place.at[0], 2 * r->mirror - place.at[0]);
    return place;
}

static itr_neighbour nearest_to(const raster *r, itr_point place)
{
    itr_neighbour nearest;
    itr_tree_nearest(r->tree, folded(r, place).at, 1, &nearest);
    return nearest;
}

static double reach_of(const raster *r, size_t tracer)
{
    if (r->reach[tracer] == 0) {
        itr_neighbour nearest[NEIGHBOURS + 1];
        itr_point point = point_of(r, tracer);
        itr_tree_nearest(r->tree, point.at, NEIGHBOURS + 1, nearest);
        r->reach[tracer] = fmaxf(sqrtf(nearest[NEIGHBOURS].distance_squared), 1);
    }
    return r->reach[tracer];
}

/* Whether the ball that touches the nearest tracer, on the side of `at`, is nearly empty. */
static bool is_open(const raster *r, const float at[3], size_t tracer, double distance)
{
    double ball = BRIDGE * itr_tree_extent(r->tree);
    if (distance >= ball)
        return true;
    itr_point centre = point_of(r, tracer);
    for (int a = 0; a < 3; a++)
        centre.at[a] += (float)((at[a] - centre.at[a]) * ball / distance);
    return sqrtf(nearest_to(r, centre).distance_squared) > 0.8 * ball;
}

static void add(sums *at, kind k, int32_t weight, double value)
{
    at->weight[k] += weight;
    if (k != VOID)
        at->weighted[k] += weight * value;
}

/* Covers the pixels whose centres are in the disc. */
static void add_disc(const raster *r, double x, double y, double radius, kind k, int32_t weight,
                     double value)
{
    int first_row = (int)MAX(y - radius + 0.5, 0), end_row = (int)MIN(y + radius + 0.5, r->rows);
    for (int row = first_row; row < end_row; row++) {
        double rise = row + 0.5 - y;
        double half_chord = sqrt(MAX(radius * radius - rise * rise, 0));
        sums *line = r->sums + (size_t)row * (size_t)(r->columns + 1);
        add(&line[(int)MAX(x - half_chord + 0.5, 0)], k, weight, value);
        add(&line[(int)MIN(x + half_chord + 0.5, r->columns)], k, -weight, value);
    }
}

static cell part_of(cell c, int across, int up, int parts)
{
    int left = c.columns * across / parts, bottom = c.rows * up / parts;
    return (cell){c.column + left, c.row + bottom, c.columns * (across + 1) / parts - left,
                  c.rows * (up + 1) / parts - bottom};
}

static void spread(const raster *r, cell c)
{
    double x = c.column + c.columns / 2.0, y = c.row + c.rows / 2.0;
    itr_point place = folded(r, (itr_point){.at = {(float)x, (float)y, 0}});
    itr_neighbour nearest = nearest_to(r, place);
    double radius = MAX(sqrtf(nearest.distance_squared), 0.5);

    int area = c.columns * c.rows;
    double excess = (double)area * CELLS_PER_DISC / (radius * MIN(radius, r->rows));
    if (area > 1 && excess > 1) {
        int parts = excess > 4 ? 4 : 2;
        for (int up = 0; up < parts; up++)
            for (int across = 0; across < parts; across++) {
                cell part = part_of(c, across, up, parts);
                if (part.columns > 0 && part.rows > 0)
                    spread(r, part);
            }
    } else if (radius > 2 && radius > reach_of(r, nearest.tracer) &&
               is_open(r, place.at, nearest.tracer, radius)) {
        /* Stop short, to leave the outermost tracers a margin. */
        add_disc(r, x, y, radius - fmax(reach_of(r, nearest.tracer) / 3, 1.5), VOID, area, 0);
    } else {
        kind k = r->tracers->grey && r->tracers->grey[nearest.tracer] ? GREY : COLOURED;
        add_disc(r, x, y, radius, k, area, r->tracers->value[nearest.tracer]);
    }
}

static void resolve_row(const sums *line, int columns, double *value, bool *grey)
{
    sums total = {0};
    for (int column = 0; column < columns; column++) {
        for (kind k = COLOURED; k < KINDS; k++)
            total.weight[k] += line[column].weight[k];
        for (kind k = COLOURED; k < VOID; k++)
            total.weighted[k] += line[column].weighted[k];
        kind k = total.weight[GREY] > total.weight[COLOURED] ? GREY : COLOURED;
        bool blank = total.weight[VOID] >= total.weight[GREY] + total.weight[COLOURED];
        value[column] = blank ? NAN : total.weighted[k] / total.weight[k];
        if (grey)
            grey[column] = !blank && k == GREY;
    }
}

void itr_interpolate(const itr_map_tracers *tracers, bool mirrored, itr_image *image)
{
    int columns = image->axis[0].pixels, rows = image->axis[1].pixels;
    g_autofree float *reach = g_new0(float, tracers->count);
    g_autofree sums *differences = g_new0(sums, itr_image_size(image) + (size_t)rows);
    itr_image_axis across = image->axis[0];
    double mirror = mirrored ? columns * across.lower / (across.lower - across.upper) : -INFINITY;
    raster r = {tracers, image, mirror, columns, rows, .reach = reach, .sums = differences};
    g_autofree itr_point *points = g_new(itr_point, tracers->count);
    for (size_t t = 0; t < tracers->count; t++)
        points[t] = point_of(&r, t);
    g_autoptr(itr_tree) tree = itr_tree_create(points, tracers->count);
    r.tree = tree;

    spread(&r, (cell){.columns = columns, .rows = rows});

    image->value = g_new(double, itr_image_size(image));
    image->grey = tracers->grey ? g_new(bool, itr_image_size(image)) : NULL;
    for (size_t row = 0; row < (size_t)rows; row++) {
        size_t first = row * (size_t)columns;
        resolve_row(differences + first + row, columns, image->value + first,
                    image->grey ? image->grey + first : NULL);
    }
}
