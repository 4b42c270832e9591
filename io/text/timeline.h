/** Which snapshot each sample of a text input belongs to. */
#ifndef ITR_IO_TEXT_TIMELINE_H
#define ITR_IO_TEXT_TIMELINE_H

#include "io/text/tracers.h"

/** Collective: set the samples' snapshots, and the input's. Tracers of a long table, or with
 *  positions, share snapshots if they mostly share their times. Otherwise each keeps its own times,
 *  and snapshot n is its nth sample. */
void itr_text_timeline_make(itr_input *input, const itr_text_tracers *all);

#endif
