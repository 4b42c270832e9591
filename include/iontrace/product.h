/** What is made of a result, such as a map or a spectrum: named arrays with their units, and notes.
 *  A product does not need the result any more once it is made. */
#ifndef IONTRACE_PRODUCT_H
#define IONTRACE_PRODUCT_H

#include <iontrace/configure.h>
#include <iontrace/result.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct itr_product itr_product;

void itr_product_free(itr_product *product);

/** Its arrays, in C's order, and then one whose name is NULL. They live as long as the product. */
const itr_array *itr_product_arrays(const itr_product *product);

/** The array of this name, or NULL. */
const itr_array *itr_product_find(const itr_product *product, const char *name);

/** Lines that say what it holds and what it lacks. */
const char *itr_product_notes(const itr_product *product);

/** Write the file that the command would, in the format that `path` ends in. This replaces any old
 *  file. */
itr_status itr_product_write(const itr_product *product, const char *path, itr_error *err);

/** Set an option of a product by its name on the command line, such as "project" or "log-bins".
 *  `_` may stand for `-`, and a flag is "yes" or "no". A NULL value leaves the option as it is.
 *  The message about a bad value does not repeat the name. */
itr_status itr_option_set(itr_settings *options, const char *name, const char *value,
                          itr_error *err);

/** Any quantity that a map can show, such as "em/Fe" or "band/0.5-2", as the array "data" with a
 *  value for each tracer. On failure *out is NULL. */
itr_status itr_result_quantity(const itr_result *result, const char *name, itr_product **out,
                               itr_error *err);

#ifdef __cplusplus
}
#endif
#endif
