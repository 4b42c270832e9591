/* What a spectrum is to hold, and how people type that. */
#include "analysis/spectrum/complex.h"

enum { BINS_OF_A_COMPLEX = 2000 };

const itr_setting itr_spectrum_options[] = {
    ITR_TEXT_SETTING("spectrum.band", "0.3:10", "LO:HI", "Photon energies in keV."),
    {"spectrum.bins", ITR_INTEGER, "2000", .least = 1, .most = 1e6, .help = "Bins in the band."},
    ITR_FLAG_SETTING("spectrum.log_bins", "Space the bins evenly in log energy."),
    ITR_TEXT_SETTING("spectrum.component", "all", "NAME",
                     "rrc, free-free, two-photon or lines, a list of those, or all."),
    ITR_PATH_SETTING("spectrum.observed",
                     "A PHA file of the same telescope, to plot beside the model."),
#define SECTION "spectrum"
#include "analysis/spectrum/source_options.def"
    {0},
};

const itr_setting itr_complex_options[] = {
    ITR_TEXT_SETTING("lines.band", "6.2:6.9", "LO:HI", "Photon energies in keV."),
#define SECTION "lines"
#include "analysis/spectrum/source_options.def"
    {0},
};

static itr_status parse_components(const char *text, bool wanted[ITR_COMPONENTS], itr_error *err)
{
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    for (char **word = words; *word; word++) {
        bool known = false, all = g_ascii_strcasecmp(g_strstrip(*word), "all") == 0;
        for (int c = 0; c < ITR_COMPONENTS; c++)
            if (all || g_ascii_strcasecmp(*word, itr_component_names[c]) == 0)
                known = wanted[c] = true;
        if (!known)
            return itr_misuse(err, "\"%s\" is none of rrc, free-free, two-photon, lines and all",
                              *word);
    }
    return ITR_OK;
}

static itr_status read_source(itr_option_reader from, itr_spectrum_request *request, itr_error *err)
{
    const char *band = itr_option_text(from, "band"), *elements = itr_option_text(from, "elements");
    ITR_TRY(itr_option_blame(from, "band", itr_band_parse(band, request->band, err), err));
    if (g_ascii_strcasecmp(elements, "all") != 0)
        ITR_TRY(itr_option_blame(from, "elements",
                                 itr_elements_parse(elements, &request->elements, err), err));
    ITR_TRY(itr_sight_read(from, &request->sight, err));
    return itr_aperture_read(from, &request->sight.observer, &request->aperture, err);
}

itr_status itr_spectrum_request_read(const itr_settings *options, const char *prefix,
                                     itr_spectrum_request *request, itr_error *err)
{
    const itr_option_reader from = {options, "spectrum", prefix};
    *request = (itr_spectrum_request){.bins = (int)itr_option_number(from, "bins"),
                                      .log_bins = itr_option_flag(from, "log_bins"),
                                      .observed = itr_option_text(from, "observed")};
    const char *components = itr_option_text(from, "component");
    ITR_TRY(itr_option_blame(from, "component", parse_components(components, request->wanted, err),
                             err));
    ITR_TRY(read_source(from, request, err));
    if (request->observed && !itr_observer_has_telescope(&request->sight.observer))
        return itr_option_blame(from, "observed",
                                itr_misuse(err, "needs the observation's ARF and RMF"), err);
    return ITR_OK;
}

itr_status itr_complex_request_read(const itr_settings *options, const char *prefix,
                                    itr_spectrum_request *request, itr_error *err)
{
    *request = (itr_spectrum_request){.bins = BINS_OF_A_COMPLEX};
    return read_source((itr_option_reader){options, "lines", prefix}, request, err);
}
