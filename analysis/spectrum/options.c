/* What a spectrum is to hold, and how people type that. */
#include "analysis/spectrum/spectrum.h"

const itr_setting itr_spectrum_options[] = {
    ITR_TEXT_SETTING("spectrum.band", "0.3:10", "LO:HI", "Photon energies in keV."),
    {"spectrum.bins", ITR_INTEGER, "2000", .least = 1, .most = 1e6, .help = "Bins in the band."},
    ITR_FLAG_SETTING("spectrum.log_bins", "Space the bins evenly in log energy."),
    ITR_TEXT_SETTING("spectrum.component", "all", "NAME",
                     "rrc, free-free, two-photon or lines, a list of those, or all."),
    ITR_TEXT_SETTING("spectrum.elements", "all", "O,Si,Fe",
                     "Take only the light of these elements' ions."),
    ITR_TEXT_SETTING("spectrum.project", "", "DIRECTION",
                     "Give lines their Doppler shifts, as seen from x, y or z, or from an "
                     "inclination to z and an azimuth in degrees, as in 60 or 60,45. Without it, "
                     "lines have only their thermal widths."),
    ITR_TEXT_SETTING("spectrum.region", "", "LEFT,RIGHT,BOTTOM,TOP",
                     "Take only the tracers in this part of a map, as in 0,2pc,1pc,5pc. In 1D and "
                     "2D it is a part of the simulation's own line or plane."),
    ITR_TEXT_SETTING("spectrum.circle", "", "[X,Y,]RADIUS",
                     "Take only the light from this circle on the sky, in lengths or angles, as in "
                     "1pc,0,0.5pc or 30arcsec."),
    ITR_TEXT_SETTING("spectrum.annulus", "", "[X,Y,]INNER,OUTER", "The same for an annulus."),
    ITR_TEXT_SETTING("spectrum.box", "", "[X,Y,]WIDTH,HEIGHT[,ANGLE]",
                     "The same for a box, which is turned anticlockwise by so many degrees."),
    ITR_PATH_SETTING("spectrum.observed",
                     "A PHA file of the same telescope, to plot beside the model."),
#define SECTION "spectrum"
#include "analysis/view/common_options.def"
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

itr_status itr_spectrum_request_read(const itr_settings *options, const char *prefix,
                                     itr_spectrum_request *request, itr_error *err)
{
    const itr_option_reader from = {options, "spectrum", prefix};
    *request = (itr_spectrum_request){.bins = (int)itr_option_number(from, "bins"),
                                      .log_bins = itr_option_flag(from, "log_bins"),
                                      .observed = itr_option_text(from, "observed")};
    const char *band = itr_option_text(from, "band"), *elements = itr_option_text(from, "elements"),
               *components = itr_option_text(from, "component");
    ITR_TRY(itr_option_blame(from, "band", itr_band_parse(band, request->band, err), err));
    ITR_TRY(itr_option_blame(from, "component", parse_components(components, request->wanted, err),
                             err));
    if (g_ascii_strcasecmp(elements, "all") != 0)
        ITR_TRY(itr_option_blame(from, "elements",
                                 itr_elements_parse(elements, &request->elements, err), err));
    ITR_TRY(itr_sight_read(from, &request->sight, err));
    if (request->observed && !itr_observer_has_telescope(&request->sight.observer))
        return itr_option_blame(from, "observed",
                                itr_misuse(err, "needs the observation's ARF and RMF"), err);
    return itr_aperture_read(from, &request->sight.observer, &request->aperture, err);
}
