/** The reducers that the program has. */
#ifndef ITR_REDUCERS_TABLE_H
#define ITR_REDUCERS_TABLE_H

#include <iontrace/reducer.h>

extern const itr_reducer itr_ionization_reducer, itr_burn_reducer, itr_stats_reducer,
    itr_map_reducer;

/** Ends with NULL. */
extern const itr_reducer *const itr_reducers[];

extern const itr_setting itr_reducers_settings[];

/** The reducers that the settings name, in the table's order, and then all that were `loaded`. *out
 *  ends with NULL; free it with g_free. */
itr_status itr_reducers_choose(const itr_settings *settings, const itr_reducer *const *loaded,
                               const itr_reducer ***out, itr_error *err);

/** The map reducer writes FRAME.map.QUANTITY.png, or else FRAME.map.QUANTITY.failed, which says
 *  why. */
#define ITR_MAP_INFIX ".map."
#define ITR_FAILED_MAP "failed"

#endif
