/* An additive table model, as OGIP memo 92-009 lays it out. */
#include "analysis/spectrum/spectrum.h"
#include "plot/fits.h"

#include <float.h>

#define KPC_CM (1e3 * ITR_PARSEC_CM)

/* The format interpolates between spectra, so the one spectrum stands at two values of a frozen
 * parameter. */
enum { ROWS = 2 };

static void put_class(fitsfile *file, const char *part, int *status)
{
    itr_fits_put_text(file, "HDUCLASS", "OGIP", NULL, status);
    itr_fits_put_text(file, "HDUCLAS1", "XSPEC TABLE MODEL", NULL, status);
    itr_fits_put_text(file, "HDUCLAS2", part, NULL, status);
    itr_fits_put_text(file, "HDUVERS", part ? "1.0.0" : "1.2.0", NULL, status);
}

static void put_primary(fitsfile *file, const itr_spectrum *spectrum, int *status)
{
    fits_create_img(file, SHORT_IMG, 0, NULL, status);
    put_class(file, NULL, status);
    itr_fits_put_text(file, "MODLNAME", "iontrace", NULL, status);
    itr_fits_put_text(file, "MODLUNIT", "ph/cm^2/s", NULL, status);
    fits_write_key_log(file, "REDSHIFT", TRUE, "redshift is a parameter", status);
    fits_write_key_log(file, "ESCALE", FALSE, NULL, status);
    fits_write_key_log(file, "ADDMODEL", TRUE, "the model is additive", status);
    fits_write_key_fixdbl(file, "LOELIMIT", 0, 1, "the value below the band", status);
    fits_write_key_fixdbl(file, "HIELIMIT", 0, 1, "the value above the band", status);
    fits_write_comment(file,
                       spectrum->observer.distance > 0
                           ? "The flux is that at the distance below if norm = 1"
                           : "The flux is that at 1 kpc, so norm = (1 kpc / distance)^2",
                       status);
    itr_fits_put_notes(file, spectrum->notes, status);
}

static void put_parameters(fitsfile *file, int *status)
{
    char *names[] = {"NAME",   "METHOD", "INITIAL", "DELTA",    "MINIMUM",
                     "BOTTOM", "TOP",    "MAXIMUM", "NUMBVALS", "VALUE"};
    char *forms[] = {"12A", "J", "E", "E", "E", "E", "E", "E", "J", "2E"};
    double numbers[] = {0, 0, -1, 0, 0, 1, 1, ROWS}; /* from METHOD on; DELTA < 0 freezes it */
    int columns = G_N_ELEMENTS(names);
    fits_create_tbl(file, BINARY_TBL, 1, columns, names, forms, NULL, "PARAMETERS", status);
    put_class(file, "PARAMETERS", status);
    fits_write_key_lng(file, "NINTPARM", 1, "interpolated parameters", status);
    fits_write_key_lng(file, "NADDPARM", 0, "additional parameters", status);
    fits_write_col_str(file, 1, 1, 1, 1, (char *[]){"unused"}, status);
    for (int column = 2; column < columns; column++)
        fits_write_col_dbl(file, column, 1, 1, 1, &numbers[column - 2], status);
    fits_write_col_dbl(file, columns, 1, 1, ROWS, (double[]){0, 1}, status);
}

static void put_model(fitsfile *file, const void *subject, int *status)
{
    const itr_spectrum *spectrum = subject;
    itr_bins bins = spectrum->bins;
    put_primary(file, spectrum, status);
    put_parameters(file, status);

    fits_create_tbl(file, BINARY_TBL, bins.count, 2, (char *[]){"ENERG_LO", "ENERG_HI"},
                    (char *[]){"E", "E"}, (char *[]){"keV", "keV"}, "ENERGIES", status);
    put_class(file, "ENERGIES", status);
    for (int side = 0; side < 2; side++)
        fits_write_col_dbl(file, side + 1, 1, 1, bins.count, bins.edge + side, status);

    g_autofree char *form = g_strdup_printf("%dE", bins.count);
    g_autofree double *flux = g_new(double, bins.count);
    double sphere_cm2 = spectrum->observer.distance > 0 ? 1 : 4 * G_PI * KPC_CM * KPC_CM;
    for (int b = 0; b < bins.count; b++)
        flux[b] = spectrum->total[b] / sphere_cm2;
    fits_create_tbl(file, BINARY_TBL, ROWS, 2, (char *[]){"PARAMVAL", "INTPSPEC"},
                    (char *[]){"1E", form}, (char *[]){"", "ph/cm^2/s"}, "SPECTRA", status);
    put_class(file, "MODEL SPECTRA", status);
    for (int row = 0; row < ROWS; row++) {
        fits_write_col_dbl(file, 1, row + 1, 1, 1, (double[]){row}, status);
        fits_write_col_dbl(file, 2, row + 1, 1, bins.count, flux, status);
    }
}

itr_status itr_table_model_write(const itr_spectrum *spectrum, const char *path, itr_error *err)
{
    const double *edge = spectrum->bins.edge;
    for (int b = 0; b < spectrum->bins.count; b++)
        if (edge[b + 1] - edge[b] < 4 * FLT_EPSILON * edge[b])
            return itr_misuse(
                err, "%s: the bins are too narrow for a table model's single precision", path);
    return itr_fits_write(put_model, spectrum, path, err);
}
