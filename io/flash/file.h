/** One FLASH particle file or checkpoint. Nothing here is collective. */
#ifndef ITR_IO_FLASH_FILE_H
#define ITR_IO_FLASH_FILE_H

#include "io/columns.h"
#include "io/slab.h"

#define ITR_FLASH_PARTICLE_TABLE "tracer particles"

/** Plain data, which ranks pass to each other. Integers that the file lacks are 0. */
typedef struct {
    double time;              /* s */
    double written;           /* rises with the date, or 0; stays the same for several files */
    int64_t step, first_step; /* FLASH's nstep and nbegin */
    int64_t rows, particles;  /* in this file with lost ones; in the whole dump without them */
    int64_t pieces;           /* outputSplitNum, where those two differ */
    int dimensions;
    bool is_chunked;                     /* its table of particles */
    int columns, column[ITR_QUANTITIES]; /* if it has rows */
    int kept[ITR_MAX_KEPT];
    int type;                 /* of the tracers, or 0 if all particles are */
    itr_element_set elements; /* that its species make */
    uint32_t isotopes;        /* as in itr_fields */
    itr_slab_place place;
} itr_flash_header;

/** What the names of the last file's columns came to. A run's files seldom differ in them. Empty
 *  when zeroed. */
typedef struct {
    char **names;
    itr_column_map map;
} itr_flash_columns;

void itr_flash_columns_clear(itr_flash_columns *columns);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(itr_flash_columns, itr_flash_columns_clear)

itr_status itr_flash_header_read(const itr_input *input, const char *path, itr_flash_columns *known,
                                 itr_flash_header *header, itr_error *err);

/** A list such as "unknown names". Free them with g_strfreev. */
itr_status itr_flash_names_read(itr_h5 file, const char *path, const char *list, char ***names,
                                itr_error *err);

/** Those of the particle table's columns. */
itr_status itr_flash_column_names(itr_h5 file, const char *path, char ***names, itr_error *err);

/** Takes consecutive rows of a particle table, at most ITR_FILTER_ROWS at a time. */
typedef itr_status (*itr_flash_row_sink)(void *context, const itr_records *records, itr_error *err);

/** Give `sink` the rows from `rows.begin` up to `rows.end`, on up to input->threads at once.
 *  Unless `whole`, they need only have what the filter takes outside frames and births. */
itr_status itr_flash_rows_read(const itr_input *input, const char *path,
                               const itr_flash_header *header, itr_share rows, bool whole,
                               itr_flash_row_sink sink, void *context, itr_error *err);

/** What tells one start of FLASH from another. */
typedef struct {
    unsigned parameters;  /* a hash of the numerical runtime parameters */
    int64_t first_number; /* of its particle files or checkpoints */
    bool rolls;           /* it keeps a few checkpoints, whose numbers wrap round to 0 */
} itr_flash_launch;

/** Zeros if the file does not tell. */
itr_flash_launch itr_flash_launch_of(const char *path, bool is_checkpoint);

#endif
