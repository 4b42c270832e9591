#include "control/trigger_settings.h"

#include "core/settings.h"

#include <math.h>

const itr_setting itr_trigger_settings[] = {
    {.key = "triggers.every",
     .type = ITR_INTEGER,
     .fallback = "16",
     .unit = "snapshots",
     .least = 1,
     .most = INFINITY,
     .help = "Test the triggers at the first snapshot and then this often."},
    {.key = "trigger.*.when",
     .type = ITR_TEXT,
     .fallback = "",
     .help = "A condition on the whole run, such as mass_fraction(di/Fe > 0.5) > 1%."},
    {.key = "trigger.*.action",
     .type = ITR_TEXT,
     .fallback = "frame",
     .help = "A list of frame, map, checkpoint and stop. The last two are asked of the host, if "
             "there is one."},
    {.key = "trigger.*.fire",
     .type = ITR_CHOICE,
     .fallback = "once",
     .choices = "once|each-onset|while-true",
     .help = "The first time that the condition holds, whenever it begins to, or at every test at "
             "which it does."},
    {0},
};

/* In the order of their bits. */
static const char *const ACTIONS[] = {"frame", "map", "checkpoint", "stop", NULL};

const char *itr_trigger_key(const itr_settings *settings, int index, const char *name)
{
    return itr_settings_key(settings, "trigger", itr_settings_member(settings, "trigger", index),
                            name);
}

const char *itr_trigger_text(const itr_settings *settings, int index, const char *name)
{
    return itr_settings_text(settings, itr_trigger_key(settings, index, name));
}

itr_status itr_trigger_actions_parse(const char *text, unsigned *actions, itr_error *err)
{
    g_auto(GStrv) words = g_strsplit_set(text, ",; \t", -1);
    for (char **word = words; *word; word++) {
        int bit = 0;
        while (ACTIONS[bit] && g_ascii_strcasecmp(*word, ACTIONS[bit]) != 0)
            bit++;
        if (**word && !ACTIONS[bit])
            return itr_fail(err, "\"%s\" is not one of frame, map, checkpoint and stop", *word);
        *actions |= **word ? 1U << bit : 0;
    }
    return *actions ? ITR_OK : itr_fail(err, "no action is named");
}

itr_trigger_cadence itr_triggers_cadence(const itr_settings *settings)
{
    itr_trigger_cadence cadence = {0};
    for (int t = 0; t < itr_settings_members(settings, "trigger"); t++) {
        unsigned actions = 0;
        itr_error told_later;
        itr_trigger_actions_parse(itr_trigger_text(settings, t, "action"), &actions, &told_later);
        cadence.every = itr_settings_integer(settings, "triggers.every");
        cadence.frames |=
            (actions & ~ITR_DO_CHECKPOINT) ||
            g_regex_match_simple("\\b(position|velocity)/", itr_trigger_text(settings, t, "when"),
                                 G_REGEX_CASELESS | G_REGEX_RAW, 0);
    }
    return cadence;
}
