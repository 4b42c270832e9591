#include "analysis/map/map.h"
#include "analysis/map/distribution.h"
#include "library/product.h"

#include <iontrace/map.h>

static void clear(void *image)
{
    itr_image_clear(image);
}

static itr_status write_file(const void *image, const char *path, itr_error *err)
{
    return itr_image_write(image, path, err);
}

static const itr_product_kind IMAGE = {sizeof(itr_image), clear, write_file};

static void add_axis(itr_product *product, const char *name, itr_image_axis axis, const char *units)
{
    double *edges = itr_product_own(product, g_new(double, axis.pixels + 1));
    for (int edge = 0; edge <= axis.pixels; edge++)
        edges[edge] = axis.lower + itr_axis_step(axis) * edge;
    itr_product_add_axis(product, name, edges, (size_t)axis.pixels, units, axis.name);
}

static void show_image(itr_product *product, const char *axis_units)
{
    const itr_image *image = product->made;
    itr_product_add(product, (itr_array){"data",
                                         ITR_FLOAT64,
                                         image->value,
                                         image->axes,
                                         {(size_t)image->axis[image->axes - 1].pixels,
                                          (size_t)image->axis[0].pixels},
                                         image->units,
                                         .description = image->label});
    for (int a = 0; a < image->axes; a++)
        add_axis(product, a == 0 ? "x" : "y", image->axis[a], axis_units);
    for (char **note = image->notes; note && *note; note++)
        itr_product_note(product, *note);
}

itr_settings *itr_map_options_create(void)
{
    return itr_options_create(itr_map_options);
}

itr_status itr_result_map(const itr_result *result, const itr_settings *options, itr_product **out,
                          itr_error *err)
{
    *out = NULL;
    itr_map_request request;
    ITR_TRY(itr_map_request_read(options, "", &request, err));
    g_autoptr(itr_product) product = itr_product_create(&IMAGE);
    ITR_TRY(itr_map_make(result, &request, product->made, NULL, err));
    show_image(product, request.over_mass ? "Msun" : "cm");
    *out = g_steal_pointer(&product);
    return ITR_OK;
}

itr_settings *itr_distribution_options_create(void)
{
    return itr_options_create(itr_distribution_options);
}

itr_status itr_result_distribution(const itr_result *result, const itr_settings *options,
                                   itr_product **out, itr_error *err)
{
    *out = NULL;
    g_autoptr(itr_product) product = itr_product_create(&IMAGE);
    g_autofree char *remark = NULL;
    ITR_TRY(itr_distribution_of_options(result, options, product->made, &remark, err));
    show_image(product, "");
    if (remark)
        itr_product_note(product, remark);
    *out = g_steal_pointer(&product);
    return ITR_OK;
}
