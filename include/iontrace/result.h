/** A result: the final state of a run or one of its frames, in a file or in memory. Its datasets
 *  have one row for each tracer, in order of tag. docs/results.md lists them. */
#ifndef IONTRACE_RESULT_H
#define IONTRACE_RESULT_H

#include <iontrace/array.h>
#include <iontrace/error.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct itr_result itr_result;

/** Open a result file, or the final result in a directory. On failure *out is NULL. */
itr_status itr_result_open(const char *path, itr_result **out, itr_error *err);
void itr_result_close(itr_result *result);

size_t itr_result_tracers(const itr_result *result);
double itr_result_time(const itr_result *result); /* s */

/** Describe the dataset at `index` in alphabetical order, without its values. False past the last.
 *  The text lives as long as the result. */
bool itr_result_describe(const itr_result *result, int index, itr_array *dataset);

/** Copy a whole dataset, such as "ions/Fe", into `values`, as its own type and in C's order.
 *  `bytes` is the room there. */
itr_status itr_result_copy(const itr_result *result, const char *name, void *values, size_t bytes,
                           itr_error *err);

/** The text of the run's summary.json or config.ini, which the caller frees with free. NULL if the
 *  result's directory has no such file. */
char *itr_result_summary(const itr_result *result);
char *itr_result_config(const itr_result *result);

#ifdef __cplusplus
}
#endif
#endif
