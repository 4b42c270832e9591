#include "analysis/emission/plasma.h"

#include "analysis/quantity/derived.h"

#include <math.h>

/* Temperatures are cut into cells, from 1 K to 1e12 K. Where tracers are many, their errors within
 * a cell cancel, and cells may be wider. */
enum {
    CELLS_PER_DEX = 50,
    WIDE_CELLS_PER_DEX = 20,
    MANY_TRACERS = 10000,
    DECADES = 12,
    CELLS = CELLS_PER_DEX * DECADES
};

/* Lobatto's nodes on [0, 1], for which the mean error over a cell vanishes. */
static const double NODE_PLACES[ITR_SHARES] = {0, 0.276393202250021, 0.723606797749979, 1};

/* Its nodes span just the temperatures that it holds, so that a lone one is exact. */
typedef struct {
    double least, most; /* K; 0 if it is empty */
    int node;
} cell;

void itr_plasma_clear(itr_plasma *gas)
{
    g_free(gas->emitters);
    g_free(gas->kt);
    g_free(gas->places);
    g_clear_pointer(&gas->table_file, g_mapped_file_unref);
}

/* Lagrange's weight of a node. */
static double share_of(int node, double along)
{
    double above = 1, below = 1;
    for (int other = 0; other < ITR_SHARES; other++) {
        above *= other == node ? 1 : along - NODE_PLACES[other];
        below *= other == node ? 1 : NODE_PLACES[node] - NODE_PLACES[other];
    }
    return above / below;
}

static void place_nodes(itr_plasma *gas, const double *t_k)
{
    cell cells[CELLS + 1] = {{0}};
    int per_dex = gas->count > MANY_TRACERS ? WIDE_CELLS_PER_DEX : CELLS_PER_DEX;
    for (itr_emitter *each = gas->emitters; each < gas->emitters + gas->count; each++) {
        double t = t_k[each->row];
        each->node = (int)(per_dex * log10(t)); /* its cell, for now */
        cell *home = &cells[each->node];
        home->least = home->most > 0 ? MIN(home->least, t) : t;
        home->most = MAX(home->most, t);
    }
    gas->kt = g_new(double, (CELLS + 2) * ITR_SHARES);
    for (cell *each = cells; each <= cells + CELLS; each++) {
        each->node = gas->nodes;
        int nodes = each->most > each->least ? ITR_SHARES : each->most > 0;
        for (int n = 0; n < nodes; n++)
            gas->kt[gas->nodes++] =
                ITR_KEV_PER_K * (each->least + (each->most - each->least) * NODE_PLACES[n]);
    }
    int needed = 0;
    for (itr_emitter *each = gas->emitters; each < gas->emitters + gas->count; each++) {
        const cell *home = &cells[each->node];
        double along = t_k[each->row] - home->least, amount = each->share[0];
        along = along > 0 ? along / (home->most - home->least) : 0;
        for (int n = 0; n < ITR_SHARES; n++)
            each->share[n] = amount * share_of(n, along);
        each->node = home->node;
        needed = MAX(needed, home->node + ITR_SHARES);
    }
    for (; gas->nodes < needed; gas->nodes++) /* a lone temperature's empty shares need a place */
        gas->kt[gas->nodes] = gas->kt[gas->nodes - 1];
    gas->places = g_new(itr_yield_place, gas->nodes);
    for (int node = 0; node < gas->nodes; node++)
        gas->places[node] = itr_yield_place_of(gas->kt[node]);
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
    *held = gas->common[z] > 0;
    if (!itr_result_find_element(gas->result, "mass_fractions", z))
        return ITR_OK;
    ITR_TRY(itr_mass_fraction_read(gas->result, z, &fraction, err));
    for (size_t e = 0; e < gas->count && !*held; e++)
        *held = fraction[gas->emitters[e].row] > 0;
    return ITR_OK;
}

itr_status itr_plasma_read(const itr_result *result, const float *counted, itr_element_set elements,
                           itr_plasma *gas, itr_error *err)
{
    gas->result = result;
    ITR_TRY(itr_emission_open(NULL, &gas->table_file, &gas->table, err));
    ITR_TRY(read_emitters(gas, counted, err));
    ITR_TRY(itr_common_composition_read(result, gas->common, err));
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
