/** Lanes as a processor's vectors. This file holds all that differs between instruction sets, and
 *  nei/fast/gpu_threads.h is its twin. */
#ifndef ITR_NEI_FAST_VECTORS_H
#define ITR_NEI_FAST_VECTORS_H

#include "nei/denormals.h"

#include <stdint.h>
#include <string.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

typedef float lanes __attribute__((vector_size(4 * LANES)));
typedef int32_t int_lanes __attribute__((vector_size(4 * LANES))); /* comparisons give 0 or -1 */

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

enum { TURNS = LANES }; /* the tracers that are stepped in turn */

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

INLINE void store(float *to, lanes v)
{
    memcpy(to, &v, sizeof v);
}

INLINE void store_ints(int32_t *to, int_lanes v)
{
    memcpy(to, &v, sizeof v);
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
#define count_at_most(v, limit) __builtin_popcount(_mm512_cmp_ps_mask(v, all(limit), _CMP_LE_OQ))
#define greater(a, b) ((lanes)_mm512_max_ps(a, b))
#define lesser(a, b) ((lanes)_mm512_min_ps(a, b))
#elif LANES == 8
#define ORDER(n) FOUR(n, 0), FOUR(n, 4)
#define count_at_most(v, limit) __builtin_popcount(_mm256_movemask_ps((lanes)((v) <= (limit))))
#define greater(a, b) ((lanes)_mm256_max_ps(a, b))
#define lesser(a, b) ((lanes)_mm256_min_ps(a, b))
#else
#define ORDER(n) FOUR(n, 0)
INLINE int count_at_most(lanes v, float limit)
{
    int_lanes below = v <= limit;
    return -(below[0] + below[1] + below[2] + below[3]);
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
