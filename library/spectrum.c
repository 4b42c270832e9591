#include "analysis/spectrum/spectrum.h"
#include "library/product.h"

#include <iontrace/spectrum.h>

static void clear(void *spectrum)
{
    itr_spectrum_clear(spectrum);
}

static itr_status write_file(const void *spectrum, const char *path, itr_error *err)
{
    return itr_spectrum_write(spectrum, path, err);
}

static void show_spectrum(itr_product *product)
{
    const itr_spectrum *spectrum = product->made;
    g_autofree char *units = itr_spectrum_units(spectrum->units);
    size_t bins = (size_t)spectrum->bins.count;
    itr_product_add_list(product, "data", spectrum->total, bins, units,
                         "All components, in each bin");
    itr_product_add_axis(product, "energy", spectrum->bins.edge, bins, "keV", "Photon energy");
    for (int c = 0; c < ITR_COMPONENTS; c++)
        if (spectrum->part[c])
            itr_product_add_list(product, itr_component_names[c], spectrum->part[c], bins, units,
                                 itr_component_meanings[c]);
    if (spectrum->observer.exposure > 0)
        itr_product_add_list(product, "counts", spectrum->counts,
                             (size_t)spectrum->response->channels, "count",
                             "In each of the detector's channels, as in a PHA file");
    for (guint n = 0; n < spectrum->notes->len; n++)
        itr_product_note(product, spectrum->notes->pdata[n]);
}

itr_settings *itr_spectrum_options_create(void)
{
    return itr_options_create(itr_spectrum_options);
}

itr_status itr_result_spectrum(const itr_result *result, const itr_settings *options,
                               itr_product **out, itr_error *err)
{
    static const itr_product_kind kind = {sizeof(itr_spectrum), clear, write_file};
    *out = NULL;
    itr_spectrum_request request;
    ITR_TRY(itr_spectrum_request_read(options, "", &request, err));
    g_autoptr(itr_product) product = itr_product_create(&kind);
    ITR_TRY(itr_spectrum_make(result, &request, product->made, err));
    show_spectrum(product);
    *out = g_steal_pointer(&product);
    return ITR_OK;
}
