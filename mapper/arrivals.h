/** The parcels that a round has brought, on their way into the block. Threads share the parcels to
 *  find slots, and then the columns or the slots to fill them, so no two write to one place. */
#ifndef ITR_MAPPER_ARRIVALS_H
#define ITR_MAPPER_ARRIVALS_H

#include "core/tag_index.h"
#include "mapper/assembly.h"

typedef struct itr_arrivals itr_arrivals;

/** Borrows all that it is given. */
itr_arrivals *itr_arrivals_create(itr_tag_index *tag_index, itr_assembly *assembly);
void itr_arrivals_free(itr_arrivals *arrivals);

void itr_arrivals_use_threads(itr_arrivals *arrivals, int threads, itr_sharer *share_out);

/** Take the parcels of a finished round. False if some tracers are new to the tag index. */
bool itr_arrivals_take(itr_arrivals *arrivals, const itr_exchange *exchange);

/** Make those applicants. The tag index must admit them before they are placed. */
void itr_arrivals_apply(itr_arrivals *arrivals);

/** False if a sample's place is already taken. */
bool itr_arrivals_place(itr_arrivals *arrivals, itr_clash *clash);

#endif
