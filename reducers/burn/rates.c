/* A coefficient's logarithm is the sum of a table in temperature, one in the plasma's coupling, and
 * a multiple of ln density. Reverse rates follow from detailed balance at the nodes, and since
 * interpolation is linear in the tabulated values, it holds between them too. */
#include "reducers/burn/rates.h"

#include "cpu.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

/* The path is from the top of the source tree, where make runs. */
__asm__(".pushsection .rodata\n"
        ".balign 8\n"
        ".globl itr_nuclear_builtin\n"
        "itr_nuclear_builtin: .incbin \"data/nuclear.bin\"\n"
        ".popsection");

static const double AVOGADRO = 6.02214076e23, ERG_PER_MEV = 1.602176634e-6,
                    CHARGE_ESU = 4.80320471e-10;

/* Of the electrons' coupling e^2/(a_e kT). Below it screening is nothing, and above it the
 * classical plasma is a poor model. */
static const double LEAST_LN_COUPLING = -14, MOST_LN_COUPLING = 2;

/* Four-point Lagrange interpolation on an even grid, which holds its end values. */
typedef struct {
    double first, nodes_per_unit;
    _Alignas(64) double row[ITR_BURN_NODES][ITR_COEFFICIENTS];
} table;

struct itr_burn_rates {
    table thermal, screening;
    double density_power[ITR_COEFFICIENTS];
    double ln_unit_coupling; /* at 1 K and 1 g/cm^3 */
};

/* ln(density Y) in equilibrium, for spin 0, but for a term in A that cancels in every reaction. */
static double potential(int isotope, int node)
{
    const itr_nuclear_data *data = &itr_nuclear_builtin;
    double kt = ITR_BOLTZMANN_ERG_K * itr_burn_node_k(node);
    double mass = itr_mass_number(isotope) * ITR_ATOMIC_MASS_UNIT_G;
    return data->ln_partition[node][isotope] + data->binding_mev[isotope] * ERG_PER_MEV / kt +
           1.5 * log(2 * M_PI * mass * kt / (ITR_PLANCK_ERG_S * ITR_PLANCK_ERG_S)) - log(AVOGADRO);
}

/* An ion's Coulomb free energy in units of kT (Chabrier and Potekhin 1998). */
static double coulomb_energy(int isotope, double electron_coupling)
{
    const double a1 = -0.9052, a2 = 0.6322, a3 = -sqrt(3) / 2 - a1 / sqrt(a2);
    double coupling = pow(itr_isotope_species(isotope).z, 5.0 / 3) * electron_coupling;
    return a1 * (sqrt(coupling * (a2 + coupling)) - a2 * asinh(sqrt(coupling / a2))) +
           2 * a3 * (sqrt(coupling) - atan(sqrt(coupling)));
}

static double sum_over(const itr_side *side, const double value[ITR_ISOTOPES])
{
    double sum = 0;
    for (int n = 0; n < side->count; n++)
        sum += value[side->nucleus[n]];
    return sum;
}

static void fill_node(itr_burn_rates *rates, int node, bool screened)
{
    double coupling = exp(rates->screening.first + node / rates->screening.nodes_per_unit);
    double potentials[ITR_ISOTOPES], energies[ITR_ISOTOPES];
    for (int i = 0; i < ITR_ISOTOPES; i++) {
        potentials[i] = potential(i, node);
        energies[i] = screened ? coulomb_energy(i, coupling) : 0;
    }
    for (int c = 0; c < ITR_COEFFICIENTS; c++) {
        const itr_side *reactants = itr_reactions[c / 2], *side = &reactants[c % 2];
        rates->thermal.row[node][c] =
            itr_nuclear_builtin.ln_rate[node][c / 2] +
            (sum_over(reactants, potentials) - sum_over(side, potentials));
        rates->screening.row[node][c] = sum_over(side, energies) - energies[itr_compound(side)];
    }
}

itr_burn_rates *itr_burn_rates_create(bool screened)
{
    itr_burn_rates *rates = aligned_alloc(_Alignof(itr_burn_rates), sizeof *rates);
    if (!rates)
        return NULL;
    rates->thermal.first = log(ITR_BURN_LOWEST_K);
    rates->thermal.nodes_per_unit =
        (ITR_BURN_NODES - 1) / log(ITR_BURN_HIGHEST_K / ITR_BURN_LOWEST_K);
    rates->screening.first = LEAST_LN_COUPLING;
    rates->screening.nodes_per_unit = (ITR_BURN_NODES - 1) / (MOST_LN_COUPLING - LEAST_LN_COUPLING);
    double electrons_per_gram = AVOGADRO / 2;
    rates->ln_unit_coupling = log(CHARGE_ESU * CHARGE_ESU / ITR_BOLTZMANN_ERG_K *
                                  cbrt(4 * M_PI / 3 * electrons_per_gram));
    for (int r = 0; r < ITR_REACTIONS; r++)
        for (int way = 0; way < 2; way++)
            rates->density_power[2 * r + way] = itr_reactions[r][way].count - 1;
    for (int node = 0; node < ITR_BURN_NODES; node++)
        fill_node(rates, node, screened);
    return rates;
}

typedef struct {
    const double (*row)[ITR_COEFFICIENTS];
    double weight[4];
} stencil;

static inline double position_in(const table *values, double x)
{
    return (x - values->first) * values->nodes_per_unit;
}

/* Find the four rows, and return the distance in nodes from the second. */
static inline double locate(const table *values, double x, stencil *near)
{
    double position = CLAMP(position_in(values, x), 0, ITR_BURN_NODES - 1);
    int second = CLAMP((int)position, 1, ITR_BURN_NODES - 3);
    near->row = values->row + second - 1;
    return position - second;
}

static inline stencil for_value(const table *values, double x)
{
    stencil near;
    double u = locate(values, x, &near), inner = u * (u - 1) * (1.0 / 6),
           outer = (u + 1) * (u - 2) / 2;
    return (stencil){near.row, {inner * (2 - u), outer * (u - 1), -outer * u, inner * (u + 1)}};
}

static inline stencil for_change(const table *values, double x, double trend)
{
    stencil near;
    double u = locate(values, x, &near), square = 3 * u * u;
    double next = position_in(values, x) + copysign(1e-9, trend);
    bool held = next < 0 || next > ITR_BURN_NODES - 1;
    double half = held ? 0 : trend * values->nodes_per_unit / 2, sixth = half * (1.0 / 3);
    return (stencil){near.row,
                     {sixth * (6 * u - square - 2), half * (square - 4 * u - 1),
                      half * (2 * u - square + 2), sixth * (square - 1)}};
}

static inline double weigh(const stencil *near, int c)
{
    return (near->weight[0] * near->row[0][c] + near->weight[1] * near->row[1][c]) +
           (near->weight[2] * near->row[2][c] + near->weight[3] * near->row[3][c]);
}

static inline double ln_coupling(itr_burn_point at)
{
    return at.ln_density * (1.0 / 3) - at.ln_t;
}

/* Within 3e-10. Unlike the C library's, it vectorizes, and to the same bits at any width. */
static inline double exponential(double x)
{
    const double shift = 0x1.8p52 + 1023; /* leaves the biased exponent in the lowest bits */
    double shifted = MAX(x, -600) * M_LOG2E + shift, r = MAX(x, -600) - (shifted - shift) * M_LN2;
    uint64_t bits;
    memcpy(&bits, &shifted, sizeof bits);
    bits <<= 52;
    double power, r2 = r * r;
    memcpy(&power, &bits, sizeof power);
    double low = 1 + r + r2 * (1.0 / 2 + r * (1.0 / 6));
    double high =
        1.0 / 24 + r * (1.0 / 120) + r2 * (1.0 / 720 + r * (1.0 / 5040) + r2 * (1.0 / 40320));
    return power * (low + r2 * r2 * high);
}

ITR_FOR_EACH_CPU static void coefficients_at(const itr_burn_rates *rates, itr_burn_point at,
                                             double coefficient[restrict ITR_COEFFICIENTS])
{
    stencil thermal = for_value(&rates->thermal, at.ln_t);
    stencil screening = for_value(&rates->screening, rates->ln_unit_coupling + ln_coupling(at));
#pragma omp simd
    for (int c = 0; c < ITR_COEFFICIENTS; c++)
        coefficient[c] = exponential(weigh(&thermal, c) + weigh(&screening, c) +
                                     rates->density_power[c] * at.ln_density);
}

void itr_burn_rates_at(const itr_burn_rates *rates, itr_burn_point at,
                       double coefficient[restrict ITR_COEFFICIENTS])
{
    coefficients_at(rates, at, coefficient);
}

ITR_FOR_EACH_CPU static void changes_at(const itr_burn_rates *rates, itr_burn_point at,
                                        itr_burn_point trend,
                                        double change[restrict ITR_COEFFICIENTS])
{
    stencil thermal = for_change(&rates->thermal, at.ln_t, trend.ln_t);
    stencil screening = for_change(&rates->screening, rates->ln_unit_coupling + ln_coupling(at),
                                   ln_coupling(trend));
#pragma omp simd
    for (int c = 0; c < ITR_COEFFICIENTS; c++)
        change[c] =
            weigh(&thermal, c) + weigh(&screening, c) + rates->density_power[c] * trend.ln_density;
}

void itr_burn_rates_trend(const itr_burn_rates *rates, itr_burn_point at, itr_burn_point trend,
                          double change[restrict ITR_COEFFICIENTS])
{
    changes_at(rates, at, trend, change);
}

double itr_binding_energy(const double abundance[ITR_ISOTOPES])
{
    double mev = 0;
    for (int i = 0; i < ITR_ISOTOPES; i++)
        mev += itr_nuclear_builtin.binding_mev[i] * abundance[i];
    return mev * ERG_PER_MEV * AVOGADRO;
}
