/** A run on several ranks. */
#ifndef IONTRACE_RUN_MPI_H
#define IONTRACE_RUN_MPI_H

#include <iontrace/run.h>
#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Collective; ranks agree on the outcome. They all give the same request, which needs `out`. Only
 *  the first rank's report, if not NULL, gets the whole summary. The caller starts and ends MPI,
 *  and leaves `comm` alone meanwhile. Threads are used if MPI gave MPI_THREAD_FUNNELED or more. */
itr_status itr_run_mpi(const itr_run_request *request, MPI_Comm comm, itr_report *report,
                       itr_error *err);

#ifdef __cplusplus
}
#endif
#endif
