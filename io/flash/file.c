#include "io/flash/file.h"

#include "core/files.h"
#include "core/threads.h"
#include "io/flash/tables.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MOST_COLUMNS = 10000, THREADED_ROWS = 8 * ITR_FILTER_ROWS };

static int64_t integer(const itr_flash_table *table, const char *name)
{
    const itr_flash_entry *entry = itr_flash_find(table, name);
    return entry && fabs(entry->number) <= 0x1p53 ? (int64_t)entry->number : 0;
}

/* "file creation time" reads "12-31-2025  23:59:59.999", in local time. */
static double date_written(itr_h5 file)
{
    char date[ITR_FLASH_TEXT_BYTES];
    itr_flash_sim_info(file, "file creation time", date, sizeof date);
    if (!*date)
        return 0;
    g_autofree char *iso = g_strdup_printf("%.4s-%.5sT%.12s", date + 6, date, date + 12);
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
    g_autoptr(GDateTime) parsed = g_date_time_new_from_iso8601(g_strchomp(iso), zone);
    return parsed ? (double)g_date_time_to_unix(parsed) + 1e-6 * g_date_time_get_microsecond(parsed)
                  : 0;
}

static itr_status read_scalars(const itr_input *input, itr_h5 file, const char *path,
                               itr_flash_header *header, itr_error *err)
{
    g_auto(itr_flash_table) reals = itr_flash_table_read(file, "real scalars");
    const itr_flash_entry *time = itr_flash_find(&reals, "time");
    if (!time &&
        (itr_h5_has(file, "simulation parameters") || itr_h5_has(file, "particle tracers")))
        return itr_fail(err,
                        "%s: is in FLASH 2's format, which iontrace does not read; copy its "
                        "tracers to a file of histories (docs/inputs.md)",
                        path);
    if (!time)
        return itr_fail(err, "%s: has no time in \"real scalars\"; it is damaged, or from FLASH 2",
                        path);
    header->time = time->number * input->unit[ITR_TIME];
    if (!isfinite(header->time))
        return itr_fail(err, "%s: the time %s", path, itr_filter_objection(header->time));

    g_auto(itr_flash_table) integers = itr_flash_table_read(file, "integer scalars");
    header->step = integer(&integers, "nstep");
    header->first_step = integer(&integers, "nbegin");
    header->particles = integer(&integers, "globalnumparticles");
    int64_t dimensions = integer(&integers, "dimensionality");
    if (dimensions < 0 || dimensions > 3)
        return itr_fail(err, "%s: claims %" PRId64 " dimensions", path, dimensions);
    header->dimensions = (int)dimensions;
    header->written = date_written(file);
    return ITR_OK;
}

itr_status itr_flash_names_read(itr_h5 file, const char *path, const char *list, char ***names,
                                itr_error *err)
{
    g_auto(itr_h5) dataset = H5I_INVALID_HID;
    itr_h5_shape shape;
    ITR_TRY(itr_h5_open_dataset(file, path, list, &dataset, &shape, err));
    size_t count = shape.size[0];
    if (shape.rank < 1 || shape.rank > 2 || count > MOST_COLUMNS || shape.size[1] > 1 ||
        (shape.rank == 2 && shape.size[1] == 0))
        return itr_fail(err, "%s: \"%s\" is not a list of up to %d names", path, list,
                        MOST_COLUMNS);
    g_autofree char *padded = g_malloc0_n(count + 1, ITR_FLASH_TEXT_BYTES);
    g_auto(itr_h5) type = itr_flash_text_type(ITR_FLASH_TEXT_BYTES);
    if (!itr_flash_read_small(dataset, type, padded))
        return itr_h5_fail(err, path, "cannot read the names of its variables");
    *names = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++)
        (*names)[i] = g_strdup(g_strstrip(padded + i * ITR_FLASH_TEXT_BYTES));
    return ITR_OK;
}

itr_status itr_flash_column_names(itr_h5 file, const char *path, char ***names, itr_error *err)
{
    return itr_flash_names_read(file, path, "particle names", names, err);
}

void itr_flash_columns_clear(itr_flash_columns *columns)
{
    g_clear_pointer(&columns->names, g_strfreev);
    itr_column_map_clear(&columns->map);
}

static itr_status find_columns(const itr_input *input, const char *path, char **names,
                               itr_flash_columns *known, itr_error *err)
{
    if (known->names && g_strv_equal((const char *const *)names, (const char *const *)known->names))
        return ITR_OK;
    itr_flash_columns_clear(known);
    ITR_TRY(itr_columns_find(input, path, names, ITR_TAG, &known->map, err));
    known->names = g_strdupv(names);
    return ITR_OK;
}

static itr_status read_layout(const itr_input *input, itr_h5 file, const char *path, uint64_t stamp,
                              itr_flash_columns *known, itr_flash_header *header, itr_error *err)
{
    g_auto(itr_slab) table = {0};
    ITR_TRY(itr_slab_open(file, path, ITR_FLASH_PARTICLE_TABLE, &table, err));
    header->rows = (int64_t)table.shape.size[0];
    header->is_chunked = table.chunk[0] > 0;
    if (header->rows == 0)
        return ITR_OK;
    g_auto(GStrv) names = NULL;
    ITR_TRY(itr_flash_column_names(file, path, &names, err));
    header->columns = (int)g_strv_length(names);
    if (table.shape.rank != 2 || table.shape.size[1] != (hsize_t)header->columns)
        return itr_fail(err, "%s: \"%s\" must have a column for each of the %d particle names",
                        path, table.name, header->columns);
    ITR_TRY(find_columns(input, path, names, known, err));
    const itr_fields held = itr_column_map_species(&known->map);
    header->elements = held.mass_fractions;
    header->isotopes = held.isotopes;
    memcpy(header->column, known->map.column, sizeof header->column);
    memcpy(header->kept, known->map.kept, sizeof header->kept);
    header->place = itr_slab_locate(&table, file, stamp);
    return ITR_OK;
}

itr_status itr_flash_header_read(const itr_input *input, const char *path, itr_flash_columns *known,
                                 itr_flash_header *header, itr_error *err)
{
    const uint64_t stamp = itr_file_stamp(path);
    g_auto(itr_h5) file = H5I_INVALID_HID;
    ITR_TRY(itr_h5_open(path, &file, err));
    ITR_TRY(read_scalars(input, file, path, header, err));
    /* With no particles, the serial writer leaves the table out. */
    if (itr_h5_has(file, ITR_FLASH_PARTICLE_TABLE))
        ITR_TRY(read_layout(input, file, path, stamp, known, header, err));
    if (header->rows != header->particles) {
        g_auto(itr_flash_table) integers = itr_flash_table_read(file, "integer runtime parameters");
        header->pieces = integer(&integers, "outputsplitnum");
    }
    return ITR_OK;
}

typedef struct {
    const itr_slab *table;
    hsize_t first_row;
    size_t room;         /* the values of each thread, */
    itr_records records; /* which lie side by side here */
    itr_flash_row_sink sink;
    void *context;
} row_reading;

static itr_status read_piece(const void *job, int thread, size_t first, size_t count,
                             itr_error *err)
{
    const row_reading *work = job;
    itr_records records = work->records;
    records.values += (size_t)thread * work->room;
    records.rows = count;
    const itr_patch tile = {work->first_row + first, count, 0, records.stride};
    ITR_TRY(itr_slab_read(work->table, tile, H5T_NATIVE_DOUBLE, (double *)records.values, err));
    const double *tag = records.values + records.column[ITR_TAG];
    for (size_t i = 0; work->table->value_bytes < sizeof(double) && i < count; i++)
        ITR_TRY(itr_slab_check_tag(work->table, tag[i * records.stride], err));
    return work->sink(work->context, &records, err);
}

static uint64_t bit_of(int column)
{
    return column >= 0 && column < 64 ? UINT64_C(1) << column : 0;
}

static uint64_t columns_of_histories(const itr_input *input, const itr_flash_header *header)
{
    uint64_t columns = 0;
    for (int quantity = 0; quantity < ITR_QUANTITIES; quantity++)
        if (quantity < ITR_HISTORY_FIELDS || quantity > ITR_MASS)
            columns |= bit_of(header->column[quantity]);
    for (int k = 0; k < input->keep.kept; k++)
        columns |= bit_of(header->kept[k]);
    return columns;
}

static itr_status open_table(const char *path, const itr_flash_header *header, hsize_t tile_rows,
                             itr_h5 *file, itr_slab *table, itr_error *err)
{
    enum { CHUNK_CACHE_BYTES = 512 << 20 };
    ITR_TRY(itr_h5_open(path, file, err));
    ITR_TRY(itr_slab_open(*file, path, ITR_FLASH_PARTICLE_TABLE, table, err));
    if (table->shape.rank != 2 || table->shape.size[0] != (hsize_t)header->rows ||
        table->shape.size[1] != (hsize_t)header->columns)
        return itr_fail(err, "%s: has changed since the run began", path);
    if (!itr_slab_bypass(table, H5T_NATIVE_DOUBLE))
        itr_slab_cache_rows(table, *file, tile_rows, 1, H5T_NATIVE_DOUBLE, CHUNK_CACHE_BYTES);
    return ITR_OK;
}

itr_status itr_flash_rows_read(const itr_input *input, const char *path,
                               const itr_flash_header *header, itr_share rows, bool whole,
                               itr_flash_row_sink sink, void *context, itr_error *err)
{
    enum { PIECE_VALUES = 16 * ITR_FILTER_ROWS };
    const hsize_t columns = (hsize_t)header->columns;
    const hsize_t most_rows = MIN(PIECE_VALUES / columns, ITR_FILTER_ROWS);
    const bool has_species = whole && header->elements;
    g_auto(itr_h5) file = H5I_INVALID_HID;
    g_auto(itr_slab) table = {0};
    if (has_species || !itr_slab_reopen(path, ITR_FLASH_PARTICLE_TABLE, &header->place,
                                        (hsize_t)header->rows, columns, &table))
        ITR_TRY(open_table(path, header, most_rows, &file, &table, err));
    table.unwanted = whole ? 0 : ~columns_of_histories(input, header);
    const int threads =
        table.address && rows.end - rows.begin >= THREADED_ROWS ? input->threads : 1;
    g_autofree double *values = g_malloc_n((size_t)threads * most_rows, columns * sizeof *values);
    itr_kept_column kept[ITR_MAX_KEPT];
    for (int k = 0; k < input->keep.kept; k++)
        kept[k] = (itr_kept_column){input->keep.kept_name[k], header->kept[k], 1};
    itr_records records = {.source = path,
                           .values = values,
                           .stride = columns,
                           .column = header->column,
                           .unit = input->unit,
                           .kept = kept,
                           .kept_count = input->keep.kept,
                           .type = header->type};
    g_auto(GStrv) names = NULL;
    g_auto(itr_column_map) map = {0};
    if (has_species) {
        ITR_TRY(itr_flash_column_names(file, path, &names, err));
        if (g_strv_length(names) != columns)
            return itr_fail(err, "%s: has changed since the run began", path);
        ITR_TRY(itr_columns_find(input, path, names, ITR_TAG, &map, err));
        records.species = (const itr_species_column *)map.species->data;
        records.species_count = map.species->len;
    }
    const row_reading job = {&table, (hsize_t)rows.begin, most_rows * columns, records, sink,
                             context};
    return itr_share_out(threads, read_piece, &job, (size_t)(rows.end - rows.begin), most_rows,
                         err);
}

static unsigned hash_numbers(const itr_flash_table *table)
{
    unsigned hash = 0;
    for (size_t i = 0; i < table->count; i++) {
        g_autoptr(GBytes) bytes = g_bytes_new_static(&table->entries[i].number, sizeof(double));
        hash = 31 * hash + g_bytes_hash(bytes);
    }
    return hash;
}

itr_flash_launch itr_flash_launch_of(const char *path, bool is_checkpoint)
{
    g_auto(itr_h5) file = H5I_INVALID_HID;
    itr_error ignored;
    if (itr_h5_open(path, &file, &ignored) != ITR_OK)
        return (itr_flash_launch){0};
    g_auto(itr_flash_table) integers = itr_flash_table_read(file, "integer runtime parameters");
    g_auto(itr_flash_table) reals = itr_flash_table_read(file, "real runtime parameters");
    const int64_t kept = integer(&integers, "rolling_checkpoint"), kept_by_default = 10000;
    return (itr_flash_launch){
        .rolls = is_checkpoint && kept > 0 && kept < kept_by_default,
        .parameters = hash_numbers(&integers) ^ hash_numbers(&reals),
        .first_number =
            integer(&integers, is_checkpoint ? "checkpointfilenumber" : "particlefilenumber")};
}
