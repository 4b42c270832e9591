#include "dashboard/answers.h"

enum { BRIEF_S = 60, LONG_S = 600 };

static const itr_route routes[] = {
    {.name = "ping"},
    {"runs", itr_answer_runs, .most_seconds = BRIEF_S},
    {"options", itr_answer_options, BRIEF_S, .kept = true},
    {"run", itr_answer_run, .most_seconds = BRIEF_S},
    {"frame", itr_answer_frame, BRIEF_S, .kept = true},
    {"map", itr_answer_map, LONG_S, .heavy = true, .kept = true},
    {"tracer", itr_answer_tracer, BRIEF_S, .heavy = true, .kept = true},
    {"matrix", itr_answer_matrix, BRIEF_S, .heavy = true, .kept = true},
    {"health", itr_answer_health, LONG_S, .heavy = true, .kept = true},
    {"curves", itr_answer_curves, .most_seconds = BRIEF_S},
    {"track", itr_answer_track, LONG_S, .heavy = true, .kept = true},
    {"spectrum", itr_answer_spectrum, LONG_S, .heavy = true, .kept = true},
    {"totals", itr_answer_totals, LONG_S, .heavy = true, .kept = true},
    {"steering", itr_answer_steering, .most_seconds = BRIEF_S},
    {"pictures", itr_answer_pictures, .most_seconds = BRIEF_S},
    {"steer", itr_answer_steer, BRIEF_S, .changes = true},
};

const itr_route *itr_route_find(const char *name)
{
    for (size_t r = 0; r < G_N_ELEMENTS(routes); r++)
        if (g_str_equal(routes[r].name, name))
            return &routes[r];
    return NULL;
}
