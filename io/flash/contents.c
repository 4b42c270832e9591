#include "io/flash/contents.h"

#include "io/column_names.h"

#include <inttypes.h>
#include <math.h>

static const double WEIGHT_TOLERANCE = 0.1;

typedef struct {
    double mu;
    int pressure;                                            /* its column */
    itr_flash_contents by_type[ITR_MOST_PARTICLE_TYPES + 1]; /* the first is for all rows */
} tally;

/* FLASH fills its particle array with -1, its stubs with 0, and its lattice's masses with 1. */
static void note_row(const tally *all, const itr_records *records, const double *row,
                     itr_flash_contents *found)
{
    const int *column = records->column;
    found->rows++;
    for (int quantity = 0; quantity <= ITR_MASS; quantity++) {
        double value = column[quantity] == ITR_NO_COLUMN ? 0 : row[column[quantity]];
        found->is_set[quantity] |=
            value != -1 && value != 0 && (value != 1 || quantity != ITR_MASS);
    }
    if (all->pressure == ITR_NO_COLUMN || column[ITR_DENSITY] == ITR_NO_COLUMN)
        return;
    const double pressure = row[all->pressure], temperature = row[column[ITR_TEMPERATURE]];
    const double mu = row[column[ITR_DENSITY]] * ITR_BOLTZMANN_ERG_K * temperature /
                      (pressure * ITR_ATOMIC_MASS_UNIT_G);
    if (mu > 0.1 && mu < 100) { /* or else the column is unfilled, or in other units */
        found->weighed++;
        found->off_weight += fabs(mu / all->mu - 1) > WEIGHT_TOLERANCE;
    }
}

static itr_status note_rows(void *context, const itr_records *records, itr_error *err G_GNUC_UNUSED)
{
    tally *all = context;
    const int type_column = records->column[ITR_PARTICLE_TYPE];
    for (size_t i = 0; i < records->rows; i++) {
        const double *row = records->values + i * records->stride;
        const double type = type_column == ITR_NO_COLUMN ? 0 : row[type_column];
        note_row(all, records, row, all->by_type);
        if (type >= 1 && type <= ITR_MOST_PARTICLE_TYPES)
            note_row(all, records, row, &all->by_type[(int)type]);
    }
    return ITR_OK;
}

/* The files do not say which type is passive, but only active particles need masses. */
static itr_status choose_type(const itr_input *input, const char *path, const tally *all, int *type,
                              itr_error *err)
{
    *type = (int)itr_settings_integer(input->settings, "input.particle_type");
    if (*type != 0)
        return all->by_type[*type].rows > 0
                   ? ITR_OK
                   : itr_fail(err, "%s: has no particles of type %d (input.particle_type)", path,
                              *type);
    int present = 0, massless = 0;
    g_autoptr(GString) list = g_string_new(NULL);
    for (int t = 1; t <= ITR_MOST_PARTICLE_TYPES; t++) {
        const itr_flash_contents *each = &all->by_type[t];
        if (each->rows == 0)
            continue;
        g_string_append_printf(list, "%s%" PRId64 " of type %d", present++ ? ", " : "", each->rows,
                               t);
        if (!each->is_set[ITR_MASS]) {
            massless++;
            *type = t;
        }
    }
    if (present > 1 && massless != 1)
        return itr_fail(err,
                        "%s: has several types of particle (%s); say which are the tracers with "
                        "--set input.particle_type=N",
                        path, list->str);
    if (present > 1)
        itr_report_say(input->report, ITR_ASSUMED,
                       "Of the particles (%s), type %d are the tracers, as the others have masses "
                       "of their own (input.particle_type).",
                       list->str, *type);
    return ITR_OK;
}

itr_status itr_flash_contents_find(const itr_input *input, const char *path, char **names,
                                   itr_flash_header *header, itr_flash_contents *contents,
                                   itr_error *err)
{
    tally all = {.mu = input->info.fields.mu, .pressure = ITR_NO_COLUMN};
    for (int c = 0; names[c] && all.mu > 0; c++)
        if (itr_names_agree(names[c], "pres") || itr_names_agree(names[c], "ppres"))
            all.pressure = c;
    /* A type of few particles may be anywhere in the table. */
    const bool has_types = header->column[ITR_PARTICLE_TYPE] != ITR_NO_COLUMN;
    const itr_share rows = {0, has_types ? header->rows : MIN(header->rows, ITR_FILTER_ROWS)};
    ITR_TRY(itr_flash_rows_read(input, path, header, rows, true, note_rows, &all, err));
    ITR_TRY(choose_type(input, path, &all, &header->type, err));
    *contents = all.by_type[header->type];
    return ITR_OK;
}
