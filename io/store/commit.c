#include "io/store/commit.h"

#include "core/files.h"

#include <errno.h>
#include <stdio.h>

struct itr_commit {
    char *path, *draft;
    GThread *thread; /* NULL if none could be had, and the work is done */
    int cause;       /* of a failure, or 0 */
};

/* It allocates nothing, since a new arena of malloc could take the host's spare address space. */
static void *flush_and_rename(void *bytes)
{
    itr_commit *commit = bytes;
    if (!itr_file_flush(commit->draft) || rename(commit->draft, commit->path) != 0)
        commit->cause = errno;
    return NULL;
}

itr_commit *itr_commit_start(const char *path)
{
    itr_commit *commit = g_new(itr_commit, 1);
    g_autofree char *here = g_get_current_dir(); /* which the host may leave meanwhile */
    char *absolute = g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(here, path, NULL);
    *commit = (itr_commit){.path = absolute, .draft = itr_file_draft(absolute)};
    commit->thread = g_thread_try_new(NULL, flush_and_rename, commit, NULL);
    if (!commit->thread)
        flush_and_rename(commit);
    return commit;
}

itr_status itr_commit_finish(itr_commit **commit, itr_error *err)
{
    g_autofree itr_commit *self = g_steal_pointer(commit);
    if (!self)
        return ITR_OK;
    if (self->thread)
        g_thread_join(self->thread);
    errno = self->cause;
    const itr_status status = self->cause ? itr_fail_to_write(self->path, err) : ITR_OK;
    if (status != ITR_OK)
        itr_file_discard(self->path);
    g_free(self->path);
    g_free(self->draft);
    return status;
}
