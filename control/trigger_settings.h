/** What the settings say of triggers. pipeline/triggers/ tests them. */
#ifndef ITR_CONTROL_TRIGGER_SETTINGS_H
#define ITR_CONTROL_TRIGGER_SETTINGS_H

#include <iontrace/error.h>
#include <iontrace/settings.h>

/** Actions, as bits. */
enum { ITR_DO_FRAME = 1, ITR_DO_MAP = 2, ITR_DO_CHECKPOINT = 4, ITR_DO_STOP = 8 };

extern const itr_setting itr_trigger_settings[];

typedef struct {
    int64_t every; /* snapshots between tests, or 0 without triggers */
    bool frames;   /* whether those snapshots need their frame fields */
} itr_trigger_cadence;

itr_trigger_cadence itr_triggers_cadence(const itr_settings *settings);

/** The full key of one of a trigger's settings, such as "when"; and that setting's text. */
const char *itr_trigger_key(const itr_settings *settings, int index, const char *name);
const char *itr_trigger_text(const itr_settings *settings, int index, const char *name);

/** Add the actions in a list such as "frame, map" to *actions. */
itr_status itr_trigger_actions_parse(const char *text, unsigned *actions, itr_error *err);

#endif
