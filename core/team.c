#include "core/team.h"

#include <assert.h>
#include <limits.h>
#include <sched.h>
#include <string.h>
#include <time.h>

itr_team itr_team_of(MPI_Comm comm)
{
    if (comm == MPI_COMM_SELF)
        return ITR_TEAM_OF_ONE;
    itr_team team = {.comm = comm};
    MPI_Comm_rank(comm, &team.rank);
    MPI_Comm_size(comm, &team.size);
    return team;
}

void itr_team_wait(MPI_Request *request)
{
    enum { YIELDS_BEFORE_SLEEP = 200 };
    const struct timespec nap = {.tv_nsec = 50000};
    for (long tries = 0; *request != MPI_REQUEST_NULL; tries++) {
        int done = 0;
        MPI_Test(request, &done, MPI_STATUS_IGNORE);
        if (done)
            return;
        if (tries < YIELDS_BEFORE_SLEEP)
            sched_yield();
        else
            nanosleep(&nap, NULL);
    }
}

void itr_team_reduce(itr_team team, void *values, int count, MPI_Datatype type, MPI_Op operation)
{
    if (team.size == 1)
        return;
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, values, count, type, operation, team.comm, &request);
    itr_team_wait(&request);
}

void itr_team_sum_before(itr_team team, int64_t *values, int count)
{
    if (count == 0)
        return;
    MPI_Request request = MPI_REQUEST_NULL;
    if (team.size > 1)
        MPI_Iexscan(MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_SUM, team.comm, &request);
    itr_team_wait(&request);
    if (team.rank == 0)
        memset(values, 0, (size_t)count * sizeof *values);
}

double *itr_team_collect(itr_team team, double value)
{
    double *all = g_new0(double, team.size);
    all[team.rank] = value;
    itr_team_reduce(team, all, team.size, MPI_DOUBLE, MPI_SUM);
    return all;
}

GByteArray *itr_team_gather(itr_team team, const GByteArray *mine)
{
    if (team.size == 1)
        return g_byte_array_append(g_byte_array_new(), mine->data, mine->len);
    g_autofree int *sizes = g_new0(int, team.size), *starts = g_new0(int, team.size + 1);
    sizes[team.rank] = (int)mine->len;
    itr_team_reduce(team, sizes, team.size, MPI_INT, MPI_SUM);
    for (int rank = 0; rank < team.size; rank++)
        starts[rank + 1] = starts[rank] + sizes[rank];
    GByteArray *all = g_byte_array_set_size(g_byte_array_new(), (guint)starts[team.size]);
    MPI_Request request = MPI_REQUEST_NULL;
    if (all->len > 0)
        MPI_Iallgatherv(mine->data, (int)mine->len, MPI_BYTE, all->data, sizes, starts, MPI_BYTE,
                        team.comm, &request);
    itr_team_wait(&request);
    return all;
}

GPtrArray *itr_team_gather_texts(itr_team team, const GPtrArray *mine)
{
    g_autoptr(GByteArray) joined = g_byte_array_new();
    for (guint i = 0; i < mine->len; i++)
        g_byte_array_append(joined, mine->pdata[i], (guint)strlen(mine->pdata[i]) + 1);
    g_autoptr(GByteArray) all = itr_team_gather(team, joined);
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    for (size_t at = 0; at < all->len; at += strlen((char *)all->data + at) + 1)
        g_ptr_array_add(texts, g_strdup((char *)all->data + at));
    return texts;
}

static void broadcast_from(itr_team team, int root, void *bytes, size_t size)
{
    if (team.size == 1)
        return;
    assert(size <= INT_MAX);
    MPI_Request request;
    MPI_Ibcast(bytes, (int)size, MPI_BYTE, root, team.comm, &request);
    itr_team_wait(&request);
}

void itr_team_broadcast(itr_team team, void *bytes, size_t size)
{
    broadcast_from(team, 0, bytes, size);
}

itr_status itr_team_agree(itr_team team, itr_status status, itr_error *err)
{
    int first_failed = status == ITR_OK ? team.size : team.rank;
    itr_team_reduce(team, &first_failed, 1, MPI_INT, MPI_MIN);
    if (first_failed == team.size)
        return ITR_OK;
    broadcast_from(team, first_failed, &status, sizeof status);
    broadcast_from(team, first_failed, err, sizeof *err);
    return status;
}
