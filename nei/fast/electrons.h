/** Self-consistent electrons. A pass assumes a degree of ionization at each stage, and is repeated
 *  until the degrees that it finds are close enough to those. */
#ifndef ITR_NEI_FAST_ELECTRONS_H
#define ITR_NEI_FAST_ELECTRONS_H

#include "nei/fast/temperature.h"

/** What a pass has found. */
typedef struct {
    lanes degree[STAGES], coupling[STAGES];
    lanes answer, damping; /* d degree / dx, and the mean 1 / (1 + z) of the links that give it */

    /* Found less assumed, relatively; and what that does to w and x. */
    lanes degree_error[STAGES], w_error[STAGES], x_error[STAGES];
} findings;

/** The coupling goes as a power of the degree. Assume it at stage i, from a pair that is known. */
INLINE lanes coupling_at(lanes degree, lanes known_degree, lanes known_coupling, lanes power)
{
    lanes change = degree / known_degree - 1;
    return known_coupling * at_least(1 + power * change * (1 + (power - 1) / 2 * change), 0.25f);
}

/** The first guess continues the last step, with a growth that slows as 1 / (1 + slowing t). */
INLINE void guess_electrons(const lanes advice[ITR_ADVICE], lanes exposure, lanes least,
                            int_lanes which, charges *e)
{
    lanes growth = advice[ITR_DEGREE_GROWTH] * exposure;
    lanes slowing = at_least(advice[ITR_DEGREE_SLOWING] * exposure, -0.7f);
    FOR_STAGES (i) {
        lanes u = slowing * STAGE_TIME[i]; /* the next line has ln(1 + u) / u, closely */
        lanes change = growth * STAGE_TIME[i] / square_root(1 + u);
        lanes degree =
            at_most(greater(e->first_degree * (1 + clamped(change, -0.7f, 3)), least), 1);
        e->degree[i] = where(which, degree, e->degree[i]);
        e->coupling[i] = where(
            which,
            coupling_at(degree, e->first_degree, e->first_coupling, advice[ITR_COUPLING_POWER]),
            e->coupling[i]);
    }
}

/** The degree's rate of change at stage i, times the step's exposure. */
INLINE lanes degree_slope(const charges *e, const findings *found, int i)
{
    lanes slope = all(0);
    FOR_STAGES (j)
        slope += W[i][j] * (found->degree[j] - e->first_degree);
    return slope;
}

/** `t` is NULL unless the problem is `coulomb`. */
INLINE void compare_electrons(const charges *e, const thermal *t, findings *found)
{
    lanes coupling_error[STAGES];
    FOR_STAGES (i) {
        found->degree_error[i] = found->degree[i] / e->degree[i] - 1;
        coupling_error[i] = found->coupling[i] / e->coupling[i] - 1;
        found->w_error[i] = found->x_error[i] = all(0);
    }
    if (t)
        respond(t, found->degree_error, coupling_error, found->w_error, found->x_error);
}

/* Newton's method, with the ions reduced to one link. More electrons give it more age, and change
 * the temperature. With a the relative correction of the degrees found, and e their error,
 *
 *     (damping W + 1 - damping) degree a = damping slope (e + a) + answer x(e + a) */
INLINE void improve_electrons(const thermal *t, const findings *found, lanes power, lanes least,
                              int_lanes which, charges *e)
{
    lanes m[STAGES][STAGES], adjugate[STAGES][STAGES], source[STAGES];
    FOR_STAGES (j) {
        lanes unit[STAGES] = {}, coupling[STAGES] = {}, w[STAGES], x[STAGES] = {};
        unit[j] = all(1);
        coupling[j] = power;
        if (t)
            respond(t, unit, coupling, w, x);
        lanes degree = found->degree[j];
        lanes by_age = found->damping * degree * clamped(degree_slope(e, found, j) / degree, -2, 2);
        FOR_STAGES (i)
            m[i][j] = found->damping * W[i][j] * degree - found->answer * x[i];
        m[j][j] += (1 - found->damping) * degree - by_age;
        source[j] = by_age * found->degree_error[j] + found->answer * found->x_error[j];
    }
    lanes scale = invert(m, adjugate);
    FOR_STAGES (i) {
        lanes degree = found->degree[i] * (1 + clamped(dot(adjugate[i], source) * scale, -0.5f, 1));
        degree = at_most(greater(degree, least), 1);
        e->degree[i] = where(which, degree, e->degree[i]);
        e->coupling[i] =
            where(which, coupling_at(degree, found->degree[i], found->coupling[i], power),
                  e->coupling[i]);
    }
}

/** The power in coupling_at, where the step shows it. */
INLINE lanes coupling_power(const charges *e, const findings *found, lanes otherwise)
{
    lanes degree = found->degree[LAST] / e->first_degree;
    lanes coupling = found->coupling[LAST] / e->first_coupling;
    lanes power = (coupling - 1) * (degree + 1) / ((coupling + 1) * (degree - 1));
    return where(magnitude(degree - 1) > 1e-4f, clamped(power, 0, 4), otherwise);
}

/** For guess_electrons in the next step. */
INLINE void advise_growth(const charges *e, const findings *found, lanes exposure, int_lanes which,
                          lanes advice[ITR_ADVICE])
{
    lanes last = degree_slope(e, found, LAST), middle = degree_slope(e, found, MIDDLE);
    lanes slowing = clamped((1 - last / middle) * (1 / (1 - STAGE_TIME[MIDDLE])), -2, 3);
    advice[ITR_DEGREE_GROWTH] =
        where(which, last / (found->degree[LAST] * exposure), advice[ITR_DEGREE_GROWTH]);
    advice[ITR_DEGREE_SLOWING] = where(which, slowing / exposure, advice[ITR_DEGREE_SLOWING]);
}

#endif
