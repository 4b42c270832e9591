/** Runs record absolute paths, which no longer hold once their folders are copied or moved. */
#ifndef ITR_DASHBOARD_ORIGINS_H
#define ITR_DASHBOARD_ORIGINS_H

typedef struct {
    const char *root;   /* the served directory */
    const char *folder; /* of the run, within it */
    const char *ran_in; /* the folder's path when it ran, or "" if the run does not say */
} itr_whereabouts;

/** Where what a run has recorded at `path` lies now: in the served directory if it was copied there
 *  with the run, and otherwise at `path`. Free it with g_free. */
char *itr_origin_find(const itr_whereabouts *run, const char *path);

#endif
