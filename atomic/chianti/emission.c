/* The continuum's part of the emission table, and the whole. */
#include "atomic/chianti/emission.h"

#include "atomic/chianti/sequence.h"
#include "atomic/fluorescence.h"

#include <math.h>

typedef struct {
    double fit_threshold; /* keV */
    double weight;        /* of the ground configuration; 0 if unknown */
} ion_facts;

typedef struct {
    itr_chianti database;
    itr_emission_table *table;
    ion_facts ions[ITR_MAX_Z + 1][ITR_MAX_Z + 1]; /* [z][electrons] */
    itr_ionization_energies ionization;
    GArray *levels, *yields;
} import;

static void import_clear(import *work)
{
    itr_chianti_clear(&work->database);
    g_free(work->table);
    g_array_unref(work->levels);
    g_array_unref(work->yields);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(import, import_clear)

enum { ION_COUNT = ITR_MAX_Z * (ITR_MAX_Z + 1) / 2 };

/* The next row, which starts with an atomic number and a number from 1 to that. */
static itr_status take_ion(itr_chianti_file *file, int numbers, itr_chianti_row *row,
                           itr_error *err)
{
    ITR_TRY(itr_chianti_take(file, numbers, numbers, row, err));
    bool known = itr_chianti_within(row->value[0], 1, ITR_MAX_Z) &&
                 itr_chianti_within(row->value[1], 1, (int)row->value[0]);
    return known ? ITR_OK : itr_chianti_fail(err, file, *row, "names no ion of H to Zn");
}

static itr_status read_ionization_energies(import *work, itr_error *err)
{
    g_auto(itr_chianti_file) file = {0};
    ITR_TRY(itr_chianti_read_common(work->database.folder, "ip/chianti.ip", 0, &file, err));
    for (int i = 0; i < ION_COUNT; i++) {
        itr_chianti_row row;
        ITR_TRY(take_ion(&file, 3, &row, err));
        int z = (int)row.value[0];
        work->ionization[z][z + 1 - (int)row.value[1]] = row.value[2] * ITR_KEV_PER_WAVENUMBER;
    }
    return ITR_OK;
}

static itr_status read_ground_fits(import *work, itr_error *err)
{
    enum { Z, ELECTRONS, N, L, THRESHOLD_EV, ENERGY_EV, MEGABARNS, YA, P, YW, COLUMNS };
    g_auto(itr_chianti_file) file = {0};
    ITR_TRY(itr_chianti_read_common(work->database.folder, "continuum/verner_short.txt", 0, &file,
                                    err));
    for (int i = 0; i < ION_COUNT; i++) {
        itr_chianti_row row;
        ITR_TRY(take_ion(&file, COLUMNS, &row, err));
        const double *v = row.value;
        int z = (int)v[Z], electrons = (int)v[ELECTRONS];
        work->ions[z][electrons].fit_threshold = v[THRESHOLD_EV] / 1000;
        work->table->ground[z - 1][z - electrons] =
            (itr_ground_fit){v[ENERGY_EV] / 1000, v[MEGABARNS] * 1e-18, v[YA], v[P], v[YW], v[L]};
    }
    return ITR_OK;
}

/* Rows fall in energy to the threshold, and have a factor for each l. */
static itr_status read_bound_free(import *work, int n, itr_error *err)
{
    g_auto(itr_chianti_file) file = {0};
    g_autofree char *name = g_strdup_printf("continuum/klgfb_%d.dat", n);
    ITR_TRY(itr_chianti_read_common(work->database.folder, name, 0, &file, err));
    int nodes = (int)file.rows->len;
    if (!itr_chianti_within(nodes, 2, ITR_MOST_CURVE_NODES))
        return itr_fail(err, "%s: needs 2 to %d rows", file.path, ITR_MOST_CURVE_NODES);
    double above = INFINITY, energy[ITR_MOST_CURVE_NODES] = {0};
    for (int node = nodes - 1; node >= 0; node--) {
        itr_chianti_row row;
        ITR_TRY(itr_chianti_take(&file, n + 1, n + 1, &row, err));
        for (int l = 0; l < n; l++) {
            if (row.value[0] >= above || row.value[0] <= 0 || row.value[l + 1] <= 0)
                return itr_chianti_fail(err, &file, row, "needs a lower energy, and all above 0");
            itr_table_curve *curve = &work->table->bound_free[n - 1][l];
            curve->nodes = nodes;
            curve->y[node] = (float)log(row.value[l + 1]);
        }
        above = energy[node] = row.value[0];
    }
    for (int l = 0; l < n; l++)
        for (int node = 0; node < nodes; node++)
            work->table->bound_free[n - 1][l].x[node] = (float)log(energy[node] / energy[0]);
    return ITR_OK;
}

/* Sutherland 1998 (MNRAS 300, 321). The heading names gamma^2 and u in the wrong order. */
static itr_status read_free_free(import *work, itr_error *err)
{
    g_auto(itr_chianti_file) file = {0};
    ITR_TRY(itr_chianti_read_common(work->database.folder, "continuum/gffgu.dat", 5, &file, err));
    for (int gamma = 0; gamma < ITR_GAMMA_NODES; gamma++)
        for (int u = 0; u < ITR_U_NODES; u++) {
            itr_chianti_row row;
            ITR_TRY(itr_chianti_take(&file, 3, 3, &row, err));
            work->table->free_free[gamma][u] = (float)row.value[2];
        }
    return ITR_OK;
}

/* The first row has the nodes. An element's row ends with its values there. */
static itr_status read_two_photon(import *work, int electrons, itr_error *err)
{
    g_auto(itr_chianti_file) file = {0};
    const char *name =
        electrons == 1 ? "continuum/hseq_2photon.dat" : "continuum/heseq_2photon.dat";
    itr_chianti_row x, y;
    ITR_TRY(itr_chianti_read_common(work->database.folder, name, 0, &file, err));
    ITR_TRY(itr_chianti_take(&file, 2, ITR_MOST_CURVE_NODES, &x, err));
    if (electrons == 1)
        ITR_TRY(itr_chianti_take(&file, 1, G_MAXINT, &y, err));
    for (int z = electrons; z <= ITR_MAX_Z; z++) {
        ITR_TRY(itr_chianti_take(&file, x.count + 2, x.count + 3, &y, err));
        itr_table_curve *curve = &work->table->two_photon[electrons - 1][z - 1];
        curve->nodes = x.count;
        for (int i = 0; i < x.count; i++) {
            curve->x[i] = (float)x.value[i];
            curve->y[i] = (float)y.value[y.count - x.count + i];
        }
    }
    return ITR_OK;
}

/* Levels get their own weights here, which are divided once all ground levels are known. */
static itr_status read_levels(import *work, int z, int electrons, itr_error *err)
{
    enum { N, L, WEIGHT, OBSERVED, THEORETICAL, COLUMNS };
    static const itr_chianti_column columns[] = {{25, 5},  {30, 5},  {38, 5},
                                                 {43, 20}, {63, 20}, {0}};
    ion_facts *facts = &work->ions[z][electrons];
    itr_chianti_ion ion = {&work->database, z, z - electrons};
    double ionization = work->ionization[z][electrons];
    /* A fit with another threshold is that of a deeper subshell. */
    bool deeper = fabs(facts->fit_threshold / ionization - 1) > 0.02;
    itr_capture_level ground = {z, ion.charge + 1,
                                .binding = deeper ? facts->fit_threshold : ionization};
    g_auto(itr_chianti_file) file = {0};
    if (!itr_chianti_has(ion, "fblvl")) {
        g_array_append_val(work->levels, ground);
        return ITR_OK;
    }
    ITR_TRY(itr_chianti_read_columns(ion, "fblvl", columns, &file, err));
    for (guint i = 0; i < file.rows->len; i++) {
        itr_chianti_row row;
        ITR_TRY(itr_chianti_take(&file, COLUMNS, COLUMNS, &row, err));
        const double *v = row.value;
        if (!itr_chianti_within(v[N], 1, ITR_GAUNT_SHELLS) ||
            !itr_chianti_within(v[L], 0, (int)v[N] - 1) || v[WEIGHT] <= 0)
            return itr_chianti_fail(err, &file, row, "needs l < n <= 6, and a weight");
        double energy = ITR_KEV_PER_WAVENUMBER * v[i == 0 || v[OBSERVED] ? OBSERVED : THEORETICAL];
        itr_capture_level level = ground;
        level.weight = (float)v[WEIGHT];
        if (i == 0) {
            facts->weight = v[WEIGHT];
            level.binding = (float)(deeper ? facts->fit_threshold : ionization - energy);
        } else {
            level.n = (uint8_t)v[N];
            level.l = (uint8_t)v[L];
            level.binding = (float)(ionization - energy);
        }
        if (level.binding > 0)
            g_array_append_val(work->levels, level);
    }
    return ITR_OK;
}

/* The ion's own, or that of the nearest with as many electrons, or 0. */
static double ground_weight(const import *work, int z, int electrons)
{
    for (int away = 0; away < ITR_MAX_Z && electrons > 0; away++)
        for (int side = -1; side <= 1; side += 2) {
            int other = z + side * away;
            if (itr_chianti_within(other, 1, ITR_MAX_Z) && work->ions[other][electrons].weight > 0)
                return work->ions[other][electrons].weight;
        }
    return electrons == 0;
}

static void divide_weights(import *work)
{
    for (guint i = 0; i < work->levels->len; i++) {
        itr_capture_level *level = &g_array_index(work->levels, itr_capture_level, i);
        int electrons = level->z - level->charge;
        double own = level->n ? level->weight : ground_weight(work, level->z, electrons + 1);
        double parent = ground_weight(work, level->z, electrons);
        level->weight = (float)(own > 0 && parent > 0 ? own / parent : 1);
    }
}

static int by_driver_and_energy(const void *one, const void *other)
{
    const itr_yield *a = one, *b = other;
    if (a->z != b->z || a->driver != b->driver)
        return a->z != b->z ? a->z - b->z : a->driver - b->driver;
    int pairs = (b->name == ITR_TWO_PHOTON) - (a->name == ITR_TWO_PHOTON);
    return pairs ? pairs : (a->energy > b->energy) - (a->energy < b->energy);
}

static void index_yields(import *work)
{
    g_array_sort(work->yields, by_driver_and_energy);
    const itr_yield *yields = (const itr_yield *)work->yields->data;
    guint y = 0;
    for (int z = 1; z <= ITR_MAX_Z; z++)
        for (int driver = 0; driver <= z + 1; driver++) {
            work->table->first_yield[z - 1][driver] = (int32_t)y;
            while (y < work->yields->len && yields[y].z == z && yields[y].driver == driver)
                y++;
        }
}

itr_status itr_chianti_emission(const char *folder, const char *inner_shell, GByteArray *bytes,
                                itr_error *err)
{
    g_auto(import) work = {.table = g_new0(itr_emission_table, 1),
                           .levels = g_array_new(FALSE, FALSE, sizeof(itr_capture_level)),
                           .yields = g_array_new(FALSE, FALSE, sizeof(itr_yield))};
    ITR_TRY(itr_chianti_open(folder, &work.database, err));
    ITR_TRY(read_ionization_energies(&work, err));
    ITR_TRY(read_ground_fits(&work, err));
    ITR_TRY(read_free_free(&work, err));
    for (int n = 1; n <= ITR_GAUNT_SHELLS; n++)
        ITR_TRY(read_bound_free(&work, n, err));
    for (int electrons = 1; electrons <= 2; electrons++)
        ITR_TRY(read_two_photon(&work, electrons, err));
    for (int z = 1; z <= ITR_MAX_Z; z++)
        for (int electrons = z; electrons > 0; electrons--)
            ITR_TRY(read_levels(&work, z, electrons, err));
    divide_weights(&work);
    ITR_TRY(itr_fluorescence_add(&work.database, inner_shell, work.yields, err));
    ITR_TRY(itr_chianti_add_lines(&work.database, work.ionization, work.table, work.yields, err));
    index_yields(&work);

    itr_emission_table *table = work.table;
    g_snprintf(table->source, sizeof table->source, "CHIANTI %s", work.database.version);
    table->version = ITR_EMISSION_VERSION;
    table->level_count = (int32_t)work.levels->len;
    table->yield_count = (int32_t)work.yields->len;
    g_byte_array_append(bytes, (guint8 *)table, sizeof *table);
    g_byte_array_append(bytes, (guint8 *)work.levels->data,
                        work.levels->len * sizeof(itr_capture_level));
    g_byte_array_append(bytes, (guint8 *)work.yields->data, work.yields->len * sizeof(itr_yield));
    table = (itr_emission_table *)bytes->data;
    table->checksum = itr_emission_checksum(table, bytes->len);
    return ITR_OK;
}
