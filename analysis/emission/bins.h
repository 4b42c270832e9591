/** Energy bins, and the integrals over them of many smooth pieces of spectra. */
#ifndef ITR_ANALYSIS_EMISSION_BINS_H
#define ITR_ANALYSIS_EMISSION_BINS_H

#include <glib.h>

typedef struct {
    int count;
    double *edge; /* [count + 1], keV, rising */
} itr_bins;

/** The first bin that ends above `energy`, or the count. */
int itr_bins_find(itr_bins bins, double energy);

enum { ITR_PIECE_NODES = 8 };

/** A spectrum at the Gauss-Legendre nodes of an interval. The polynomial through them is good to
 *  about 1e-6 if the spectrum has no kink there, falls by at most ITR_PIECE_FOLDS e-folds, and the
 *  energy rises by at most ITR_PIECE_RATIO. */
typedef struct {
    double lower, upper;
    double energy[ITR_PIECE_NODES], value[ITR_PIECE_NODES];
} itr_piece;
#define ITR_PIECE_FOLDS 2.0
#define ITR_PIECE_RATIO 1.5

/** With its energies set, and no values yet. */
itr_piece itr_piece_between(double lower, double upper);

typedef struct itr_integrator itr_integrator;

/** Borrows the bins, and `sums`, to which it adds. */
itr_integrator *itr_integrator_create(itr_bins bins, double *sums);

/** An end for a piece, at or a little below `upper`, that makes it quicker to add. */
double itr_integrator_round(itr_integrator *integrator, double lower, double upper);

/** The piece lies within the bins. The time grows with the logarithm of their number. */
void itr_integrator_add(itr_integrator *integrator, const itr_piece *piece);

/** Complete the sums, and free the integrator. */
void itr_integrator_finish(itr_integrator *integrator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(itr_integrator, itr_integrator_finish)

#endif
