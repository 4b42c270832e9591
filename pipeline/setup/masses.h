/** The masses of the first tracers: the tracers of the first snapshot that has any. */
#ifndef ITR_PIPELINE_SETUP_MASSES_H
#define ITR_PIPELINE_SETUP_MASSES_H

#include "pipeline/setup/rules.h"

typedef struct {
    const itr_block *block;
    int snapshot; /* within the block */
    itr_team team;
    int threads;
} itr_first_tracers;

/** Collective; ranks agree on the outcome. Derive the masses and share out the stated totals, and
 *  refuse an empty region. If volumes were found, *seeding says how the first tracers were seeded.
 */
itr_status itr_masses_settle(const itr_setup_rules *rules, const itr_first_tracers *first_tracers,
                             const char **seeding, itr_error *err);

#endif
