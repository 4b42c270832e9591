/** The fitted constants of the error estimate. docs/solver.md derives each term, and `solver-screen
 *  --calibrate` finds the factors. Larger values are safer, but for the last three. */
#ifndef ITR_NEI_FAST_MARGINS_H
#define ITR_NEI_FAST_MARGINS_H

/* clang-format off */
#define ITR_MARGINS(each)                                                                          \
    each(truncation, 7)   /* on Radau's own error for a decay */                                   \
    each(pace, 0.7)       /* of the e-folds by which a link's rates change in a step */            \
    each(blind, 0.003)    /* of the miss that those changes could cause and it may not show */     \
    each(unseen, 0.04)    /* of the square of the steepest rate's e-folds, added to the pace */    \
    each(ripple, 2.5)     /* on the first-order effect of a window's misfit */                     \
    each(bias, 0.8)       /* on its second-order effect */                                         \
    each(mismatch, 6)     /* on the effect of wrongly assumed electrons */                         \
    each(energy, 1.3)     /* on the effect of an error in the electrons' heat */                   \
    each(diffusion, 3)    /* by which a chain of balanced links is slower than each link */        \
    each(runaway, 2)      /* on errors, for each decade that a runaway has to go */                \
    each(fading, 1.5)     /* times the relaxation to come, by which an error fades */              \
    each(credit, 0.2)     /* of the exposure to come, from which one step may borrow */            \
    each(merging, 0.5)    /* tolerances by which merging may change the steepest rate */
/* clang-format on */

enum { ITR_LENIENT_MARGINS = 3 };

#define ITR_DECLARE_MARGIN(name, value) float name;
#define ITR_SET_MARGIN(name, value) .name = (value),

typedef struct {
    ITR_MARGINS(ITR_DECLARE_MARGIN)
} itr_margins;

#endif
