#include "atomic/chianti/sequence.h"

#include "atomic/chianti/capture.h"
#include "atomic/chianti/cascade.h"
#include "atomic/chianti/scaling.h"
#include "core/files.h"

#include <stdlib.h>
#include <string.h>

/* Outer shells are borrowed only from this near, from ions whose charge is several times the
 * distance, and by ions that can shine in X-rays. */
enum { FARTHEST_DONOR = 4, CHARGE_PER_STEP = 3 };
#define LEAST_IONIZATION_KEV 0.1

/* Only iron's models have a K shell beyond three electrons. It serves from neon upward. */
enum { LIGHTEST_K_BORROWER = 10 };

typedef struct {
    const itr_chianti *database;
    double (*ionization)[ITR_MAX_Z + 2];
    itr_emission_table *table;
    GArray *yields;
    guint fluorescence; /* how many of those came first */
    char *versions;     /* the text of SOURCES.tsv, or NULL */
    int electrons;
    itr_level_model models[ITR_MAX_Z + 1]; /* as read; without levels if there are no files */
    double unlisted[ITR_MAX_Z + 1][ITR_YIELD_NODES]; /* from the sequence before */
} sequence;

static void sequence_clear(sequence *work)
{
    g_free(work->versions);
    for (int z = 0; z <= ITR_MAX_Z; z++)
        itr_level_model_clear(&work->models[z]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sequence, sequence_clear)

/* How many such levels electrons excite. Those of the K shell count only if they give satellites.
 */
static int coverage(const itr_level_model *model, itr_level_kind kind)
{
    int excited = 0;
    bool captures = kind != ITR_K_SHELL || model->electrons <= 2;
    for (const itr_level *level = model->levels; level < model->levels + model->level_count;
         level++)
        if (itr_level_kind_of(model, level) == kind) {
            excited += level->in[ITR_EXCITATION].flows;
            captures |= level->autoionization > 0;
        }
    return captures ? excited : 0;
}

/* In proportion to the energies of an ion's K-shell lines, or 0. Lifting a 1s electron to 2p leaves
 * the same configuration as taking one from the ion before. */
static double k_energy(const sequence *work, int z)
{
    if (work->electrons <= 3)
        return work->ionization[z][MIN(work->electrons, 2)];
    double sum = 0;
    int count = 0;
    for (guint y = 0; y < work->fluorescence; y++) {
        const itr_yield *line = &g_array_index(work->yields, itr_yield, y);
        if (line->z == z && line->electrons == work->electrons && line->name == ITR_K_ALPHA) {
            sum += line->energy;
            count++;
        }
    }
    return count ? sum / count : 0;
}

/* The element whose model serves for such levels: the ion's own, or a near and full one. */
static int find_donor(const sequence *work, int z, itr_level_kind kind)
{
    bool k_shell = kind == ITR_K_SHELL;
    if (coverage(&work->models[z], kind) ||
        (k_shell ? k_energy(work, z) == 0
                 : work->ionization[z][work->electrons] < LEAST_IONIZATION_KEV))
        return z;
    int donor = z;
    double best = 0;
    for (int other = ITR_MAX_Z; other > work->electrons; other--) {
        int away = abs(other - z), charge = other - work->electrons;
        bool near = k_shell ? away <= FARTHEST_DONOR || z >= LIGHTEST_K_BORROWER
                            : away <= FARTHEST_DONOR && CHARGE_PER_STEP * away <= charge;
        double merit = near && away ? (double)coverage(&work->models[other], kind) / away : 0;
        donor = merit > best ? other : donor;
        best = MAX(best, merit);
    }
    return donor;
}

/* A database that was put together from several versions may name them in SOURCES.tsv. Its rows
 * hold an ion, and the versions of its levels, decays and collisions. */
static char *version_of(const sequence *work, int z)
{
    g_autofree char *name =
        itr_chianti_ion_name((itr_chianti_ion){work->database, z, z - work->electrons});
    g_autofree char *start = g_strdup_printf("\n%s\t", name);
    const char *row = work->versions ? strstr(work->versions, start) : NULL;
    g_auto(GStrv) fields = g_strsplit_set(row ? row + 1 : "", "\t\r\n", 5);
    return g_strdup(g_strv_length(fields) > 3 ? fields[3] : work->database->version);
}

static void note_origin(const sequence *work, int z, const int donor[ITR_LEVEL_KINDS])
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (work->models[z].levels) {
        g_autofree char *version = version_of(work, z);
        g_string_printf(text, "CHIANTI %s", version);
        work->table->other_versions += !g_str_equal(version, work->database->version);
    }
    for (itr_level_kind kind = ITR_OUTER_SHELLS; kind < ITR_LEVEL_KINDS; kind++)
        if (donor[kind] != z)
            g_string_append_printf(text, "%s%s scaled from %s", text->len ? "; " : "",
                                   kind == ITR_K_SHELL ? "K shell" : "outer shells",
                                   itr_element_symbol(donor[kind]));
    work->table->scaled += donor[ITR_OUTER_SHELLS] != z || donor[ITR_K_SHELL] != z;
    g_strlcpy(work->table->origin[z - 1][z - work->electrons], text->str, ITR_ORIGIN_BYTES);
}

/* Append the lines of some kinds of level, from the donor's model. */
static itr_status add_part(sequence *work, int z, int donor, unsigned kinds,
                           double unlisted[ITR_YIELD_NODES], itr_error *err)
{
    g_auto(itr_level_model) model = {0};
    double ionization = work->ionization[z][work->electrons], k_donor = k_energy(work, donor);
    if (donor == z)
        itr_level_model_copy(&work->models[z], &model);
    else
        itr_level_model_scale(&work->models[donor], z, ionization,
                              k_donor > 0 ? k_energy(work, z) / k_donor : 1, &model);
    itr_add_radiative_capture(work->table, &model);
    ITR_TRY(itr_add_dielectronic_capture(work->database, &model, unlisted, err));
    ITR_TRY(itr_add_unresolved_satellites(work->database, &model, work->unlisted[z], err));
    ITR_TRY(itr_add_inner_ionization(work->database, &model,
                                     work->ionization[z][work->electrons + 1], err));
    itr_cascade(&model, kinds, work->yields);
    return ITR_OK;
}

static itr_status add_ion(sequence *work, int z, itr_error *err)
{
    const int donor[ITR_LEVEL_KINDS] = {z, find_donor(work, z, ITR_OUTER_SHELLS),
                                        find_donor(work, z, ITR_K_SHELL)};
    note_origin(work, z, donor);
    double unlisted[ITR_YIELD_NODES], ignored[ITR_YIELD_NODES];
    for (int node = 0; node < ITR_YIELD_NODES; node++)
        unlisted[node] = 1;
    for (int from = 1; from <= ITR_MAX_Z; from++) {
        unsigned kinds = 0;
        for (itr_level_kind kind = 0; kind < ITR_LEVEL_KINDS; kind++)
            kinds |= (unsigned)(donor[kind] == from) << kind;
        if (kinds && work->models[from].levels)
            ITR_TRY(add_part(work, z, from, kinds,
                             from == donor[ITR_OUTER_SHELLS] ? unlisted : ignored, err));
    }
    memcpy(work->unlisted[z], unlisted, sizeof unlisted);
    return ITR_OK;
}

static itr_status add_sequence(sequence *work, itr_error *err)
{
    for (int z = work->electrons; z <= ITR_MAX_Z; z++) {
        itr_chianti_ion ion = {work->database, z, z - work->electrons};
        itr_level_model_clear(&work->models[z]);
        if (itr_chianti_has(ion, "scups"))
            ITR_TRY(itr_level_model_read(ion, work->ionization[z][work->electrons],
                                         &work->models[z], err));
    }
    for (int z = work->electrons; z <= ITR_MAX_Z; z++)
        ITR_TRY(add_ion(work, z, err));
    return ITR_OK;
}

itr_status itr_chianti_add_lines(const itr_chianti *database, itr_ionization_energies ionization,
                                 itr_emission_table *table, GArray *yields, itr_error *err)
{
    g_auto(sequence) work = {database, ionization, table, yields, .fluorescence = yields->len};
    g_autofree char *path = g_build_filename(database->folder, "SOURCES.tsv", NULL);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        ITR_TRY(itr_file_read_text(path, 1 << 20, &work.versions, err));
    for (int z = 1; z <= ITR_MAX_Z; z++)
        for (int node = 0; node < ITR_YIELD_NODES; node++)
            work.unlisted[z][node] = 1;
    for (work.electrons = ITR_MAX_Z; work.electrons > 0; work.electrons--)
        ITR_TRY(add_sequence(&work, err));
    return ITR_OK;
}
