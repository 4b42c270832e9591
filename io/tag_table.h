/** Compositions and masses by tag, from a text table, an HDF5 file or a result. Nothing here is
 *  collective. */
#ifndef ITR_IO_TAG_TABLE_H
#define ITR_IO_TAG_TABLE_H

#include <glib.h>
#include <iontrace/elements.h>
#include <stdbool.h>

/** The tags whose rows are kept: all if `test` is NULL. */
typedef struct {
    bool (*test)(const void *context, int64_t tag);
    const void *context;
} itr_tag_choice;

typedef struct {
    itr_element_set elements;    /* after decay */
    bool has_mass, mass_is_bare; /* the latter if it has no stated unit, and is taken as grams */
    char *unread;                /* the other columns' names, or NULL */
    size_t rows;                 /* in the file */

    /* Private: `held` rows of `row_bytes`, in order of tag. */
    GByteArray *bytes;
    size_t held, row_bytes;
    itr_tag_choice wanted;
} itr_tag_table;

typedef struct {
    int64_t tag;
    double mass;           /* g */
    float mass_fraction[]; /* of the table's elements, lightest first; not yet checked */
} itr_tag_row;

/** *out is to be freed even after a failure. */
itr_status itr_tag_table_read(const char *path, itr_tag_choice wanted, itr_tag_table **out,
                              itr_error *err);
void itr_tag_table_free(itr_tag_table *table);

/** Of the rows that were wanted, or 0. */
double itr_tag_table_largest_mass(const itr_tag_table *table);

/** NULL if the table lacks the tag, or it was not wanted. */
const itr_tag_row *itr_tag_table_find(const itr_tag_table *table, int64_t tag);

#endif
