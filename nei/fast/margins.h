/** The fitted constants of the error estimate. docs/solver.md derives each term, and `solver-screen
 *  --calibrate` finds the factors. Larger values are safer, but for the last. */
#ifndef ITR_NEI_FAST_MARGINS_H
#define ITR_NEI_FAST_MARGINS_H

/* clang-format off */
#define ITR_MARGINS(each)                                                                          \
    each(truncation, 10)  /* on Radau's own error for a decay */                                   \
    each(swing, 10)       /* of the square of a step's change of x, by which that margin grows */  \
    each(steep, 0.3)      /* likewise of the steepest rate's e-folds, where they are not hidden */ \
    each(steady, 0.04)    /* of that error, which lasts even where the rates are steady */         \
    each(pace, 0.3)       /* of the e-folds by which a link's rates change in a step */            \
    each(blind, 0.003)    /* of the miss that those changes could cause and it may not show */     \
    each(unseen, 0.015)   /* of the square of the steepest rate's e-folds, added to the pace */    \
    each(ripple, 4)       /* on the first-order effect of a window's misfit */                     \
    each(bias, 0.8)       /* on its second-order effect */                                         \
    each(mismatch, 9)     /* on the effect of wrongly assumed electrons */                         \
    each(saturated, 0.35) /* of that margin, which is left in fully ionized gas */                 \
    each(reshock, 200)    /* by which errors that a later shock would keep must be smaller */      \
    each(energy, 3.5)     /* on the effect of an error in the electrons' heat */                   \
    each(runaway, 2.5)    /* on errors, for each decade that a runaway has to go */                \
    each(debt, 0.5)       /* of what a step's errors borrow, which is then owed */                 \
    each(merging, 0.5)    /* tolerances by which merging may change the steepest rate */
/* clang-format on */

enum { ITR_LENIENT_MARGINS = 1 };

#define ITR_DECLARE_MARGIN(name, value) float name;
#define ITR_SET_MARGIN(name, value) .name = (value),

typedef struct {
    ITR_MARGINS(ITR_DECLARE_MARGIN)
} itr_margins;

#endif
