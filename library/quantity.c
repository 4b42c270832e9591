#include "analysis/view/lookup.h"
#include "library/product.h"

static void clear(void *quantity)
{
    itr_quantity_clear(quantity);
}

itr_status itr_result_quantity(const itr_result *result, const char *name, itr_product **out,
                               itr_error *err)
{
    static const itr_product_kind kind = {sizeof(itr_quantity), clear, NULL};
    *out = NULL;
    g_autoptr(itr_product) product = itr_product_create(&kind);
    itr_quantity *quantity = product->made;
    ITR_TRY(itr_quantity_read(result, name, quantity, err));
    itr_product_add_list(product, "data", quantity->value, result->tracers, quantity->units,
                         quantity->label);
    *out = g_steal_pointer(&product);
    return ITR_OK;
}
