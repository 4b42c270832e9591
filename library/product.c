#include "library/product.h"

itr_product *itr_product_create(const itr_product_kind *kind)
{
    itr_product *product = g_new(itr_product, 1);
    *product = (itr_product){.kind = kind,
                             .made = g_malloc0(kind->bytes),
                             .arrays = g_array_new(TRUE, FALSE, sizeof(itr_array)),
                             .owned = g_ptr_array_new_with_free_func(g_free),
                             .notes = g_string_new(NULL)};
    return product;
}

void itr_product_free(itr_product *product)
{
    if (!product)
        return;
    if (product->kind->clear)
        product->kind->clear(product->made);
    g_free(product->made);
    g_array_unref(product->arrays);
    g_ptr_array_unref(product->owned);
    g_string_free(product->notes, TRUE);
    g_free(product);
}

void *itr_product_own(itr_product *product, void *allocated)
{
    g_ptr_array_add(product->owned, allocated);
    return allocated;
}

void itr_product_add(itr_product *product, itr_array array)
{
    array.name = itr_product_own(product, g_strdup(array.name));
    array.units = itr_product_own(product, g_strdup(array.units ? array.units : ""));
    array.description =
        itr_product_own(product, g_strdup(array.description ? array.description : ""));
    g_array_append_val(product->arrays, array);
}

void itr_product_add_list(itr_product *product, const char *name, const double *values,
                          size_t count, const char *units, const char *description)
{
    itr_product_add(
        product,
        (itr_array){name, ITR_FLOAT64, values, 1, {count}, units, .description = description});
}

void itr_product_add_axis(itr_product *product, const char *name, const double *edges, size_t count,
                          const char *units, const char *description)
{
    double *centres = itr_product_own(product, g_new(double, count));
    for (size_t bin = 0; bin < count; bin++)
        centres[bin] = (edges[bin] + edges[bin + 1]) / 2;
    itr_product_add_list(product, name, centres, count, units, description);
    g_autofree char *name_of_edges = g_strconcat(name, "_edges", NULL);
    itr_product_add_list(product, name_of_edges, edges, count + 1, units, description);
}

void itr_product_note(itr_product *product, const char *line)
{
    g_string_append_printf(product->notes, "%s\n", line);
}

const itr_array *itr_product_arrays(const itr_product *product)
{
    return &g_array_index(product->arrays, itr_array, 0);
}

const itr_array *itr_product_find(const itr_product *product, const char *name)
{
    for (const itr_array *each = itr_product_arrays(product); each->name; each++)
        if (g_str_equal(each->name, name))
            return each;
    return NULL;
}

const char *itr_product_notes(const itr_product *product)
{
    return product->notes->str;
}

itr_status itr_product_write(const itr_product *product, const char *path, itr_error *err)
{
    return product->kind->write ? product->kind->write(product->made, path, err)
                                : itr_misuse(err, "%s: this product has no file format", path);
}
