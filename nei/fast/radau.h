/** One step of three-stage Radau IIA (Hairer & Wanner, Solving ODEs II, IV.5), of order 5 and
 *  L-stable, solved directly for the net fraction Z that has crossed each link by each stage:
 *
 *      W Z_r = u_r (y_r + Z_(r-1) - Z_r) - d_r (y_(r+1) + Z_r - Z_(r+1))
 *
 *  W is the inverse of the Butcher matrix, and u and d are the rates along and against the lane
 *  times the step's age. This is block tridiagonal, and needs no pivoting. Each lane does the same
 *  arithmetic, and only `partner` looks at another. */
#ifndef ITR_NEI_FAST_RADAU_H
#define ITR_NEI_FAST_RADAU_H

#include "nei/fast/fast.h"
#include "nei/fast/lanes.h"

enum { STAGES = 3, MIDDLE = 1, LAST = 2, MAX_ROWS = ITR_MAX_SLOTS / LANES };

#define FOR_STAGES(i) FOR_EACH (i, STAGES)

static const float STAGE_TIME[STAGES] = {0.155051026f, 0.644948974f, 1};
static const float STAGE_WEIGHT[STAGES] = {0.376403063f, 0.512485826f, 0.111111111f};
static const float W[STAGES][STAGES] = {{3.224744871f, 1.167840085f, -0.253197265f},
                                        {-3.567840085f, 0.775255129f, 1.053197265f},
                                        {5.531972647f, -7.531972647f, 5}};

/* Extrapolates the stages back to the step's start, where Z is known to be 0. */
static const float TO_START[STAGES] = {1.558078205f, -0.891411538f, 0.333333333f};

/** A stage's rates are the table's at `node`, plus shares of its neighbours', times an age. The
 *  stage's equations are divided by that age, which leaves it in `w`, its row of W, alone. */
typedef struct {
    const float *node;
    float below, above;
    float w[STAGES];
} stage_rates;

/** After the sweep down, Z_r = crossing + scale coupling Z_(r+1). After the sweep up, Z_r =
 *  crossing. The scale comes from a slow division, and is applied as late as it can be. */
typedef struct {
    lanes crossing[STAGES], coupling[STAGES][STAGES], scale;
    lanes along, against; /* u and d of the last stage, without its age */
    lanes near_ion;       /* y_r */
} link_row;

INLINE lanes miss_of(const lanes stage[STAGES])
{
    return TO_START[0] * stage[0] + TO_START[1] * stage[1] + TO_START[2] * stage[2];
}

INLINE lanes interpolate(const stage_rates *rates, size_t node_floats, int at)
{
    const float *node = rates->node + at;
    return load(node) + rates->below * load(node - node_floats) +
           rates->above * load(node + node_floats);
}

#define COFACTOR(m, i, j)                                                                          \
    ((m)[((i) + 1) % 3][((j) + 1) % 3] * (m)[((i) + 2) % 3][((j) + 2) % 3] -                       \
     (m)[((i) + 1) % 3][((j) + 2) % 3] * (m)[((i) + 2) % 3][((j) + 1) % 3])

/** The inverse of m is `adjugate` times the value returned. */
INLINE lanes invert(lanes m[STAGES][STAGES], lanes adjugate[STAGES][STAGES])
{
    FOR_STAGES (i)
        FOR_STAGES (j)
            adjugate[j][i] = COFACTOR(m, i, j);
    return 1 / (m[0][0] * adjugate[0][0] + m[0][1] * adjugate[1][0] + m[0][2] * adjugate[2][0]);
}

INLINE lanes dot(const lanes a[STAGES], const lanes b[STAGES])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

INLINE lanes fraction_of(int_lanes units)
{
    return to_floats(units) * (1.f / ITR_WHOLE);
}

/** Eliminate each link from the next one's equations. `crossed` has a row past the last, which
 *  holds the partner's last with its sign changed. */
INLINE void sweep_down(const itr_layout *layout, const int_lanes *crossed,
                       const stage_rates rates[STAGES], link_row *restrict links)
{
    size_t node_floats = layout->node_floats;
    lanes crossing[STAGES] = {0}, coupling[STAGES][STAGES] = {0}, scale = {0};
    lanes near_ion = fraction_of(load_ints(layout->first_ion) - crossed[0]);
    for (int r = 0, rows = layout->rows; r < rows; r++) {
        lanes far_ion = fraction_of(load_ints(layout->first_ion + (r + 1) * LANES) -
                                    crossed[r + 1] + crossed[r]);
        lanes u[STAGES], d[STAGES], m[STAGES][STAGES], adjugate[STAGES][STAGES], source[STAGES];
        FOR_STAGES (i) {
            u[i] = interpolate(&rates[i], node_floats, 2 * r * LANES);
            d[i] = interpolate(&rates[i], node_floats, (2 * r + 1) * LANES);
            FOR_STAGES (j)
                m[i][j] = (i == j ? rates[i].w[j] + (u[i] + d[i]) : all(rates[i].w[j])) -
                          u[i] * scale * coupling[i][j];
            source[i] = u[i] * (near_ion + crossing[i]) - d[i] * far_ion;
        }
        links[r].scale = scale = invert(m, adjugate);
        FOR_STAGES (i) {
            FOR_STAGES (j)
                links[r].coupling[i][j] = coupling[i][j] = adjugate[i][j] * d[j];
            links[r].crossing[i] = crossing[i] = dot(adjugate[i], source) * scale;
        }
        links[r].along = u[LAST];
        links[r].against = d[LAST];
        links[r].near_ion = near_ion;
        near_ion = far_ion;
    }
    links[layout->rows].near_ion = near_ion;
}

/** Where two lanes meet, with ' for the partner, (1 - G G') Z = z - G z'. Gives -Z', which is what
 *  the last row sees as the link after it. */
INLINE void join(const link_row *last, lanes beyond[STAGES])
{
    lanes g[STAGES][STAGES];
    FOR_STAGES (i)
        FOR_STAGES (j)
            g[i][j] = last->scale * last->coupling[i][j];
    lanes m[STAGES][STAGES], adjugate[STAGES][STAGES], source[STAGES];
    FOR_STAGES (i) {
        source[i] = last->crossing[i];
        FOR_STAGES (j) {
            source[i] -= g[i][j] * partner(last->crossing[j]);
            m[i][j] = all(i == j);
            FOR_STAGES (k)
                m[i][j] -= g[i][k] * partner(g[k][j]);
        }
    }
    lanes scale = invert(m, adjugate);
    FOR_STAGES (i) {
        lanes crossing = dot(adjugate[i], source) * scale;
        beyond[i] = -partner(crossing);
    }
}

/** One row of the sweep up: a link's crossings, from those of the next. */
INLINE void substitute(link_row *link, const lanes next[STAGES])
{
    FOR_STAGES (i)
        link->crossing[i] += link->scale * dot(link->coupling[i], next);
}

#endif
