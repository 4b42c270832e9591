#include "mapper/tracing/trust.h"

#include "core/order.h"
#include "io/coordinates.h"

#include <math.h>

static const double HOT_K = 1e5;

/* Ages that change by this much at the median, with half the dumps, earn a warning. */
static const double DOUBTFUL_CHANGE = 0.25;

typedef struct {
    double exposure;         /* the integral of the density while the gas is hot */
    double start[3], end[3]; /* Cartesian */
} outline;

static double exposure_between(const itr_gas *before, const itr_gas *after, double shock_share,
                               double duration)
{
    if (!(after->temperature > HOT_K) || isnan(before->temperature))
        return 0;
    if (before->temperature > HOT_K && isnan(shock_share))
        return duration * sqrt((double)before->density * after->density);
    const double share = isnan(shock_share) ? 0.5 : shock_share;
    return duration *
           (share * after->density + (1 - share) * before->density * (before->temperature > HOT_K));
}

static itr_status outline_paths(const itr_input *input, itr_rows rows, int stride,
                                outline *outlines, itr_error *err)
{
    const itr_path_file *paths = itr_mesh_run_of(input)->paths;
    itr_coordinates coordinates;
    ITR_TRY(itr_coordinates_of(&input->info.geometry, input->info.fields.position_axes,
                               &coordinates, err));
    g_autofree itr_path_point *before = g_new(itr_path_point, rows.count + 1);
    g_autofree itr_path_point *after = g_new(itr_path_point, rows.count + 1);
    g_autofree float *share = g_new(float, rows.count + 1);
    const int64_t last = input->info.snapshots - 1;
    for (int64_t dump = last, earlier; dump > 0; dump = earlier) {
        earlier = itr_dump_before(dump, stride);
        ITR_TRY(itr_path_file_get_points(paths, dump, rows, after, err));
        ITR_TRY(itr_path_file_get_points(paths, earlier, rows, before, err));
        ITR_TRY(itr_path_file_get(paths, dump, ITR_PATH_SHOCK_SHARE, rows, share, err));
        for (size_t i = 0; i < rows.count; i++) {
            outlines[i].exposure += exposure_between(&before[i].gas, &after[i].gas, share[i],
                                                     input->time[dump] - input->time[earlier]);
            const float *start = before[i].position, *end = after[i].position;
            if (earlier == 0)
                itr_to_cartesian(&coordinates, (double[]){start[0], start[1], start[2]},
                                 outlines[i].start);
            if (dump == last)
                itr_to_cartesian(&coordinates, (double[]){end[0], end[1], end[2]}, outlines[i].end);
        }
    }
    return ITR_OK;
}

static double distance(const double a[3], const double b[3])
{
    return hypot(hypot(a[0] - b[0], a[1] - b[1]), a[2] - b[2]);
}

/* Collective: the median and the 90th percentile of all ranks' doubles. False if there are none. */
static bool find_percentiles(const itr_input *input, const char *key, const GByteArray *own,
                             double found[2])
{
    g_autoptr(GByteArray) all = itr_team_gather(input->team, own);
    const size_t count = all->len / sizeof(double);
    if (count == 0)
        return false;
    double *values = (double *)all->data;
    qsort(values, count, sizeof *values, itr_double_compare);
    found[0] = values[count / 2];
    found[1] = values[count * 9 / 10];
    itr_report_numbers(input->report, key, found, 2);
    return true;
}

itr_status itr_trust_report(const itr_input *input, itr_rows fine, itr_rows coarse, itr_error *err)
{
    if (input->info.snapshots < 3) {
        itr_report_say(input->report, ITR_WARNING,
                       "With only two dumps, nothing tells how far the paths can be trusted.");
        return ITR_OK;
    }
    g_autofree outline *all = g_new0(outline, fine.count + 1),
                       *half = g_new0(outline, fine.count + 1);
    itr_status status = outline_paths(input, fine, 1, all, err);
    ITR_TRY(itr_team_agree(
        input->team, status == ITR_OK ? outline_paths(input, coarse, 2, half, err) : status, err));
    g_autoptr(GByteArray) ages = g_byte_array_new(), starts = g_byte_array_new();
    for (size_t i = 0; i < fine.count; i++) {
        const double length = distance(all[i].start, all[i].end);
        if (!(all[i].exposure > 0 && length > 0))
            continue;
        const double change = fabs(half[i].exposure / all[i].exposure - 1);
        const double shift = distance(half[i].start, all[i].start) / length;
        g_byte_array_append(ages, (const guint8 *)&change, sizeof change);
        g_byte_array_append(starts, (const guint8 *)&shift, sizeof shift);
    }
    double age[2], start[2];
    if (!find_percentiles(input, "trace.age_change", ages, age) ||
        !find_percentiles(input, "trace.start_shift", starts, start))
        return ITR_OK;
    const bool doubtful = age[0] > DOUBTFUL_CHANGE;
    itr_report_say(
        input->report, doubtful ? ITR_WARNING : ITR_SOLVED,
        "Tracing again through every second dump changes the hot gas's ionization age by "
        "%.0f%% (%.0f%% for the worst tenth), and moves its start by %.0f%% (%.0f%%) of its path. "
        "%s",
        100 * age[0], 100 * age[1], 100 * start[0], 100 * start[1],
        doubtful ? "These dumps are too far apart for more than a rough picture."
                 : "The error with all dumps is usually smaller.");
    return ITR_OK;
}
