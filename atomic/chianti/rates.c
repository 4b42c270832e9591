#include "atomic/chianti/rates.h"

#include "io/rates_file.h"

#include <math.h>

static itr_status add_element(const itr_chianti *database, int z, const double *t_k,
                              itr_rates *rates, itr_error *err)
{
    int nodes = itr_rates_grid(rates).nodes;
    g_autofree double *ionization = g_new0(double, (size_t)z *nodes);
    g_autofree double *recombination = g_new0(double, (size_t)z *nodes);
    for (int q = 0; q < z; q++) {
        itr_rate_curve up = {nodes, t_k, ionization + (size_t)q * nodes};
        itr_rate_curve down = {nodes, t_k, recombination + (size_t)q * nodes};
        ITR_TRY(itr_chianti_add_ionization((itr_chianti_ion){database, z, q}, up, err));
        ITR_TRY(itr_chianti_add_recombination((itr_chianti_ion){database, z, q + 1}, down, err));
    }
    return itr_error_in(database->folder, itr_rates_set(rates, z, ionization, recombination, err),
                        err);
}

itr_status itr_chianti_rates(const char *folder, itr_element_set elements, itr_rate_grid grid,
                             itr_rates **out, itr_error *err)
{
    *out = NULL;
    g_auto(itr_chianti) database = {0};
    ITR_TRY(itr_chianti_open(folder, &database, err));
    g_autofree char *source =
        g_strdup_printf("CHIANTI %s (Dere et al. 1997, A&AS 125, 149)", database.version);
    g_autoptr(itr_rates) rates = NULL;
    ITR_TRY(itr_rates_create(grid, source, &rates, err));

    g_autofree double *t_k = g_new(double, grid.nodes);
    for (int node = 0; node < grid.nodes; node++)
        t_k[node] = pow(10, itr_rate_grid_log_t(grid, node));
    ITR_FOR_ELEMENTS (z, elements)
        ITR_TRY(add_element(&database, z, t_k, rates, err));
    *out = g_steal_pointer(&rates);
    return ITR_OK;
}
