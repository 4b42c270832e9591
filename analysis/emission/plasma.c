#include "analysis/emission/plasma.h"

#include "analysis/quantity/derived.h"
#include "atomic/emission_table.h"
#include "io/rates_file.h"

#include <math.h>

/* Temperatures are cut into cells, from 1 K to 1e12 K. */
enum { CELLS_PER_DEX = 100, DECADES = 12, CELLS = CELLS_PER_DEX * DECADES, CHUNK_ROWS = 4096 };

/* Its nodes span just the temperatures that it holds, so that a lone one is exact. */
typedef struct {
    double least, most; /* K; 0 if it is empty */
    int node;
} cell;

void itr_plasma_clear(itr_plasma *gas)
{
    g_free(gas->emitters);
    g_free(gas->kt);
}

static cell *cell_of(cell *cells, double t_k)
{
    return &cells[(int)(CELLS_PER_DEX * log10(t_k))];
}

static void place_nodes(itr_plasma *gas, const double *t_k)
{
    cell cells[CELLS + 1] = {{0}};
    for (size_t e = 0; e < gas->count; e++) {
        double t = t_k[gas->emitters[e].row];
        cell *home = cell_of(cells, t);
        home->least = home->most > 0 ? MIN(home->least, t) : t;
        home->most = MAX(home->most, t);
    }
    gas->kt = g_new(double, (CELLS + 2) * ITR_SHARES);
    for (cell *each = cells; each <= cells + CELLS; each++) {
        each->node = gas->nodes;
        int nodes = each->most > each->least ? ITR_SHARES : each->most > 0;
        for (int n = 0; n < nodes; n++)
            gas->kt[gas->nodes++] =
                ITR_KEV_PER_K * (each->least + (each->most - each->least) * n / (ITR_SHARES - 1));
    }
    int needed = 0;
    for (itr_emitter *each = gas->emitters; each < gas->emitters + gas->count; each++) {
        const cell *home = cell_of(cells, t_k[each->row]);
        double along = t_k[each->row] - home->least, amount = each->share[0];
        itr_cubic_weights(along > 0 ? 3 * (along / (home->most - home->least)) - 1 : -1,
                          each->share);
        for (int n = 0; n < ITR_SHARES; n++)
            each->share[n] *= amount;
        each->node = home->node;
        needed = MAX(needed, home->node + ITR_SHARES);
    }
    for (; gas->nodes < needed; gas->nodes++) /* a lone temperature's empty shares need a place */
        gas->kt[gas->nodes] = gas->kt[gas->nodes - 1];
}

static itr_status read_emitters(itr_plasma *gas, const float *counted, itr_error *err)
{
    const itr_result *result = gas->result;
    g_autofree double *mass = NULL, *density = NULL, *t_k = NULL;
    if (!itr_result_find(result, "electron_temperature"))
        return itr_fail(err, "%s: has no ions to emit; run with the ionization reducer",
                        result->path);
    if (!itr_result_find(result, "mass"))
        return itr_fail(err,
                        "%s: has no tracer masses, which emission is in proportion to; give the "
                        "input masses, or run with --set mass.total=...",
                        result->path);
    ITR_TRY(itr_stored_read(result, "mass", &mass, err));
    ITR_TRY(itr_stored_read(result, "electron_density", &density, err));
    ITR_TRY(itr_stored_read(result, "electron_temperature", &t_k, err));
    gas->emitters = g_new0(itr_emitter, result->tracers + 1);
    for (size_t row = 0; row < result->tracers; row++) {
        if (counted && counted[row] == 0)
            continue;
        double amount = mass[row] * density[row] * (counted ? counted[row] : 1);
        if (!(mass[row] >= 0 && isfinite(mass[row])))
            return itr_fail(err,
                            "%s: row %zu has no usable mass (%g); run with --set mass.total=...",
                            result->path, row, mass[row]);
        if (!(density[row] >= 0 && isfinite(amount) && log10(t_k[row]) <= DECADES))
            return itr_fail(err, "%s: row %zu has an impossible %g electrons/cm^3 at %g K",
                            result->path, row, density[row], t_k[row]);
        t_k[row] = fmax(t_k[row], 1);
        if (amount > 0)
            gas->emitters[gas->count++] = (itr_emitter){.row = row, .share = {amount}};
    }
    if (gas->count == 0)
        return itr_fail(err, "%s: nothing emits: no chosen tracer has both mass and free electrons",
                        result->path);
    place_nodes(gas, t_k);
    return ITR_OK;
}

static itr_status holds(const itr_plasma *gas, int z, bool *held, itr_error *err)
{
    g_autofree double *fraction = NULL;
    ITR_TRY(itr_mass_fraction_read(gas->result, z, &fraction, err));
    for (size_t e = 0; e < gas->count && !*held; e++)
        *held = fraction[gas->emitters[e].row] > 0;
    return ITR_OK;
}

itr_status itr_plasma_read(const itr_result *result, const float *counted, itr_element_set elements,
                           itr_plasma *gas, itr_error *err)
{
    gas->result = result;
    ITR_TRY(read_emitters(gas, counted, err));
    ITR_FOR_ELEMENTS (z, elements ? elements : ITR_ALL_ELEMENTS) {
        bool held = false, solved = itr_result_find_element(result, "ions", z);
        ITR_TRY(holds(gas, z, &held, err));
        if (elements && !solved && z > 2)
            return itr_fail(err, "%s: has no ions of %s; run with it among --elements",
                            result->path, itr_element_symbol(z));
        if (!held)
            continue;
        /* These two give most of the continuum, and are bare wherever gas emits X-rays. */
        gas->assumed |= !solved && z <= 2 ? ITR_ELEMENT(z) : 0;
        *(solved || z <= 2 ? &gas->elements : &gas->unsolved) |= ITR_ELEMENT(z);
    }
    return gas->elements
               ? ITR_OK
               : itr_fail(err, "%s: nothing emits: the chosen tracers hold none of the %s",
                          result->path, elements ? "chosen elements" : "solved elements");
}

static itr_status visit_equilibrium(const itr_plasma *gas, int z, const double *mass_fraction,
                                    itr_ion_visitor visit, void *context, itr_error *err)
{
    g_autoptr(itr_rates) rates = NULL;
    g_autofree double *t_k = NULL;
    ITR_TRY(itr_rates_builtin(&rates, err));
    ITR_TRY(itr_stored_read(gas->result, "electron_temperature", &t_k, err));
    for (size_t e = 0; e < gas->count; e++) {
        size_t row = gas->emitters[e].row;
        double ions[ITR_MAX_Z + 1];
        itr_rates_equilibrium(rates, z, log10(fmax(t_k[row], 1)), ions);
        for (int q = 0; q <= z; q++)
            ions[q] *= mass_fraction[row] / itr_element_mass_g(z);
        visit(context, e, ions);
    }
    return ITR_OK;
}

itr_status itr_plasma_visit(const itr_plasma *gas, int z, itr_ion_visitor visit, void *context,
                            itr_error *err)
{
    const itr_result *result = gas->result;
    g_autofree double *mass_fraction = NULL;
    ITR_TRY(itr_mass_fraction_read(result, z, &mass_fraction, err));
    const itr_result_dataset *dataset = itr_result_find_element(result, "ions", z);
    if (!dataset)
        return visit_equilibrium(gas, z, mass_fraction, visit, context, err);
    if (dataset->columns != z + 1 || dataset->type == ITR_INT64)
        return itr_fail(err, "%s: %s needs %d fractions a row", result->path, dataset->name, z + 1);

    g_autofree void *rows = g_new(double, CHUNK_ROWS *(z + 1));
    double atom_g = itr_element_mass_g(z), ions[ITR_MAX_Z + 1];
    for (size_t e = 0, first = 0, end = 0; e < gas->count; e++) {
        size_t row = gas->emitters[e].row;
        if (!(mass_fraction[row] > 0))
            continue;
        if (row >= end) {
            first = row;
            end = MIN(first + CHUNK_ROWS, result->tracers);
            ITR_TRY(itr_result_read_rows(result, dataset, first, end - first, rows, err));
        }
        double atoms = mass_fraction[row] / atom_g;
        bool finite = true;
        for (size_t q = 0, i = (row - first) * (z + 1); q <= (size_t)z; q++, i++) {
            double fraction =
                dataset->type == ITR_FLOAT32 ? ((float *)rows)[i] : ((double *)rows)[i];
            finite &= fabs(fraction) < 2;
            ions[q] = atoms * MAX(fraction, 0);
        }
        if (!finite)
            return itr_fail(err, "%s: row %zu of %s holds no fractions", result->path, row,
                            dataset->name);
        visit(context, e, ions);
    }
    return ITR_OK;
}
