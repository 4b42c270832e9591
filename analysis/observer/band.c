#include "analysis/observer/band.h"

itr_status itr_observed_band_open(const itr_observer *observer, const double band[2],
                                  itr_observed_band *out, itr_error *err)
{
    double stretch = 1 + observer->redshift;
    *out = (itr_observed_band){observer, .rest = {band[0] * stretch, band[1] * stretch}};
    ITR_TRY(itr_response_read(observer, &out->response, err));
    const itr_response *response = out->response;
    if (!response)
        return ITR_OK;
    ITR_TRY(itr_response_check_band(response, band, err));
    out->area = itr_response_band_area(response, band);
    int first = 0, end = response->bins;
    while (first + 1 < end && out->area[first] == 0)
        first++;
    while (first + 1 < end && out->area[end - 1] == 0)
        end--;
    out->rest[0] = response->edge[first] * stretch;
    out->rest[1] = response->edge[end] * stretch;
    return ITR_OK;
}

void itr_observed_band_clear(itr_observed_band *band)
{
    itr_response_free(band->response);
    g_free(band->area);
}

static double area_at(const itr_observed_band *band, double kev)
{
    const double *edge = band->response->edge;
    int below = 0, above = band->response->bins;
    if (kev < edge[below] || kev >= edge[above])
        return 0;
    while (above - below > 1) {
        int middle = (below + above) / 2;
        *(edge[middle] <= kev ? &below : &above) = middle;
    }
    return band->area[below];
}

double itr_observed_band_gain(const itr_observed_band *band, double rest_kev)
{
    double kev = rest_kev / (1 + band->observer->redshift);
    return itr_observer_gain(band->observer, kev) * (band->response ? area_at(band, kev) : 1);
}
