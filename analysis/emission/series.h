/** Series that work in vectors, unlike the C library's functions. */
#ifndef ITR_ANALYSIS_EMISSION_SERIES_H
#define ITR_ANALYSIS_EMISSION_SERIES_H

#include <math.h>
#include <stdint.h>

/** ln(above / below), good to 1e-9 for ratios from 0.75 to 1.33. */
static inline double itr_log_of_ratio(double above, double below)
{
    double x = (above - below) / (above + below), square = x * x;
    return 2 * x *
           (1 + square * (1. / 3 + square * (1. / 5 + square * (1. / 7 + square * (1. / 9)))));
}

/** exp(x), good to 3e-10 for x from -700 to 700. */
static inline double itr_series_exp(double x)
{
    /* Adding this rounds to a whole number, and leaves that number in the sum's lowest bits. */
    const double rounder = 0x1.8p52;
    union {
        double value;
        uint64_t bits;
    } power = {x * M_LOG2E + rounder};
    double r = x - (power.value - rounder) * M_LN2, square = r * r;
    power.bits = (power.bits + 1023) << 52;
    double high =
        (1. / 24 + r * (1. / 120)) + square * (1. / 720 + r * (1. / 5040) + square * (1. / 40320));
    return power.value * ((1 + r) + square * ((1. / 2 + r * (1. / 6)) + square * high));
}

#endif
