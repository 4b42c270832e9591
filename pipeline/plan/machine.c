#include "pipeline/plan/machine.h"

#include "core/files.h"
#include "pipeline/output/meter.h"

#include <glib.h>
#include <math.h>
#include <omp.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

static double second_number_in(const char *path)
{
    return itr_kernel_figure(path, " ");
}

itr_cost itr_cost_now(void)
{
    double queued_s = 1e-9 * second_number_in("/proc/thread-self/schedstat"); /* for a core */
    double wall_s = omp_get_wtime();
    struct timespec cpu;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
    double cpu_s = (double)cpu.tv_sec + 1e-9 * (double)cpu.tv_nsec;
    return (itr_cost){cpu_s, wall_s - queued_s - cpu_s};
}

itr_cost itr_cost_lap(itr_cost *clock)
{
    itr_cost before = *clock;
    *clock = itr_cost_now();
    return (itr_cost){clock->cpu_s - before.cpu_s, fmax(clock->wait_s - before.wait_s, 0)};
}

double itr_resident_bytes(void)
{
    return second_number_in("/proc/self/statm") * (double)sysconf(_SC_PAGESIZE);
}

itr_node itr_this_node(void)
{
    return (itr_node){omp_get_num_procs(),
                      (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE)};
}

/* The quickest of a few tries, since others use the disk too. */
static bool time_writing(int file, size_t size, uint64_t *end, itr_cost *best)
{
    enum { TRIES = 3 };
    g_autofree char *bytes = memset(g_malloc(size), 0x55, size);
    *best = (itr_cost){INFINITY, INFINITY};
    for (int try = 0; try < TRIES; try++, *end += size) {
        itr_cost clock = itr_cost_now();
        if (!itr_file_put(file, bytes, size, *end) || fsync(file) != 0)
            return false;
        itr_cost cost = itr_cost_lap(&clock);
        *best = (itr_cost){fmin(best->cpu_s, cost.cpu_s), fmin(best->wait_s, cost.wait_s)};
    }
    return true;
}

static char *nearest_existing(const char *path)
{
    char *place = g_canonicalize_filename(path, NULL);
    while (!g_file_test(place, G_FILE_TEST_EXISTS)) {
        g_autofree char *child = place;
        place = g_path_get_dirname(child);
    }
    return place;
}

itr_status itr_disk_try(const char *path, itr_disk *disk, itr_error *err)
{
    enum { SMALL_BYTES = 1 << 12, LARGE_BYTES = 1 << 23 };
    g_autofree char *folder = nearest_existing(path);
    g_autofree char *name = g_build_filename(folder, ".iontrace-XXXXXX", NULL);
    int file = g_mkstemp(name);
    if (file < 0)
        return itr_fail_to_write(folder, err);
    unlink(name);
    struct statvfs space = {0};
    uint64_t end = 0;
    itr_cost large = {0};
    bool works = fstatvfs(file, &space) == 0 &&
                 time_writing(file, SMALL_BYTES, &end, &disk->file) &&
                 time_writing(file, LARGE_BYTES, &end, &large);
    itr_status status = works ? ITR_OK : itr_fail_to_write(folder, err);
    close(file);
    disk->free_bytes = (double)space.f_bavail * (double)space.f_frsize;
    disk->byte = (itr_cost){large.cpu_s / LARGE_BYTES,
                            fmax(large.wait_s - disk->file.wait_s, 0) / LARGE_BYTES};
    return status;
}
