/** The requests under /api/. A new one is a function and a line in the table of answers.c. */
#ifndef ITR_DASHBOARD_ANSWERS_H
#define ITR_DASHBOARD_ANSWERS_H

#include "dashboard/json.h"

/** Fills an empty object. Runs in a worker. */
typedef itr_status itr_answer(const itr_http_request *http, json_t *answer, itr_error *err);

typedef struct {
    const char *name;
    itr_answer *answer; /* or NULL for an empty one, which the server gives itself */
    unsigned most_seconds;
    bool heavy;   /* only a few such run at once */
    bool kept;    /* the answer holds as long as the frames that it names are unchanged */
    bool changes; /* a run, and so takes a POST */
} itr_route;

/** NULL if there is none. */
const itr_route *itr_route_find(const char *name);

itr_answer itr_answer_runs, itr_answer_pictures, itr_answer_options, itr_answer_totals,
    itr_answer_run, itr_answer_frame, itr_answer_map, itr_answer_tracer, itr_answer_matrix,
    itr_answer_health, itr_answer_curves, itr_answer_track, itr_answer_spectrum,
    itr_answer_steering, itr_answer_steer;

#endif
