/** What the rows of a FLASH file show that its names and parameters do not. */
#ifndef ITR_IO_FLASH_CONTENTS_H
#define ITR_IO_FLASH_CONTENTS_H

#include "io/flash/file.h"

/** Of the particles that are tracers. */
typedef struct {
    int64_t rows;
    bool is_set[ITR_MASS + 1]; /* a column holds more than FLASH's placeholders */
    double weighed;            /* rows with a pressure, which gives a mean molecular weight */
    double off_weight;         /* those in which that is not the input's */
} itr_flash_contents;

/** Also sets the header's type of particle, if the file has several. Not collective. */
itr_status itr_flash_contents_find(const itr_input *input, const char *path, char **names,
                                   itr_flash_header *header, itr_flash_contents *contents,
                                   itr_error *err);

#endif
