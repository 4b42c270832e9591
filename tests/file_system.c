/** Preloaded, this imitates the locks of a cluster's file system. With LOCKS=local each lock
 *  succeeds, as on two nodes that do not share them. With LOCKS=nfs only those on directories do.
 *  Otherwise LOCKS is the errno with which all fail. NODE, if set, is the machine's name. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for syscall */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

int flock(int fd, int operation)
{
    const char *locks = getenv("LOCKS");
    struct stat found;
    if (!locks || fstat(fd, &found) != 0)
        abort();
    if (strcmp(locks, "nfs") == 0)
        return S_ISDIR(found.st_mode) ? 0 : (int)syscall(SYS_flock, fd, operation);
    errno = (int)strtol(locks, NULL, 10);
    return strcmp(locks, "local") == 0 ? 0 : -1;
}

const char *g_get_host_name(void);
const char *g_get_host_name(void)
{
    return getenv("NODE") ? getenv("NODE") : "node";
}
