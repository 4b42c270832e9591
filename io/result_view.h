/** A result's ions and temperatures by tag. The file is mapped into memory, so each rank touches
 *  only its own tracers' rows, and any thread may look them up. Nothing here is collective. */
#ifndef ITR_IO_RESULT_VIEW_H
#define ITR_IO_RESULT_VIEW_H

#include <iontrace/elements.h>
#include <stdbool.h>

typedef struct itr_result_view itr_result_view;

/** *out is to be closed even after a failure. */
itr_status itr_result_view_open(const char *path, itr_result_view **out, itr_error *err);
void itr_result_view_close(itr_result_view *view);

itr_element_set itr_result_view_elements(const itr_result_view *view);

/** False if it lacks the tag. */
bool itr_result_view_find(const itr_result_view *view, int64_t tag, size_t *row);

/** Set fraction[z][charge] for some of its elements. */
void itr_result_view_ions(const itr_result_view *view, size_t row, itr_element_set elements,
                          double (*fraction)[ITR_MAX_Z + 1]);

/** NaN stands for what the result lacks. */
typedef struct {
    double gas, electrons, ions[ITR_MAX_Z + 1]; /* K */
    double shock_heat;
} itr_result_temperatures;

itr_result_temperatures itr_result_view_temperatures(const itr_result_view *view, size_t row);

#endif
