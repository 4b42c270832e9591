/* iontrace spectrum: the X-ray spectrum of a result, as a plot, a table model or text. */
#include "analysis/spectrum/spectrum.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/ranks.h"
#include "cli/terminal.h"

enum { DEFAULT_BINS = 2000, MOST_BINS = 1000000 };

typedef struct {
    char *band, *components, *elements;
    int bins;
    gboolean log_bins;
    itr_map_options sight;
} spectrum_options;

static itr_status parse(const spectrum_options *given, itr_spectrum_request *request,
                        itr_error *err)
{
    *request = (itr_spectrum_request){{0.3, 10}, .bins = given->bins, .log_bins = given->log_bins};
    if (given->bins < 1 || given->bins > MOST_BINS)
        return itr_misuse(err, "--bins: must be from 1 to %d, not %d", MOST_BINS, given->bins);
    if (given->band)
        ITR_TRY(itr_error_in("--band", itr_band_parse(given->band, request->band, err), err));
    const char *components = given->components ? given->components : "all";
    ITR_TRY(
        itr_error_in("--component", itr_components_parse(components, request->wanted, err), err));
    if (given->elements && g_ascii_strcasecmp(given->elements, "all") != 0)
        ITR_TRY(itr_error_in("--elements",
                             itr_elements_parse(given->elements, &request->elements, err), err));
    return itr_map_request_parse(&given->sight, "--", &request->sight, err);
}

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
    spectrum_options given = {.bins = DEFAULT_BINS, .sight.pixels = ITR_MAP_FEWEST_PIXELS};
    char *out = NULL;
    gboolean force = FALSE;
    const GOptionEntry options[] = {
        ITR_TEXT_OPTION("out", &out, "FILE",
                        "Write a plot (.png, .pdf), a table model for XSPEC (.fits, .mod) or text "
                        "(.txt, .dat)."),
        ITR_TEXT_OPTION("band", &given.band, "LO:HI", "Photon energies in keV. [default: 0.3:10]"),
        {"bins", 0, 0, G_OPTION_ARG_INT, &given.bins, "Bins in the band. [default: 2000]", "N"},
        ITR_FLAG_OPTION("log-bins", &given.log_bins, "Space them evenly in log energy."),
        ITR_TEXT_OPTION("component", &given.components, "NAME",
                        "rrc, free-free, two-photon or lines, a list of those, or all. "
                        "[default: all]"),
        ITR_TEXT_OPTION("elements", &given.elements, "O,Si,Fe",
                        "Take only the light of these elements' ions. [default: all]"),
        ITR_TEXT_OPTION("project", &given.sight.project, "DIRECTION",
                        "Give lines their Doppler shifts, as seen from x, y or z, or from an "
                        "inclination to z and an azimuth in degrees, as in 60 or 60,45. [default: "
                        "thermal broadening only]"),
        ITR_WHERE_OPTION(&given.sight.where),
        ITR_TEXT_OPTION("region", &given.sight.region, "LEFT,RIGHT,BOTTOM,TOP",
                        "Take only the tracers in this part of a map, as in 0,2pc,1pc,5pc."),
        ITR_TEXT_OPTION("title", &given.sight.title, "TEXT", "A heading."),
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
    ITR_TRY(itr_ranks_start_alone(&usage, argc, argv, &arguments, err));
    if (arguments.answered)
        return ITR_OK;
    itr_spectrum_request request;
    ITR_TRY(parse(&given, &request, err));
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
