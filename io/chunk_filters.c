#include "io/chunk_filters.h"

#include "cpu.h"

#include <glib.h>
#include <string.h>

/* Floats have a loop that compiles to vector code. */
ITR_FOR_EACH_CPU static void shuffle(char *restrict planes, const char *restrict values,
                                     size_t count, size_t size)
{
    if (size != sizeof(float)) {
        for (size_t b = 0; b < size; b++)
            for (size_t i = 0; i < count; i++)
                planes[b * count + i] = values[i * size + b];
        return;
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        planes[i] = values[4 * i];
        planes[count + i] = values[4 * i + 1];
        planes[2 * count + i] = values[4 * i + 2];
        planes[3 * count + i] = values[4 * i + 3];
    }
}

ITR_FOR_EACH_CPU static void unshuffle(char *restrict values, const char *restrict planes,
                                       size_t count, size_t size)
{
    if (size != sizeof(float)) {
        for (size_t b = 0; b < size; b++)
            for (size_t i = 0; i < count; i++)
                values[i * size + b] = planes[b * count + i];
        return;
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        values[4 * i] = planes[i];
        values[4 * i + 1] = planes[count + i];
        values[4 * i + 2] = planes[2 * count + i];
        values[4 * i + 3] = planes[3 * count + i];
    }
}

/* Two sums modulo 65535 of big-endian 16-bit words, in which 65535 stands for 0. In that
 * arithmetic, swapping a word's bytes multiplies it by 256. */
ITR_FOR_EACH_CPU static uint32_t fletcher32(const char *bytes, size_t count)
{
    enum { MODULUS = 65535, RUN_WORDS = 256 }; /* a run's sums fit in 32 bits */
    typedef uint16_t __attribute__((aligned(1), may_alias)) word;
    uint64_t plain = 0, running = 0;
    for (size_t first = 0; first < count / 2; first += RUN_WORDS) {
        const word *words = (const word *)bytes + first;
        const uint32_t length = (uint32_t)MIN(RUN_WORDS, count / 2 - first);
        uint32_t sum = 0, weighted = 0;
#pragma omp simd reduction(+ : sum, weighted)
        for (uint32_t i = 0; i < length; i++) {
            sum += GUINT16_FROM_LE(words[i]);
            weighted += (length - i) * GUINT16_FROM_LE(words[i]);
        }
        running = (running + length * plain + weighted) % MODULUS;
        plain = (plain + sum) % MODULUS;
    }
    if (count % 2) {
        plain += (uint8_t)bytes[count - 1];
        running += plain;
    }
    const uint32_t low = (256 * plain + MODULUS - 1) % MODULUS + 1;
    const uint32_t high = (256 * running + MODULUS - 1) % MODULUS + 1;
    return GUINT32_TO_LE(high << 16 | low);
}

void itr_shuffle(char *planes, const char *values, size_t count, size_t value_bytes)
{
    shuffle(planes, values, count, value_bytes);
}

uint32_t itr_fletcher32(const char *bytes, size_t count)
{
    return fletcher32(bytes, count);
}

bool itr_chunk_decode(struct libdeflate_decompressor *decompressor, itr_chunk_format format,
                      const char *chunk, size_t bytes, char *spare, char *values)
{
    if (bytes <= sizeof(uint32_t))
        return false;
    if (format.checksummed) {
        bytes -= sizeof(uint32_t);
        const uint32_t seal = fletcher32(chunk, bytes);
        if (memcmp(chunk + bytes, &seal, sizeof seal) != 0)
            return false;
    }
    if (libdeflate_zlib_decompress(decompressor, chunk, bytes, format.shuffled ? spare : values,
                                   format.count * format.value_bytes, NULL) != LIBDEFLATE_SUCCESS)
        return false;
    if (format.shuffled)
        unshuffle(values, spare, format.count, format.value_bytes);
    return true;
}
