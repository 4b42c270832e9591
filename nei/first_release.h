/** The states that release 0.1.0 put in checkpoints. Its back ends are named as they were, after
 *  ITR_FIRST_RELEASE. */
#ifndef ITR_NEI_FIRST_RELEASE_H
#define ITR_NEI_FIRST_RELEASE_H

#include "nei/backend.h"

typedef struct {
    size_t bytes; /* of a state; 0 if none is expected */
    size_t watch_offset, method_offset, heated_offset;
    bool own_gas, cvode;
    int16_t link[ITR_MAX_Z + 1][ITR_MAX_Z]; /* [z][q]: its place in the fast solver's state */
} itr_first_release;

/** False if there was no such back end. */
bool itr_first_release_plan(const itr_solver *solver, const char *backend, itr_first_release *plan);

/** `to` is all zeros. */
void itr_first_release_convert(const itr_solver *solver, const itr_first_release *plan,
                               const void *from, void *to);

#endif
