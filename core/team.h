/** What ranks do together. Blocking MPI calls spin, and take tens of milliseconds each when there
 *  are more ranks than cores, so all communication is nonblocking and ends in itr_team_wait. */
#ifndef ITR_CORE_TEAM_H
#define ITR_CORE_TEAM_H

#include <glib.h>
#include <iontrace/error.h>
#include <mpi.h>
#include <stdint.h>

typedef struct {
    MPI_Comm comm;
    int rank, size;
} itr_team;

itr_team itr_team_of(MPI_Comm comm);

/** This process alone. No call below uses MPI for one rank, so MPI need not have been started. */
#define ITR_TEAM_OF_ONE ((itr_team){.comm = MPI_COMM_SELF, .size = 1})

/** Complete a request, leaving the core to others while it takes long. */
void itr_team_wait(MPI_Request *request);

/** Collective. If any rank failed, all get the status and message of the lowest that did. */
itr_status itr_team_agree(itr_team team, itr_status status, itr_error *err);

/** Collective, in place. */
void itr_team_reduce(itr_team team, void *values, int count, MPI_Datatype type, MPI_Op operation);

/** Collective, in place: the sums over the ranks before this one. */
void itr_team_sum_before(itr_team team, int64_t *values, int count);

/** Collective: each rank's value, by rank. The caller frees them with g_free. */
double *itr_team_collect(itr_team team, double value);

/** Collective: all ranks' bytes, in order of rank, which must be less than 2 GiB. */
GByteArray *itr_team_gather(itr_team team, const GByteArray *mine);

/** Collective: the same for an array of strings. The result owns its own. */
GPtrArray *itr_team_gather_texts(itr_team team, const GPtrArray *mine);

/** Collective: copy the first rank's bytes to all. */
void itr_team_broadcast(itr_team team, void *bytes, size_t size);

#endif
