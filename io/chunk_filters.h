/** What HDF5's shuffle, deflate and Fletcher filters do, but faster, and on any thread. */
#ifndef ITR_IO_CHUNK_FILTERS_H
#define ITR_IO_CHUNK_FILTERS_H

#include <libdeflate.h>
#include <stdbool.h>
#include <stdint.h>

/** Byte b of every value goes to plane b. */
void itr_shuffle(char *planes, const char *values, size_t count, size_t value_bytes);

/** The checksum, as it is appended to the bytes. */
uint32_t itr_fletcher32(const char *bytes, size_t count);

/** A chunk that is deflated, perhaps after shuffling, and perhaps before a checksum. */
typedef struct {
    size_t count, value_bytes;
    bool shuffled, checksummed;
} itr_chunk_format;

/** `spare` is as large as `values`. False if the chunk is damaged. */
bool itr_chunk_decode(struct libdeflate_decompressor *decompressor, itr_chunk_format format,
                      const char *chunk, size_t bytes, char *spare, char *values);

#endif
