/** Whole rows of a deflated slab, read more or less in order. Its chunks are decoded in less than
 *  half of HDF5's time, and the latest are kept. */
#ifndef ITR_IO_DEFLATED_ROWS_H
#define ITR_IO_DEFLATED_ROWS_H

#include "io/slab.h"

/** To be read as `type`, of 4 or 8 bytes. A read may begin `lag` rows before the end of the
 *  farthest one without decoding a chunk again. NULL if the slab has other filters, needs another
 *  conversion than from float to double, or needs more than `most_bytes` for that. */
itr_deflated_rows *itr_deflated_rows_create(const itr_slab *slab, itr_h5 type, hsize_t lag,
                                            size_t most_bytes);
void itr_deflated_rows_free(itr_deflated_rows *self);

/** Fill in the chunks of a place. False unless they are few and small, and hold deflated floats. */
bool itr_deflated_rows_locate(const itr_slab *slab, itr_h5 file, itr_slab_place *place);

/** False if a chunk is unwritten, unusual or damaged, which HDF5 must then judge. */
bool itr_deflated_rows_read(const itr_slab *slab, hsize_t first, hsize_t rows, void *values);

#endif
