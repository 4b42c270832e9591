#include "analysis/observer/absorption.h"

#include <glib.h>
#include <math.h>

/* The cross section is a power law from each knot to the next. */
static const struct {
    double kev, cm2;
} knots[] = {
#include "analysis/observer/cross_sections.inc"
};

double itr_transmission(double kev, double column_cm2)
{
    if (column_cm2 == 0)
        return 1;
    size_t below = 0, above = G_N_ELEMENTS(knots) - 1;
    while (above - below > 1) {
        size_t middle = (below + above) / 2;
        *(knots[middle].kev <= kev ? &below : &above) = middle;
    }
    double along = log(kev / knots[below].kev) / log(knots[above].kev / knots[below].kev);
    return exp(-column_cm2 * knots[below].cm2 * pow(knots[above].cm2 / knots[below].cm2, along));
}
