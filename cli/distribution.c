/* iontrace distribution: the emission measure over electron temperature and ionization age. */
#include "analysis/map/distribution.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/ranks.h"

itr_status itr_command_distribution(int argc, char **argv, itr_error *err)
{
    itr_distribution_request request = {.dex = 0.1};
    char *out = NULL, *title = NULL;
    gboolean force = FALSE;
    const GOptionEntry options[] = {
        ITR_TEXT_OPTION("out", &out, "FILE", "Write this .png, .pdf, .fits or .csv file."),
        ITR_TEXT_OPTION("quantity", &request.amount, "NAME",
                        "The amount: em for the emission measure of all nuclei, em/Fe for iron's, "
                        "or mass. [default: em]"),
        ITR_TEXT_OPTION("over", &request.over, "NAME[,NAME]",
                        "The axes. [default: electron_temperature,shock_age]"),
        {"dex", 0, 0, G_OPTION_ARG_DOUBLE, &request.dex, "The width of a bin. [default: 0.1]", "X"},
        ITR_WHERE_OPTION(&request.where),
        ITR_TEXT_OPTION("title", &title, "TEXT", "A heading."),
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
    ITR_TRY(itr_ranks_start_alone(&usage, argc, argv, &arguments, err));
    if (arguments.answered)
        return ITR_OK;
    if (!(request.dex >= 0.001 && request.dex <= 10))
        return itr_misuse(err, "--dex: must be from 0.001 to 10, not %g", request.dex);
    ITR_TRY(itr_out_check(out, force, err));
    ITR_TRY(itr_image_check_path(out, err));

    g_autoptr(itr_result) result = NULL;
    g_auto(itr_image) image = {0};
    double left_out = 0;
    ITR_TRY(itr_result_open(arguments.operands[0], &result, err));
    ITR_TRY(itr_distribution_make(result, &request, &image, &left_out, err));
    image.title = g_strdup(title);
    ITR_TRY(itr_image_write(&image, out, err));
    printf("Wrote %s\n", out);
    if (left_out > 1e-12)
        printf("Left out %.3g%% of the total: gas without a positive value on an axis, such as "
               "gas that was never shocked\n",
               100 * left_out);
    return ITR_OK;
}
