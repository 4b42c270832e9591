#include "analysis/export/export.h"
#include "core/csv.h"
#include "core/files.h"

enum { ROWS_PER_PIECE = 256, PIECES = 32, ROWS_PER_READ = ROWS_PER_PIECE * PIECES };

typedef struct {
    const itr_result_dataset *stored;
    itr_dataset form;
    char *rows; /* those last read */
} source;

static void clear_source(void *bytes)
{
    g_free(((source *)bytes)->rows);
}

static GArray *sources_of(const itr_export *what)
{
    GArray *sources = g_array_new(FALSE, FALSE, sizeof(source));
    g_array_set_clear_func(sources, clear_source);
    const itr_result *result = what->result;
    for (const itr_result_dataset *d = result->datasets;
         d < result->datasets + result->dataset_count; d++) {
        if (!itr_export_takes(what, d))
            continue;
        source added = {d, {d->name, d->type, d->columns, d->units, NULL}, NULL};
        added.rows = g_malloc_n(MIN(ROWS_PER_READ, result->tracers), itr_row_bytes(&added.form));
        g_array_insert_val(sources, g_str_equal(d->name, "tag") ? 0 : sources->len, added);
    }
    return sources;
}

static bool write_rows(const source *sources, guint count, const bool *chosen, size_t rows,
                       FILE *file)
{
    GString *pieces[PIECES];
#pragma omp parallel for schedule(dynamic) if (rows > ROWS_PER_PIECE)
    for (size_t p = 0; p < PIECES; p++) {
        pieces[p] = g_string_new(NULL);
        for (size_t row = p * ROWS_PER_PIECE; row < MIN(rows, (p + 1) * ROWS_PER_PIECE); row++) {
            if (!chosen[row])
                continue;
            for (const source *s = sources; s < sources + count; s++)
                itr_csv_cells(pieces[p], &s->form, s->rows + row * itr_row_bytes(&s->form));
            itr_csv_end_line(pieces[p]);
        }
    }
    bool written = true;
    for (size_t p = 0; p < PIECES; p++) {
        written = written && fwrite(pieces[p]->str, 1, pieces[p]->len, file) == pieces[p]->len;
        g_string_free(pieces[p], TRUE);
    }
    return written;
}

static itr_status write_table(const itr_export *what, FILE *file, const char *path, itr_error *err)
{
    g_autoptr(GArray) array = sources_of(what);
    const source *sources = (const void *)array->data;
    g_autoptr(GString) headings = g_string_new(NULL);
    for (guint s = 0; s < array->len; s++)
        itr_csv_headings(headings, &sources[s].form);
    itr_csv_end_line(headings);
    bool written = fputs(headings->str, file) >= 0;
    const itr_result *result = what->result;
    for (size_t first = 0; written && first < result->tracers; first += ROWS_PER_READ) {
        size_t rows = MIN(ROWS_PER_READ, result->tracers - first);
        for (guint s = 0; s < array->len; s++)
            ITR_TRY(
                itr_result_read_rows(result, sources[s].stored, first, rows, sources[s].rows, err));
        written = write_rows(sources, array->len, what->chosen + first, rows, file);
    }
    return written ? ITR_OK : itr_fail_to_write(path, err);
}

itr_status itr_export_csv(const itr_export *what, const char *path, itr_error *err)
{
    g_autofree char *draft = itr_file_draft(path);
    FILE *file = fopen(draft, "w");
    if (!file)
        return itr_fail_to_write(path, err);
    itr_status status = write_table(what, file, path, err);
    if (fclose(file) != 0 && status == ITR_OK)
        status = itr_fail_to_write(path, err);
    return itr_file_finish(path, status, err);
}
