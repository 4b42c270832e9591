/* The lock is on a regular file, since NFS keeps a directory's lock within one node. Other file
 * systems have no locks, or again only local ones. So the file also names its owner's node, and the
 * owner keeps touching it: a run that cannot trust the lock watches for that. */
#include "core/lock.h"

#include "core/files.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TOUCH_US = 1000000, WATCH_US = 10 * TOUCH_US, LOOK_US = TOUCH_US / 10, NAME_BYTES = 256 };

struct itr_lock {
    char *path;
    int descriptor;
    GThread *toucher;
    GAsyncQueue *released; /* gets one item */
};

static void *keep_touching(void *bytes)
{
    const itr_lock *lock = bytes;
    while (!g_async_queue_timeout_pop(lock->released, TOUCH_US))
        futimens(lock->descriptor, NULL);
    return NULL;
}

/* Opening makes an NFS client ask the server, where stat may answer from its cache. */
static struct stat look_at(const char *path)
{
    struct stat found = {0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        fstat(descriptor, &found);
        close(descriptor);
    }
    return found;
}

/* Only a change counts, since the nodes' clocks may differ. */
static bool is_touched(const char *path)
{
    const struct timespec first = look_at(path).st_mtim;
    for (int waited = 0; waited < WATCH_US; waited += LOOK_US) {
        g_usleep(LOOK_US);
        struct timespec now = look_at(path).st_mtim;
        if (now.tv_sec != first.tv_sec || now.tv_nsec != first.tv_nsec)
            return true;
    }
    return false;
}

static bool is_taken(const itr_lock *lock)
{
    bool locked = flock(lock->descriptor, LOCK_EX | LOCK_NB) == 0;
    if (!locked && errno == EWOULDBLOCK)
        return true;
    char owner[NAME_BYTES] = "";
    if (pread(lock->descriptor, owner, sizeof owner - 1, 0) <= 0)
        return false;
    return !(locked && g_str_equal(owner, g_get_host_name())) && is_touched(lock->path);
}

/* An owner removes the file as it ends, perhaps just after this run has opened it. */
static bool is_still_there(const itr_lock *lock)
{
    struct stat held, named;
    return fstat(lock->descriptor, &held) == 0 && stat(lock->path, &named) == 0 &&
           held.st_ino == named.st_ino;
}

static itr_status acquire(itr_lock *lock, const char *directory, itr_error *err)
{
    do {
        if (lock->descriptor >= 0)
            close(lock->descriptor);
        ITR_TRY(itr_directory_make(directory, err));
        lock->descriptor = open(lock->path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        if (lock->descriptor < 0)
            return itr_fail_to_write(directory, err);
        if (is_taken(lock))
            return itr_fail(err, "%s: another run is writing there", directory);
    } while (!is_still_there(lock));
    /* On a full disk the name is lost, and the run's own files report that. */
    if (itr_file_put(lock->descriptor, g_get_host_name(), strlen(g_get_host_name()) + 1, 0))
        fsync(lock->descriptor);
    lock->released = g_async_queue_new();
    lock->toucher = g_thread_new("lock", keep_touching, lock);
    return ITR_OK;
}

itr_status itr_lock_take(const char *directory, itr_lock **out, itr_error *err)
{
    *out = g_new(itr_lock, 1);
    **out =
        (itr_lock){.path = g_build_filename(directory, ".iontrace.lock", NULL), .descriptor = -1};
    itr_status status = acquire(*out, directory, err);
    if (status != ITR_OK)
        g_clear_pointer(out, itr_lock_release);
    return status;
}

void itr_lock_release(itr_lock *lock)
{
    if (!lock)
        return;
    if (lock->toucher) {
        g_async_queue_push(lock->released, lock);
        g_thread_join(lock->toucher);
        g_async_queue_unref(lock->released);
        unlink(lock->path);
    }
    if (lock->descriptor >= 0)
        close(lock->descriptor);
    g_free(lock->path);
    g_free(lock);
}
