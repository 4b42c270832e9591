/** Ascending order, for qsort and bsearch. */
#ifndef ITR_CORE_ORDER_H
#define ITR_CORE_ORDER_H

#include <stdint.h>

/** Also of structs that begin with an int64_t. */
static inline int itr_int64_compare(const void *one, const void *other)
{
    int64_t a = *(const int64_t *)one, b = *(const int64_t *)other;
    return (a > b) - (a < b);
}

static inline int itr_double_compare(const void *one, const void *other)
{
    double a = *(const double *)one, b = *(const double *)other;
    return (a > b) - (a < b);
}

#endif
