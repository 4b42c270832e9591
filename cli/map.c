/* iontrace map: a picture, FITS image or table of one quantity of a result. */
#include "analysis/map/map.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/outputs.h"

#include <string.h>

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
    g_autoptr(GPtrArray) paths = NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    ITR_TRY(itr_frames_list(directory, &paths, err));
    guint found = paths->len;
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
    char *out = NULL;
    gboolean frames = FALSE, force = FALSE;
    const GOptionEntry options[] = {
        ITR_TEXT_OPTION("out", &out, "FILE", "Write this .png, .pdf, .fits or .csv file."),
        ITR_FLAG_OPTION("frames", &frames,
                        "Draw every frame of the directory, with one colour scale and region."),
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
                    "iontrace map result --quantity shock_age --frames --out age.png",
        .least_operands = 1,
        .most_operands = 1,
        .options = options};
    g_auto(itr_arguments) arguments = {0};
    ITR_TRY(itr_start_with_table(&usage, itr_map_options, argc, argv, &arguments, err));
    if (arguments.answered)
        return ITR_OK;
    itr_map_request request;
    ITR_TRY(itr_map_request_read(arguments.settings, "--", &request, err));
    ITR_TRY(itr_out_check(out, force || frames, err));
    ITR_TRY(itr_image_check_path(out, err));
    if (frames)
        return draw_series(arguments.operands[0], &request, out, force, err);
    ITR_TRY(itr_map_draw(arguments.operands[0], &request, out, err));
    printf("Wrote %s\n", out);
    return ITR_OK;
}
