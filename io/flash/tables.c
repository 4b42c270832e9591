#include "io/flash/tables.h"

#include <stddef.h>
#include <string.h>

itr_h5 itr_flash_text_type(size_t bytes)
{
    itr_h5 type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, bytes);
    return type;
}

bool itr_flash_read_small(itr_h5 dataset, itr_h5 type, void *values)
{
    enum { BUFFER_BYTES = 32 << 10 };
    g_auto(itr_h5) transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_buffer(transfer, BUFFER_BYTES, NULL, NULL);
    return H5Dread(dataset, type, H5S_ALL, H5S_ALL, transfer, values) >= 0;
}

/* Members are matched by name, since their order differs between tables. */
static itr_h5 entry_type(bool of_text)
{
    g_auto(itr_h5) text = itr_flash_text_type(ITR_FLASH_TEXT_BYTES);
    itr_h5 type = H5Tcreate(H5T_COMPOUND, sizeof(itr_flash_entry));
    H5Tinsert(type, "name", offsetof(itr_flash_entry, name), text);
    H5Tinsert(type, "value", offsetof(itr_flash_entry, number), of_text ? text : H5T_NATIVE_DOUBLE);
    return type;
}

itr_flash_table itr_flash_table_read(itr_h5 file, const char *name)
{
    enum { MOST_ENTRIES = 100000 };
    g_auto(itr_h5) dataset = H5I_INVALID_HID;
    itr_h5_shape shape;
    itr_error ignored;
    if (itr_h5_open_dataset(file, "", name, &dataset, &shape, &ignored) != ITR_OK ||
        shape.rank != 1 || shape.size[0] > MOST_ENTRIES)
        return (itr_flash_table){0};
    bool of_text = g_str_has_prefix(name, "string");
    g_auto(itr_h5) type = entry_type(of_text);
    g_autofree itr_flash_entry *entries = g_new0(itr_flash_entry, shape.size[0]);
    if (!itr_flash_read_small(dataset, type, entries))
        return (itr_flash_table){0};
    for (size_t i = 0; i < shape.size[0]; i++) {
        g_strchomp(entries[i].name);
        if (of_text)
            g_strstrip(entries[i].text);
    }
    return (itr_flash_table){g_steal_pointer(&entries), shape.size[0]};
}

void itr_flash_table_clear(itr_flash_table *table)
{
    g_free(table->entries);
}

const itr_flash_entry *itr_flash_find(const itr_flash_table *table, const char *name)
{
    for (size_t i = 0; i < table->count; i++)
        if (g_ascii_strcasecmp(table->entries[i].name, name) == 0)
            return &table->entries[i];
    return NULL;
}

void itr_flash_sim_info(itr_h5 file, const char *member, char *text, size_t bytes)
{
    memset(text, 0, bytes);
    g_auto(itr_h5) dataset = H5I_INVALID_HID;
    g_auto(itr_h5) string = itr_flash_text_type(bytes);
    g_auto(itr_h5) type = H5Tcreate(H5T_COMPOUND, bytes);
    H5Tinsert(type, member, 0, string);
    itr_h5_shape shape;
    itr_error ignored;
    if (itr_h5_open_dataset(file, "", "sim info", &dataset, &shape, &ignored) != ITR_OK ||
        shape.rank != 1 || shape.size[0] != 1 || !itr_flash_read_small(dataset, type, text))
        *text = '\0';
    text[bytes - 1] = '\0';
}
