/* libFuzzer's entry to the parsers, for `make fuzz`. $PARSER names one; without it they are listed.
 * It works in the current directory, and leaves a first input in corpus/. */
#include "atomic/chianti/cascade.h"
#include "atomic/chianti/rates.h"
#include "control/curves.h"
#include "control/log_file.h"
#include "core/report.h"
#include "core/settings.h"
#include "dashboard/flash.h"
#include "io/mesh/run.h"
#include "io/plausible.h"
#include "io/store/runs.h"
#include "io/store/tile.h"
#include "io/tag_table.h"
#include "pipeline/run/run.h"
#include "pipeline/run/trace.h"
#include "pipeline/setup/tracer_setup.h"
#include "pipeline/triggers/figures.h"
#include "reducers/burn/reaclib.h"
#include "reducers/table.h"
#include "tests/fuzz_stream.h"

#include <glib/gstdio.h>
#include <libdeflate.h>

/* Form feeds part an input into its parser's files. An empty one is left out. */
#define NEXT_FILE "\f"

static const itr_team alone = {.size = 1};
static itr_error err;
static const itr_setting **tables;
static const char *bytes; /* of the input, and a null */
static size_t byte_count;

static void tracer(void)
{
    g_autoptr(itr_settings) settings =
        itr_settings_create((const itr_setting *[]){itr_input_settings, NULL});
    g_autoptr(itr_report) report = itr_report_create();
    itr_input *input = NULL;
    if (itr_input_open((const char *[]){"text", NULL}, settings, alone, report, &input, &err) ==
        ITR_OK)
        itr_input_check_values(input, ITR_FOR_THIN_GAS, &err);
    itr_input_close(input);
}

static void stream(void)
{
    fuzz_stream(alone, (const uint8_t *)bytes, byte_count);
}

static void trace_dumps(const char *one, const char *other, const char *positions)
{
    g_autoptr(itr_settings) settings = itr_settings_create(tables);
    itr_settings_set(settings, "input.length_unit", "1 pc", NULL, &err);
    itr_settings_set(settings, "input.density_unit", "1e-24", NULL, &err);
    itr_settings_set(settings, "input.time_unit", "1 kyr", NULL, &err);
    itr_settings_set(settings, "trace.tracers", "50", NULL, &err);
    if (g_file_test(positions, G_FILE_TEST_EXISTS))
        itr_settings_set(settings, "trace.positions", positions, NULL, &err);
    g_autoptr(itr_report) report = itr_report_create();
    itr_input *input = NULL;
    if (itr_input_open((const char *[]){one, other, NULL}, settings, alone, report, &input, &err) ==
        ITR_OK)
        itr_trace(input, &(itr_trace_request){0}, &(bool){false}, &err);
    itr_input_close(input);
}

static void pluto(void)
{
    trace_dumps("data.0000.flt", "data.0001.flt", "positions");
}

static itr_h5 parent_of(itr_h5 file, char **name)
{
    char *slash = strchr(*name, '/');
    if (!slash)
        return H5Gopen2(file, "/", H5P_DEFAULT);
    g_autofree char *group = g_strndup(*name, (size_t)(slash - *name));
    *name = slash + 1;
    return itr_h5_has(file, group) ? H5Gopen2(file, group, H5P_DEFAULT)
                                   : H5Gcreate2(file, group, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
}

/* After the name, ",C" gives it C columns, and ",C,H,W" also deflated chunks of H by W. */
static void put_dataset(itr_h5 parent, const char *label, itr_h5 type, hsize_t count,
                        const void *values)
{
    g_auto(GStrv) part = g_strsplit(label, ",", 4);
    hsize_t numbers[3] = {0};
    for (guint i = 1; i < g_strv_length(part); i++)
        numbers[i - 1] = g_ascii_strtoull(part[i], NULL, 10) % 32;
    const hsize_t shape[] = {count / MAX(numbers[0], 1), numbers[0]};
    const int rank = numbers[0] ? 2 : 1;
    g_auto(itr_h5) space = H5Screate_simple(rank, shape, NULL);
    g_auto(itr_h5) creation = H5Pcreate(H5P_DATASET_CREATE);
    if (numbers[1] && H5Pset_chunk(creation, rank, numbers + 1) >= 0) {
        H5Pset_shuffle(creation);
        H5Pset_deflate(creation, 1);
        H5Pset_fletcher32(creation);
    }
    const bool is_id = part[0] && g_str_has_suffix(part[0], "IDs");
    g_auto(itr_h5) dataset = H5Dcreate2(parent, part[0], is_id ? H5T_NATIVE_INT64 : type, space,
                                        H5P_DEFAULT, creation, H5P_DEFAULT);
    H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
}

/* HDF5's own parser is not under test, so lines of numbers and names become datasets and attributes
 * of two dumps, at the times 0 and 1. A line is "name: words", with "@" first for an attribute. A
 * table of FLASH's has names and numbers in turn. */
static void put_line(itr_h5 file, char *line, double time)
{
    typedef struct {
        char name[24];
        double value;
    } entry;
    g_auto(GStrv) part = g_strsplit(line, ": ", 2);
    if (!part[0] || !part[1])
        return;
    g_auto(GStrv) words = g_strsplit(part[1], " ", 1000);
    const bool is_table = g_str_has_suffix(part[0], "scalars"), is_text = g_ascii_isalpha(*part[1]);
    const hsize_t count = g_strv_length(words) >> is_table;
    g_autofree entry *entries = g_new0(entry, count + 1);
    for (size_t i = 0; i < count; i++) {
        const char *number = words[is_table ? 2 * i + 1 : i];
        g_strlcpy(entries[i].name, words[i << is_table], sizeof entries->name);
        entries[i].value = g_str_equal(number, "+") ? time : g_ascii_strtod(number, NULL);
    }
    g_auto(itr_h5) text = H5Tcopy(H5T_C_S1), pair = H5Tcreate(H5T_COMPOUND, sizeof(entry));
    H5Tset_size(text, sizeof entries->name);
    H5Tinsert(pair, "name", 0, text);
    H5Tinsert(pair, "value", offsetof(entry, value), H5T_NATIVE_DOUBLE);
    const itr_h5 type = is_table ? pair : is_text ? text : H5T_NATIVE_DOUBLE;
    for (size_t i = 0; i < count && !is_table; i++)
        memmove((char *)entries + i * H5Tget_size(type),
                is_text ? (void *)entries[i].name : &entries[i].value, H5Tget_size(type));
    char *name = part[0] + (*line == '@');
    g_auto(itr_h5) parent = parent_of(file, &name);
    if (*line == '@')
        itr_h5_put_numbers(parent, name, type, (int)count, entries);
    else
        put_dataset(parent, name, type, count, entries);
}

static void put_dumps(const char *const *dumps)
{
    g_autofree char *text = NULL;
    g_file_get_contents("text", &text, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", 100);
    for (int dump = 0; dumps[dump]; dump++) {
        g_auto(itr_h5) file = itr_h5_create(dumps[dump], H5P_DEFAULT);
        for (char **line = lines; *line; line++)
            put_line(file, *line, dump);
    }
}

static void hdf5_mesh(void)
{
    static const char *const dumps[] = {"a.out1.00000.athdf", "a.out1.00001.athdf", NULL};
    put_dumps(dumps);
    trace_dumps(dumps[0], dumps[1], "positions");
}

/* Each snapshot is read as a frame, and in two parts if it can be. */
static void read_tracers(const char *const *paths)
{
    put_dumps(paths);
    g_autoptr(itr_settings) settings = itr_settings_create(tables);
    g_autoptr(itr_report) report = itr_report_create();
    itr_input *input = NULL;
    if (itr_input_open(paths, settings, alone, report, &input, &err) != ITR_OK)
        return;
    const itr_input_info *info = itr_input_describe(input);
    itr_columns columns = itr_columns_of(&info->fields);
    itr_status status = ITR_OK;
    for (int64_t s = 0; s < info->snapshots; s++)
        for (int part = 0; part <= info->reads_in_parts && status == ITR_OK; part++)
            status = itr_input_read_some(
                input, s, 1, true,
                (itr_read_scope){.part = part, .later_parts = info->reads_in_parts},
                read_every_value, &columns, &err);
    itr_input_close(input);
}

static void particles(void)
{
    read_tracers((const char *[]){"a_hdf5_part_0000", "a_hdf5_part_0001", NULL});
}

static void histories(void)
{
    read_tracers((const char *[]){"histories.h5", NULL});
}

static void table(void)
{
    itr_tag_table *read = NULL;
    itr_tag_table_read("text", (itr_tag_choice){0}, &read, &err);
    itr_tag_table_free(read);
}

/* The resolved settings must load, and resolve to themselves. */
static void config(void)
{
    g_autoptr(itr_settings) typed = itr_settings_create(tables);
    g_autoptr(itr_settings) loaded = itr_settings_create(tables);
    if (itr_settings_load(typed, "text", &err) != ITR_OK)
        return;
    g_autofree char *ini = itr_settings_to_ini(typed);
    g_file_set_contents_full("text", ini, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
    if (itr_settings_load(loaded, "text", &err) != ITR_OK)
        g_error("%s", err.message);
    g_autofree char *again = itr_settings_to_ini(loaded);
    g_assert_cmpstr(ini, ==, again);
}

static itr_reducer_setup setup_with(const itr_settings *settings)
{
    return (itr_reducer_setup){
        .settings = settings,
        .fields = {.history = {true, true}, .position_axes = 3, .origin_axes = 3, .mass = true},
        .threads = 1,
        .placement.device = ITR_ON_CPU};
}

/* Each line is the value of a setting that has a syntax of its own. */
static void values(void)
{
    static const char *const keys[] = {
        "composition.mass_fractions", "region.a.where", "region.a.centre", "region.a.mass",
        "initial.fractions",          "burn.initial",   "input.mu",        "map.quantities"};
    g_autoptr(itr_settings) settings = itr_settings_create(tables);
    itr_settings_assign(settings, "nei.elements=H", &err);
    itr_settings_assign(settings, "nei.solver=cvode", &err); /* which is quicker to make */
    g_auto(GStrv) lines = g_strsplit(bytes, "\n", G_N_ELEMENTS(keys));
    for (size_t k = 0; lines[k]; k++)
        itr_settings_set(settings, keys[k], lines[k], NULL, &err);
    itr_reducer_setup setup = setup_with(settings);
    itr_tracer_setup *tracer_setup = NULL;
    itr_reducer_set *reducer_set = NULL;
    if (itr_tracer_setup_create(&setup, &(itr_geometry){.name = "cartesian"}, alone, &tracer_setup,
                                &err) == ITR_OK)
        itr_reducer_set_create(itr_reducers, &setup, NULL, &reducer_set, &err);
    itr_reducer_set_free(reducer_set);
    itr_tracer_setup_free(tracer_setup);
}

static void trigger(void)
{
    static itr_reducer_setup setup;
    static itr_reducer_set *reducer_set;
    if (!reducer_set) {
        setup = setup_with(itr_settings_create(tables));
        setup.composition = "solar";
        if (itr_reducer_set_create((const itr_reducer *[]){&itr_ionization_reducer, NULL}, &setup,
                                   NULL, &reducer_set, &err) != ITR_OK)
            g_error("%s", err.message);
    }
    itr_figures *figures = itr_figures_create(reducer_set);
    g_autoptr(itr_condition) condition = NULL;
    itr_condition_parse(bytes, itr_figures_look_up, figures, &condition, &err);
    itr_figures_free(figures);
}

static void species(void)
{
    itr_species parsed;
    itr_element_set elements;
    if (itr_species_parse(bytes, &parsed))
        g_assert(itr_species_element(parsed) >= 1 && itr_species_element(parsed) <= ITR_MAX_Z);
    itr_elements_parse(bytes, &elements, &err);
}

static void flash_texts(void)
{
    g_autofree char *here = g_get_current_dir();
    json_auto_t *run = json_object();
    g_autoptr(GPtrArray) series = itr_series_list();
    itr_flash_describe(&(itr_http_request){.root = here}, here, run);
    itr_flash_add_series(&(itr_http_request){.root = here}, here, series);
}

static void live(void)
{
    g_autoptr(GArray) log = NULL;
    g_autoptr(GPtrArray) curves = NULL;
    itr_log_read(".", &log, &err);
    itr_curves_read(".", &curves, &err);
}

static const itr_chianti here = {.folder = "."};

static void chianti_rates(void)
{
    const itr_rate_curve curve = {3, (double[]){10, 1e5, 1e9}, (double[3]){0}};
    itr_chianti_add_ionization((itr_chianti_ion){&here, 2, 1}, curve, &err);
    itr_chianti_add_recombination((itr_chianti_ion){&here, 2, 1}, curve, &err);
}

static void chianti_lines(void)
{
    g_autoptr(GArray) yields = g_array_new(FALSE, FALSE, sizeof(itr_yield));
    g_auto(itr_level_model) model = {0};
    if (itr_level_model_read((itr_chianti_ion){&here, 2, 0}, 0.0246, &model, &err) == ITR_OK)
        itr_cascade(&model, ~0U, yields);
}

static void reaclib(void)
{
    static itr_nuclear_data data;
    itr_reaclib_import(".", &data, &err);
}

/* Two bytes give a shape. The rest is taken as a chunk, and then as values that must come back. */
static void tile(void)
{
    if (byte_count < 2)
        return;
    const itr_store_array array = {
        .column = {.member = offsetof(itr_block, history), .value_bytes = bytes[0] & 1 ? 8 : 4},
        .width = (uint8_t)bytes[1] + 1U};
    const size_t row_bytes = array.width * array.column.value_bytes,
                 claimed = (uint8_t)bytes[0] / 2;
    const size_t rows = MIN((byte_count - 2) / row_bytes, ITR_STORE_TILE_VALUES / array.width);
    g_autoptr(itr_tile_coder) coder = itr_tile_coder_create();
    g_autofree char *chunk = g_malloc(ITR_TILE_MOST_BYTES);
    g_autofree char *decoded = g_malloc(MAX(rows, claimed) * row_bytes);
    itr_tile_decode(coder, bytes + 2, byte_count - 2, &array, claimed, decoded);
    if (rows == 0)
        return;
    size_t size = itr_tile_encode(coder, (itr_strip){&array, bytes + 2, rows, rows}, rows, chunk);
    g_assert(itr_tile_decode(coder, chunk, size, &array, rows, decoded));
    g_assert(memcmp(decoded, bytes + 2, rows * row_bytes) == 0);
}

/* Each two bytes give a value, and how often it comes. */
static void runs(void)
{
    g_autoptr(GString) plain = g_string_new("");
    for (size_t i = 0; i + 1 < byte_count; i += 2)
        for (int copies = 1 + (uint8_t)bytes[i + 1]; copies > 0; copies--)
            g_string_append_c(plain, bytes[i]);
    const char empty_last_block[] = {3, 0};
    const size_t most = plain->len + 5 * (plain->len / UINT16_MAX + 2) + sizeof empty_last_block;
    g_autofree char *blocks = g_malloc(most), *decoded = g_malloc(plain->len + 1);
    char *end = itr_deflate_runs(blocks, plain->str, plain->len);
    memcpy(end, empty_last_block, sizeof empty_last_block);
    struct libdeflate_decompressor *decoder = libdeflate_alloc_decompressor();
    g_assert(libdeflate_deflate_decompress(decoder, blocks,
                                           (size_t)(end - blocks) + sizeof empty_last_block,
                                           decoded, plain->len, NULL) == LIBDEFLATE_SUCCESS);
    libdeflate_free_decompressor(decoder);
    g_assert(memcmp(decoded, plain->str, plain->len) == 0);
}

#define HE(ion, extension) "he/he_" #ion "/he_" #ion "." extension

static const struct {
    const char *name;
    void (*parse)(void);
    const char *files[7], *seed;
} parsers[] =
    {
        {"tracer",
         tracer,
         {"text"},
         "Title\n# tag;time "
         "[yr];\"T\";rho;mass\n#;;keV;g/cm^3;Msun\n1;0;1,5;1D-24;2\n1;2;3;1e-24;2\n"},
        {"tracers",
         tracer,
         {"text"},
         "ID,t_yr,T,rho,ne,r_pc,z,vr,vz,X(Fe),o16,C,P,note\n1,0,1e4,1e-24,1,1,2,3,4,1,0,0,0,a\n"
         "2,1,NA,,-999,1,2,3,4,1,0,0,0,b\n2,2,9,1,1,1,2,3,4,0,1,0,0,c\n1,3,5,1,1,1,2,3,4,1,0,0,0,"
         "d\n"},
        {"stream", stream, {NULL}, "\1\50\4\7"},
        {"pluto",
         pluto,
         {"grid.out", "flt.out", "pluto.ini", "data.0000.flt", "data.0001.flt", "positions"},
         "# GEOMETRY: SPHERICAL\n2\n1 0 1\n2 1 3\n2\n1 0 1\n2 1 2\n1\n1 0 1\n" NEXT_FILE
         "0 0 1 0 single_file little rho vx1 vx2 prs\n1 1 1 9 single_file big rho vx1 vx2 "
         "prs\n" NEXT_FILE "X1-end outflow\nX2-end periodic\n" NEXT_FILE
         "AAAAAAAAAAAAAAAA>>>>>>>>>>>>>>>>================<<<<<<<<<<<<<<<<" NEXT_FILE
         "@@@@@@@@AAAAAAAAAAAAAAAA>>>>>>>>================AAAAAAAA<<<<<<<<" NEXT_FILE
         "r [pc], theta [deg]\n1, 45\n"},
        {"athena",
         hdf5_mesh,
         {"text", "athinput"},
         "@Time: +\n@Coordinates: cylindrical\n@RootGridSize: 4 2 1\n@MeshBlockSize: 2 2 "
         "1\n@NumMeshBlocks: 2\n"
         "@DatasetNames: cons\n@NumVariables: 5\n@VariableNames: dens Etot mom1 mom2 mom3\nLevels: "
         "0 0\n"
         "x1f: 0 1 2 2 3 5\nx2f: 0 3 6.3 0 3 6.3\n"
         "cons: 1 1 1 1 1 4 1 1 9 9 9 9 9 99 9 9 1 1 1 1 1 4 1 1 0 0 1 1 0 0 1 1 0 0 0 0 0 0 0 "
         "0\n" NEXT_FILE "problem_id = a\ngamma = 1.4\nox1_bc = reflecting\n"},
        {"flash-mesh",
         hdf5_mesh,
         {"text"},
         "real scalars: time +\ninteger scalars: dimensionality 1 nxb 2 nyb 1 nzb 1\nnode type: 1 "
         "2 1 1\n"
         "refine level: 1 1 2 2\nunknown names: dens temp velx he4\n"
         "bounding box: 0 2 0 0 0 0 2 4 0 0 0 0 2 3 0 0 0 0 3 4 0 0 0 0\n"
         "dens: 4 4 0 0 2 1 1 1\ntemp: 9 9 0 0 + 1 1 1\nvelx: 1 1 0 0 + 0 0 0\nhe4: 1 1 1 1 1 1 1 "
         "1\n"},
        {"flash-particles",
         particles,
         {"text"},
         "real scalars: time +\ninteger scalars: nstep + dimensionality 1 globalnumparticles 3\n"
         "particle names,1: blk tag temp dens posx velx mass he4\n"
         "tracer particles,8,2,3: 1 1 1e6 1e-24 + 2 1 1 1 3 2e6 1e-24 2 0 1 1 1 2 1e4 1 3 0 1 1\n"},
        {"gadget",
         particles,
         {"text"},
         "@Header/Time: +\n@Header/NumPart_ThisFile: 3 0\n@Header/MassTable: 1 0\n"
         "@Parameters/UnitLength_in_cm: 1\n@Parameters/UnitMass_in_g: 1\n"
         "@Parameters/UnitVelocity_in_cm_per_s: 1\nPartType0/ParticleIDs,0,2: 1 2 7\n"
         "PartType0/Density,0,2: 1 2 3\nPartType0/InternalEnergy: 1e15 1e15 2e15\n"
         "PartType0/Coordinates,3,2,2: 1 2 3 4 5 6 7 8 +\n"},
        {"histories",
         histories,
         {"text"},
         "time: 0 1e9\ntag: 3 1 2\ntemperature,3: 1e4 0 1e6 1e7 1e7 1e7\n"
         "density,3: 1 0 1 1 1 1\nmass: 1 2 3\nposx,3: 1 2 3 4 5 6\nmass_fractions/Fe: 1 1 1\n"},
        {"table",
         table,
         {"text"},
         "tag,mass (Msun),X(Fe),ni56,O [%]\n2,1,0.5,0.25,25\n1,1,1,0,0\n"},
        {"config",
         config,
         {"text"},
         "Title\n[nei] # ions\nsolver: 'cvode'\nrates = ~/a\n[input]\ntime_unit = 2 yr\n"
         "[region hot]\nwhere = \"r < 1 pc\" ; inside\n[trigger.a]\nwhen = time > 1\n"},
        {"values",
         values,
         {NULL},
         "He:0.5,O=0.5\n1 pc < r <= 2e18 and tag != 7 or z > 0\n0, 1 km, 3\n1.4 Msun\n"
         "Fe XVII:0.5,Fe+2:0.5\nc12:0.5 O-16:0.5\n0.61\ndi/H,temperature"},
        {"trigger",
         trigger,
         {NULL},
         "mass_fraction(di/Fe > 0.5) > 1% and time > 2 kyr or max(ions/O/7 where tag < 9) >= 0.1"},
        {"species", species, {NULL}, "X_Ni-56"},
        {"flash",
         flash_texts,
         {"flash.par", "a.log", "a.dat"},
         "tmax = 1.0D+10 # s\nnend = 9\n" NEXT_FILE " FLASH log file:\n"
         " [ 01-02-2027  10:00:00.000 ] step: n=1 t=0.0E+00 dt=1.0E+05\n"
         " [ 01-02-2027  10:00:01.500 ] step: n=2 t=1.0E+05 dt=2.0E+05\n run complete.\n" NEXT_FILE
         "#time  mass  E_total\n0.0 1.0 2.0\n1.0 NaN 3.0\n"},
        {"live",
         live,
         {"live/steering.log", "live/curves.tsv"},
         "# iontrace steering 1\n# "
         "step\tdate\tinitial\torder\n3\t2027-01-02T10:00:00Z\t1\ta.b=2\n" NEXT_FILE
         "# iontrace curves 1\n# snapshot\ttime\tname\tvalue\n0\t0\tcount()\t7\n"},
        {"chianti-rates",
         chianti_rates,
         {HE(2, "diparams"), HE(2, "easplups"), HE(2, "rrparams"), HE(2, "drparams"),
          HE(2, "trparams")},
         "2 2 3 1 1\n1.6 0 0.5 0.75\n60 0 1 2\n0.5\n-1" NEXT_FILE
         "2 2 1 2 2 0 6 1 1 2 3\n-1" NEXT_FILE "2\n2 2 1 2e-10 0.6 10 3e6 0.1 1e5\n-1" NEXT_FILE
         "1\n2 2 4e5 6e5\n2 2 2e-3 -1e-4\n-1" NEXT_FILE "2\n10 1e-10\n1e9 1e-14\n-1"},
        {"chianti-lines",
         chianti_lines,
         {HE(1, "elvlc"), HE(1, "wgfa"), HE(1, "scups"), HE(1, "auto"), HE(1, "rrlvl")},
         "      1 1s2                                   1    S    0              0              0\n"
         "      2 1s.2p                                 1    P    1         170000         170000\n"
         "      3 2s.2p                                 1    P    1             -1         480000\n"
         "-1" NEXT_FILE "    1    2            584            0.3          1.8e9\n"
         "    2    3            320            0.3          1.0e9\n-1" NEXT_FILE
         "1 2 1.5 0.3 0.7 3 1 2\n0 0.5 1\n1 2 3\n-1" NEXT_FILE
         "      1      3        1e13\n-1" NEXT_FILE "2 1 1 2 1e4 1e6\n2 1 1 2 1e-13 1e-15\n-1"},
        {"reaclib",
         reaclib,
         {"netsu", "netwinv"},
         "0 0\n0      he4  c12  o16                            v\n"
         " 1.000000E+00-2.000000E-01 0.000000E+00 0.000000E+00\n"
         " 0.000000E+00 0.000000E+00 0.000000E+00\n" NEXT_FILE
         "1\n010\nhe4\nhe4 4.0 2 2 0.0 2.42\n1 1 1 1 1 1 1 1\n1 1 1 1 1 1 1 1\n1 1 1 1 1 1 1 1\n"},
        {"tile", tile, {NULL}, "\2\3\x78\1\1\x10"},
        {"runs", runs, {NULL}, "a\1b\50c\377c\2"},
},
  *chosen;

static void put_file(const char *path, const char *content, size_t size)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    g_remove(path);
    if (size > 0)
        g_file_set_contents_full(path, content, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

/* A complaint of GLib's is a finding, and libFuzzer keeps the input of an abort. */
static void give_up(const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED,
                    const char *message, void *context G_GNUC_UNUSED)
{
    fprintf(stderr, "%s\n", message);
    abort();
}

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(int *argc G_GNUC_UNUSED, char ***argv G_GNUC_UNUSED)
{
    for (size_t p = 0; p < G_N_ELEMENTS(parsers); p++)
        if (!g_getenv("PARSER"))
            puts(parsers[p].name);
        else if (g_str_equal(g_getenv("PARSER"), parsers[p].name))
            chosen = &parsers[p];
    if (!chosen)
        exit(g_getenv("PARSER") != NULL);
    g_log_set_default_handler(give_up, NULL);
    tables = itr_run_settings();
    put_file("corpus/seed", chosen->seed, strlen(chosen->seed));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) input = g_string_new_len((const char *)data, (gssize)size);
    bytes = input->str;
    byte_count = size;
    const char *part = bytes, *end = bytes + size;
    for (const char *const *file = chosen->files; *file; file++) {
        const char *feed = file[1] ? memchr(part, *NEXT_FILE, (size_t)(end - part)) : NULL;
        put_file(*file, part, (size_t)((feed ? feed : end) - part));
        part = feed ? feed + 1 : end;
    }
    chosen->parse();
    return 0;
}
