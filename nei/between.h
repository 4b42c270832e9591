/** What happens between two samples with `input.between = shocks`: gas coasts, so that its size is
 *  linear in time, and a shock is a jump. docs/equations.md has the rules. */
#ifndef ITR_NEI_BETWEEN_H
#define ITR_NEI_BETWEEN_H

#include "nei/backend.h"
#include "nei/bounds.h"

/* An expansion is cut into pieces in which ln(size) grows by no more than this, unless ln T changes
 * by less. In each, ln T is then linear in the exposure to about 1e-3. */
#define ITR_PIECE_SWELLING 0.05f

enum { ITR_MAX_COASTING_PIECES = 256, ITR_MAX_PIECES = ITR_MAX_COASTING_PIECES + 2 };

/** Consecutive intervals. Their temperatures are not yet within the solver's limits. */
typedef struct {
    int count;
    itr_interval piece[ITR_MAX_PIECES];
} itr_pieces;

/** The mean density of coasting gas over its first, when its size grows by the factor `swelling`.
 */
static inline float itr_coasting_mean(float swelling)
{
    return (1 + swelling) / (2 * swelling * swelling);
}

/** Positive if an interval is to be cut. */
static inline float itr_need_of_pieces(float log_swelling, float log_warming)
{
    return smaller(log_swelling, larger(log_warming, -log_warming)) - ITR_PIECE_SWELLING;
}

/** Append an interval in which T is a power of the density, as in adiabatic or isothermal gas. */
void itr_pieces_coast(itr_pieces *pieces, itr_point from, itr_interval whole, float log_swelling);

#endif
