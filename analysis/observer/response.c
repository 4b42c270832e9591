#include "analysis/observer/response.h"

#include "analysis/observer/ogip.h"

#include <math.h>

enum { MOST_CHANCES = 500000000, MOST_GAUSSIAN_CHANCES = 100000000 };

/* Files hold edges in single precision. Two are the same within this share of a bin. */
#define SAME_EDGE 0.02
/* A photon's chances add up to 1 at most. A matrix whose rows exceed this holds an area. */
#define MOST_TOTAL_CHANCE 1.5
#define LEAST_KEV 1e-4
#define GAUSSIAN_TAIL 5.5 /* sigmas */

const char *const itr_response_keys[] = {"TELESCOP", "INSTRUME", "FILTER", "CHANTYPE"};

void itr_response_free(itr_response *response)
{
    if (!response)
        return;
    g_free(response->edge);
    g_free(response->area);
    g_free(response->lower);
    g_free(response->upper);
    g_array_unref(response->groups);
    g_array_unref(response->chances);
    for (int k = 0; k < ITR_RESPONSE_KEYS; k++)
        g_free(response->keyword[k]);
    g_free(response);
}

static bool is_same_edge(double one, double other, double width)
{
    return fabs(one - other) <= SAME_EDGE * width + 1e-6 * one;
}

/* The energy grid of an ARF or of a matrix, and the instrument that it belongs to. */
static itr_status read_grid(const itr_ogip *table, itr_response *response, double **edges,
                            itr_error *err)
{
    g_autofree double *upper = NULL;
    ITR_TRY(itr_ogip_read(table, "ENERG_LO", "keV", edges, err));
    ITR_TRY(itr_ogip_read(table, "ENERG_HI", "keV", &upper, err));
    double *edge = *edges;
    edge[table->rows] = upper[table->rows - 1];
    for (int b = 0; b < table->rows; b++) {
        if (edge[b] < 0 || upper[b] <= edge[b] || upper[b] > 1e4)
            return itr_ogip_fail(table, b, err, "%g to %g keV is no bin", edge[b], upper[b]);
        if (edge[b + 1] <= edge[b] || !is_same_edge(upper[b], edge[b + 1], upper[b] - edge[b]))
            return itr_ogip_fail(table, b, err,
                                 "ends at %g keV, but the next bin starts at %g keV; bins must "
                                 "rise without gaps",
                                 upper[b], edge[b + 1]);
    }
    static const char *const unknown[] = {"UNKNOWN", "UNKNOWN", "NONE", "PI"};
    for (int k = 0; k < ITR_RESPONSE_KEYS; k++)
        if (!response->keyword[k])
            response->keyword[k] = itr_ogip_text(table, itr_response_keys[k], unknown[k]);
    return ITR_OK;
}

static itr_status read_channels(itr_ogip *table, itr_response *response, itr_error *err)
{
    g_autofree double *number = NULL;
    ITR_TRY(itr_ogip_find(table, ITR_OGIP_CHANNELS, err));
    ITR_TRY(itr_ogip_read(table, "CHANNEL", NULL, &number, err));
    ITR_TRY(itr_ogip_read(table, "E_MIN", "keV", &response->lower, err));
    ITR_TRY(itr_ogip_read(table, "E_MAX", "keV", &response->upper, err));
    const double *lower = response->lower, *upper = response->upper;
    double way = lower[table->rows - 1] - lower[0];
    for (int c = 0; c < table->rows; c++) {
        if (number[c] != number[0] + c || fabs(number[c]) > G_MAXINT / 2)
            return itr_ogip_fail(table, c, err, "channel %g breaks the sequence", number[c]);
        if (upper[c] <= lower[c] || (c > 0 && (lower[c] - lower[c - 1]) * way <= 0))
            return itr_ogip_fail(table, c, err, "%g to %g keV is out of order", lower[c], upper[c]);
    }
    response->channels = table->rows;
    response->first_channel = (int)number[0];
    return ITR_OK;
}

static itr_status add_group(itr_response *response, itr_response_group group, itr_error *err)
{
    g_array_append_val(response->groups, group);
    if (response->chances->len + (guint)group.count > MOST_CHANCES)
        return itr_fail(err, "the response has more than the limit of %d elements", MOST_CHANCES);
    g_array_set_size(response->chances, response->chances->len + (guint)group.count);
    return ITR_OK;
}

/* `first` is the number that F_CHAN gives the first channel. `room` holds three numbers for each
 * channel. Raises *most to the sum of the row. */
static itr_status read_row(const itr_ogip *table, int row, double groups, double first,
                           double *room, itr_response *response, double *most, itr_error *err)
{
    int channels = response->channels;
    double *start = room, *length = start + channels, *chance = length + channels;
    if (groups < 0 || groups > channels)
        return itr_ogip_fail(table, row, err, "N_GRP is %g", groups);
    ITR_TRY(itr_ogip_read_cell(table, "F_CHAN", row, (int)groups, start, err));
    ITR_TRY(itr_ogip_read_cell(table, "N_CHAN", row, (int)groups, length, err));
    guint before = response->chances->len;
    int count = 0;
    for (int g = 0; g < (int)groups; g++) {
        if (length[g] == 0)
            continue;
        if (!(length[g] >= 1 && start[g] >= first && start[g] + length[g] <= first + channels &&
              count + length[g] <= channels))
            return itr_ogip_fail(table, row, err,
                                 "%g channels from %g on do not fit in channels %g to %g",
                                 length[g], start[g], first, first + channels - 1);
        itr_response_group group = {row, (int)(start[g] - first), (int)length[g]};
        ITR_TRY(itr_error_in(table->path, add_group(response, group, err), err));
        count += group.count;
    }
    ITR_TRY(itr_ogip_read_cell(table, "MATRIX", row, count, chance, err));
    double sum = 0;
    for (int c = 0; c < count; c++) {
        if (!(chance[c] >= 0 && chance[c] < G_MAXFLOAT))
            return itr_ogip_fail(table, row, err, "MATRIX holds %g", chance[c]);
        sum += g_array_index(response->chances, float, before + (guint)c) = (float)chance[c];
    }
    *most = fmax(*most, sum);
    return ITR_OK;
}

/* Rows are never normalized: they may hold the detector's efficiency. Nor does the table's name
 * tell whether they hold the area, so their sums must. */
static itr_status read_rmf(const itr_observer *observer, itr_response *response, itr_error *err)
{
    g_auto(itr_ogip) table = {0};
    g_autofree double *groups = NULL;
    ITR_TRY(itr_ogip_open(observer->rmf, &table, err));
    ITR_TRY(read_channels(&table, response, err));
    ITR_TRY(itr_ogip_find(&table, ITR_OGIP_MATRIX, err));
    double stated = itr_ogip_number(&table, "DETCHANS", response->channels);
    if (stated != response->channels)
        return itr_fail(err, "%s: DETCHANS is %g, but EBOUNDS has %d channels", table.path, stated,
                        response->channels);
    ITR_TRY(read_grid(&table, response, &response->edge, err));
    ITR_TRY(itr_ogip_read(&table, "N_GRP", NULL, &groups, err));
    response->bins = table.rows;
    g_autofree char *key = g_strdup_printf("TLMIN%d", itr_ogip_column(&table, "F_CHAN"));
    double first = itr_ogip_number(&table, key, response->first_channel), most = 0;
    g_autofree double *room = g_new0(double, 3 * (size_t)response->channels);
    for (int row = 0; row < table.rows; row++)
        ITR_TRY(read_row(&table, row, groups[row], first, room, response, &most, err));
    if (most == 0)
        return itr_fail(err, "%s: MATRIX holds only zeros", table.path);
    if (observer->arf && most > MOST_TOTAL_CHANCE)
        return itr_fail(err,
                        "%s: its rows add up to as much as %.4g, so it holds the effective area "
                        "already; leave the ARF out",
                        table.path, most);
    if (!observer->arf && most <= MOST_TOTAL_CHANCE)
        return itr_fail(err, "%s: holds no effective area; give its ARF too", table.path);
    return ITR_OK;
}

static itr_status read_arf(const itr_observer *observer, itr_response *response, itr_error *err)
{
    g_auto(itr_ogip) table = {0};
    g_autofree double *edge = NULL;
    ITR_TRY(itr_ogip_open(observer->arf, &table, err));
    ITR_TRY(itr_ogip_find(&table, ITR_OGIP_AREA, err));
    ITR_TRY(read_grid(&table, response, &edge, err));
    ITR_TRY(itr_ogip_read(&table, "SPECRESP", "cm^2", &response->area, err));
    for (int b = 0; b < table.rows; b++)
        if (response->area[b] < 0)
            return itr_ogip_fail(&table, b, err, "the area is negative");
    if (!response->edge) {
        response->bins = table.rows;
        response->edge = g_steal_pointer(&edge);
        return ITR_OK;
    }
    const double *other = response->edge;
    bool same = table.rows == response->bins;
    for (int b = 0; same && b < table.rows; b++)
        for (int side = b; side <= b + 1; side++)
            same &= is_same_edge(edge[side], other[side], edge[b + 1] - edge[b]);
    if (!same)
        return itr_fail(err,
                        "%s: does not belong with %s, as their energy bins differ: it has %d from "
                        "%g to %g keV, and the RMF has %d from %g to %g keV",
                        table.path, observer->rmf, table.rows, edge[0], edge[table.rows],
                        response->bins, other[0], other[response->bins]);
    return ITR_OK;
}

/* Photons at the centre of each bin are spread over the bins by a Gaussian, which may have no
 * width. */
static itr_status make_gaussian(double fwhm, itr_response *response, itr_error *err)
{
    const double *edge = response->edge, sigma = fwhm / ITR_FWHM_PER_SIGMA;
    int bins = response->channels = response->bins;
    response->first_channel = 1;
    response->lower = g_memdup2(edge, (size_t)bins * sizeof *edge);
    response->upper = g_memdup2(edge + 1, (size_t)bins * sizeof *edge);
    size_t count = 0;
    for (int b = 0, first = 0, end = 0; b < bins; b++) {
        double centre = (edge[b] + edge[b + 1]) / 2;
        while (edge[first + 1] <= centre - GAUSSIAN_TAIL * sigma)
            first++;
        while (end < bins && edge[end] < centre + GAUSSIAN_TAIL * sigma)
            end++;
        itr_response_group group = {b, first, end - first};
        g_array_append_val(response->groups, group);
        count += (size_t)group.count;
    }
    if (count > MOST_GAUSSIAN_CHANCES)
        return itr_fail(err,
                        "a resolution of %g eV is too wide for the ARF's %d bins: the matrix would "
                        "have more than %d elements",
                        1e3 * fwhm, bins, MOST_GAUSSIAN_CHANCES);
    float *chance = (void *)g_array_set_size(response->chances, (guint)count)->data;
    for (int b = 0; b < bins; b++) {
        itr_response_group group = g_array_index(response->groups, itr_response_group, b);
        double centre = (edge[b] + edge[b + 1]) / 2;
        double below = erf((edge[group.channel] - centre) / (M_SQRT2 * sigma));
        for (int c = group.channel; c < group.channel + group.count; c++) {
            double above = erf((edge[c + 1] - centre) / (M_SQRT2 * sigma));
            *chance++ = (float)((above - below) / 2);
            below = above;
        }
    }
    return ITR_OK;
}

itr_status itr_response_read(const itr_observer *observer, itr_response **out, itr_error *err)
{
    *out = NULL;
    if (!itr_observer_has_telescope(observer))
        return ITR_OK;
    itr_response *response = *out = g_new0(itr_response, 1);
    response->groups = g_array_new(FALSE, FALSE, sizeof(itr_response_group));
    response->chances = g_array_new(FALSE, FALSE, sizeof(float));
    if (observer->rmf)
        ITR_TRY(read_rmf(observer, response, err));
    if (observer->arf)
        ITR_TRY(read_arf(observer, response, err));
    if (!observer->rmf)
        ITR_TRY(make_gaussian(observer->resolution, response, err));
    if (!observer->arf) {
        response->area = g_new(double, response->bins);
        for (int b = 0; b < response->bins; b++)
            response->area[b] = 1;
    }
    /* Some grids start at zero, where free-free photons are without number. */
    response->edge[0] = fmax(response->edge[0], fmin(LEAST_KEV, response->edge[1] / 2));
    return ITR_OK;
}

double *itr_response_fold(const itr_response *response, const double *photons)
{
    double *counts = g_new0(double, response->channels);
    const float *chance = (const void *)response->chances->data;
    for (guint g = 0; g < response->groups->len; g++) {
        itr_response_group group = g_array_index(response->groups, itr_response_group, g);
        double caught = photons[group.bin] * response->area[group.bin];
        for (int c = 0; c < group.count; c++)
            counts[group.channel + c] += caught * *chance++;
    }
    return counts;
}

bool itr_response_band_holds(const itr_response *response, const double band[2], int channel)
{
    double centre = (response->lower[channel] + response->upper[channel]) / 2;
    return centre >= band[0] && centre < band[1];
}

double *itr_response_band_area(const itr_response *response, const double band[2])
{
    double *area = g_new0(double, response->bins);
    const float *chance = (const void *)response->chances->data;
    for (guint g = 0; g < response->groups->len; g++) {
        itr_response_group group = g_array_index(response->groups, itr_response_group, g);
        for (int c = 0; c < group.count; c++, chance++)
            if (itr_response_band_holds(response, band, group.channel + c))
                area[group.bin] += response->area[group.bin] * *chance;
    }
    return area;
}

itr_status itr_response_check_band(const itr_response *response, const double band[2],
                                   itr_error *err)
{
    int last = response->channels - 1;
    for (int c = 0; c <= last; c++)
        if (itr_response_band_holds(response, band, c))
            return ITR_OK;
    return itr_fail(err, "no channel is centred in the band; they span %g to %g keV",
                    fmin(response->lower[0], response->lower[last]),
                    fmax(response->upper[0], response->upper[last]));
}
