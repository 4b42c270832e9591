/** Runs nei/gpu/kernels.cu on the host. The 16 threads of a group are fibres, which switch only at
 *  shuffles, votes and __syncwarp, in an order that keeps changing. So a thread runs as far ahead
 *  of the others as CUDA allows, and a missing barrier shows. */
#ifndef ITR_TESTS_CUDA_THREADS_H
#define ITR_TESTS_CUDA_THREADS_H

#include <bit>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <ucontext.h>

[[noreturn]] inline void misuse(const char *what)
{
    fprintf(stderr, "simulated GPU: %s\n", what);
    abort();
}

#define REQUIRE(condition) ((condition) ? (void)0 : misuse(#condition))

namespace group
{
enum { SIZE = 16, STACK_BYTES = 1 << 16 };

struct fibre {
    void *place[5]; /* for __builtin_setjmp, which unlike swapcontext makes no system call */
    bool begun, ended;
    unsigned meetings;
    alignas(16) char stack[STACK_BYTES];
};

/* One group runs at a time. */
inline fibre fibres[SIZE], scheduler;
inline int lane;
inline unsigned first_thread;
inline uint32_t offers[2][SIZE];
inline std::function<void()> kernel;

[[gnu::noinline, noreturn]] inline void jump(fibre &to)
{
    __builtin_longjmp(to.place, 1);
}

[[gnu::noinline]] inline void yield()
{
    if (!__builtin_setjmp(fibres[lane].place))
        jump(scheduler);
}

inline void begin()
{
    kernel();
    fibres[lane].ended = true;
    jump(scheduler);
}

[[gnu::noinline]] inline void resume(fibre &f)
{
    if (__builtin_setjmp(scheduler.place))
        return;
    if (f.begun)
        jump(f);
    f.begun = true;
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = {.ss_sp = f.stack, .ss_flags = 0, .ss_size = sizeof f.stack};
    makecontext(&context, begin, 0);
    setcontext(&context);
}

/** Offer a value, wait for the others, and return all of theirs. */
inline const uint32_t *meet(unsigned mask, uint32_t value)
{
    REQUIRE(mask == 0xFFFFU << first_thread % 32);
    uint32_t *values = offers[fibres[lane].meetings++ % 2];
    values[lane] = value;
    yield();
    return values;
}

inline void run(unsigned first)
{
    static uint32_t random = 1;
    first_thread = first;
    for (fibre &f : fibres)
        f.begun = f.ended = f.meetings = 0;
    while (!fibres[0].ended) {
        random = random * 1664525 + 1013904223;
        for (int turn = 0; turn < SIZE; turn++)
            resume(fibres[lane = turn ^ random >> 28]);
        for (const fibre &f : fibres)
            REQUIRE(f.ended == fibres[0].ended); /* or some would wait for ever */
    }
}
} // namespace group

struct coordinates {
    unsigned x;
};
inline coordinates blockIdx;
#define threadIdx (coordinates{group::first_thread + group::lane})

#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(threads)
#define __syncwarp(mask) group::meet(mask, 0)
#define __popc __builtin_popcount
#define __ffs __builtin_ffs
#define __int_as_float std::bit_cast<float, int32_t>
#define __float_as_int std::bit_cast<int32_t, float>
#define __float2int_rz int32_t
#define __shfl_xor_sync(mask, value, n, width) __shfl_sync(mask, value, group::lane ^ (n), width)

template <typename number> number __shfl_sync(unsigned mask, number value, int from, int width)
{
    REQUIRE(width == group::SIZE && from >= 0 && from < width);
    return std::bit_cast<number>(group::meet(mask, std::bit_cast<uint32_t>(value))[from]);
}

inline unsigned __ballot_sync(unsigned mask, bool condition)
{
    const uint32_t *votes = group::meet(mask, condition);
    unsigned ballot = 0;
    for (int i = 0; i < group::SIZE; i++)
        ballot |= votes[i] << i;
    return ballot << group::first_thread % 32;
}

#endif
