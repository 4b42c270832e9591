/* iontrace lines: the luminosity, centroid and equivalent width of the lines in a band. */
#include "analysis/spectrum/complex.h"
#include "cli/commands.h"
#include "cli/outputs.h"
#include "plot/units.h"

static itr_status measure(const char *path, const itr_spectrum_request *request, GArray *series,
                          itr_error *err)
{
    g_autoptr(itr_result) result = NULL;
    itr_complex found;
    ITR_TRY(itr_result_open(path, &result, err));
    ITR_TRY(itr_complex_measure(result, request, &found, err));
    /* The last frame may be of the same snapshot as the final result. */
    if (series->len == 0 || g_array_index(series, itr_complex, series->len - 1).time != found.time)
        g_array_append_val(series, found);
    return ITR_OK;
}

/* Early frames may have nothing to measure, such as no gas that the selection takes. */
static itr_status measure_frames(const char *directory, const itr_spectrum_request *request,
                                 GArray *series, itr_error *err)
{
    g_autoptr(GPtrArray) paths = NULL;
    ITR_TRY(itr_frames_list(directory, &paths, err));
    for (guint p = 0; p < paths->len; p++) {
        itr_status status = measure(paths->pdata[p], request, series, err);
        if (status == ITR_BAD_USAGE || (status != ITR_OK && p + 1 == paths->len))
            return status;
        if (status != ITR_OK)
            printf("Left out %s\n", err->message);
    }
    return ITR_OK;
}

static void print_series(const GArray *series, const itr_observer *observer)
{
    itr_unit unit = itr_time_unit(g_array_index(series, itr_complex, series->len - 1).time);
    printf("%10s", "time");
    for (int m = 0; m < ITR_COMPLEX_MEASURES; m++)
        printf(" %16s", itr_complex_name(observer, m));
    printf("\n%10s", unit.name);
    for (int m = 0; m < ITR_COMPLEX_MEASURES; m++)
        printf(" %16s", itr_complex_units(observer, m));
    for (guint i = 0; i < series->len; i++) {
        const itr_complex *each = &g_array_index(series, itr_complex, i);
        printf("\n%10.5g", each->time / unit.size);
        for (int m = 0; m < ITR_COMPLEX_MEASURES; m++)
            printf(isnan(each->value[m]) ? "                -" : " %16.5g", each->value[m]);
    }
    putchar('\n');
    const char *caveat = g_array_index(series, itr_complex, series->len - 1).caveat;
    if (caveat)
        puts(caveat);
}

itr_status itr_command_lines(int argc, char **argv, itr_error *err)
{
    char *out = NULL;
    gboolean frames = FALSE, force = FALSE;
    const GOptionEntry options[] = {
        ITR_TEXT_OPTION("out", &out, "FILE", "Also write a .csv table, or a .png or .pdf plot."),
        ITR_FLAG_OPTION("frames", &frames, "Measure every frame of the directory."),
        ITR_FORCE_OPTION(&force),
        {0}};
    g_auto(itr_option_texts) texts G_GNUC_UNUSED = options;
    const itr_usage usage = {
        .synopsis = "RESULT [OPTION...]",
        .summary = "Measure the lines in a band: their luminosity or flux, centroid, width and "
                   "equivalent width. The default band is that of iron's K-alpha complex.",
        .examples =
            "iontrace lines result --elements Fe\n"
            "iontrace lines result --band 1.7:1.95 --elements Si --distance 3kpc --nh 7e21\n"
            "iontrace lines result --elements Fe --frames --out fe.png",
        .least_operands = 1,
        .most_operands = 1,
        .options = options};
    g_auto(itr_arguments) arguments = {0};
    ITR_TRY(itr_start_with_table(&usage, itr_complex_options, argc, argv, &arguments, err));
    if (arguments.answered)
        return ITR_OK;
    itr_spectrum_request request;
    ITR_TRY(itr_complex_request_read(arguments.settings, "--", &request, err));
    if (out) {
        ITR_TRY(itr_out_check(out, force, err));
        ITR_TRY(itr_complex_check_path(out, err));
    }
    g_autoptr(GArray) series = g_array_new(FALSE, FALSE, sizeof(itr_complex));
    ITR_TRY((frames ? measure_frames : measure)(arguments.operands[0], &request, series, err));
    print_series(series, &request.sight.observer);
    if (!out)
        return ITR_OK;
    ITR_TRY(itr_complex_write((const void *)series->data, series->len, &request, out, err));
    printf("Wrote %s\n", out);
    return ITR_OK;
}
