/* Four lanes fit SSE2, NEON and VSX. */
#define LANES 4
#include "nei/fast/kernel.h"

const itr_kernel itr_kernel_portable = {"portable", LANES, merge, step};
