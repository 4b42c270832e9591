/** FLASH's tables of names and values, such as "real scalars" and "string runtime parameters". */
#ifndef ITR_IO_FLASH_TABLES_H
#define ITR_IO_FLASH_TABLES_H

#include "io/hdf5.h"

enum { ITR_FLASH_TEXT_BYTES = 81 }; /* FLASH's 80, and the null that it leaves out */

typedef struct {
    char name[ITR_FLASH_TEXT_BYTES];
    union {
        double number;
        char text[ITR_FLASH_TEXT_BYTES];
    };
} itr_flash_entry;

/** `g_auto(itr_flash_table) table = itr_flash_table_read(...)` */
typedef struct {
    itr_flash_entry *entries; /* without their padding */
    size_t count;
} itr_flash_table;

/** A table that is missing or cannot be read is empty. */
itr_flash_table itr_flash_table_read(itr_h5 file, const char *name);
void itr_flash_table_clear(itr_flash_table *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(itr_flash_table, itr_flash_table_clear)

/** NULL if the table has no such name. */
const itr_flash_entry *itr_flash_find(const itr_flash_table *table, const char *name);

/** A text of the record "sim info", which is empty if the file lacks it. */
void itr_flash_sim_info(itr_h5 file, const char *member, char *text, size_t bytes);

/** The type to read FLASH's strings as, in `bytes` that end with a null. The caller closes it. */
itr_h5 itr_flash_text_type(size_t bytes);

/** Read a whole dataset, without the megabyte that HDF5 would clear to convert it in. */
bool itr_flash_read_small(itr_h5 dataset, itr_h5 type, void *values);

#endif
