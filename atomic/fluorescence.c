#include "atomic/fluorescence.h"

#include "atomic/chianti/flow.h"
#include "atomic/chianti/rates.h"

#include <math.h>
#include <string.h>

enum { FEWEST_ELECTRONS = 5, CALCIUM = 20, IRON = 26 };
enum { ALPHA_2, ALPHA_1, BETA, LINES };

/* The columns of bote_salvat.txt. */
enum { BOTE_Z, SHELL, EDGE_EV, B, AMPLITUDE, G1, G2, G3, G4, A1, A2, A3, A4, A5, BOTE_COLUMNS };

typedef struct {
    double energy, photons; /* keV, and for each vacancy */
} line;

/* By atomic number and the number of electrons before the collision. */
typedef struct {
    line lines[ITR_MAX_Z + 1][ITR_MAX_Z + 1][LINES];
    double edge[ITR_MAX_Z + 1][ITR_MAX_Z + 1]; /* keV */
    double fit[ITR_MAX_Z + 1][BOTE_COLUMNS];
} k_shells;

/* Table 3 of Kaastra & Mewe 1993 (A&AS 97, 443), with newer energies. K beta's two parts are 2 eV
 * apart at most. They get the lower energy, which also passes over a misprint for Ni XIV. */
static itr_status read_lines(const char *folder, k_shells *data, itr_error *err)
{
    enum { Z, STAGE, VACANCY, AUGER_ELECTRONS, NUMBER, EV, PHOTONS, COLUMNS };
    g_auto(itr_chianti_file) file = {0};
    ITR_TRY(itr_chianti_read_common(folder, "mewe_fluor_spex2025.dat", 0, &file, err));
    while (file.taken < file.rows->len) {
        itr_chianti_row row;
        ITR_TRY(itr_chianti_take(&file, COLUMNS, COLUMNS, &row, err));
        const double *v = row.value;
        if (!itr_chianti_within(v[Z], 1, ITR_MAX_Z) || !itr_chianti_within(v[STAGE], 1, (int)v[Z]))
            return itr_chianti_fail(err, &file, row, "names no ion of H to Zn");
        if (v[VACANCY] != 1 || !itr_chianti_within(v[NUMBER], 1, 4))
            continue;
        line *each =
            &data->lines[(int)v[Z]][(int)(v[Z] + 1 - v[STAGE])][MIN((int)v[NUMBER] - 1, BETA)];
        each->energy = fmin(each->photons > 0 ? each->energy : INFINITY, v[EV] / 1000);
        each->photons += v[PHOTONS];
    }
    return ITR_OK;
}

/* Verner & Yakovlev 1995 (A&AS 109, 125). Shells, electrons and elements count from 0. */
static itr_status read_edges(const char *folder, k_shells *data, itr_error *err)
{
    g_auto(itr_chianti_file) file = {0};
    ITR_TRY(itr_chianti_read_common(folder, "phfit.dat", 4, &file, err));
    for (;;) {
        itr_chianti_row row;
        ITR_TRY(itr_chianti_take(&file, 3, 9, &row, err));
        const double *v = row.value;
        if (v[0] < 0)
            return ITR_OK;
        if (row.count < 9 || !itr_chianti_within(v[2], 0, ITR_MAX_Z - 1) ||
            !itr_chianti_within(v[1], 0, (int)v[2]))
            return itr_chianti_fail(err, &file, row, "needs a shell of an ion of H to Zn");
        if (v[0] == 0)
            data->edge[(int)v[2] + 1][(int)v[1] + 1] = v[3] / 1000;
    }
}

static itr_status read_cross_sections(const char *folder, k_shells *data, itr_error *err)
{
    g_auto(itr_chianti_file) file = {0};
    ITR_TRY(itr_chianti_read_common(folder, "bote_salvat.txt", 0, &file, err));
    while (file.taken < file.rows->len) {
        itr_chianti_row row;
        ITR_TRY(itr_chianti_take(&file, BOTE_COLUMNS, BOTE_COLUMNS, &row, err));
        if (row.value[SHELL] == 1 && itr_chianti_within(row.value[BOTE_Z], 1, ITR_MAX_Z))
            memcpy(data->fit[(int)row.value[BOTE_Z]], row.value, sizeof *data->fit);
    }
    return ITR_OK;
}

/* The energies of 1993 are wrong for ions by up to 190 eV, and the file mends only some. It gives
 * B-like iron the energy of C-like iron. */
static bool is_mended(int z, int electrons)
{
    return z == IRON ? electrons != FEWEST_ELECTRONS
                     : z <= 16 || z == 18 || z == CALCIUM || z == 22 || z == 28;
}

static double centroid(const line lines[LINES], bool beta)
{
    const line *a = &lines[ALPHA_1], *b = &lines[ALPHA_2];
    return beta ? lines[BETA].energy
                : (a->energy * a->photons + b->energy * b->photons) / (a->photons + b->photons);
}

/* By Moseley's law the square root of a line's energy is nearly linear in Z. This is the parabola
 * through three mended ions with as many electrons, or with the same charge while 3d has some. */
static double interpolated_energy(const k_shells *data, int z, int electrons, bool beta)
{
    const int known[] = {CALCIUM, is_mended(IRON, electrons) ? IRON : 18, 28};
    double root = 0;
    for (int i = 0; i < 3; i++) {
        int alike = electrons > CALCIUM ? MAX(known[i] - z + electrons, CALCIUM) : electrons;
        double term = sqrt(centroid(data->lines[known[i]][alike], beta));
        for (int j = 0; j < 3; j++)
            term *= j == i ? 1 : (double)(z - known[j]) / (known[i] - known[j]);
        root += term;
    }
    return root * root;
}

typedef struct {
    const double *fit;
    double edge;
} k_shell;

/* A neutral atom's cross section (Bote et al. 2009, ADNDT 95, 871) is moved to the ion's edge, and
 * falls with the square of that. The result is times the electron's energy. */
static double ionization_integrand(const void *context, double above_edge)
{
    const k_shell *shell = context;
    const double *c = shell->fit, neutral = c[EDGE_EV] / 1000;
    double u = 1 + above_edge / shell->edge, q = 1 / (1 + u), sigma;
    if (u <= 16) {
        sigma = (u - 1) *
                pow((c[A1] + c[A2] * u + q * (c[A3] + q * q * (c[A4] + q * q * c[A5]))) / u, 2);
    } else {
        double gamma = 1 + u * neutral / ITR_ELECTRON_KEV, x = sqrt(gamma * gamma - 1),
               beta2 = pow(x / gamma, 2);
        sigma = c[AMPLITUDE] / beta2 * u / (u + c[B]) *
                ((2 * log(x) - beta2) * (1 + c[G1] / x) + c[G2] + c[G3] / sqrt(gamma) + c[G4] / x);
    }
    return u * shell->edge * 4 * G_PI * pow(ITR_BOHR_RADIUS_CM * neutral / shell->edge, 2) * sigma;
}

/* CHIANTI's fit, if it has the 1s shell, as it does for higher charges. */
static itr_status ionization_of(itr_chianti_ion ion, const k_shells *data, itr_flow *flow,
                                itr_error *err)
{
    const double *t_k = itr_flow_temperatures();
    k_shell shell = {data->fit[ion.z], data->edge[ion.z][ion.z - ion.charge]};
    if (!(shell.edge > 0 && shell.fit[EDGE_EV] > 0))
        return itr_fail(err, "the inner-shell files lack the K shell of %s %d+",
                        itr_element_symbol(ion.z), ion.charge);
    double threshold_ev;
    ITR_TRY(itr_chianti_add_inner_ionization(
        ion, (itr_rate_curve){ITR_YIELD_NODES, t_k, flow->cm3_s}, &threshold_ev, err));
    flow->threshold = threshold_ev / 1000;
    if (flow->threshold > 0.9 * shell.edge)
        return ITR_OK;
    flow->threshold = shell.edge;
    itr_maxwellian_means(ionization_integrand, &shell, flow->cm3_s);
    for (int node = 0; node < ITR_YIELD_NODES; node++)
        flow->cm3_s[node] *=
            ITR_LIGHT_CM_S * sqrt(8 / (G_PI * ITR_ELECTRON_KEV * ITR_KEV_PER_K * t_k[node]));
    return ITR_OK;
}

static itr_status add_ion(itr_chianti_ion ion, const k_shells *data, GArray *yields, itr_error *err)
{
    int z = ion.z, electrons = z - ion.charge;
    const line *lines = data->lines[z][electrons];
    itr_flow vacancies = {.flows = true};
    ITR_TRY(ionization_of(ion, data, &vacancies, err));
    for (int l = 0; l < LINES; l++) {
        itr_yield yield = {z, electrons - 1, ion.charge, l == BETA ? ITR_K_BETA : ITR_K_ALPHA,
                           .energy = (float)lines[l].energy};
        itr_flow flow = {0};
        itr_flow_add(&flow, lines[l].photons, &vacancies);
        if (!itr_flow_store(&flow, &yield))
            continue;
        if (!is_mended(z, electrons))
            yield.energy *=
                interpolated_energy(data, z, electrons, l == BETA) / centroid(lines, l == BETA);
        g_array_append_val(yields, yield);
    }
    return ITR_OK;
}

itr_status itr_fluorescence_add(const itr_chianti *database, const char *folder, GArray *yields,
                                itr_error *err)
{
    if (!folder) {
        const itr_emission_table *table = itr_emission_builtin();
        const itr_yield *each = itr_emission_yields(table), *end = each + table->yield_count;
        for (; each < end; each++)
            if (each->z - each->driver > each->electrons &&
                each->z - each->driver >= FEWEST_ELECTRONS &&
                (each->name == ITR_K_ALPHA || each->name == ITR_K_BETA))
                g_array_append_vals(yields, each, 1);
        return ITR_OK;
    }
    g_autofree k_shells *data = g_new0(k_shells, 1);
    ITR_TRY(read_lines(folder, data, err));
    ITR_TRY(read_edges(folder, data, err));
    ITR_TRY(read_cross_sections(folder, data, err));
    for (int z = 1; z <= ITR_MAX_Z; z++)
        for (int charge = 0; z - charge >= FEWEST_ELECTRONS; charge++)
            ITR_TRY(add_ion((itr_chianti_ion){database, z, charge}, data, yields, err));
    return ITR_OK;
}
