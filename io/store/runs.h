/** Deflate blocks (RFC 1951) for bytes that are noise, apart from long runs of one value. They are
 *  made and read at nearly the speed of copying, which no general compressor comes near. */
#ifndef ITR_IO_STORE_RUNS_H
#define ITR_IO_STORE_RUNS_H

#include <stddef.h>

/** Write whole bytes of blocks, none of them the last of its stream, and return their end. They
 *  take at most 5 bytes more than `count` for each 65535 that are begun, and 5 more. */
char *itr_deflate_runs(char *out, const char *bytes, size_t count);

#endif
