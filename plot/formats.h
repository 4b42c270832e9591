/** The encoders behind itr_image_write. Each appends a whole file to `bytes`. */
#ifndef ITR_PLOT_FORMATS_H
#define ITR_PLOT_FORMATS_H

#include "plot/image.h"

itr_status itr_image_encode_png(const itr_image *image, GByteArray *bytes, itr_error *err);
itr_status itr_image_encode_pdf(const itr_image *image, GByteArray *bytes, itr_error *err);
itr_status itr_image_encode_fits(const itr_image *image, GByteArray *bytes, itr_error *err);
itr_status itr_image_encode_csv(const itr_image *image, GByteArray *bytes, itr_error *err);

#endif
