/** Vectors of LANES floats, which the including file defines, with C's own operators on them. */
#ifndef ITR_NEI_FAST_LANES_H
#define ITR_NEI_FAST_LANES_H

#include "nei/bounds.h"

#ifdef __cplusplus
#include "nei/fast/gpu_threads.h"
#else
#include "nei/fast/vectors.h"
#endif

#include <float.h>

INLINE lanes magnitude(lanes v)
{
    return (lanes)((int_lanes)v & INT32_MAX);
}

INLINE lanes with_sign_of(lanes sign, lanes positive)
{
    return (lanes)(((int_lanes)sign & INT32_MIN) | (int_lanes)positive);
}

/** The other half of each lane's chain. */
#define partner(v) PERMUTED(v, 1)

INLINE float greatest(lanes v)
{
    v = LANES > 8 ? greater(v, PERMUTED(v, 8)) : v;
    v = LANES > 4 ? greater(v, PERMUTED(v, 4)) : v;
    v = greater(v, PERMUTED(v, 2));
    return greater(v, PERMUTED(v, 1))[0];
}

INLINE float total(lanes v)
{
    v = LANES > 8 ? v + PERMUTED(v, 8) : v;
    v = LANES > 4 ? v + PERMUTED(v, 4) : v;
    v += PERMUTED(v, 2);
    return (v + PERMUTED(v, 1))[0];
}

/** The totals of four vectors, in the first four lanes. */
INLINE lanes four_totals(const lanes v[4])
{
    int_lanes odd = (lane_numbers() & 1) != 0, upper = (lane_numbers() & 2) != 0;
    lanes first = where(odd, v[1] + PERMUTED(v[1], 1), v[0] + PERMUTED(v[0], 1));
    lanes second = where(odd, v[3] + PERMUTED(v[3], 1), v[2] + PERMUTED(v[2], 1));
    lanes sums = where(upper, second + PERMUTED(second, 2), first + PERMUTED(first, 2));
    sums = LANES > 4 ? sums + PERMUTED(sums, 4) : sums;
    return LANES > 8 ? sums + PERMUTED(sums, 8) : sums;
}

/** In each lane, the sum of the lanes before it. */
INLINE lanes sums_before(lanes v)
{
    lanes before = {0};
#define DOUBLE_UP(n)                                                                               \
    before += where((lane_numbers() & (n)) != 0, PERMUTED(v, n), all(0)), v += PERMUTED(v, n)
    DOUBLE_UP(1);
    DOUBLE_UP(2);
    DOUBLE_UP(4);
    DOUBLE_UP(8);
    return before;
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

#endif
