/** What a run must share with a checkpoint to resume from it: the settings that shape the result,
 *  the files that they name, the input's fields, and the layouts of the reducers' states. */
#ifndef ITR_PIPELINE_CHECKPOINT_IDENTITY_H
#define ITR_PIPELINE_CHECKPOINT_IDENTITY_H

#include "pipeline/reduce/reducer_set.h"

#define ITR_RESUMING_ADVICE                                                                        \
    "a run resumes only as it began, and --force without --resume starts over"

/** Collective: digests of the files that the settings name. Take them when the run reads those. */
GKeyFile *itr_identity_of_files(const itr_settings *settings, itr_team team);

void itr_identity_record(GKeyFile *head, const itr_reducer_set *reducer_set, GKeyFile *files);

/** These fail at the first difference, and name it. The first needs no input, and gives each `auto`
 *  the meaning that it had for the checkpoint. */
itr_status itr_identity_adopt_settings(GKeyFile *head, itr_settings *settings, itr_error *err);
itr_status itr_identity_check(GKeyFile *head, const itr_reducer_set *reducer_set, GKeyFile *files,
                              itr_error *err);

/** Tell the reducer set the layouts in which the checkpoint has its states. */
itr_status itr_identity_expect(GKeyFile *head, itr_reducer_set *reducer_set, itr_error *err);

/** The layout of each reducer's states, or "". Free the list with g_strfreev. */
char **itr_identity_layouts(GKeyFile *head, const itr_reducer *const *reducers);

/** Collective; ranks agree on the outcome. Refuses ranks whose states are laid out differently. */
itr_status itr_identity_agree(const itr_reducer_set *reducer_set, itr_team team, itr_error *err);

#endif
