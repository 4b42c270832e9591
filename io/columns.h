/** Which of an input's columns holds which quantity, going by the usual names and the settings.
 *  A list of `names` ends with NULL. */
#ifndef ITR_IO_COLUMNS_H
#define ITR_IO_COLUMNS_H

#include "io/reader.h"

/** How many quantities have a column among `names`. */
int itr_columns_count_known(const itr_input *input, char **names);

/** Where a file has what is read. All but `species` is plain data. */
typedef struct {
    int column[ITR_QUANTITIES]; /* or ITR_NO_COLUMN; a whole vector is at its first axis */
    int kept[ITR_MAX_KEPT];     /* those of input->keep */
    GArray *species;            /* of itr_species_column */
    const char *geometry;       /* that the names of the positions imply, or NULL */
} itr_column_map;

void itr_column_map_clear(itr_column_map *map);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(itr_column_map, itr_column_map_clear)

/** Fill in a map, which is to be cleared even after a failure. It is an error to lack the
 *  temperature, both densities, the quantity `required`, or a column that a setting names. Only
 *  FLASH, which requires ITR_TAG, has the quantities after that. */
itr_status itr_columns_find(const itr_input *input, const char *source, char **names, int required,
                            itr_column_map *map, itr_error *err);

/** Only the columns of input->keep, for a format whose other names are its own. */
itr_status itr_columns_find_kept(const itr_input *input, const char *source, char **names,
                                 int *kept, itr_error *err);

/** Fields with only the elements and isotopes of a map's species. */
itr_fields itr_column_map_species(const itr_column_map *map);

/** How many axes of ITR_POSITION or ITR_VELOCITY have columns. */
int itr_columns_count_axes(const int column[ITR_QUANTITIES], int vector);

/** Fail unless two files have the same quantities. */
itr_status itr_columns_match(const char *source, const int *column, const char *other_source,
                             const int *other_column, itr_error *err);

void itr_columns_report_unread(const itr_input *input, char **names, const bool *is_read);

/** Note the fields that the input has, other than vectors, and report what is read and what is not.
 *  Fails if a column that is left unread looks like a quantity that the input lacks. */
itr_status itr_columns_adopt(itr_input *input, const char *source, char **names,
                             const itr_column_map *map, itr_error *err);

/** The size in cgs of a stored 1 in the column `name`. The unit is that of the settings, or else
 *  `stated`, which may be "", or else the end of the name. With none, the quantity is marked as
 *  bare, and taken as cgs. */
itr_status itr_columns_unit(itr_input *input, const char *source, int quantity, const char *name,
                            const char *stated, double *size, itr_error *err);

#endif
