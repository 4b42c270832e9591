/** From the paths that a user gives to a list of files, and what their names say of the order. */
#ifndef ITR_IO_PATHS_H
#define ITR_IO_PATHS_H

#include "core/team.h"

#include <stdbool.h>

/** Appends to `files` copies of the paths that a given one stands for. */
typedef itr_status (*itr_path_expander)(const void *context, const char *path, GPtrArray *files,
                                        itr_error *err);

/** Collective; ranks agree on the outcome. One rank looks, so that all see the same files of a
 *  directory that is still being written. Without `expand_file`, a file stands for itself. */
itr_status itr_paths_expand(char *const *given, itr_path_expander expand_directory,
                            itr_path_expander expand_file, const void *context, itr_team team,
                            GPtrArray **files, itr_error *err);

/** Whether a shell's pattern may list these two in this order, in the C locale or in one that
 *  passes over punctuation. */
bool itr_paths_are_alphabetical(const char *one, const char *next);

/** If the paths are in a shell's order, in which "10" comes before "2", put their numbers in
 *  order. */
void itr_paths_undo_alphabet(char **paths, size_t count);

/** Find the number by which each path differs from the others, or the last one in the name of a
 *  lone file. False if some path has none. */
bool itr_paths_find_numbers(char *const *paths, size_t count, int64_t *numbers);

#endif
