/* iontrace map: a picture, FITS image or table of one quantity of a result. */
#include "analysis/map/map.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/ranks.h"

#include <string.h>

enum { DEFAULT_PIXELS = 1000 };

/* fe.png and frame_000010.h5 make fe_000010.png, and final.h5 makes fe_final.png. */
static char *name_in_series(const char *out, const char *path)
{
    g_autofree char *file = g_path_get_basename(path);
    const char *suffix = strrchr(out, '.'),
               *mark = strchr(file, '_') ? strchr(file, '_') + 1 : file;
    return g_strdup_printf("%.*s_%.*s%s", (int)(suffix - out), out, (int)strcspn(mark, "."), mark,
                           suffix);
}

static itr_status draw_series(const char *directory, itr_map_request *request, const char *out,
                              gboolean force, itr_error *err)
{
    g_autoptr(GPtrArray) paths = itr_result_list(directory);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    guint found = paths->len;
    if (found == 0 || g_str_has_suffix(paths->pdata[0], "final.h5"))
        return itr_fail(err,
                        "%s: is no directory with frames; \"iontrace run --every N\" writes them",
                        directory);
    ITR_TRY(itr_map_unify(paths, request, err));
    for (guint p = 0; p < paths->len; p++) {
        g_ptr_array_add(names, name_in_series(out, paths->pdata[p]));
        ITR_TRY(itr_out_check(names->pdata[p], force, err));
    }
    for (guint p = 0; p < paths->len; p++) {
        ITR_TRY(itr_map_draw(paths->pdata[p], request, names->pdata[p], err));
        printf("Wrote %s\n", (const char *)names->pdata[p]);
    }
    if (paths->len < found)
        printf("Left out %u of %u frames, which have nothing to show\n", found - paths->len, found);
    return ITR_OK;
}

itr_status itr_command_map(int argc, char **argv, itr_error *err)
{
    itr_map_options given = {.pixels = DEFAULT_PIXELS};
    char *out = NULL;
    gboolean frames = FALSE, force = FALSE;
    const GOptionEntry options[] = {
        ITR_TEXT_OPTION("out", &out, "FILE", "Write this .png, .pdf, .fits or .csv file."),
        ITR_TEXT_OPTION("quantity", &given.quantity, "NAME",
                        "Any dataset of the result, such as mean_charge/O; one of its columns, "
                        "such as ions/Fe/24; an amount, such as column/Fe/24, mass/Fe, em/Si, "
                        "band/0.5-2 (keV) or line/Si/Lya; "
                        "or a ratio, such as column/O/8:column/O/7. [default: di/Fe]"),
        ITR_TEXT_OPTION("project", &given.project, "DIRECTION",
                        "Look through the gas along x, y or z, or from an inclination to z and an "
                        "azimuth in degrees, as in 60 or 60,45."),
        ITR_TEXT_OPTION("slice", &given.slice, "DIRECTION[=PLACE]",
                        "Cut across such a direction, as in y=-0.5pc. [default: the simulation's "
                        "plane, or in 3D z, through the middle]"),
        ITR_FLAG_OPTION("profile", &given.profile,
                        "Plot against the radius: in shells, or with --project in rings."),
        ITR_TEXT_OPTION(
            "weight", &given.weight, "NAME",
            "The weight of means in projections and profiles, such as em/Fe, iron's "
            "emission measure. [default: mass, or the element's if tracers differ in composition]"),
        ITR_WHERE_OPTION(&given.where),
        ITR_FLAG_OPTION("frames", &frames,
                        "Draw every frame of the directory, with one colour scale and region."),
        ITR_TEXT_OPTION("range", &given.range, "LOW,HIGH",
                        "The values at the ends of the colour bar. [default: to suit the values]"),
        ITR_TEXT_OPTION("scale", &given.scale, "linear|log",
                        "How values are spaced on the colour bar. [default: to suit the values]"),
        ITR_TEXT_OPTION("region", &given.region, "LEFT,RIGHT,BOTTOM,TOP",
                        "The map's edges, each with its unit, as in -2pc,2pc,1pc,5pc. A profile "
                        "has two. [default: around the tracers]"),
        ITR_TEXT_OPTION("centre", &given.centre, "X,Y,Z",
                        "The place that axes and radii are measured from. [default: 0,0,0]"),
        ITR_TEXT_OPTION("distance", &given.distance, "LENGTH",
                        "Number the axes in angles, as seen from this far, such as 8kpc."),
        ITR_TEXT_OPTION("sky", &given.sky, "RA,DEC",
                        "Where the centre is on the sky, in degrees, for FITS. [default: 0,0]"),
        ITR_TEXT_OPTION("smooth", &given.smooth, "FACTOR",
                        "Smooth a projection more, or less. [default: 1]"),
        ITR_FLAG_OPTION("half", &given.half, "Do not mirror an axisymmetric run's own plane."),
        {"pixels", 0, 0, G_OPTION_ARG_INT, &given.pixels,
         "Pixels along the map's longer side. [default: 1000]", "N"},
        ITR_TEXT_OPTION("title", &given.title, "TEXT", "A heading."),
        ITR_FORCE_OPTION(&force),
        {0}};
    g_auto(itr_option_texts) texts G_GNUC_UNUSED = options;
    const itr_usage usage = {
        .synopsis = "RESULT --out FILE [OPTION...]",
        .summary = "Map a quantity in the simulation's plane, in a slice or along a line of sight, "
                   "or plot it against the radius. RESULT is the directory that \"iontrace run\" "
                   "wrote, or a frame in it. In maps of di/<element>, over-ionized gas is red, "
                   "under-ionized gas is blue, and gas that has never been above 1e5 K is grey.",
        .examples = "iontrace map result --quantity di/Fe --out fe.png\n"
                    "iontrace map result --project 60 --weight em/Fe --out seen.pdf\n"
                    "iontrace map result --quantity column/O/7 --distance 8kpc --out o8.fits\n"
                    "iontrace map result --quantity mean_charge/Si --profile --out si.csv\n"
                    "iontrace map result --quantity ionization_age --frames --out age.png",
        .least_operands = 1,
        .most_operands = 1,
        .options = options};
    g_auto(itr_arguments) arguments = {0};
    ITR_TRY(itr_ranks_start_alone(&usage, argc, argv, &arguments, err));
    if (arguments.answered)
        return ITR_OK;
    itr_map_request request;
    ITR_TRY(itr_map_request_parse(&given, "--", &request, err));
    ITR_TRY(itr_out_check(out, force || frames, err));
    ITR_TRY(itr_image_check_path(out, err));
    if (frames)
        return draw_series(arguments.operands[0], &request, out, force, err);
    ITR_TRY(itr_map_draw(arguments.operands[0], &request, out, err));
    printf("Wrote %s\n", out);
    return ITR_OK;
}
