/** The logarithm and the exponential in single precision, in forms that a compiler can vectorize
 *  and that give the same bits on every processor. Both are good to a few units of the last place.
 */
#ifndef ITR_NEI_FLOAT_MATH_H
#define ITR_NEI_FLOAT_MATH_H

#include <stdint.h>

typedef union {
    float value;
    int32_t bits;
} itr_float_bits;

/** Of a positive, normal number. */
static inline float itr_logf(float x)
{
    const int32_t root_half = 0x3f3504f3;
    itr_float_bits mantissa = {x};
    int32_t exponent = (mantissa.bits - root_half) >> 23;
    mantissa.bits -= exponent * (1 << 23);
    float s = (mantissa.value - 1) / (mantissa.value + 1), s2 = s * s; /* ln m = 2 atanh s */
    return (float)exponent * 0.693147181f +
           s * (2 + s2 * (2.f / 3 + s2 * (2.f / 5 + s2 * (2.f / 7 + s2 * (2.f / 9)))));
}

/** For |x| < 80. */
static inline float itr_expf(float x)
{
    int32_t exponent = (int32_t)(x * 1.44269504f + 128.5f) - 128;
    float r = x - (float)exponent * 0.693147181f;
    float tail = 1.f / 24 + r * (1.f / 120 + r * (1.f / 720 + r * (1.f / 5040)));
    itr_float_bits power = {1 + r * (1 + r * (0.5f + r * (1.f / 6 + r * tail)))};
    power.bits += exponent * (1 << 23);
    return power.value;
}

#endif
