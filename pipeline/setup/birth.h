/** A new tracer's region, composition and temperature scale, which depend on no other tracer. */
#ifndef ITR_PIPELINE_SETUP_BIRTH_H
#define ITR_PIPELINE_SETUP_BIRTH_H

#include "pipeline/setup/rules.h"

/** The snapshot within the block at which a new tracer is first seen. */
int itr_birth_snapshot(const itr_block *block, size_t tracer);

/** Fill in a tracer's birth fields, other than a mass that must be derived. Sets *clipped if a
 *  mass fraction was below zero. Threads may do different tracers at once. */
itr_status itr_birth_complete(const itr_setup_rules *rules, const itr_block *block, size_t tracer,
                              bool *clipped, itr_error *err);

#endif
