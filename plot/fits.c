/* The file is made in memory, so CFITSIO never sees a name to read its extended syntax into. */
#include "plot/fits.h"

#include "core/files.h"
#include "plot/formats.h"

#include <iontrace/version.h>
#include <stdlib.h>

enum { ALL_DIGITS = -17, GROWTH_BYTES = 1 << 20 };

char *itr_fits_ascii(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return g_str_to_ascii(valid, "C");
}

void itr_fits_put_text(fitsfile *file, const char *key, const char *text, const char *comment,
                       int *status)
{
    if (!text || !*text)
        return;
    g_autofree char *ascii = itr_fits_ascii(text);
    fits_write_key_longstr(file, key, ascii, comment, status);
}

static void put_comment(fitsfile *file, const char *text, int *status)
{
    g_autofree char *ascii = itr_fits_ascii(text);
    fits_write_comment(file, ascii, status);
}

void itr_fits_put_notes(fitsfile *file, const GPtrArray *notes, int *status)
{
    for (guint n = 0; notes && n < notes->len; n++)
        put_comment(file, notes->pdata[n], status);
}

static void put_number(fitsfile *file, const char *key, double value, const char *comment,
                       int *status)
{
    fits_write_key_dbl(file, key, value, ALL_DIGITS, comment, status);
}

typedef struct {
    const char *type, *name, *unit;
    double pixel, value, step; /* the value is that at the pixel, counted from 1 */
} world_axis;

/* `version` is "" for the primary description, or the letter of another. */
static void put_axis(fitsfile *file, int number, const char *version, world_axis axis, int *status)
{
    const char *const roots[] = {"CTYPE", "CNAME", "CUNIT", "CRPIX", "CRVAL", "CDELT"};
    const char *const texts[] = {axis.type, axis.name, axis.unit};
    const double numbers[] = {axis.pixel, axis.value, axis.step};
    for (size_t k = 0; k < G_N_ELEMENTS(roots); k++) {
        g_autofree char *key = g_strdup_printf("%s%d%s", roots[k], number, version);
        if (k < G_N_ELEMENTS(texts))
            itr_fits_put_text(file, key, texts[k], NULL, status);
        else
            put_number(file, key, numbers[k - G_N_ELEMENTS(texts)], NULL, status);
    }
}

static void put_linear_axes(fitsfile *file, const itr_image *image, const char *version,
                            itr_unit unit, int *status)
{
    for (int a = 0; a < image->axes; a++) {
        itr_image_axis axis = image->axis[a];
        g_autofree char *type = g_ascii_strup(axis.name[1] ? "linear" : axis.name, -1);
        put_axis(file, a + 1, version,
                 (world_axis){type, axis.name, unit.name, 0.5, axis.lower / unit.size,
                              itr_axis_step(axis) / unit.size},
                 status);
    }
}

/* The image is the tangent plane, with north up and east to the left. */
static void put_sky_axes(fitsfile *file, const itr_image *image, int *status)
{
    for (int a = 0; a < 2; a++) {
        double step = itr_axis_step(image->axis[a]), degrees = step / image->distance * 180 / G_PI;
        put_axis(file, a + 1, "",
                 (world_axis){a ? "DEC--TAN" : "RA---TAN", NULL, "deg",
                              0.5 - image->axis[a].lower / step, image->sky[a],
                              a ? degrees : -degrees},
                 status);
    }
    itr_fits_put_text(file, "RADESYS", "ICRS", NULL, status);
}

static void put_pixels(fitsfile *file, const itr_image *image, int stored_type, int type,
                       void *pixels, int *status)
{
    long size[] = {image->axis[0].pixels, image->axis[1].pixels};
    fits_create_img(file, stored_type, image->axes, size, status);
    if (image->distance > 0 && image->axes == 2)
        put_sky_axes(file, image, status);
    else
        put_linear_axes(file, image, "", itr_image_axis_unit(image), status);
    if (image->distance > 0)
        put_linear_axes(file, image, "A", itr_image_length_unit(image), status);
    fits_write_img(file, type, 1, (LONGLONG)itr_image_size(image), pixels, status);
}

static void put_description(fitsfile *file, const itr_image *image, int *status)
{
    fits_write_key_longwarn(file, status);
    itr_fits_put_text(file, "BTYPE", image->name, "quantity", status);
    itr_fits_put_text(file, "LABEL", image->label, NULL, status);
    itr_fits_put_text(file, "BUNIT", image->units, NULL, status);
    itr_fits_put_text(file, "OBJECT", image->title, NULL, status);
    put_number(file, "TIME", image->time, "[s] simulation time", status);
    itr_fits_put_text(file, "TIMEUNIT", "s", NULL, status);
    itr_fits_put_text(file, "WEIGHT", image->weight, "of the means", status);
    itr_fits_put_text(file, image->projected ? "LOSAX" : "SLICEAX", image->normal,
                      "axis out of the image", status);
    if (image->normal && !image->projected)
        put_number(file, "SLICEAT", image->slice_at, "[cm] place on that axis", status);
    if (image->oblique) {
        put_number(file, "INCLIN", image->inclination, "[deg] of that axis, from z", status);
        put_number(file, "AZIMUTH", image->azimuth, "[deg] of that axis, from x", status);
    }
    if (image->distance > 0)
        put_number(file, "DISTANCE", image->distance, "[cm]", status);
    if (image->psf > 0)
        put_number(file, "PSF_FWHM", image->psf, "[cm] of the Gaussian that blurs it", status);
    itr_fits_put_text(file, "CREATOR", "iontrace " ITR_VERSION, NULL, status);
    for (char **note = image->notes; note && *note; note++)
        put_comment(file, *note, status);
}

itr_status itr_fits_encode(itr_fits_filler fill, const void *subject, GByteArray *bytes,
                           itr_error *err)
{
    void *memory = NULL;
    size_t room = 0;
    fitsfile *file = NULL;
    int status = 0;
    fits_create_memfile(&file, &memory, &room, GROWTH_BYTES, realloc, &status);
    fill(file, subject, &status);
    LONGLONG end = 0;
    if (status == 0)
        fits_get_hduaddrll(file, NULL, NULL, &end, &status);
    fits_close_file(file, &status);
    if (status == 0)
        g_byte_array_append(bytes, memory, (guint)end);
    free(memory);

    char cause[FLEN_STATUS];
    fits_get_errstatus(status, cause);
    return status == 0 ? ITR_OK : itr_fail(err, "CFITSIO: %s", cause);
}

itr_status itr_fits_write(itr_fits_filler fill, const void *subject, const char *path,
                          itr_error *err)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    ITR_TRY(itr_error_in(path, itr_fits_encode(fill, subject, bytes, err), err));
    return itr_file_write(path, bytes->data, bytes->len, err);
}

static void put_image(fitsfile *file, const void *subject, int *status)
{
    const itr_image *image = subject;
    put_pixels(file, image, DOUBLE_IMG, TDOUBLE, image->value, status);
    put_description(file, image, status);
    if (image->grey) {
        put_pixels(file, image, BYTE_IMG, TBYTE, image->grey, status);
        itr_fits_put_text(file, "EXTNAME", "GREY", "1 where pictures are grey", status);
    }
}

itr_status itr_image_encode_fits(const itr_image *image, GByteArray *bytes, itr_error *err)
{
    return itr_fits_encode(put_image, image, bytes, err);
}
