/** Lanes as half a warp of threads: the twin of nei/fast/vectors.h. Each thread holds one lane, and
 *  a copy of every scalar. A lane becomes a scalar only by a shuffle, so the threads of a group
 *  always agree on scalars and take the same branches. */
#ifndef ITR_NEI_FAST_GPU_THREADS_H
#define ITR_NEI_FAST_GPU_THREADS_H

#define INLINE static __forceinline__
#define UNROLLED _Pragma("unroll")
#define all all_lanes /* CUDA has an all() of its own */

enum { TURNS = 1 }; /* other groups hide a step's latency */

INLINE int own_lane()
{
    return threadIdx.x % LANES;
}

INLINE int first_thread_of_group()
{
    return threadIdx.x % 32 - own_lane();
}

INLINE unsigned group_mask()
{
    return 0xFFFFU << first_thread_of_group();
}

#define OPERATOR(type, op)                                                                         \
    friend __device__ type operator op(type a, type b)                                             \
    {                                                                                              \
        return a.own op b.own;                                                                     \
    }                                                                                              \
    friend __device__ type &operator op##=(type &a, type b)                                        \
    {                                                                                              \
        return a = a op b;                                                                         \
    }
#define COMPARISON(type, op)                                                                       \
    friend __device__ int_lanes operator op(type a, type b)                                        \
    {                                                                                              \
        return a.own op b.own ? -1 : 0;                                                            \
    }

/* As with the compiler's vectors, a scalar stands for all lanes, and a cast keeps the bits. */
/* clang-format off */
struct int_lanes {
    int32_t own;
    int_lanes() = default;
    __device__ int_lanes(int32_t value) : own(value) {}
    __device__ int_lanes operator-() const { return -own; }
    __device__ int_lanes operator~() const { return ~own; }
    OPERATOR(int_lanes, +) OPERATOR(int_lanes, -) OPERATOR(int_lanes, *)
    OPERATOR(int_lanes, &) OPERATOR(int_lanes, |) OPERATOR(int_lanes, >>)
    COMPARISON(int_lanes, <) COMPARISON(int_lanes, <=)
    COMPARISON(int_lanes, ==) COMPARISON(int_lanes, !=)
};

struct lanes {
    float own;
    lanes() = default;
    __device__ lanes(float value) : own(value) {}
    __device__ explicit lanes(int_lanes bits) : own(__int_as_float(bits.own)) {}
    __device__ explicit operator int_lanes() const { return __float_as_int(own); }
    __device__ float operator[](int i) const { return __shfl_sync(group_mask(), own, i, LANES); }
    __device__ lanes operator-() const { return -own; }
    OPERATOR(lanes, +) OPERATOR(lanes, -) OPERATOR(lanes, *) OPERATOR(lanes, /)
    COMPARISON(lanes, <) COMPARISON(lanes, <=) COMPARISON(lanes, >) COMPARISON(lanes, >=)
};
/* clang-format on */

INLINE lanes all(float value)
{
    return value;
}

INLINE lanes load(const float *from)
{
    return from[own_lane()];
}

INLINE int_lanes load_ints(const int32_t *from)
{
    return from[own_lane()];
}

INLINE void store(float *to, lanes v)
{
    to[own_lane()] = v.own;
}

INLINE void store_ints(int32_t *to, int_lanes v)
{
    to[own_lane()] = v.own;
}

INLINE lanes to_floats(int_lanes v)
{
    return (float)v.own;
}

INLINE int_lanes to_ints(lanes v)
{
    return __float2int_rz(v.own);
}

INLINE lanes where(int_lanes condition, lanes then, lanes otherwise)
{
    return condition.own ? then : otherwise;
}

INLINE lanes greater(lanes a, lanes b)
{
    return where(a > b, a, b);
}

INLINE lanes lesser(lanes a, lanes b)
{
    return where(a < b, a, b);
}

/** Bit i is set if the condition holds in lane i. */
INLINE unsigned lanes_where(bool condition)
{
    return (__ballot_sync(group_mask(), condition) & group_mask()) >> first_thread_of_group();
}

#define count_at_most(v, limit) __popc(lanes_where((v).own <= (limit)))

template <typename vector> INLINE vector PERMUTED(vector v, int n)
{
    return __shfl_xor_sync(group_mask(), v.own, n, LANES);
}

INLINE int_lanes lane_numbers()
{
    return own_lane();
}

/** Device code has no memmove. The kernel only moves floats toward the front. */
INLINE void memmove(float *to, const float *from, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof(float); i++)
        to[i] = from[i];
}

#endif
