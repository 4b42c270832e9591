#include "analysis/observer/pha.h"

#include "analysis/observer/ogip.h"
#include "core/files.h"

#include <iontrace/version.h>
#include <math.h>

/* A value for each channel may be a column, or a keyword that holds for all. */
static itr_status read_by_channel(const itr_ogip *table, const char *name, double otherwise,
                                  double **values, itr_error *err)
{
    if (itr_ogip_column(table, name))
        return itr_ogip_read(table, name, NULL, values, err);
    *values = g_new0(double, table->rows);
    double common = itr_ogip_number(table, name, otherwise);
    for (int c = 0; c < table->rows; c++)
        (*values)[c] = common;
    return ITR_OK;
}

/* One file's own counts. `region` gets its BACKSCAL, the size of the region of each channel. */
static itr_status read_counts(itr_ogip *table, const char *path, const itr_response *response,
                              itr_pha *pha, double **region, itr_error *err)
{
    g_autofree double *channel = NULL, *quality = NULL, *area = NULL, *error = NULL;
    ITR_TRY(itr_ogip_open(path, table, err));
    ITR_TRY(itr_ogip_find(table, ITR_OGIP_SPECTRUM, err));
    bool rates = !itr_ogip_column(table, "COUNTS") && itr_ogip_column(table, "RATE");
    ITR_TRY(itr_ogip_read(table, "CHANNEL", NULL, &channel, err));
    ITR_TRY(itr_ogip_read(table, rates ? "RATE" : "COUNTS", NULL, &pha->counts, err));
    ITR_TRY(read_by_channel(table, "STAT_ERR", 0, &error, err));
    ITR_TRY(read_by_channel(table, "QUALITY", 0, &quality, err));
    ITR_TRY(read_by_channel(table, "AREASCAL", 1, &area, err));
    ITR_TRY(read_by_channel(table, "BACKSCAL", 1, region, err));
    pha->exposure = itr_ogip_number(table, "EXPOSURE", 0);
    if (!(pha->exposure > 0))
        return itr_fail(err, "%s: has no EXPOSURE above zero", path);
    if (table->rows != response->channels)
        return itr_fail(err, "%s: has %d channels, but the response has %d", path, table->rows,
                        response->channels);
    pha->variance = g_new(double, table->rows);
    const double unit = rates ? pha->exposure : 1;
    for (int c = 0; c < table->rows; c++) {
        if (channel[c] != response->first_channel + c)
            return itr_ogip_fail(table, c, err, "is channel %g, but the response's is %d",
                                 channel[c], response->first_channel + c);
        double counts = pha->counts[c] * unit;
        double variance = error[c] > 0 ? pow(error[c] * unit, 2) : fabs(counts);
        pha->counts[c] = quality[c] <= 0 && area[c] > 0 ? counts / area[c] : NAN;
        pha->variance[c] = variance / (area[c] * area[c]);
    }
    return ITR_OK;
}

/* The background is scaled by the exposures and the sizes of the regions. */
itr_status itr_pha_read(const char *path, const itr_response *response, itr_pha *pha,
                        itr_error *err)
{
    g_auto(itr_ogip) table = {0}, other_table = {0};
    g_auto(itr_pha) background = {0};
    g_autofree double *region = NULL, *other_region = NULL;
    ITR_TRY(read_counts(&table, path, response, pha, &region, err));
    g_autofree char *name = itr_ogip_text(&table, "BACKFILE", "none");
    if (g_ascii_strcasecmp(name, "none") == 0)
        return ITR_OK;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *other = g_build_filename(g_path_is_absolute(name) ? "" : folder, name, NULL);
    g_autofree char *place = g_strdup_printf("%s: BACKFILE", path);
    itr_status status = read_counts(&other_table, other, response, &background, &other_region, err);
    ITR_TRY(itr_error_in(place, status, err));
    for (int c = 0; c < table.rows; c++) {
        double scale = region[c] * pha->exposure / (other_region[c] * background.exposure);
        pha->counts[c] -= isfinite(scale) ? scale * background.counts[c] : NAN;
        pha->variance[c] += scale * scale * background.variance[c];
    }
    return ITR_OK;
}

void itr_pha_clear(itr_pha *pha)
{
    g_free(pha->counts);
    g_free(pha->variance);
}

typedef struct {
    const double *counts;
    const itr_observer *observer;
    const itr_response *response;
    const GPtrArray *notes;
    const char *arf, *rmf; /* as the header names them */
} contents;

/* The header of a table whose column `numbered` holds the numbers of channels. */
static void put_header(fitsfile *file, const itr_response *response, const char *const class[4],
                       int numbered, int *status)
{
    static const char *const keys[] = {"HDUCLAS1", "HDUCLAS2", "HDUCLAS3", "HDUVERS"};
    itr_fits_put_text(file, "HDUCLASS", "OGIP", NULL, status);
    for (size_t k = 0; k < G_N_ELEMENTS(keys); k++)
        itr_fits_put_text(file, keys[k], class[k], NULL, status);
    for (int k = 0; k < ITR_RESPONSE_KEYS; k++)
        itr_fits_put_text(file, itr_response_keys[k], response->keyword[k], NULL, status);
    g_autofree char *least = g_strdup_printf("TLMIN%d", numbered),
                    *most = g_strdup_printf("TLMAX%d", numbered);
    fits_write_key_lng(file, least, response->first_channel, NULL, status);
    fits_write_key_lng(file, most, response->first_channel + response->channels - 1, NULL, status);
    fits_write_key_lng(file, "DETCHANS", response->channels, NULL, status);
    itr_fits_put_text(file, "CREATOR", "iontrace " ITR_VERSION, NULL, status);
}

static void put_channels(fitsfile *file, const itr_response *response, int *status)
{
    for (int c = 0; c < response->channels; c++)
        fits_write_col_int(file, 1, c + 1, 1, 1, &(int){response->first_channel + c}, status);
}

static void put_spectrum(fitsfile *file, const void *subject, int *status)
{
    const contents *self = subject;
    int channels = self->response->channels;
    bool whole = self->observer->noisy;
    for (int c = 0; c < channels; c++)
        whole &= self->counts[c] <= G_MAXINT32;
    fits_create_tbl(file, BINARY_TBL, channels, 2, (char *[]){"CHANNEL", "COUNTS"},
                    (char *[]){"J", whole ? "J" : "D"}, (char *[]){"", "count"}, "SPECTRUM",
                    status);
    put_header(file, self->response, (const char *[]){"SPECTRUM", "TOTAL", "COUNT", "1.2.1"}, 1,
               status);
    const char *const texts[][2] = {{"HDUCLAS4", "TYPE:I"},
                                    {"RESPFILE", self->rmf},
                                    {"ANCRFILE", self->arf},
                                    {"BACKFILE", "none"},
                                    {"CORRFILE", "none"}};
    fits_write_key_longwarn(file, status);
    for (size_t k = 0; k < G_N_ELEMENTS(texts); k++)
        itr_fits_put_text(file, texts[k][0], texts[k][1], NULL, status);
    fits_write_key_dbl(file, "EXPOSURE", self->observer->exposure, 15, "[s]", status);
    for (const char *const *key = (const char *[]){"AREASCAL", "BACKSCAL", "CORRSCAL", NULL}; *key;
         key++)
        fits_write_key_fixdbl(file, *key, 1, 1, NULL, status);
    for (const char *const *key = (const char *[]){"SYS_ERR", "QUALITY", "GROUPING", NULL}; *key;
         key++)
        fits_write_key_lng(file, *key, 0, NULL, status);
    fits_write_key_log(file, "POISSERR", TRUE, NULL, status);
    itr_fits_put_notes(file, self->notes, status);
    put_channels(file, self->response, status);
    fits_write_col_dbl(file, 2, 1, 1, channels, (double *)self->counts, status);
}

/* Of a response that has one group in each bin, and the same bins for its channels. */
static void put_matrix(fitsfile *file, const void *subject, int *status)
{
    const itr_response *response = subject;
    int widest = 1;
    for (int b = 0; b < response->bins; b++)
        widest = MAX(widest, g_array_index(response->groups, itr_response_group, b).count);
    g_autofree char *form = g_strdup_printf("%dE", widest);
    fits_create_tbl(file, BINARY_TBL, response->bins, 6,
                    (char *[]){"ENERG_LO", "ENERG_HI", "N_GRP", "F_CHAN", "N_CHAN", "MATRIX"},
                    (char *[]){"E", "E", "I", "J", "J", form},
                    (char *[]){"keV", "keV", "", "", "", ""}, "MATRIX", status);
    put_header(file, response, (const char *[]){"RESPONSE", "RSP_MATRIX", "REDIST", "1.3.0"}, 4,
               status);
    fits_write_col_dbl(file, 1, 1, 1, response->bins, response->lower, status);
    fits_write_col_dbl(file, 2, 1, 1, response->bins, response->upper, status);
    float *chance = (void *)response->chances->data;
    for (int b = 0; b < response->bins; b++) {
        itr_response_group group = g_array_index(response->groups, itr_response_group, b);
        int numbers[] = {1, response->first_channel + group.channel, group.count};
        for (int n = 0; n < 3; n++)
            fits_write_col_int(file, 3 + n, b + 1, 1, 1, &numbers[n], status);
        fits_write_col_flt(file, 6, b + 1, 1, group.count, chance, status);
        chance += group.count;
    }
    fits_create_tbl(file, BINARY_TBL, response->channels, 3,
                    (char *[]){"CHANNEL", "E_MIN", "E_MAX"}, (char *[]){"J", "E", "E"},
                    (char *[]){"", "keV", "keV"}, "EBOUNDS", status);
    put_header(file, response, (const char *[]){"RESPONSE", "EBOUNDS", NULL, "1.2.0"}, 1, status);
    put_channels(file, response, status);
    fits_write_col_dbl(file, 2, 1, 1, response->channels, response->lower, status);
    fits_write_col_dbl(file, 3, 1, 1, response->channels, response->upper, status);
}

/* A file beside the spectrum is named alone, so that the two can be moved together. */
static char *name_from(const char *spectrum, const char *file)
{
    if (!file)
        return g_strdup("none");
    g_autofree char *here = g_path_get_dirname(spectrum), *there = g_path_get_dirname(file);
    return itr_file_is_same(here, there) ? g_path_get_basename(file) : g_strdup(file);
}

itr_status itr_pha_write(const double *counts, const itr_observer *observer,
                         const itr_response *response, const GPtrArray *notes, const char *path,
                         itr_error *err)
{
    g_autofree char *own = g_strconcat(path, ITR_PHA_MATRIX, NULL);
    g_autofree char *arf = name_from(path, observer->arf);
    g_autofree char *rmf = name_from(path, observer->rmf ? observer->rmf : own);
    if (!observer->rmf)
        ITR_TRY(itr_fits_write(put_matrix, response, own, err));
    return itr_fits_write(put_spectrum, &(contents){counts, observer, response, notes, arf, rmf},
                          path, err);
}
