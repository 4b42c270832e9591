/** From the files that Gadget-style runs and their restarts left behind, to one sequence of
 *  snapshots. Nothing here is collective. */
#ifndef ITR_IO_GADGET_TIMELINE_H
#define ITR_IO_GADGET_TIMELINE_H

#include "io/gadget/header.h"
#include "io/gadget/listing.h"

typedef struct {
    const itr_gadget_name *names;
    const itr_gadget_header *headers; /* [name] */
    size_t count;
    bool is_comoving;
} itr_gadget_files;

/** Fill `timeline` with an itr_dump_moment for each snapshot that is neither stale nor superseded,
 *  and report the rest. Its dump is the header of its first file. Files of another simulation are
 *  refused. */
itr_status itr_gadget_timeline(itr_gadget_files files, itr_report *report, GArray *timeline,
                               itr_error *err);

#endif
