/** The tracers of this rank's text files, held in memory. Nothing here is collective. */
#ifndef ITR_IO_TEXT_TRACERS_H
#define ITR_IO_TEXT_TRACERS_H

#include "io/columns.h"

typedef struct {
    double time;   /* s */
    int snapshot;  /* set once all tracers are known */
    float value[]; /* in cgs: the quantities below ITR_MASS that there are, then the kept columns */
} itr_text_sample;

typedef struct {
    int64_t tag;
    size_t file;
    GArray *samples; /* of itr_text_sample, in order of time; there is at least one */
    double mass;
    float element[ITR_MAX_Z + 1], isotope[ITR_ISOTOPES];
} itr_text_tracer;

typedef struct {
    GPtrArray *tracers;
    int column[ITR_QUANTITIES]; /* of the first file, which sets the fields */
    size_t sample_bytes;
    bool has_long_table; /* a file holds several tracers */
} itr_text_tracers;

static inline itr_text_sample *itr_text_sample_at(const itr_text_tracers *all,
                                                  const itr_text_tracer *one, size_t index)
{
    return (itr_text_sample *)(one->samples->data + index * all->sample_bytes);
}

/** Set the input's fields from its first file, and read a share of the files. A file without tags
 *  gets its number from 1. *all is to be cleared even after a failure. */
itr_status itr_text_tracers_read(itr_input *input, itr_share files, itr_text_tracers *all,
                                 itr_error *err);
void itr_text_tracers_clear(itr_text_tracers *all);

#endif
