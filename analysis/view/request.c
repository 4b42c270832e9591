#include "analysis/view/request.h"

#include "analysis/view/observer_options.h"
#include "core/text.h"
#include "core/units.h"

#include <float.h>
#include <math.h>
#include <string.h>

const itr_setting itr_map_options[] = {
    ITR_TEXT_SETTING("map.quantity", "di/Fe", "NAME",
                     "Any dataset of the result, such as mean_charge/O; one of its columns, such "
                     "as ions/Fe/24; an amount, such as column/Fe/24, mass/Fe, em/Si, band/0.5-2 "
                     "(keV) or line/Si/Lya; or a ratio, such as column/O/8:column/O/7."),
#include "analysis/view/map_options.def"
    {0},
};

/* Give how many finite numbers `text` lists, or 0 if it is no list of at most `most`. */
static guint parse_numbers(const char *text, guint most, bool (*parse)(const char *, double *),
                           double *numbers)
{
    g_auto(GStrv) words = g_strsplit_set(text, ",:", -1);
    guint count = g_strv_length(words);
    for (guint w = 0; w < count; w++)
        if (count > most || !parse(g_strstrip(words[w]), &numbers[w]) || !isfinite(numbers[w]))
            return 0;
    return count;
}

static itr_status parse_range(const char *text, itr_map_request *request, itr_error *err)
{
    double ends[2];
    if (parse_numbers(text, 2, itr_parse_number, ends) != 2 || !isfinite(ends[1] - ends[0]) ||
        ends[0] >= ends[1])
        return itr_misuse(err, "expected LOW,HIGH with LOW below HIGH, not \"%s\"", text);
    if (ends[1] - ends[0] < fmax(1e-9 * fabs(ends[1]), DBL_MIN))
        return itr_misuse(err, "%s is too narrow to draw", text);
    if (request->scale == ITR_SCALE_LOG && ends[0] <= 0)
        return itr_misuse(err, "a logarithmic scale needs a range above zero");
    request->low = ends[0];
    request->high = ends[1];
    return ITR_OK;
}

static itr_status parse_direction(const char *text, itr_map_request *request, itr_error *err)
{
    if (request->direction.axis >= 0)
        return itr_misuse(err, "a map is a slice or a projection, not both");
    g_autofree char *word = g_strstrip(g_ascii_strdown(text, -1));
    double angles[] = {0, 270}; /* which keeps x pointing right */
    if (strlen(word) == 1 && strchr("xyz", *word))
        request->direction.axis = *word - 'x';
    else if (parse_numbers(word, 2, itr_degrees_parse, angles) && angles[0] >= 0 &&
             angles[0] <= 180)
        request->direction = (itr_direction){ITR_OBLIQUE, angles[0], angles[1]};
    else
        return itr_misuse(err,
                          "expected x, y or z, or an inclination of 0 to 180 degrees and perhaps "
                          "an azimuth, as in 60,45; not \"%s\"",
                          text);
    return ITR_OK;
}

static itr_status parse_slice(const char *text, itr_map_request *request, itr_error *err)
{
    if (request->profile)
        return itr_misuse(err, "a profile is taken in shells or in projection, not in a slice");
    g_auto(GStrv) sides = g_strsplit(text, "=", 2);
    ITR_TRY(parse_direction(sides[0] ? sides[0] : "", request, err));
    return sides[1] ? itr_length_parse(sides[1], &request->slice_at, err) : ITR_OK;
}

static itr_status parse_axis(const char *text, itr_map_request *request, itr_error *err)
{
    request->over_mass = g_str_equal(text, "mass");
    if (request->over_mass && (!request->profile || request->project))
        return itr_misuse(err, "the mass coordinate is an axis of profiles that are not projected");
    return ITR_OK;
}

static itr_status parse_edge(const char *text, const itr_map_request *request, double *edge,
                             itr_error *err)
{
    if (!request->over_mass)
        return itr_sky_length_parse(text, &request->observer, edge, err);
    if (!itr_measure_parse(text, "g", edge))
        return itr_misuse(err, "\"%s\" is not a mass; give a number and g, kg or Msun", text);
    *edge /= ITR_SOLAR_MASS_G;
    return ITR_OK;
}

static itr_status parse_region(const char *text, itr_map_request *request, itr_error *err)
{
    g_auto(GStrv) edges = g_strsplit_set(text, ",:", -1);
    guint count = g_strv_length(edges);
    if (count != 2 && count != 4)
        return itr_misuse(err, "expected LEFT,RIGHT,BOTTOM,TOP, not \"%s\"", text);
    for (guint e = 0; e < count; e++) {
        double *ends = request->region[e / 2];
        ITR_TRY(parse_edge(edges[e], request, &ends[e % 2], err));
        if (e % 2 && ends[0] >= ends[1])
            return itr_misuse(err, "%s is not below %s", edges[e - 1], edges[e]);
    }
    return ITR_OK;
}

static itr_status parse_centre(const char *text, itr_map_request *request, itr_error *err)
{
    g_auto(GStrv) lengths = g_strsplit(text, ",", -1);
    if (g_strv_length(lengths) != 3)
        return itr_misuse(err, "expected X,Y,Z, as in 0,0,1.5pc, not \"%s\"", text);
    for (int a = 0; a < 3; a++)
        ITR_TRY(itr_length_parse(lengths[a], &request->centre[a], err));
    return ITR_OK;
}

static itr_status parse_psf(const char *text, itr_map_request *request, itr_error *err)
{
    ITR_TRY(itr_sky_length_parse(text, &request->observer, &request->psf, err));
    request->psf /= ITR_FWHM_PER_SIGMA;
    return request->psf >= 0 ? ITR_OK : itr_misuse(err, "must not be negative, as %s is", text);
}

static itr_status parse_sky(const char *text, itr_map_request *request, itr_error *err)
{
    if (request->observer.distance == 0)
        return itr_misuse(err, "sky coordinates need a distance");
    if (strchr(text, ':') || parse_numbers(text, 2, itr_degrees_parse, request->sky) != 2 ||
        request->sky[0] < 0 || request->sky[0] > 360 || fabs(request->sky[1]) > 90)
        return itr_misuse(err, "expected RA,DEC in degrees, as in 287.78,9.1, not \"%s\"", text);
    return ITR_OK;
}

itr_status itr_sight_read(itr_option_reader from, itr_map_request *request, itr_error *err)
{
    const char *scale = itr_option_text(from, "scale");
    *request = (itr_map_request){.quantity = itr_option_text(from, "quantity"),
                                 .weight = itr_option_text(from, "weight"),
                                 .where = itr_option_text(from, "where"),
                                 .title = itr_option_text(from, "title"),
                                 .project = itr_option_text(from, "project"),
                                 .profile = itr_option_flag(from, "profile"),
                                 .direction.axis = -1,
                                 .slice_at = NAN,
                                 .region = {{NAN, NAN}, {NAN, NAN}},
                                 .half_plane = itr_option_flag(from, "half"),
                                 .smoothing = itr_option_number(from, "smooth"),
                                 .pixels = (int)itr_option_number(from, "pixels"),
                                 .scale = g_strcmp0(scale, "log") == 0      ? ITR_SCALE_LOG
                                          : g_strcmp0(scale, "linear") == 0 ? ITR_SCALE_LINEAR
                                                                            : ITR_SCALE_AUTO,
                                 .low = NAN,
                                 .high = NAN};
    ITR_TRY(itr_observer_read(from, &request->observer, err));
    /* Each may depend on those before it. */
    static const struct {
        const char *name;
        itr_status (*parse)(const char *text, itr_map_request *request, itr_error *err);
    } parsers[] = {
        {"range", parse_range}, {"project", parse_direction}, {"slice", parse_slice},
        {"over", parse_axis},   {"region", parse_region},     {"centre", parse_centre},
        {"psf", parse_psf},     {"sky", parse_sky},
    };
    for (size_t p = 0; p < G_N_ELEMENTS(parsers); p++) {
        const char *name = parsers[p].name, *text = itr_option_text(from, name);
        if (text)
            ITR_TRY(itr_option_blame(from, name, parsers[p].parse(text, request, err), err));
    }
    return ITR_OK;
}

itr_status itr_map_request_read(const itr_settings *options, const char *prefix,
                                itr_map_request *request, itr_error *err)
{
    return itr_sight_read((itr_option_reader){options, "map", prefix}, request, err);
}
