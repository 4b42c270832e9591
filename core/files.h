/** A file under its final name is always whole: it is written as a draft beside that name, then
 *  flushed to disk and renamed. */
#ifndef ITR_CORE_FILES_H
#define ITR_CORE_FILES_H

#include <glib.h>
#include <iontrace/error.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/** Whether a name ends in `suffix`, in any letter case. */
bool itr_file_has_suffix(const char *path, const char *suffix);

/** Whether two paths lead to one place, which need not exist yet. */
bool itr_file_is_same(const char *one, const char *other);

/** The part of a path below `root` once links are followed, which is "." for the root. NULL if it
 *  is elsewhere or absent. The root has no links in it. Free the result with g_free. */
char *itr_file_below(const char *root, const char *path);

/** From now on, this process reads no text or HDF5 file outside `root`, whatever names it. */
void itr_files_confine(const char *root);
bool itr_files_are_confined(void);

/** Fail if a file is out of bounds. Readers of users' files ask this with the descriptor that they
 *  have opened, since a link may change between a look at its path and the opening. With a
 *  descriptor of -1 it looks at the path, which only spares opening what is plainly elsewhere. */
itr_status itr_file_admit(const char *path, int descriptor, itr_error *err);

/** Open a user's file for reading. NULL if that fails, or if the file is out of bounds. */
FILE *itr_file_open(const char *path, itr_error *err);

/** A name for a file that is open, to give to a library that takes only names. If the process is
 *  confined, it leads to that very file whatever becomes of `path`. Free it with g_free. */
char *itr_file_name_of(const char *path, int descriptor);

/** A number that changes whenever a file does. */
uint64_t itr_file_stamp(const char *path);

/** Fail, with errno as the cause. */
itr_status itr_fail_to_write(const char *path, itr_error *err);

/** Make a directory and its parents, unless they are there. */
itr_status itr_directory_make(const char *path, itr_error *err);

/** The names in a folder whose start matches a regular expression, in no order. */
GPtrArray *itr_directory_list(const char *folder, const char *pattern);

/** The draft's name, which is the same on every rank. Free it with g_free. */
char *itr_file_draft(const char *path);

/** Put what this node has written of a closed file on the disk, or return false with errno set.
 *  Every rank that wrote to a draft must do so before one of them commits it. */
bool itr_file_flush(const char *path);

/** From now on, give this process's drafts names of their own. Several tasks of a launcher may then
 *  write one file at once, and it is whole whichever comes last. */
void itr_files_draft_as_task(int task);

/** Give the closed draft of `path` its final name. On failure the draft is removed. */
itr_status itr_file_commit(const char *path, itr_error *err);

/** Remove the draft of `path`, if there is one. */
void itr_file_discard(const char *path);

/** Write all the bytes at an offset in an open file, or return false with errno set. */
bool itr_file_put(int descriptor, const void *bytes, size_t size, uint64_t offset);

/** Read so many bytes in the same way. A file that ends first gives ENODATA. */
bool itr_file_get(int descriptor, void *bytes, size_t size, uint64_t offset);

/** Commit the closed draft if `status` is success, and otherwise remove it and give `status`. */
itr_status itr_file_finish(const char *path, itr_status status, itr_error *err);

/** Write and commit a file. */
itr_status itr_file_write(const char *path, const void *bytes, size_t size, itr_error *err);
itr_status itr_file_write_text(const char *path, const char *text, itr_error *err);

/** Read a text file as UTF-8, without its byte order mark. Free *text with g_free. A file longer
 *  than `most_bytes` is refused. */
itr_status itr_file_read_text(const char *path, size_t most_bytes, char **text, itr_error *err);

#endif
