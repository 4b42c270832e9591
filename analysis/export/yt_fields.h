/** What the two layouts for yt share. Names follow yt/fields/species_fields.py and astro_fields.py,
 *  where Fe_p24_fraction is a share of the mass of all the gas; pyXSIM takes it so too. */
#ifndef ITR_ANALYSIS_EXPORT_YT_FIELDS_H
#define ITR_ANALYSIS_EXPORT_YT_FIELDS_H

#include "analysis/export/particles.h"

/** Give a field another name as well. */
itr_status itr_yt_alias(itr_particles_file *out, const char *name, const char *other,
                        itr_error *err);

/** An itr_column_visitor. `share` points to a double * that starts as NULL, and that the caller
 *  frees with g_free. */
itr_status itr_yt_put_column(itr_particles_file *out, const itr_result_dataset *dataset, int column,
                             itr_field field, void *share, itr_error *err);

/** Writes none if the result lacks masses or electrons. */
itr_status itr_yt_put_emission_measures(itr_particles_file *out, itr_error *err);

/** A new array of the side of a cube of a particle's volume, in cm, for each of the result's
 *  tracers. The caller frees it with g_free. */
itr_status itr_yt_read_sizes(const itr_particles_file *out, double **sizes, itr_error *err);

/** A cube around the particles, with at least `margin` to spare. Gives its side. */
double itr_yt_domain(const itr_particles_file *out, double margin, double lower[3]);

#endif
