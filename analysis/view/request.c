#include "analysis/view/request.h"

#include "core/text.h"
#include "plot/units.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Give how many finite numbers `text` lists, or 0 if it is no list of at most `most`. */
static guint parse_numbers(const char *text, guint most, double *numbers)
{
    g_auto(GStrv) words = g_strsplit_set(text, ",:", -1);
    guint count = g_strv_length(words);
    for (guint w = 0; w < count; w++)
        if (count > most || !itr_parse_number(g_strstrip(words[w]), &numbers[w]) ||
            !isfinite(numbers[w]))
            return 0;
    return count;
}

static itr_status parse_scale(const char *text, itr_map_request *request, itr_error *err)
{
    if (g_ascii_strcasecmp(text, "linear") == 0)
        request->scale = ITR_SCALE_LINEAR;
    else if (g_ascii_strcasecmp(text, "log") == 0)
        request->scale = ITR_SCALE_LOG;
    else
        return itr_misuse(err, "must be linear or log, not \"%s\"", text);
    return ITR_OK;
}

static itr_status parse_range(const char *text, itr_map_request *request, itr_error *err)
{
    double ends[2];
    if (parse_numbers(text, 2, ends) != 2 || !isfinite(ends[1] - ends[0]) || ends[0] >= ends[1])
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
    else if (parse_numbers(word, 2, angles) && angles[0] >= 0 && angles[0] <= 180)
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

static itr_status parse_region(const char *text, itr_map_request *request, itr_error *err)
{
    g_auto(GStrv) edges = g_strsplit_set(text, ",:", -1);
    guint count = g_strv_length(edges);
    if (count != 2 && count != 4)
        return itr_misuse(err, "expected LEFT,RIGHT,BOTTOM,TOP, not \"%s\"", text);
    for (guint e = 0; e < count; e++) {
        double *ends = request->region[e / 2];
        ITR_TRY(itr_length_parse(edges[e], &ends[e % 2], err));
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

static itr_status parse_smooth(const char *text, itr_map_request *request, itr_error *err)
{
    bool fits = parse_numbers(text, 1, &request->smoothing) && request->smoothing >= 0.1 &&
                request->smoothing <= 100;
    return fits ? ITR_OK : itr_misuse(err, "must be from 0.1 to 100, not \"%s\"", text);
}

static itr_status parse_distance(const char *text, itr_map_request *request, itr_error *err)
{
    ITR_TRY(itr_length_parse(text, &request->distance, err));
    return request->distance > 0 ? ITR_OK : itr_misuse(err, "must be above zero, not %s", text);
}

static itr_status parse_sky(const char *text, itr_map_request *request, itr_error *err)
{
    if (request->distance == 0)
        return itr_misuse(err, "sky coordinates need a distance");
    if (strchr(text, ':') || parse_numbers(text, 2, request->sky) != 2 || request->sky[0] < 0 ||
        request->sky[0] > 360 || fabs(request->sky[1]) > 90)
        return itr_misuse(err, "expected RA,DEC in degrees, as in 287.78,9.1, not \"%s\"", text);
    return ITR_OK;
}

itr_status itr_map_request_parse(const itr_map_options *given, const char *prefix,
                                 itr_map_request *request, itr_error *err)
{
    *request = (itr_map_request){.quantity = given->quantity ? given->quantity : "di/Fe",
                                 .weight = given->weight,
                                 .where = given->where,
                                 .title = given->title,
                                 .project = given->project != NULL,
                                 .profile = given->profile,
                                 .direction.axis = -1,
                                 .slice_at = NAN,
                                 .region = {{NAN, NAN}, {NAN, NAN}},
                                 .half_plane = given->half,
                                 .smoothing = 1,
                                 .pixels = given->pixels,
                                 .low = NAN,
                                 .high = NAN};
    if (given->pixels < ITR_MAP_FEWEST_PIXELS || given->pixels > ITR_MAP_MOST_PIXELS)
        return itr_misuse(err, "%spixels: must be from %d to %d, not %d", prefix,
                          ITR_MAP_FEWEST_PIXELS, ITR_MAP_MOST_PIXELS, given->pixels);
    const struct {
        const char *name, *text;
        itr_status (*parse)(const char *text, itr_map_request *request, itr_error *err);
    } options[] = {
        {"scale", given->scale, parse_scale},
        {"range", given->range, parse_range},
        {"project", given->project, parse_direction},
        {"slice", given->slice, parse_slice},
        {"region", given->region, parse_region},
        {"centre", given->centre, parse_centre},
        {"smooth", given->smooth, parse_smooth},
        {"distance", given->distance, parse_distance},
        {"sky", given->sky, parse_sky},
    };
    for (size_t o = 0; o < G_N_ELEMENTS(options); o++) {
        g_autofree char *name = g_strconcat(prefix, options[o].name, NULL);
        if (options[o].text)
            ITR_TRY(itr_error_in(name, options[o].parse(options[o].text, request, err), err));
    }
    return ITR_OK;
}
