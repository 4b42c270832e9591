#include "atomic/chianti/levels.h"

#include "atomic/chianti/rates.h"
#include "atomic/chianti/spline.h"

#include <string.h>

#define KEV_ANGSTROM 12.39841984
#define SAHA_CM3_K 4.141331e-16 /* (h^2 / (2 pi m_e k))^1.5 */

static double node_kt(int node)
{
    return ITR_KEV_PER_K * itr_yield_node_t_k(node);
}

void itr_flow_add(itr_flow *sum, double share, const itr_flow *part)
{
    if (!part->flows || share <= 0)
        return;
    double threshold = sum->flows ? fmin(sum->threshold, part->threshold) : part->threshold;
    for (int node = 0; node < ITR_YIELD_NODES; node++) {
        double kt = node_kt(node);
        sum->cm3_s[node] *= sum->flows ? exp((threshold - sum->threshold) / kt) : 0;
        sum->cm3_s[node] += share * part->cm3_s[node] * exp((threshold - part->threshold) / kt);
    }
    sum->flows = true;
    sum->threshold = threshold;
}

void itr_level_model_clear(itr_level_model *model)
{
    g_free(model->levels);
    g_free(model->decays);
}

/* The last orbital of a configuration such as "1s.3p" or "2p2". */
static bool find_orbital(const char *text, itr_level *level)
{
    static const char letters[] = "spdfghik";
    g_autofree char *configuration = g_strndup(text + 7, 30);
    for (const char *c = configuration; c[0] && c[1]; c++)
        if (g_ascii_isdigit(c[0]) && strchr(letters, c[1])) {
            level->n = c[0] - '0';
            level->l = (int)(strchr(letters, c[1]) - letters);
        }
    return level->l < level->n;
}

static itr_status read_levels(itr_chianti_ion ion, itr_level_model *model, itr_error *err)
{
    enum { NUMBER, MULTIPLICITY, J, OBSERVED, THEORETICAL, COLUMNS };
    static const itr_chianti_column columns[] = {{0, 7}, {42, 5}, {52, 5}, {57, 15}, {72, 15}, {0}};
    g_auto(itr_chianti_file) file = {0};
    ITR_TRY(itr_chianti_read_columns(ion, "elvlc", columns, &file, err));
    model->level_count = MAX((int)file.rows->len, 1);
    model->levels = g_new0(itr_level, model->level_count);
    for (int i = 0; i < model->level_count; i++) {
        itr_chianti_row row;
        ITR_TRY(itr_chianti_take(&file, COLUMNS, COLUMNS, &row, err));
        const double *v = row.value;
        itr_level *level = &model->levels[i];
        level->multiplicity = v[MULTIPLICITY];
        level->weight = 2 * v[J] + 1;
        level->energy = ITR_KEV_PER_WAVENUMBER * v[v[OBSERVED] < 0 ? THEORETICAL : OBSERVED];
        if (v[NUMBER] != i + 1 || v[J] < 0 || !find_orbital(row.text, level))
            return itr_chianti_fail(err, &file, row, "needs the next number, an orbital and J");
    }
    return ITR_OK;
}

static itr_status find_level(const itr_level_model *model, const itr_chianti_file *file,
                             itr_chianti_row row, int column, int *index, itr_error *err)
{
    if (!itr_chianti_within(row.value[column], 1, model->level_count))
        return itr_chianti_fail(err, file, row, "names a level that the .elvlc file lacks");
    *index = (int)row.value[column] - 1;
    return ITR_OK;
}

static itr_status read_decays(itr_chianti_ion ion, itr_level_model *model, itr_error *err)
{
    enum { LOWER, UPPER, ANGSTROM, RATE, COLUMNS };
    static const itr_chianti_column columns[] = {{0, 5}, {5, 5}, {10, 15}, {40, 15}, {0}};
    g_auto(itr_chianti_file) file = {0};
    ITR_TRY(itr_chianti_read_columns(ion, "wgfa", columns, &file, err));
    model->decays = g_new(itr_decay, file.rows->len);
    while (file.taken < file.rows->len) {
        itr_chianti_row row;
        ITR_TRY(itr_chianti_take(&file, COLUMNS, COLUMNS, &row, err));
        itr_decay decay = {.rate = row.value[RATE]};
        ITR_TRY(find_level(model, &file, row, LOWER, &decay.lower, err));
        ITR_TRY(find_level(model, &file, row, UPPER, &decay.upper, err));
        itr_level *upper = &model->levels[decay.upper];
        /* A negative wavelength is a computed one, and 0 marks a decay without a line. */
        double angstrom = fabs(row.value[ANGSTROM]);
        decay.two_photon = angstrom == 0 && decay.lower == 0 && upper->n == 2 && upper->l == 0 &&
                           ion.z - ion.charge <= 2;
        decay.energy = angstrom ? KEV_ANGSTROM / angstrom : decay.two_photon ? upper->energy : 0;
        if (decay.rate > 0) {
            upper->loss += decay.rate;
            model->decays[model->decay_count++] = decay;
        }
    }
    return ITR_OK;
}

/* Three rows for each transition: its facts, then the nodes and values of its strength. */
static itr_status add_excitation(itr_chianti_ion ion, itr_level_model *model, itr_error *err)
{
    enum { LOWER, UPPER, ENERGY_RY, TYPE = 6, SCALE, COLUMNS };
    g_auto(itr_chianti_file) file = {0};
    ITR_TRY(itr_chianti_read(ion, "scups", &file, err));
    while (file.taken < file.rows->len) {
        itr_chianti_row facts, x, y;
        int upper;
        ITR_TRY(itr_chianti_take(&file, COLUMNS, COLUMNS, &facts, err));
        ITR_TRY(itr_chianti_take(&file, 2, ITR_SPLINE_MAX_NODES, &x, err));
        ITR_TRY(itr_chianti_take(&file, x.count, x.count, &y, err));
        const double *v = facts.value;
        if (v[LOWER] != 1)
            continue;
        ITR_TRY(find_level(model, &file, facts, UPPER, &upper, err));
        itr_spline spline = {.nodes = x.count};
        memcpy(spline.x, x.value, sizeof(double) * x.count);
        memcpy(spline.y, y.value, sizeof(double) * y.count);
        if (!itr_chianti_within(v[TYPE], 1, 4) || v[ENERGY_RY] <= 0 || v[SCALE] <= 0 ||
            !itr_spline_fit(&spline))
            return itr_chianti_fail(
                err, &file, facts, "needs a type from 1 to 4, an energy, a scale and rising nodes");
        itr_flow flow = {true, v[ENERGY_RY] * ITR_RYDBERG_KEV, {0}};
        for (int node = 0; node < ITR_YIELD_NODES; node++)
            flow.cm3_s[node] = 8.63e-6 / sqrt(itr_yield_node_t_k(node)) *
                               itr_collision_strength(&spline, (int)v[TYPE], v[SCALE],
                                                      node_kt(node) / flow.threshold);
        itr_flow_add(&model->levels[upper].in[ITR_EXCITATION], 1 / model->levels[0].weight, &flow);
    }
    return ITR_OK;
}

/* Captures follow from autoionization by detailed balance. */
static itr_status add_dielectronic(itr_chianti_ion ion, double ionization, itr_level_model *model,
                                   itr_error *err)
{
    enum { PARENT, LEVEL, RATE, COLUMNS };
    static const itr_chianti_column columns[] = {{0, 7}, {7, 7}, {14, 12}, {0}};
    double parent_weight = ion.z - ion.charge == 2 ? 2 : 1;
    g_auto(itr_chianti_file) file = {0};
    ITR_TRY(itr_chianti_read_columns(ion, "auto", columns, &file, err));
    while (file.taken < file.rows->len) {
        itr_chianti_row row;
        int index;
        ITR_TRY(itr_chianti_take(&file, COLUMNS, COLUMNS, &row, err));
        ITR_TRY(find_level(model, &file, row, LEVEL, &index, err));
        itr_level *level = &model->levels[index];
        level->loss += row.value[RATE];
        itr_flow flow = {
            row.value[PARENT] == 1 && level->energy > ionization, level->energy - ionization, {0}};
        for (int node = 0; node < ITR_YIELD_NODES; node++)
            flow.cm3_s[node] = SAHA_CM3_K * pow(itr_yield_node_t_k(node), -1.5) * row.value[RATE];
        itr_flow_add(&level->in[ITR_DIELECTRONIC_CAPTURE], level->weight / (2 * parent_weight),
                     &flow);
    }
    return ITR_OK;
}

/* Two rows for each level: temperatures, then rates. Beyond them the rates are power laws. */
static itr_status add_tabulated_capture(itr_chianti_ion ion, itr_level_model *model, itr_error *err)
{
    enum { PARENT = 2, LEVEL, VALUES };
    g_auto(itr_chianti_file) file = {0};
    ITR_TRY(itr_chianti_read(ion, "rrlvl", &file, err));
    while (file.taken < file.rows->len) {
        itr_chianti_row t_k, rate;
        int index;
        ITR_TRY(itr_chianti_take(&file, VALUES + 2, ITR_SPLINE_MAX_NODES, &t_k, err));
        ITR_TRY(itr_chianti_take(&file, t_k.count, t_k.count, &rate, err));
        ITR_TRY(find_level(model, &file, rate, LEVEL, &index, err));
        itr_spline spline = {0};
        for (int i = VALUES; i < rate.count; i++)
            if (rate.value[i] > 0) {
                spline.x[spline.nodes] = log(t_k.value[i]);
                spline.y[spline.nodes++] = log(rate.value[i]);
            }
        if (spline.nodes < 2 || !itr_spline_fit(&spline))
            return itr_chianti_fail(err, &file, t_k,
                                    "needs rising temperatures, and rates above 0");
        itr_flow flow = {.flows = rate.value[PARENT] == 1};
        for (int node = 0; node < ITR_YIELD_NODES; node++) {
            double x = log(itr_yield_node_t_k(node));
            double inside = CLAMP(x, spline.x[0], spline.x[spline.nodes - 1]);
            int i = x < inside ? 0 : spline.nodes - 2;
            double slope = (spline.y[i + 1] - spline.y[i]) / (spline.x[i + 1] - spline.x[i]);
            flow.cm3_s[node] = exp(itr_spline_at(&spline, inside) + slope * (x - inside));
        }
        itr_flow_add(&model->levels[index].in[ITR_RADIATIVE_CAPTURE], 1, &flow);
    }
    return ITR_OK;
}

/* A bare nucleus's captures are the integrals of its continua, here by the trapezoid rule in the
 * logarithm of the electron's energy. CHIANTI's .reclvl files hold only power laws for np. */
static void add_hydrogenic_capture(const itr_emission_table *table, double ionization,
                                   itr_level_model *model)
{
    const double step = 0.125;
    for (itr_level *level = model->levels + 1; level < model->levels + model->level_count;
         level++) {
        itr_capture_level capture = {.n = level->n, .l = level->l};
        capture.binding = (float)(ionization - level->energy);
        itr_flow flow = {.flows = level->n <= ITR_GAUNT_SHELLS && capture.binding > 0};
        for (int node = 0; flow.flows && node < ITR_YIELD_NODES; node++)
            for (int i = -200; i <= 32; i++) {
                double kt = node_kt(node), x = exp(i * step), energy = capture.binding + x * kt;
                flow.cm3_s[node] += step * x * exp(-x) / sqrt(kt) * energy * energy *
                                    itr_cross_section(table, &capture, energy);
            }
        itr_flow_add(&level->in[ITR_RADIATIVE_CAPTURE], ITR_MILNE * level->weight, &flow);
    }
}

/* Kramers' rate into shell n, up to a factor, with ln(1 + 1/x) for exp(x) E1(x). */
static double kramers_rate(int n, int charge, double kt)
{
    return log1p(kt * n * n / (ITR_RYDBERG_KEV * charge * charge)) / pow(n, 3);
}

/* Captures into shells above the model's are given to its highest. */
static void add_high_shells(itr_chianti_ion ion, itr_level_model *model)
{
    enum { LAST_SHELL = 1000 };
    int top = 0;
    for (int i = 0; i < model->level_count; i++)
        if (model->levels[i].in[ITR_RADIATIVE_CAPTURE].flows)
            top = MAX(top, model->levels[i].n);
    for (int node = 0; top && node < ITR_YIELD_NODES; node++) {
        double all = 0, own = kramers_rate(top, ion.charge + 1, node_kt(node));
        for (int n = top; n <= LAST_SHELL; n++)
            all += kramers_rate(n, ion.charge + 1, node_kt(node));
        for (int i = 0; i < model->level_count; i++)
            if (model->levels[i].n == top)
                model->levels[i].in[ITR_RADIATIVE_CAPTURE].cm3_s[node] *= all / own;
    }
}

/* A Li-like ion that loses a 1s electron is left in 1s 2s, whose levels share by weight. */
static itr_status add_inner_ionization(itr_chianti_ion ion, double ionization,
                                       itr_level_model *model, itr_error *err)
{
    double t_k[ITR_YIELD_NODES], threshold_ev;
    for (int node = 0; node < ITR_YIELD_NODES; node++)
        t_k[node] = itr_yield_node_t_k(node);
    itr_flow flow = {.flows = true};
    ion.charge--;
    ITR_TRY(itr_chianti_add_inner_ionization(
        ion, (itr_rate_curve){ITR_YIELD_NODES, t_k, flow.cm3_s}, &threshold_ev, err));
    flow.threshold = threshold_ev / 1000;
    for (itr_level *level = model->levels; level < model->levels + model->level_count; level++)
        if (level->n == 2 && level->l == 0 && level->energy < ionization)
            itr_flow_add(&level->in[ITR_INNER_IONIZATION], level->weight / 4, &flow);
    return ITR_OK;
}

itr_status itr_level_model_read(itr_chianti_ion ion, const itr_emission_table *table,
                                double ionization, itr_level_model *model, itr_error *err)
{
    int electrons = ion.z - ion.charge;
    ITR_TRY(read_levels(ion, model, err));
    ITR_TRY(read_decays(ion, model, err));
    ITR_TRY(add_excitation(ion, model, err));
    if (electrons == 1)
        add_hydrogenic_capture(table, ionization, model);
    else if (itr_chianti_has(ion, "rrlvl"))
        ITR_TRY(add_tabulated_capture(ion, model, err));
    add_high_shells(ion, model);
    if (itr_chianti_has(ion, "auto"))
        ITR_TRY(add_dielectronic(ion, ionization, model, err));
    return electrons == 2 && ion.charge > 0 ? add_inner_ionization(ion, ionization, model, err)
                                            : ITR_OK;
}
