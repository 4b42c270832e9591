#include "atomic/chianti/levels.h"

#include "atomic/chianti/spline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void itr_level_model_clear(itr_level_model *model)
{
    g_free(model->levels);
    g_free(model->decays);
    *model = (itr_level_model){0};
}

void itr_level_model_copy(const itr_level_model *model, itr_level_model *copy)
{
    *copy = *model;
    copy->levels = g_memdup2(model->levels, sizeof(itr_level) * model->level_count);
    copy->decays = g_memdup2(model->decays, sizeof(itr_decay) * model->decay_count);
}

itr_level_kind itr_level_kind_of(const itr_level_model *model, const itr_level *level)
{
    if (level->energy > itr_k_shell_divide(model->z))
        return ITR_K_SHELL;
    return level->n > model->levels[0].n || level->energy > model->ionization ? ITR_OUTER_SHELLS
                                                                              : ITR_WITHIN_SHELL;
}

double *itr_level_losses(const itr_level_model *model)
{
    double *loss = g_new(double, model->level_count);
    for (int i = 0; i < model->level_count; i++)
        loss[i] = model->levels[i].autoionization;
    for (int d = 0; d < model->decay_count; d++)
        loss[model->decays[d].upper] += model->decays[d].rate;
    return loss;
}

/* Configurations are written as "2s2.2p4(1D).3d", "2p5 3s" or "2s2.2p3d". */
static void read_configuration(const char *text, itr_level *level)
{
    static const char letters[] = "spdfghiklmno";
    g_autofree char *configuration = g_strndup(text + 7, 30);
    for (char *c = configuration; *c;) {
        long n = g_ascii_isdigit(*c) ? strtol(c, &c, 10) : 0;
        const char *letter = *c ? strchr(letters, *c++) : NULL;
        if (!letter || letter - letters >= n || n > UINT8_MAX)
            continue;
        int l = (int)(letter - letters), count = 0;
        for (; g_ascii_isdigit(*c) && !g_ascii_islower(c[1]) && count < 10; c++)
            count = 10 * count + *c - '0';
        unsigned orbital = 16 * (unsigned)n + l;
        level->core += MAX(count, 1) * orbital * orbital * orbital;
        if (n > level->n || (n == level->n && l > level->l)) {
            level->n = (int)n;
            level->l = l;
        }
    }
    unsigned outermost = 16 * level->n + level->l;
    level->core -= outermost * outermost * outermost;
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
        if (!itr_chianti_within(v[NUMBER], 1, model->level_count) || v[J] < 0 ||
            model->levels[(int)v[NUMBER] - 1].weight > 0)
            return itr_chianti_fail(err, &file, row, "needs a level's own number, and J");
        itr_level *level = &model->levels[(int)v[NUMBER] - 1];
        level->multiplicity = v[MULTIPLICITY];
        level->weight = 2 * v[J] + 1;
        level->energy = ITR_KEV_PER_WAVENUMBER * v[v[OBSERVED] < 0 ? THEORETICAL : OBSERVED];
        read_configuration(row.text, level);
        g_snprintf(level->term, sizeof level->term, "%g%c%.1f", v[MULTIPLICITY],
                   row.text[47 + strspn(row.text + 47, " ")], v[J]);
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
        const itr_level *upper = &model->levels[decay.upper];
        /* A negative wavelength is a computed one, and 0 marks a decay without a line. Older models
         * give autoionization so. */
        double angstrom = fabs(row.value[ANGSTROM]);
        decay.two_photon = angstrom == 0 && decay.lower == 0 && upper->n == 2 && upper->l == 0 &&
                           ion.z - ion.charge <= 2;
        decay.energy = angstrom           ? ITR_KEV_ANGSTROM / angstrom
                       : decay.two_photon ? upper->energy
                                          : 0;
        if (decay.rate > 0 && decay.upper != decay.lower)
            model->decays[model->decay_count++] = decay;
    }
    return ITR_OK;
}

/* Three rows for each transition: its facts, then the nodes and values of its strength. */
static itr_status add_excitation(itr_chianti_ion ion, itr_level_model *model, itr_error *err)
{
    enum { LOWER, UPPER, ENERGY_RY, TYPE = 6, SCALE, COLUMNS };
    g_auto(itr_chianti_file) file = {0};
    const double *t_k = itr_flow_temperatures();
    ITR_TRY(itr_chianti_read(ion, "scups", &file, err));
    while (file.taken < file.rows->len) {
        itr_chianti_row facts, x, y;
        int upper;
        ITR_TRY(itr_chianti_take(&file, COLUMNS, COLUMNS, &facts, err));
        const double *v = facts.value;
        if (v[LOWER] != 1) {
            file.taken += 2;
            continue;
        }
        ITR_TRY(itr_chianti_take(&file, 2, ITR_SPLINE_MAX_NODES, &x, err));
        ITR_TRY(itr_chianti_take(&file, x.count, x.count, &y, err));
        ITR_TRY(find_level(model, &file, facts, UPPER, &upper, err));
        itr_spline spline = {.nodes = x.count};
        memcpy(spline.x, x.value, sizeof(double) * x.count);
        memcpy(spline.y, y.value, sizeof(double) * y.count);
        if (!itr_chianti_within(v[TYPE], 1, 6) || v[ENERGY_RY] <= 0 || v[SCALE] <= 0 ||
            !itr_spline_fit(&spline))
            return itr_chianti_fail(
                err, &file, facts, "needs a type from 1 to 6, an energy, a scale and rising nodes");
        itr_flow flow = {true, v[ENERGY_RY] * ITR_RYDBERG_KEV, {0}};
        for (int node = 0; node < ITR_YIELD_NODES; node++)
            flow.cm3_s[node] = ITR_RATE_PER_STRENGTH / sqrt(t_k[node]) *
                               itr_collision_strength(&spline, (int)v[TYPE], v[SCALE],
                                                      ITR_KEV_PER_K * t_k[node] / flow.threshold);
        itr_flow_add(&model->levels[upper].in[ITR_EXCITATION], 1 / model->levels[0].weight, &flow);
    }
    return ITR_OK;
}

/* A K vacancy ejects both 2s electrons at nearly the same rate in any level of iron. The files of
 * Fe XXII and XXIII have 0.75 to 1.3 times this many a second. Those of Fe XVIII to XXI have 4 to
 * 30 times as much, far from the fluorescence yields of Kaastra & Mewe 1993, so this replaces
 * theirs. */
#define KL1L1_RATE 1e14

/* A row's label names the final level, and then the first. */
static bool ejects_both_2s(const char *row)
{
    const char *divide = strstr(row, " - "), *first_2s = strstr(row, "2s");
    return divide && first_2s > divide && strstr(divide, "1s.2s2");
}

/* The files of Fe XXIII and Mg X number a few neighbours the other way round. The term that ends a
 * row's label tells which is meant. */
static int labelled_level(const itr_level_model *model, int numbered, const char *row)
{
    const char *term = strrchr(row, ' ');
    const int tried[] = {numbered, numbered - 1, numbered + 1};
    for (int i = 0; i < 3 && term; i++)
        if (itr_chianti_within(tried[i], 0, model->level_count - 1) &&
            g_str_equal(term + 1, model->levels[tried[i]].term))
            return tried[i];
    return numbered;
}

static itr_status read_autoionization(itr_chianti_ion ion, itr_level_model *model, itr_error *err)
{
    enum { PARENT, LEVEL, RATE, COLUMNS };
    static const itr_chianti_column columns[] = {{0, 7}, {7, 7}, {14, 12}, {0}};
    g_auto(itr_chianti_file) file = {0};
    g_autofree double *kl1l1 = g_new0(double, model->level_count);
    ITR_TRY(itr_chianti_read_columns(ion, "auto", columns, &file, err));
    while (file.taken < file.rows->len) {
        itr_chianti_row row;
        int index;
        ITR_TRY(itr_chianti_take(&file, COLUMNS, COLUMNS, &row, err));
        ITR_TRY(find_level(model, &file, row, LEVEL, &index, err));
        index = labelled_level(model, index, row.text);
        double rate = row.value[RATE];
        bool doubtful = model->electrons > 5 && ejects_both_2s(row.text);
        *(doubtful ? &kl1l1[index] : &model->levels[index].autoionization) += rate;
        model->levels[index].to_ground += row.value[PARENT] == 1 ? rate : 0;
    }
    for (int i = 0; i < model->level_count; i++)
        model->levels[i].autoionization += fmin(kl1l1[i], KL1L1_RATE);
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
        if (t_k.value[PARENT] != 1) {
            file.taken++;
            continue;
        }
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
        itr_flow flow = {.flows = true};
        for (int node = 0; node < ITR_YIELD_NODES; node++) {
            double x = log(itr_flow_temperatures()[node]);
            double inside = CLAMP(x, spline.x[0], spline.x[spline.nodes - 1]);
            int i = x < inside ? 0 : spline.nodes - 2;
            double slope = (spline.y[i + 1] - spline.y[i]) / (spline.x[i + 1] - spline.x[i]);
            flow.cm3_s[node] = exp(itr_spline_at(&spline, inside) + slope * (x - inside));
        }
        itr_flow_add(&model->levels[index].in[ITR_RADIATIVE_CAPTURE], 1, &flow);
    }
    return ITR_OK;
}

/* The files lack the magnetic decays and autoionization of levels such as Li-like 1s 2s 2p 4P5/2.
 * What they list is thousands of times slower, and would make a false line, so it is left dark. */
static void darken_metastable_vacancies(itr_level_model *model)
{
    double fastest = 0;
    for (int d = 0; d < model->decay_count; d++)
        fastest = MAX(fastest, model->decays[d].rate);
    g_autofree double *loss = itr_level_losses(model);
    for (int i = 0; i < model->level_count && model->electrons > 2; i++)
        if (loss[i] < 1e-6 * fastest && itr_level_kind_of(model, &model->levels[i]) == ITR_K_SHELL)
            model->levels[i].autoionization = fastest;
}

itr_status itr_level_model_read(itr_chianti_ion ion, double ionization, itr_level_model *model,
                                itr_error *err)
{
    *model = (itr_level_model){ion.z, ion.z - ion.charge, .ionization = ionization};
    ITR_TRY(read_levels(ion, model, err));
    ITR_TRY(read_decays(ion, model, err));
    ITR_TRY(add_excitation(ion, model, err));
    if (itr_chianti_has(ion, "rrlvl"))
        ITR_TRY(add_tabulated_capture(ion, model, err));
    if (!itr_chianti_has(ion, "auto"))
        return ITR_OK;
    ITR_TRY(read_autoionization(ion, model, err));
    darken_metastable_vacancies(model);
    return ITR_OK;
}
