/** The stage's own state, which its summary reads. */
#ifndef ITR_PIPELINE_SETUP_STAGE_H
#define ITR_PIPELINE_SETUP_STAGE_H

#include "mapper/scatter.h"
#include "pipeline/setup/rules.h"

struct itr_tracer_setup {
    itr_setup_rules rules;
    itr_team team;
    int threads;
    bool has_first_tracers, rescales;
    bool composition_is_unused; /* since the reducers have their own */
    const char *seeding;        /* NULL unless this run has found volumes */
    int64_t clipped;            /* this rank's tracers that had a mass fraction below zero */
    bool owned[ITR_BUCKETS];    /* now or before; the table has only their rows */
};

#endif
