/** Vectors of LANES floats, which the including file defines, with C's own operators on them. In a
 *  sweep the lanes hold one tracer's links. Everywhere else each lane holds a tracer of its own,
 * and nothing that happens in one lane changes a bit of another. */
#ifndef ITR_NEI_FAST_LANES_H
#define ITR_NEI_FAST_LANES_H

#include "nei/bounds.h"

#include <float.h>

typedef unsigned lane_set; /* a bit for each lane */

#define FOR_LANES(i, set)                                                                          \
    for (int i##_left = (int)(set), i; i##_left && ((i) = __builtin_ctz(i##_left), 1);             \
         i##_left &= i##_left - 1)

#ifdef __cplusplus
#include "nei/fast/gpu_threads.h"
#else
#include "nei/fast/vectors.h"
#endif

/** A short loop, whose count is known once it is inlined. */
#define FOR_EACH(i, count) UNROLLED for (int i = 0; (i) < (count); (i)++)

static const float LN_10 = 2.302585093f;

/* These give the bound for a NaN. */
#define at_least(v, least) greater(v, all(least))
#define at_most(v, most) lesser(v, all(most))
#define clamped(v, least, most) at_most(at_least(v, least), most)

#define unless_zero(condition, v) ((lanes)((condition) & (int_lanes)(v)))

INLINE int_lanes members(lane_set set)
{
    return (((lane_numbers() * 0 + (int32_t)set) >> lane_numbers()) & 1) != 0;
}

INLINE lanes magnitude(lanes v)
{
    return (lanes)((int_lanes)v & INT32_MAX);
}

INLINE lanes with_sign_of(lanes sign, lanes positive)
{
    return (lanes)(((int_lanes)sign & INT32_MIN) | (int_lanes)positive);
}

/** Of a positive number, to 5%. Unlike the processors' own estimates, it is the same on all. */
INLINE lanes rough_reciprocal(lanes v)
{
    return (lanes)(0x7EF311C7 - (int_lanes)v);
}

/** The other half of each lane's chain. */
#define partner(v) PERMUTED(v, 1)

INLINE lanes sum_or_greater(bool sum, lanes a, lanes b)
{
    return sum ? a + b : greater(a, b);
}

/** The totals or the greatest values of four vectors, in the first four lanes. */
INLINE lanes reduce_four(bool sum, lanes a, lanes b, lanes c, lanes d)
{
#define FOLDED(v, n) sum_or_greater(sum, v, PERMUTED(v, n))
    int_lanes odd = (lane_numbers() & 1) != 0, upper = (lane_numbers() & 2) != 0;
    lanes first = where(odd, FOLDED(b, 1), FOLDED(a, 1));
    lanes second = where(odd, FOLDED(d, 1), FOLDED(c, 1));
    lanes four = where(upper, FOLDED(second, 2), FOLDED(first, 2));
    four = LANES > 4 ? FOLDED(four, 4) : four;
    return LANES > 8 ? FOLDED(four, 8) : four;
}

#define four_totals(a, b, c, d) reduce_four(true, a, b, c, d)
#define four_greatest(a, b, c, d) reduce_four(false, a, b, c, d)

/** The bits that are set in any lane. */
INLINE int32_t all_bits(int_lanes v)
{
    v |= PERMUTED(v, 1);
    v |= PERMUTED(v, 2);
    v |= PERMUTED(v, 4 % LANES);
    v |= PERMUTED(v, 8 % LANES);
    return v[0];
}

/** Set one lane. On a GPU, all threads call it. */
INLINE void put(lanes *v, int lane, float value)
{
    FOR_OWN_LANES (i, 1U << lane)
        OWN(*v, i) = value;
}

/** Of positive, normal numbers, to within rounding. */
INLINE lanes decimal_log(lanes v)
{
    const int32_t root_half = 0x3f3504f3;
    int_lanes exponent = ((int_lanes)v - root_half) >> 23;
    lanes mantissa = (lanes)((int_lanes)v - exponent * (1 << 23));
    lanes s = (mantissa - 1) / (mantissa + 1), s2 = s * s; /* ln m = 2 atanh s */
    lanes series = 0.868588964f + s2 * (0.289529655f + s2 * (0.173717793f + s2 * 0.127f));
    return to_floats(exponent) * 0.301029996f + s * series;
}

/** To within rounding, between e^-80 and e^80. */
INLINE lanes exponential(lanes v)
{
    v = clamped(v, -80, 80);
    int_lanes exponent = to_ints(v * 1.442695041f + 127.5f);
    lanes twos = to_floats(exponent - 127), r = v - twos * 0.693145752f - twos * 1.42860677e-6f;
    lanes series = 1.f / 6 + r * (1.f / 24 + r * (8.3571e-3f + r * 1.3918e-3f));
    return (1 + r * (1 + r * (0.5f + r * series))) * (lanes)(exponent * (1 << 23));
}

#endif
