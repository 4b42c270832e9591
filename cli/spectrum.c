/* iontrace spectrum: the X-ray spectrum of a result, as a plot, a table model or text. */
#include "analysis/spectrum/spectrum.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/terminal.h"

static void report(const itr_spectrum *spectrum, const char *out)
{
    for (guint n = 0; n < spectrum->notes->len; n++)
        itr_print_wrapped("", 0, 2, spectrum->notes->pdata[n]);
    if (spectrum->photons > 0)
        printf("In the band: %.6g photons/s, about %.3g erg/s\n", spectrum->photons, spectrum->erg);
    else
        puts("The band is empty: these components give no photons there");
    printf("Wrote %s\n", out);
}

itr_status itr_command_spectrum(int argc, char **argv, itr_error *err)
{
    char *out = NULL;
    gboolean force = FALSE;
    const GOptionEntry options[] = {
        ITR_TEXT_OPTION("out", &out, "FILE",
                        "Write a plot (.png, .pdf), a table model for XSPEC (.fits, .mod) or text "
                        "(.txt, .dat)."),
        ITR_FORCE_OPTION(&force),
        {0}};
    g_auto(itr_option_texts) texts G_GNUC_UNUSED = options;
    const itr_usage usage = {
        .synopsis = "RESULT --out FILE [OPTION...]",
        .summary = "Compute the X-ray spectrum of a result's ions: recombination continua, "
                   "free-free and two-photon emission, and the lines of H- and He-like ions. It "
                   "lacks iron's L-shell lines and fluorescence.",
        .examples =
            "iontrace spectrum result --out spectrum.png\n"
            "iontrace spectrum result --band 6.4:7.1 --elements Fe --project 60 --out fe.fits\n"
            "iontrace spectrum result --component rrc --where \"di/Si > 0\" --out rrc.txt",
        .least_operands = 1,
        .most_operands = 1,
        .options = options};
    g_auto(itr_arguments) arguments = {0};
    ITR_TRY(itr_start_with_table(&usage, itr_spectrum_options, argc, argv, &arguments, err));
    if (arguments.answered)
        return ITR_OK;
    itr_spectrum_request request;
    ITR_TRY(itr_spectrum_request_read(arguments.settings, "--", &request, err));
    ITR_TRY(itr_out_check(out, force, err));
    ITR_TRY(itr_spectrum_check_path(out, err));

    g_autoptr(itr_result) result = NULL;
    g_auto(itr_spectrum) spectrum = {0};
    ITR_TRY(itr_result_open(arguments.operands[0], &result, err));
    ITR_TRY(itr_spectrum_make(result, &request, &spectrum, err));
    ITR_TRY(itr_spectrum_write(&spectrum, out, err));
    report(&spectrum, out);
    return ITR_OK;
}
