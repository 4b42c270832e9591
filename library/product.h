/** Making a product: the public view of what analysis/ has computed. */
#ifndef ITR_LIBRARY_PRODUCT_H
#define ITR_LIBRARY_PRODUCT_H

#include <glib.h>
#include <iontrace/product.h>

/** What to do with the structure behind a product. */
typedef struct {
    size_t bytes;
    void (*clear)(void *made);                                               /* or NULL */
    itr_status (*write)(const void *made, const char *path, itr_error *err); /* or NULL */
} itr_product_kind;

struct itr_product {
    const itr_product_kind *kind;
    void *made; /* zeroed at first */
    GArray *arrays;
    GPtrArray *owned; /* text and values that `made` does not hold */
    GString *notes;
};

itr_product *itr_product_create(const itr_product_kind *kind);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(itr_product, itr_product_free)

/** Add an array. Its text is copied, and its values are borrowed. */
void itr_product_add(itr_product *product, itr_array array);

/** The same for a list of doubles. */
void itr_product_add_list(itr_product *product, const char *name, const double *values,
                          size_t count, const char *units, const char *description);

/** Add the centres of `count` bins as `name`, and their edges as `name`_edges. It borrows those. */
void itr_product_add_axis(itr_product *product, const char *name, const double *edges, size_t count,
                          const char *units, const char *description);

/** Free this with the product, and give it back. */
void *itr_product_own(itr_product *product, void *allocated);

void itr_product_note(itr_product *product, const char *line);

#endif
