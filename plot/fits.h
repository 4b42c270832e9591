/** Making FITS files. Like CFITSIO's own calls, those with a `status` do nothing once it is set. */
#ifndef ITR_PLOT_FITS_H
#define ITR_PLOT_FITS_H

#include <fitsio.h>
#include <glib.h>
#include <iontrace/error.h>

typedef void (*itr_fits_filler)(fitsfile *file, const void *subject, int *status);

/** Append the file that `fill` makes to `bytes`. */
itr_status itr_fits_encode(itr_fits_filler fill, const void *subject, GByteArray *bytes,
                           itr_error *err);

/** Write that file, replacing any old one. */
itr_status itr_fits_write(itr_fits_filler fill, const void *subject, const char *path,
                          itr_error *err);

/** Write lines of text as comments. */
void itr_fits_put_notes(fitsfile *file, const GPtrArray *notes, int *status);

/** Text as a header can hold it. Free it with g_free. */
char *itr_fits_ascii(const char *text);

/** Writes no key for text that is NULL or empty. */
void itr_fits_put_text(fitsfile *file, const char *key, const char *text, const char *comment,
                       int *status);

#endif
