/** The linear systems of CVODE's Newton iteration. Each link depends on its two neighbours, and on
 *  the others only through the degree of ionization and phi. So the matrix is tridiagonal but for
 *  two columns, and is solved as such. Leaving those out would make the iteration diverge where
 *  collisions are quick. It only steers the iteration, so an added process need not be in it. */
#ifndef ITR_NEI_REFERENCE_NEWTON_H
#define ITR_NEI_REFERENCE_NEWTON_H

#include "nei/reference/equations.h"

/** Vectors hold the links, and then phi. */
typedef struct {
    int links;
    double lower[ITR_MAX_LINKS], per_pivot[ITR_MAX_LINKS], upper[ITR_MAX_LINKS];
    double donors[ITR_MAX_LINKS]; /* d degree / d above */
    double by_degree[ITR_MAX_LINKS + 1], by_phi[ITR_MAX_LINKS + 1];
} itr_newton;

/** Factor 1 - step * Jacobian, for a step in s. A phi below `small_phi` does not change T_e. */
void itr_newton_factor(itr_newton *newton, itr_equations *equations, const itr_flow *flow,
                       itr_unknowns now, double small_phi, double step);

/** In place. */
void itr_newton_solve(const itr_newton *newton, double *vector);

#endif
