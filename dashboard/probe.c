#include "dashboard/probe.h"

#include "core/files.h"
#include "io/hdf5.h"

#include <math.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_SECONDS_A_FILE = 10 };

typedef struct {
    size_t begun;
    double time[];
} findings;

/* No link in a file is followed, so itr_h5_open's look at every dataset is spared. */
static double time_of(const char *path)
{
    itr_h5_silence();
    g_auto(itr_h5) access = itr_h5_access();
    g_auto(itr_h5) file = H5Fopen(path, H5F_ACC_RDONLY, access);
    double time;
    return file >= 0 && itr_file_admit(path, itr_h5_descriptor(file), &(itr_error){0}) == ITR_OK &&
                   itr_h5_has(file, "tag") && itr_h5_get_numbers(file, "time", 1, &time)
               ? time
               : NAN;
}

/* One child goes through the files, and if it dies the next goes on behind the culprit. */
double *itr_probe_times(const GPtrArray *paths)
{
    size_t bytes = sizeof(findings) + paths->len * sizeof(double);
    findings *shared = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    while (shared != MAP_FAILED && shared->begun < paths->len) {
        pid_t child = fork();
        while (child == 0 && shared->begun < paths->len) {
            size_t p = shared->begun++;
            shared->time[p] = NAN;
            alarm(MOST_SECONDS_A_FILE);
            shared->time[p] = time_of(paths->pdata[p]);
        }
        if (child <= 0)
            _exit(child == 0 ? ITR_OK : ITR_FAILED);
        waitpid(child, NULL, 0);
    }
    if (shared == MAP_FAILED)
        _exit(ITR_FAILED);
    double *times = g_memdup2(shared->time, paths->len * sizeof(double));
    munmap(shared, bytes);
    return times;
}
