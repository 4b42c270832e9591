/* iontrace distribution: the emission measure over electron temperature and ionization age. */
#include "analysis/map/distribution.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/outputs.h"

itr_status itr_command_distribution(int argc, char **argv, itr_error *err)
{
    char *out = NULL;
    gboolean force = FALSE;
    const GOptionEntry options[] = {
        ITR_TEXT_OPTION("out", &out, "FILE", "Write this .png, .pdf, .fits or .csv file."),
        ITR_FORCE_OPTION(&force),
        {0}};
    g_auto(itr_option_texts) texts G_GNUC_UNUSED = options;
    const itr_usage usage = {
        .synopsis = "RESULT --out FILE [OPTION...]",
        .summary = "Plot or tabulate how the emission measure is distributed over electron "
                   "temperature and ionization age, in logarithmic bins.",
        .examples = "iontrace distribution result --quantity em/Fe --out fe.png\n"
                    "iontrace distribution result --over electron_temperature --out dem.csv",
        .least_operands = 1,
        .most_operands = 1,
        .options = options};
    g_auto(itr_arguments) arguments = {0};
    ITR_TRY(itr_start_with_table(&usage, itr_distribution_options, argc, argv, &arguments, err));
    if (arguments.answered)
        return ITR_OK;
    ITR_TRY(itr_out_check(out, force, err));
    ITR_TRY(itr_image_check_path(out, err));

    g_autoptr(itr_result) result = NULL;
    g_auto(itr_image) image = {0};
    g_autofree char *remark = NULL;
    ITR_TRY(itr_result_open(arguments.operands[0], &result, err));
    ITR_TRY(itr_distribution_of_options(result, arguments.settings, &image, &remark, err));
    ITR_TRY(itr_image_write(&image, out, err));
    printf("Wrote %s\n", out);
    if (remark)
        puts(remark);
    return ITR_OK;
}
