/* iontrace rates: compute, describe and export rate tables, and print equilibria from them. */
#include "atomic/chianti/rates.h"
#include "atomic/chianti/emission.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/ranks.h"
#include "cli/terminal.h"
#include "core/files.h"
#include "core/species.h"
#include "core/text.h"
#include "io/rates_file.h"
#include "reducers/burn/reaclib.h"

#include <math.h>
#include <stdlib.h>

static const double FIRST_LOG_T = 1, LAST_LOG_T = 9, DEFAULT_SPACING_DEX = 0.025;
static const char DEFAULT_TEMPERATURES[] = "1e4,1e5,1e6,1e7,1e8";

typedef struct {
    char *table, *elements, *temperatures, *out, *reaclib, *inner_shell;
    double spacing_dex;
    gboolean packed, emission, force;
} request;

static itr_status load(const char *chianti, const request *asked, itr_element_set elements,
                       itr_rates **rates, itr_error *err)
{
    if (chianti && asked->table)
        return itr_misuse(err, "give a CHIANTI directory or --rates, not both");
    if (!chianti && asked->spacing_dex != DEFAULT_SPACING_DEX)
        return itr_misuse(err, "--spacing needs a CHIANTI directory to compute the table from");
    if (asked->table)
        return itr_rates_read(asked->table, elements, rates, err);
    if (!chianti)
        return itr_rates_builtin(rates, err);
    if (g_file_test(chianti, G_FILE_TEST_IS_REGULAR))
        return itr_misuse(err, "%s: not a directory; a rate table goes after --rates", chianti);
    if (!(asked->spacing_dex >= 0.001 && asked->spacing_dex <= 1))
        return itr_misuse(err, "--spacing: must be from 0.001 to 1, not %g", asked->spacing_dex);
    int steps = (int)lround((LAST_LOG_T - FIRST_LOG_T) / asked->spacing_dex);
    itr_rate_grid grid = {FIRST_LOG_T, LAST_LOG_T, steps + 1};
    return itr_chianti_rates(chianti, elements ? elements : ITR_ALL_ELEMENTS, grid, rates, err);
}

static itr_status save_packed(const itr_rates *rates, const char *path, itr_error *err)
{
    void *bytes = NULL;
    size_t size = 0;
    ITR_TRY(itr_rates_pack(rates, &bytes, &size, err));
    itr_status status = itr_file_write(path, bytes, size, err);
    free(bytes);
    return status;
}

static itr_status save(const itr_rates *rates, itr_element_set elements, const request *asked,
                       itr_error *err)
{
    ITR_TRY(itr_out_check(asked->out, asked->force, err));
    return asked->packed ? save_packed(rates, asked->out, err)
                         : itr_rates_write(rates, elements, asked->out, err);
}

static itr_status save_nuclear(const char *chianti, const request *asked, itr_error *err)
{
    if (chianti || asked->elements || asked->table || asked->temperatures || asked->emission)
        return itr_misuse(err, "--reaclib takes a directory and --out, and no more");
    ITR_TRY(itr_out_check(asked->out, asked->force, err));
    g_autofree itr_nuclear_data *data = g_new0(itr_nuclear_data, 1);
    ITR_TRY(itr_reaclib_import(asked->reaclib, data, err));
    ITR_TRY(itr_file_write(asked->out, data, sizeof *data, err));
    printf("Wrote %s\n", asked->out);
    return ITR_OK;
}

static itr_status parse_temperatures(const char *text, itr_rate_grid grid, GArray *t_k,
                                     itr_error *err)
{
    g_auto(GStrv) words = g_strsplit_set(text, ",; ", -1);
    for (char **word = words; *word; word++) {
        double value;
        if (!**word)
            continue;
        if (!itr_parse_number(*word, &value) || !(log10(value) >= grid.first_log_t - 1e-6) ||
            log10(value) > grid.last_log_t + 1e-6)
            return itr_misuse(err, "--temperature: \"%s\" is not a number of kelvin from %g to %g",
                              *word, pow(10, grid.first_log_t), pow(10, grid.last_log_t));
        g_array_append_val(t_k, value);
    }
    return t_k->len ? ITR_OK : itr_misuse(err, "--temperature: is empty; write 1e6,1e7");
}

static void print_line(const char *label, const char *text)
{
    itr_print_wrapped(label, 14, 14, text);
}

static void describe(const itr_rates *rates, itr_element_set elements)
{
    print_line("Source", itr_rates_source(rates));
    if (g_str_has_prefix(itr_rates_source(rates), "CHIANTI"))
        print_line("Credit", "CHIANTI is a collaboration of George Mason University, the "
                             "University of Michigan, the University of Cambridge and NASA Goddard "
                             "Space Flight Center. Please cite it, and name its version.");
    itr_rate_grid grid = itr_rates_grid(rates);
    g_autofree char *range = g_strdup_printf(
        "%g K to %g K, %d nodes %g dex apart", pow(10, grid.first_log_t), pow(10, grid.last_log_t),
        grid.nodes, itr_rate_grid_log_t(grid, 1) - grid.first_log_t);
    print_line("Temperatures", range);
    g_autofree char *symbols = itr_elements_join(elements, " ");
    print_line("Elements", symbols);
}

/* A row for each charge, and a column for each temperature. */
static void print_equilibrium(const itr_rates *rates, int z, const GArray *t_k)
{
    g_autofree double(*fractions)[ITR_MAX_Z + 1] = g_malloc_n(t_k->len, sizeof *fractions);
    g_autofree double *mean_charge = g_new0(double, t_k->len);
    const char *symbol = itr_element_symbol(z);
    printf("\n%-2s at T/K     ", symbol);
    for (guint i = 0; i < t_k->len; i++) {
        itr_rates_equilibrium(rates, z, log10(g_array_index(t_k, double, i)), fractions[i]);
        printf(" %11.6g", g_array_index(t_k, double, i));
    }
    for (int q = 0; q <= z; q++) {
        printf("\n%-2s %-11d", symbol, q);
        for (guint i = 0; i < t_k->len; i++) {
            printf(" %11.4e", fractions[i][q]);
            mean_charge[i] += q * fractions[i][q];
        }
    }
    printf("\n%-2s mean charge", symbol);
    for (guint i = 0; i < t_k->len; i++)
        printf(" %11.4f", mean_charge[i]);
    putchar('\n');
}

/* A row for each ion that causes lines or has a level model. */
static void print_origins(const itr_emission_table *table, itr_element_set elements)
{
    printf("\n%-6s %5s  %s\n", "Ion", "Lines", "Level model");
    ITR_FOR_ELEMENTS (z, elements) {
        int lines[ITR_MAX_Z + 1] = {0};
        for (const itr_yield *each = itr_yields_of(table, z, 0);
             each < itr_yields_of(table, z, z + 1); each++)
            lines[z - each->electrons]++;
        for (int charge = 0; charge < z; charge++) {
            const char *origin = table->origin[z - 1][charge];
            if (lines[charge])
                printf("%-2s %-3d %5d  %s\n", itr_element_symbol(z), charge, lines[charge],
                       *origin ? origin : "none; fluorescence only");
        }
    }
}

static itr_status answer_emission(const char *chianti, const request *asked, itr_error *err)
{
    if (asked->table || asked->temperatures || !chianti != !asked->out ||
        (asked->inner_shell && !chianti))
        return itr_misuse(err, "--emission takes a CHIANTI directory and --out to write a table, "
                               "or neither to describe the one in use");
    itr_element_set elements = chianti ? 0 : ITR_ALL_ELEMENTS;
    if (asked->elements)
        ITR_TRY(
            itr_error_in("--elements", itr_elements_parse(asked->elements, &elements, err), err));
    if (chianti) {
        ITR_TRY(itr_out_check(asked->out, asked->force, err));
        g_autoptr(GByteArray) bytes = g_byte_array_new();
        ITR_TRY(itr_chianti_emission(chianti, asked->inner_shell, bytes, err));
        ITR_TRY(itr_file_write(asked->out, bytes->data, bytes->len, err));
    }
    g_autoptr(GMappedFile) file = NULL;
    const itr_emission_table *table;
    ITR_TRY(itr_emission_open(asked->out, &file, &table, err));
    g_autofree char *source = itr_emission_describe(table);
    print_line("Source", source);
    print_line("Fluorescence", "Kaastra & Mewe 1993, with newer energies; cross sections of "
                               "CHIANTI and of Bote et al. 2009");
    if (chianti) {
        g_autofree char *advice = g_strdup_printf(
            "%s. Spectra and maps use it if " ITR_EMISSION_VARIABLE " names it.", asked->out);
        print_line("Wrote", advice);
    }
    if (elements)
        print_origins(table, elements);
    return ITR_OK;
}

static itr_status answer(const char *chianti, const request *asked, itr_error *err)
{
    if (asked->inner_shell)
        return itr_misuse(err, "--inner-shell needs --emission");
    itr_element_set elements = 0;
    g_autoptr(itr_rates) rates = NULL;
    if (asked->packed && (!asked->out || asked->elements))
        return itr_misuse(err, "--packed needs --out, and holds every element");
    if (asked->elements)
        ITR_TRY(
            itr_error_in("--elements", itr_elements_parse(asked->elements, &elements, err), err));
    ITR_TRY(load(chianti, asked, elements, &rates, err));
    elements = elements ? elements : itr_rates_elements(rates);

    g_autoptr(GArray) t_k = g_array_new(FALSE, FALSE, sizeof(double));
    if (asked->temperatures || (asked->elements && !asked->out))
        ITR_TRY(parse_temperatures(asked->temperatures ? asked->temperatures : DEFAULT_TEMPERATURES,
                                   itr_rates_grid(rates), t_k, err));
    if (asked->out)
        ITR_TRY(save(rates, elements, asked, err));

    describe(rates, elements);
    if (asked->out)
        print_line("Wrote", asked->out);
    ITR_FOR_ELEMENTS (z, t_k->len ? elements : 0)
        print_equilibrium(rates, z, t_k);
    return ITR_OK;
}

itr_status itr_command_rates(int argc, char **argv, itr_error *err)
{
    request asked = {.spacing_dex = DEFAULT_SPACING_DEX};
    const GOptionEntry options[] = {
        ITR_TEXT_OPTION("elements", &asked.elements, "O,Si,Fe",
                        "Only these elements. Without --out, print their equilibrium."),
        ITR_TEXT_OPTION("temperature", &asked.temperatures, "1e6,1e7",
                        "Print equilibrium fractions at these temperatures, in K."),
        ITR_TEXT_OPTION("rates", &asked.table, "FILE",
                        "Use this table in place of the built-in one."),
        ITR_TEXT_OPTION("out", &asked.out, "FILE",
                        "Write the table as HDF5, for \"iontrace run --rates\"."),
        ITR_FORCE_OPTION(&asked.force),
        ITR_FLAG_OPTION("packed", &asked.packed,
                        "Write it in the form that is built into the program instead."),
        ITR_FLAG_OPTION("emission", &asked.emission,
                        "Describe or write the table of lines and continua for spectra instead."),
        ITR_TEXT_OPTION(
            "inner-shell", &asked.inner_shell, "DIR",
            "Compute that table's fluorescence from these files. [default: as built in]"),
        {"spacing", 0, 0, G_OPTION_ARG_DOUBLE, &asked.spacing_dex,
         "The step in log10 T of a table computed from CHIANTI. [default: 0.025]", "DEX"},
        ITR_TEXT_OPTION("reaclib", &asked.reaclib, "DIR",
                        "Write the built-in form of the nuclear rates instead, from XNet's files."),
        {0}};
    g_auto(itr_option_texts) texts G_GNUC_UNUSED = options;
    const itr_usage usage = {
        .synopsis = "[CHIANTI_DIR] [OPTION...]",
        .summary = "Describe a table of ionization and recombination rates, print equilibrium ion "
                   "fractions from it, or write it to a file. The table is the built-in one, or is "
                   "computed from a CHIANTI database for 10 K to 1e9 K.",
        .examples = "iontrace rates\n"
                    "iontrace rates --elements O,Fe --temperature 2e6,1e7\n"
                    "iontrace rates ~/chianti --out rates.h5\n"
                    "iontrace rates --emission --elements Fe,Ni\n"
                    "iontrace rates ~/chianti --emission --out emission.bin",
        .most_operands = 1,
        .options = options};
    g_auto(itr_arguments) arguments = {0};
    ITR_TRY(itr_ranks_start_alone(&usage, argc, argv, &arguments, err));
    if (arguments.answered)
        return ITR_OK;
    if (asked.reaclib)
        return save_nuclear(arguments.operands[0], &asked, err);
    return (asked.emission ? answer_emission : answer)(arguments.operands[0], &asked, err);
}
