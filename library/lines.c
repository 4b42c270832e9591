#include "analysis/spectrum/complex.h"
#include "library/product.h"

#include <iontrace/spectrum.h>

itr_settings *itr_lines_options_create(void)
{
    return itr_options_create(itr_complex_options);
}

itr_status itr_result_lines(const itr_result *result, const itr_settings *options,
                            itr_product **out, itr_error *err)
{
    static const itr_product_kind kind = {sizeof(itr_complex), NULL, NULL};
    *out = NULL;
    itr_spectrum_request request;
    ITR_TRY(itr_complex_request_read(options, "", &request, err));
    g_autoptr(itr_product) product = itr_product_create(&kind);
    itr_complex *measured = product->made;
    ITR_TRY(itr_complex_measure(result, &request, measured, err));
    const itr_observer *observer = &request.sight.observer;
    for (int m = 0; m < ITR_COMPLEX_MEASURES; m++)
        itr_product_add(product,
                        (itr_array){itr_complex_name(observer, m), ITR_FLOAT64, &measured->value[m],
                                    .units = itr_complex_units(observer, m)});
    if (measured->caveat)
        itr_product_note(product, measured->caveat);
    *out = g_steal_pointer(&product);
    return ITR_OK;
}
