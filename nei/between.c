#include "nei/between.h"

#include <math.h>

void itr_pieces_coast(itr_pieces *pieces, itr_point from, itr_interval whole, float log_swelling)
{
    double log_warming = log((double)whole.end.temperature / from.temperature);
    int count = itr_need_of_pieces(log_swelling, (float)log_warming) > 0
                    ? (int)fmin(ceilf(log_swelling / ITR_PIECE_SWELLING), ITR_MAX_COASTING_PIECES)
                    : 1;
    if (count > 1) {
        /* Sizes grow by equal factors, and a piece's exposure goes as 1 / size^2. */
        double swelling = (double)log_swelling / count, warming = log_warming / count;
        double thinning = exp(-2 * swelling), cooling = exp(warming);
        double exposure = whole.exposure * (1 - thinning) / -expm1(-2. * log_swelling);

        /* The knots lie off the curve by as much as the chords between them miss it on average. */
        double temperature = from.temperature * exp(-swelling * warming / 6 * count / (count - 1));
        for (int k = 1; k < count; k++) {
            float along = (float)k / (float)count;
            itr_point end = {(float)(temperature *= cooling),
                             from.log_density + along * (whole.end.log_density - from.log_density),
                             from.log_rest + along * (whole.end.log_rest - from.log_rest)};
            pieces->piece[pieces->count++] = (itr_interval){end, (float)exposure, whole.lag, false};
            exposure *= thinning;
        }
        whole.exposure = (float)exposure;
    }
    pieces->piece[pieces->count++] = whole;
}
