#include "nei/reference/newton.h"

#include <math.h>

static const double NUDGE = 1e-7; /* relative, for derivatives by differences */

static void solve_tridiagonal(const itr_newton *newton, double *x)
{
    double earlier = 0, later = 0;
    for (int i = 0; i < newton->links; i++)
        x[i] = earlier = (x[i] + newton->lower[i] * earlier) * newton->per_pivot[i];
    for (int i = newton->links - 1; i >= 0; i--)
        x[i] = later = x[i] + newton->upper[i] * later;
}

/* The pivot is kept as a sum of positive terms, so that none cancel however long the step is. */
static void factor_tridiagonal(itr_newton *newton, const itr_equations *equations, double age)
{
    int link = 0;
    ITR_FOR_ELEMENTS (z, equations->problem->elements) {
        double kept = 1;
        for (int q = 0; q < z; q++, link++) {
            double up = age * equations->ionization[link];
            double down = age * equations->recombination[link];
            double per_pivot = newton->per_pivot[link] = 1 / (1 + up * kept + down);
            kept = (1 + up * kept) * per_pivot;
            newton->lower[link] = q > 0 ? up : 0;
            newton->upper[link] = q + 1 < z ? down * per_pivot : 0;
            newton->donors[link] = equations->gas->nuclei[z];
        }
    }
    newton->links = link;
}

static void differentiate(const itr_newton *newton, itr_equations *equations, const itr_flow *flow,
                          itr_unknowns nudged, const itr_changes *base, double scale,
                          double *column)
{
    itr_changes change = {.above = column};
    itr_equations_evaluate(equations, flow, nudged, &change);
    for (int i = 0; i < newton->links; i++)
        column[i] = scale * (column[i] - base->above[i]);
    column[newton->links] = scale * (change.phi - base->phi);
    solve_tridiagonal(newton, column);
}

void itr_newton_factor(itr_newton *newton, itr_equations *equations, const itr_flow *flow,
                       itr_unknowns now, double small_phi, double step)
{
    double flux[ITR_MAX_LINKS];
    itr_changes base = {.above = flux};
    itr_equations_evaluate(equations, flow, now, &base);
    factor_tridiagonal(newton, equations, step * base.age);
    double degree = NUDGE * fmax(now.degree, itr_gas_least_degree(equations->gas));
    double phi = NUDGE * fmax(now.phi, small_phi);
    differentiate(newton, equations, flow, (itr_unknowns){now.above, now.degree + degree, now.phi},
                  &base, step / degree, newton->by_degree);
    differentiate(newton, equations, flow, (itr_unknowns){now.above, now.degree, now.phi + phi},
                  &base, step / phi, newton->by_phi);
}

static double degree_in(const itr_newton *newton, const double *vector)
{
    double sum = 0;
    for (int i = 0; i < newton->links; i++)
        sum += newton->donors[i] * vector[i];
    return sum;
}

void itr_newton_solve(const itr_newton *newton, double *vector)
{
    int last = newton->links;
    solve_tridiagonal(newton, vector);

    /* Two equations are left, for the changes of the degree and of phi. */
    double a = 1 - degree_in(newton, newton->by_degree), b = -degree_in(newton, newton->by_phi);
    double c = -newton->by_degree[last], d = 1 - newton->by_phi[last];
    double of_ions = degree_in(newton, vector), determinant = a * d - b * c;
    double degree = (d * of_ions - b * vector[last]) / determinant;
    double phi = (a * vector[last] - c * of_ions) / determinant;
    for (int i = 0; i < last; i++)
        vector[i] += newton->by_degree[i] * degree + newton->by_phi[i] * phi;
    vector[last] = phi;
}
