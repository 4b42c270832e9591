/** The profile of a line from a whole ring of gas, along the line-of-sight speed. */
#ifndef ITR_ANALYSIS_SPECTRUM_RING_H
#define ITR_ANALYSIS_SPECTRUM_RING_H

/** The least swing, in sigmas, for which the profile is known. */
#define ITR_RING_LEAST_SWING 6.0

/** The ring's parts have speeds of centre + swing cos(azimuth), and each gives a Gaussian. */
typedef struct {
    double centre, swing, sigma;
} itr_ring;

enum { ITR_RING_VALUES = 32 };

/** Give the profile at `count` whole speeds, from `first` up. Those lie within the
 *  swing and five sigmas of the centre. The profile has unit area, and is good to 1e-3. */
void itr_ring_profile(const itr_ring *ring, int first, int count, double values[ITR_RING_VALUES]);

#endif
