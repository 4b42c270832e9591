#include "control/status_writer.h"

#include "control/inbox.h"
#include "core/files.h"

#include <errno.h>
#include <math.h>
#include <stdatomic.h>

enum { LOOK_US = 200000, LOOKS_PER_WRITE = 5 };

struct itr_status_writer {
    char *directory;
    GThread *thread;
    atomic_bool mail;
    GMutex writing; /* is taken before `lock` */

    GMutex lock; /* of all below */
    GCond wake;
    itr_run_status *status;
    GString *points; /* not yet written */
    bool changed, ending;
    int64_t written_at;
    int64_t paced_since; /* or 0; pauses do not count toward the pace */
    double progress_then;
};

void itr_status_writer_lock(itr_status_writer *writer)
{
    if (writer)
        g_mutex_lock(&writer->lock);
}

void itr_status_writer_unlock(itr_status_writer *writer)
{
    if (!writer)
        return;
    writer->changed = true;
    if (writer->status->state != ITR_RUN_RUNNING)
        writer->paced_since = 0;
    g_mutex_unlock(&writer->lock);
}

/* A status is not worth waiting for the disk. */
static void replace_status(const char *directory, const char *text)
{
    g_autofree char *path = itr_live_path(directory, ITR_STATUS_FILE);
    g_autofree char *draft = itr_file_draft(path);
    if (!g_file_set_contents_full(draft, text, -1, G_FILE_SET_CONTENTS_NONE, 0666, NULL) ||
        rename(draft, path) != 0)
        itr_file_discard(path);
}

void itr_status_writer_flush(itr_status_writer *writer)
{
    if (!writer)
        return;
    g_mutex_lock(&writer->writing);
    g_mutex_lock(&writer->lock);
    g_autofree char *status = itr_run_status_to_ini(writer->status);
    g_autofree char *points = g_strdup(writer->points->str);
    writer->changed = false;
    writer->written_at = g_get_monotonic_time();
    g_mutex_unlock(&writer->lock);

    itr_error ignored;
    if (*points && itr_curves_append(writer->directory, points, &ignored) == ITR_OK) {
        g_mutex_lock(&writer->lock);
        g_string_erase(writer->points, 0, (gssize)strlen(points));
        g_mutex_unlock(&writer->lock);
    }
    replace_status(writer->directory, status);
    g_mutex_unlock(&writer->writing);
}

/* Wait for the next look at the inbox. False if there is to be none. */
static bool rest(itr_status_writer *writer, bool *must_write)
{
    g_mutex_lock(&writer->lock);
    int64_t until = g_get_monotonic_time() + LOOK_US;
    while (!writer->ending && g_cond_wait_until(&writer->wake, &writer->lock, until))
        ;
    *must_write = until - writer->written_at >=
                  (writer->changed ? LOOKS_PER_WRITE * LOOK_US : ITR_HEARTBEAT_S * G_USEC_PER_SEC);
    bool goes_on = !writer->ending;
    g_mutex_unlock(&writer->lock);
    return goes_on;
}

static void *keep_watch(void *bytes)
{
    itr_status_writer *writer = bytes;
    for (bool must_write; rest(writer, &must_write);) {
        g_autofree char *ticket = itr_inbox_next(writer->directory);
        if (ticket)
            writer->mail = true;
        if (must_write)
            itr_status_writer_flush(writer);
    }
    return NULL;
}

itr_status_writer *itr_status_writer_start(const char *directory, itr_run_status *status)
{
    g_autofree char *folder = itr_live_path(directory, NULL);
    if (g_mkdir_with_parents(folder, 0777) != 0) {
        g_printerr("iontrace: warning: %s: %s, so the run cannot be watched or steered\n", folder,
                   g_strerror(errno));
        return NULL;
    }
    itr_error err;
    if (itr_inbox_open(directory, &err) != ITR_OK)
        g_printerr("iontrace: warning: %s; the run cannot be steered\n", err.message);
    itr_status_writer *writer = g_new0(itr_status_writer, 1);
    writer->directory = g_canonicalize_filename(directory, NULL);
    writer->status = status;
    status->directory = itr_run_status_keep(status, writer->directory);
    writer->points = g_string_new(NULL);
    g_mutex_init(&writer->writing);
    g_mutex_init(&writer->lock);
    g_cond_init(&writer->wake);
    itr_status_writer_flush(writer);
    writer->thread = g_thread_new("iontrace-status", keep_watch, writer);
    return writer;
}

void itr_status_writer_free(itr_status_writer *writer)
{
    if (!writer)
        return;
    g_mutex_lock(&writer->lock);
    writer->ending = true;
    g_cond_signal(&writer->wake);
    g_mutex_unlock(&writer->lock);
    g_thread_join(writer->thread);
    itr_status_writer_flush(writer);
    g_mutex_clear(&writer->writing);
    g_mutex_clear(&writer->lock);
    g_cond_clear(&writer->wake);
    g_string_free(writer->points, TRUE);
    g_free(writer->directory);
    g_free(writer);
}

void itr_status_writer_advance(itr_status_writer *writer, int64_t step, double time_s,
                               double progress)
{
    if (!writer)
        return;
    int64_t now = g_get_monotonic_time();
    itr_status_writer_lock(writer);
    if (!writer->paced_since || !(progress >= writer->progress_then)) {
        writer->paced_since = now;
        writer->progress_then = progress;
    }
    double gained = progress - writer->progress_then;
    double seconds = (double)(now - writer->paced_since) / G_USEC_PER_SEC;
    itr_run_status *status = writer->status;
    status->time_step =
        step > status->step ? (time_s - status->time) / (double)(step - status->step) : NAN;
    status->step = step;
    status->time = time_s;
    status->progress = progress;
    status->seconds_left = gained > 0 ? seconds * (1 - progress) / gained : NAN;
    itr_status_writer_unlock(writer);
}

void itr_status_writer_book(itr_status_writer *writer, const double seconds[ITR_STAGES])
{
    itr_status_writer_lock(writer);
    if (writer)
        memcpy(writer->status->seconds, seconds, sizeof writer->status->seconds);
    itr_status_writer_unlock(writer);
}

void itr_status_writer_note(itr_status_writer *writer, char *const *notes)
{
    if (!writer)
        return;
    itr_status_writer_lock(writer);
    g_ptr_array_set_size(writer->status->notes, 0);
    for (; *notes; notes++)
        g_ptr_array_add(writer->status->notes, itr_run_status_keep(writer->status, *notes));
    itr_status_writer_unlock(writer);
}

void itr_status_writer_plot(itr_status_writer *writer, const char *name, itr_curve_point point)
{
    if (!writer)
        return;
    itr_status_writer_lock(writer);
    itr_curves_format(writer->points, name, point);
    itr_status_writer_unlock(writer);
}

bool itr_status_writer_has_mail(const itr_status_writer *writer)
{
    return writer && writer->mail;
}

char *itr_status_writer_take_mail(itr_status_writer *writer)
{
    if (!writer)
        return NULL;
    writer->mail = false;
    return itr_inbox_next(writer->directory);
}
