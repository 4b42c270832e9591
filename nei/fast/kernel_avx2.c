#include "nei/fast/fast.h"

#ifdef __x86_64__
#define LANES 8
#include "nei/fast/kernel.h"

const itr_kernel itr_kernel_avx2 = {"avx2", LANES, merge, step};
#endif
