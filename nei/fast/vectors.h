/** Lanes as a processor's vectors. This file holds all that differs between instruction sets, and
 *  nei/fast/gpu_threads.h is its twin. */
#ifndef ITR_NEI_FAST_VECTORS_H
#define ITR_NEI_FAST_VECTORS_H

#include "nei/denormals.h"

#include <math.h>
#include <stdint.h>
#include <string.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

typedef float lanes __attribute__((vector_size(4 * LANES)));
typedef int32_t int_lanes __attribute__((vector_size(4 * LANES))); /* comparisons give 0 or -1 */

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

/* Work on single lanes. One thread owns them all here, and only one on a GPU. */
enum { OWN_LANES = LANES };
#define FOR_OWN_LANES(i, set) FOR_LANES (i, set)
#define FOR_ALL_OWN_LANES(i) UNROLLED for (int i = 0; (i) < LANES; (i)++)
#define OWN(v, i) (v)[i]
#define OWN_INDEX(i) (i)
#define wait_for_lanes() (void)0

INLINE lanes all(float value)
{
    return value - (lanes){0};
}

INLINE lanes load(const float *from)
{
    lanes loaded;
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

INLINE int_lanes load_ints(const int32_t *from)
{
    int_lanes loaded;
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

INLINE lanes to_floats(int_lanes v)
{
    return __builtin_convertvector(v, lanes);
}

/** Rounds toward zero. */
INLINE int_lanes to_ints(lanes v)
{
    return __builtin_convertvector(v, int_lanes);
}

INLINE lanes where(int_lanes condition, lanes then, lanes otherwise)
{
    return (lanes)((condition & (int_lanes)then) | (~condition & (int_lanes)otherwise));
}

/* PERMUTED(v, n) moves lane i to lane i ^ n. */
#define FOUR(n, i) (i) ^ (n), ((i) + 1) ^ (n), ((i) + 2) ^ (n), ((i) + 3) ^ (n)
#if LANES == 16
#define ORDER(n) FOUR(n, 0), FOUR(n, 4), FOUR(n, 8), FOUR(n, 12)
#define lanes_where(condition) ((lane_set)_mm512_movepi32_mask((__m512i)(condition)))
#define square_root(v) ((lanes)_mm512_sqrt_ps(v))
#define greater(a, b) ((lanes)_mm512_max_ps(a, b))
#define lesser(a, b) ((lanes)_mm512_min_ps(a, b))
#elif LANES == 8
#define ORDER(n) FOUR(n, 0), FOUR(n, 4)
#define lanes_where(condition) ((lane_set)_mm256_movemask_ps((lanes)(condition)))
#define square_root(v) ((lanes)_mm256_sqrt_ps(v))
#define greater(a, b) ((lanes)_mm256_max_ps(a, b))
#define lesser(a, b) ((lanes)_mm256_min_ps(a, b))
#else
#define ORDER(n) FOUR(n, 0)
INLINE lane_set lanes_where(int_lanes condition)
{
    condition &= (int_lanes){1, 2, 4, 8};
    return condition[0] | condition[1] | condition[2] | condition[3];
}

INLINE lanes square_root(lanes v)
{
    return (lanes){sqrtf(v[0]), sqrtf(v[1]), sqrtf(v[2]), sqrtf(v[3])};
}

INLINE lanes greater(lanes a, lanes b)
{
    return where(a > b, a, b);
}

INLINE lanes lesser(lanes a, lanes b)
{
    return where(a < b, a, b);
}
#endif

#ifdef __clang__
#define PERMUTED(v, n) __builtin_shufflevector(v, v, ORDER((n) % LANES))
#else
#define PERMUTED(v, n) __builtin_shuffle(v, (int_lanes){ORDER((n) % LANES)})
#endif

INLINE int_lanes lane_numbers(void)
{
    return (int_lanes){ORDER(0)};
}

#endif
