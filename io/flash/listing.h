/** Which files make up a FLASH run, and in what order, as far as their names tell. A name is
 *  <base>[forced_][sNNNN_]hdf5_<kind>_NNNN (Flash-X, io_getOutputName.F90). */
#ifndef ITR_IO_FLASH_LISTING_H
#define ITR_IO_FLASH_LISTING_H

#include "core/team.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    ITR_FLASH_PARTICLES,
    ITR_FLASH_CHECKPOINT,
    ITR_FLASH_PLOT,
    ITR_FLASH_OTHER_NAME
} itr_flash_kind;

/** Where the number outgrows four digits, Fortran writes "****" in its place. */
#define ITR_FLASH_OVERFLOWED INT64_MAX

typedef struct {
    char *path;
    char *base; /* with the folder */
    itr_flash_kind kind;
    int64_t number;
    int piece; /* of a split dump, or -1 */
} itr_flash_name;

/** The kind of dump that a file's name announces. */
itr_flash_kind itr_flash_kind_of(const char *name);

/** Whether two files are numbered in one sequence. */
bool itr_flash_same_series(const itr_flash_name *a, const itr_flash_name *b);

/** Collective; ranks agree on the outcome. Makes an array of itr_flash_name from files and
 *  directories, with the pieces of a split dump next to each other. */
itr_status itr_flash_list(char *const *paths, itr_team team, GArray **names, itr_error *err);

#endif
