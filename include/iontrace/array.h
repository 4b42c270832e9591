/** Named arrays of numbers: the histories that a program hands over, and what it gets back. */
#ifndef IONTRACE_ARRAY_H
#define IONTRACE_ARRAY_H

#include <stddef.h>
#include <stdint.h>

typedef enum { ITR_FLOAT32, ITR_FLOAT64, ITR_INT64 } itr_value_type;

static inline size_t itr_value_bytes(itr_value_type type)
{
    return type == ITR_FLOAT32 ? 4 : 8;
}

static inline double itr_value_at(const void *values, itr_value_type type, size_t index)
{
    if (type == ITR_INT64)
        return (double)((const int64_t *)values)[index];
    return type == ITR_FLOAT32 ? ((const float *)values)[index] : ((const double *)values)[index];
}

enum { ITR_MAX_DIMENSIONS = 3 };

/** Borrows its text and values. A list of these ends with one whose name is NULL. */
typedef struct {
    const char *name;
    itr_value_type type;
    const void *values;
    int dimensions; /* 0 for a single number */
    size_t shape[ITR_MAX_DIMENSIONS];
    const char *units;        /* NULL for cgs and kelvin */
    const ptrdiff_t *strides; /* bytes between neighbours in each dimension; NULL for C's order */
    const char *description;  /* or NULL */
} itr_array;

#endif
