#include "nei/fast/fast.h"

#ifdef __x86_64__
#define LANES 16
#include "nei/fast/kernel.h"

const itr_kernel itr_kernel_avx512 = {"avx512", LANES, merge, step};
#endif
