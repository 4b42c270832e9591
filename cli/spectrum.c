/* iontrace spectrum: the X-ray spectrum of a result, as a plot, a table model or text. */
#include "analysis/spectrum/spectrum.h"
#include "atomic/emission_table.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/terminal.h"

static void report(const itr_spectrum *spectrum, const char *out)
{
    for (guint n = 0; n < spectrum->notes->len; n++)
        itr_print_wrapped("", 0, 2, spectrum->notes->pdata[n]);
    const itr_observer *observer = &spectrum->observer;
    const char *per = observer->distance > 0 ? "/s/cm^2" : "/s";
    if (spectrum->photons == 0)
        puts("The band is empty: these components give no photons there");
    else if (!spectrum->response)
        printf("In the band: %.6g photons%s, about %.3g erg%s\n", spectrum->photons, per,
               spectrum->erg, per);
    else if (observer->exposure == 0)
        printf("In the band: %.6g counts/s\n", spectrum->photons);
    else
        printf("In the band: %.6g counts/s, %.9g counts\n", spectrum->photons,
               spectrum->photons * observer->exposure);
    printf("Wrote %s\n", out);
}

itr_status itr_command_spectrum(int argc, char **argv, itr_error *err)
{
    char *out = NULL;
    gboolean force = FALSE;
    const GOptionEntry options[] = {
        ITR_TEXT_OPTION("out", &out, "FILE",
                        "Write a plot (.png, .pdf), counts for XSPEC and Sherpa (.pha), a table "
                        "model (.fits, .mod) or text (.txt, .dat)."),
        ITR_FORCE_OPTION(&force),
        {0}};
    g_auto(itr_option_texts) texts G_GNUC_UNUSED = options;
    const itr_usage usage = {
        .synopsis = "RESULT --out FILE [OPTION...]",
        .summary =
            "Compute the X-ray spectrum of a result's ions, as the gas emits it or as a "
            "telescope would record it. The atomic data are built in, unless " ITR_EMISSION_VARIABLE
            " names a table from \"iontrace rates --emission\".",
        .examples =
            "iontrace spectrum result --out spectrum.png\n"
            "iontrace spectrum result --band 6.2:7.1 --elements Fe --project 60 --out fe.fits\n"
            "iontrace spectrum result --distance 3kpc --nh 5e21 --arf A --rmf R --exposure "
            "100ks --out x.pha\n"
            "iontrace spectrum result --distance 3kpc --annulus 2arcmin,3arcmin --out rim.txt",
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
    ITR_TRY(itr_spectrum_check_path(&request, out, err));

    g_autoptr(itr_result) result = NULL;
    g_auto(itr_spectrum) spectrum = {0};
    ITR_TRY(itr_result_open(arguments.operands[0], &result, err));
    ITR_TRY(itr_spectrum_make(result, &request, &spectrum, err));
    ITR_TRY(itr_spectrum_write(&spectrum, out, err));
    report(&spectrum, out);
    return ITR_OK;
}
