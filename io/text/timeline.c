#include "io/text/timeline.h"

#include "core/order.h"

#include <math.h>
#include <stdlib.h>

/* Shared snapshots may be this many times as many as the longest history has samples. */
enum { MOST_DILUTION = 4 };

static void sort_without_repeats(GByteArray *times)
{
    double *time = (double *)times->data;
    const size_t count = times->len / sizeof *time;
    size_t kept = 0;
    if (count > 0)
        qsort(time, count, sizeof *time, itr_double_compare);
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || time[i] != time[kept - 1])
            time[kept++] = time[i];
    g_byte_array_set_size(times, (guint)(kept * sizeof *time));
}

/* False if there are more than `most`, or a tracer has one twice. */
static bool list_times(const itr_text_tracers *all, size_t most, GByteArray *times)
{
    for (guint t = 0; t < all->tracers->len; t++) {
        const itr_text_tracer *one = all->tracers->pdata[t];
        const size_t known = times->len / sizeof(double);
        for (guint s = 0; s < one->samples->len; s++) {
            const double *time = &itr_text_sample_at(all, one, s)->time;
            if (s > 0 && *time == itr_text_sample_at(all, one, s - 1)->time)
                return false;
            if (known == 0 || !bsearch(time, times->data, known, sizeof *time, itr_double_compare))
                g_byte_array_append(times, (const guint8 *)time, sizeof *time);
        }
        if (times->len > known * sizeof(double))
            sort_without_repeats(times);
        if (times->len > most * sizeof(double))
            return false;
    }
    return true;
}

/* Collective. */
static bool share_times(itr_input *input, const itr_text_tracers *all, size_t longest)
{
    const size_t most = MIN(MOST_DILUTION * longest, ITR_MOST_SNAPSHOTS);
    g_autoptr(GByteArray) mine = g_byte_array_new();
    double totals[] = {!list_times(all, most, mine), 0};
    totals[1] = mine->len;
    itr_team_reduce(input->team, totals, 2, MPI_DOUBLE, MPI_SUM);
    if (totals[0] > 0 || totals[1] > G_MAXINT)
        return false;
    g_autoptr(GByteArray) times = itr_team_gather(input->team, mine);
    sort_without_repeats(times);
    const size_t count = times->len / sizeof(double);
    if (count > most)
        return false;
    for (guint t = 0; t < all->tracers->len; t++) {
        const itr_text_tracer *one = all->tracers->pdata[t];
        for (guint s = 0; s < one->samples->len; s++) {
            itr_text_sample *sample = itr_text_sample_at(all, one, s);
            const double *place =
                bsearch(&sample->time, times->data, count, sizeof(double), itr_double_compare);
            sample->snapshot = (int)(place - (const double *)times->data);
        }
    }
    itr_input_allot(input, (int64_t)count);
    return true;
}

/* Collective. Volumes come from the positions in the first snapshot, and maps from those in the
 * last. So with positions, the first holds just the tracers that start earliest, and the last all
 * that end latest. */
static void number_samples(itr_input *input, const itr_text_tracers *all, double earliest,
                           double latest)
{
    const bool has_positions = input->info.fields.position_axes > 0;
    int snapshots = 0;
    for (guint t = 0; t < all->tracers->len; t++) {
        const itr_text_tracer *one = all->tracers->pdata[t];
        int next = has_positions && itr_text_sample_at(all, one, 0)->time > earliest;
        for (guint s = 0; s < one->samples->len; s++)
            itr_text_sample_at(all, one, s)->snapshot = next++;
        snapshots = MAX(snapshots, next);
    }
    itr_team_reduce(input->team, &snapshots, 1, MPI_INT, MPI_MAX);
    for (guint t = 0; has_positions && t < all->tracers->len; t++) {
        const itr_text_tracer *one = all->tracers->pdata[t];
        itr_text_sample *last = itr_text_sample_at(all, one, one->samples->len - 1);
        last->snapshot = last->time == latest ? snapshots - 1 : last->snapshot;
    }
    input->info.fields.tracer_time = true;
    itr_input_allot(input, snapshots);
}

/* Collective. */
static void count_samples(itr_input *input, const itr_text_tracers *all, double earliest)
{
    const int snapshots = (int)input->info.snapshots;
    for (int s = 0; s < snapshots; s++)
        input->time[s] = earliest;
    for (guint t = 0; t < all->tracers->len; t++) {
        const itr_text_tracer *one = all->tracers->pdata[t];
        for (guint s = 0; s < one->samples->len; s++) {
            const itr_text_sample *sample = itr_text_sample_at(all, one, s);
            input->time[sample->snapshot] = fmax(input->time[sample->snapshot], sample->time);
            input->rows[sample->snapshot]++;
        }
    }
    itr_team_reduce(input->team, input->time, snapshots, MPI_DOUBLE, MPI_MAX);
    itr_team_reduce(input->team, input->rows, snapshots, MPI_INT64_T, MPI_SUM);
    for (int s = 1; s < snapshots; s++) /* a short history may reach the latest time */
        input->time[s] = fmax(input->time[s], input->time[s - 1]);
}

void itr_text_timeline_make(itr_input *input, const itr_text_tracers *all)
{
    enum { LONGEST, NEGATED_EARLIEST, LATEST, MAY_SHARE, FIGURES };
    double most[FIGURES] = {0, -INFINITY, -INFINITY,
                            all->has_long_table || input->info.fields.position_axes > 0};
    for (guint t = 0; t < all->tracers->len; t++) {
        const itr_text_tracer *one = all->tracers->pdata[t];
        const guint count = one->samples->len;
        most[LONGEST] = fmax(most[LONGEST], count);
        most[NEGATED_EARLIEST] =
            fmax(most[NEGATED_EARLIEST], -itr_text_sample_at(all, one, 0)->time);
        most[LATEST] = fmax(most[LATEST], itr_text_sample_at(all, one, count - 1)->time);
    }
    itr_team_reduce(input->team, most, FIGURES, MPI_DOUBLE, MPI_MAX);
    if (most[MAY_SHARE] == 0 || !share_times(input, all, (size_t)most[LONGEST]))
        number_samples(input, all, -most[NEGATED_EARLIEST], most[LATEST]);
    count_samples(input, all, -most[NEGATED_EARLIEST]);
}
