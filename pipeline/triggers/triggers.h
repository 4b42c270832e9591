/** Triggers: conditions on the reduced state that call for an action. They are tested at fixed
 *  snapshots, and remember what they have done in checkpoints, so they fire at the same snapshots
 *  however a run is carried out. */
#ifndef ITR_PIPELINE_TRIGGERS_TRIGGERS_H
#define ITR_PIPELINE_TRIGGERS_TRIGGERS_H

#include "control/status_writer.h"
#include "control/trigger_settings.h"
#include "pipeline/reduce/reducer_set.h"

typedef struct itr_triggers itr_triggers;

/** Borrows the reducer set. *out is to be freed even after a failure. Not collective. */
itr_status itr_triggers_create(itr_reducer_set *reducer_set, itr_triggers **out, itr_error *err);
void itr_triggers_free(itr_triggers *triggers);

/** Collective; ranks agree on the outcome and on the actions. `block` is the one last reduced.
 *  The figures go to the status writer's curves. */
itr_status itr_triggers_test(itr_triggers *triggers, const itr_block *block, itr_team team,
                             itr_status_writer *writer, unsigned *actions, itr_error *err);

/** Draw the maps of a frame, unless the run's map reducer has. For the first rank. */
itr_status itr_triggers_draw(itr_triggers *triggers, const itr_reducer_set *reducer_set,
                             const char *frame, itr_error *err);

/** What they have done, to and from a checkpoint's head. A trigger that is new or has another
 *  condition starts afresh, as all do if `head` is NULL. */
void itr_triggers_save(const itr_triggers *triggers, GKeyFile *head);
void itr_triggers_restore(itr_triggers *triggers, GKeyFile *head);

/** Follow the reducer set's new settings, as `restore` does. Those that `rearmed` names by their
 *  keys "trigger.NAME.when" start afresh too. Not collective. */
itr_status itr_triggers_renew(itr_triggers **triggers, itr_reducer_set *reducer_set,
                              GHashTable *rearmed, itr_error *err);

/** Have the status say which triggers have fired. */
void itr_triggers_show(const itr_triggers *triggers, itr_status_writer *writer);

void itr_triggers_summarize(const itr_triggers *triggers, itr_report *report);

#endif
