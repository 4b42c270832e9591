/** Lanes as half a warp of threads: the twin of nei/fast/vectors.h. Each thread holds one lane, and
 *  a copy of every scalar. A lane becomes a scalar only by a shuffle, so the threads of a group
 *  always agree on scalars and take the same branches. */
#ifndef ITR_NEI_FAST_GPU_THREADS_H
#define ITR_NEI_FAST_GPU_THREADS_H

#define INLINE static __forceinline__
#define UNROLLED _Pragma("unroll")
#define all all_lanes /* CUDA has an all() of its own */

/* Work on single lanes, which each thread does for its own. */
enum { OWN_LANES = 1 };
#define FOR_OWN_LANES(i, set) FOR_LANES (i, (set)&1U << own_lane())
#define FOR_ALL_OWN_LANES(i) if (int i = own_lane(); true)
#define OWN(v, i) (v).own
#define OWN_INDEX(i) 0
#define wait_for_lanes() __syncwarp(group_mask())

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
    __device__ int32_t operator[](int i) const { return __shfl_sync(group_mask(), own, i, LANES); }
    __device__ int_lanes operator~() const { return ~own; }
    OPERATOR(int_lanes, +) OPERATOR(int_lanes, -) OPERATOR(int_lanes, *)
    OPERATOR(int_lanes, &) OPERATOR(int_lanes, |) OPERATOR(int_lanes, >>)
    COMPARISON(int_lanes, <) COMPARISON(int_lanes, <=)
    COMPARISON(int_lanes, >) COMPARISON(int_lanes, ==) COMPARISON(int_lanes, !=)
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
    COMPARISON(lanes, ==)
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

INLINE lanes square_root(lanes v)
{
    return sqrtf(v.own);
}

INLINE lane_set lanes_where(int_lanes condition)
{
    return (__ballot_sync(group_mask(), condition.own) & group_mask()) >> first_thread_of_group();
}

template <typename vector> INLINE vector PERMUTED(vector v, int n)
{
    return __shfl_xor_sync(group_mask(), v.own, n, LANES);
}

INLINE int_lanes lane_numbers()
{
    return own_lane();
}

#endif
