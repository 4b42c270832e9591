#include "pipeline/triggers/triggers.h"

#include "core/settings.h"
#include "pipeline/triggers/figures.h"
#include "reducers/table.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct {
    bool held;                    /* at the last test */
    int64_t firings, first, last; /* how many, and at which snapshots */
    double first_time;            /* s */
} record;

typedef struct {
    const char *name, *when, *fire;
    itr_condition *condition;
    unsigned actions;
    record past;
} trigger;

struct itr_triggers {
    itr_figures *figures;
    void *map_reducer; /* a map reducer, if the run has none */
    int64_t tested;    /* the last snapshot at which this process did, or -1 */
    int count;
    trigger each[];
};

static itr_status create_map_reducer(itr_triggers *triggers, const itr_reducer_set *reducer_set,
                                     itr_error *err)
{
    const char *name;
    for (int r = 0; itr_reducer_set_shape(reducer_set, r, &name); r++)
        if (g_str_equal(name, itr_map_reducer.name))
            return ITR_OK;
    itr_reducer_shape shape;
    return itr_map_reducer.create(itr_reducer_set_setup(reducer_set), &triggers->map_reducer,
                                  &shape, err);
}

static itr_status read_trigger(itr_triggers *triggers, const itr_reducer_set *reducer_set,
                               int index, itr_error *err)
{
    const itr_settings *settings = itr_reducer_set_setup(reducer_set)->settings;
    trigger *made = &triggers->each[index];
    *made = (trigger){.name = itr_settings_member(settings, "trigger", index),
                      .when = itr_trigger_text(settings, index, "when"),
                      .fire = itr_trigger_text(settings, index, "fire")};
    const char *when = itr_trigger_key(settings, index, "when"),
               *action = itr_trigger_key(settings, index, "action");
    if (!*made->when)
        return itr_fail(err, "%s is missing; give a condition such as max(di/Fe) > 1", when);
    ITR_TRY(itr_error_in(when,
                         itr_condition_parse(made->when, itr_figures_look_up, triggers->figures,
                                             &made->condition, err),
                         err));
    ITR_TRY(itr_error_in(
        action, itr_trigger_actions_parse(itr_settings_text(settings, action), &made->actions, err),
        err));
    if ((made->actions & ITR_DO_MAP) && !triggers->map_reducer)
        ITR_TRY(itr_error_in(action, create_map_reducer(triggers, reducer_set, err), err));
    return ITR_OK;
}

itr_status itr_triggers_create(itr_reducer_set *reducer_set, itr_triggers **out, itr_error *err)
{
    int count = itr_settings_members(itr_reducer_set_setup(reducer_set)->settings, "trigger");
    itr_triggers *triggers = *out = g_malloc0(sizeof *triggers + (size_t)count * sizeof(trigger));
    triggers->figures = itr_figures_create(reducer_set);
    triggers->tested = -1;
    triggers->count = count;
    for (int t = 0; t < count; t++)
        ITR_TRY(read_trigger(triggers, reducer_set, t, err));
    return ITR_OK;
}

void itr_triggers_free(itr_triggers *triggers)
{
    if (!triggers)
        return;
    for (int t = 0; t < triggers->count; t++)
        itr_condition_free(triggers->each[t].condition);
    if (triggers->map_reducer)
        itr_map_reducer.free(triggers->map_reducer);
    itr_figures_free(triggers->figures);
    g_free(triggers);
}

static bool is_spent(const trigger *each)
{
    return each->past.firings > 0 && g_str_equal(each->fire, "once");
}

itr_status itr_triggers_test(itr_triggers *triggers, const itr_block *block, itr_team team,
                             itr_status_writer *writer, unsigned *actions, itr_error *err)
{
    *actions = 0;
    bool all_spent = true;
    for (int t = 0; t < triggers->count; t++)
        all_spent &= is_spent(&triggers->each[t]);
    if (all_spent)
        return ITR_OK;
    ITR_TRY(itr_figures_measure(triggers->figures, block, team, err));
    triggers->tested = block->first_snapshot + block->snapshots - 1;
    const char *name;
    for (int f = 0; (name = itr_figures_name(triggers->figures, f)); f++)
        if (strchr(name, '(')) /* not the time or the snapshot */
            itr_status_writer_plot(writer, name,
                                   (itr_curve_point){triggers->tested,
                                                     block->time[block->snapshots - 1],
                                                     itr_figures_values(triggers->figures)[f]});
    for (trigger *each = triggers->each; each < triggers->each + triggers->count; each++) {
        record *past = &each->past;
        bool held = past->held;
        past->held = itr_condition_holds(each->condition, itr_figures_values(triggers->figures));
        if (!past->held || is_spent(each) || (held && g_str_equal(each->fire, "each-onset")))
            continue;
        *actions |= each->actions;
        past->last = triggers->tested;
        if (past->firings++ == 0) {
            past->first = triggers->tested;
            past->first_time = block->time[block->snapshots - 1];
        }
    }
    return ITR_OK;
}

/* As for a final result, a picture that fails is only a warning: the frame is there. */
itr_status itr_triggers_draw(itr_triggers *triggers, const itr_reducer_set *reducer_set,
                             const char *frame, itr_error *err)
{
    if (!triggers->map_reducer)
        ITR_TRY(create_map_reducer(triggers, reducer_set, err));
    return triggers->map_reducer ? itr_map_reducer.written(triggers->map_reducer, frame, true, err)
                                 : ITR_OK;
}

void itr_triggers_save(const itr_triggers *triggers, GKeyFile *head)
{
    for (const trigger *each = triggers->each; each < triggers->each + triggers->count; each++) {
        g_autofree char *group = g_strconcat("trigger.", each->name, NULL);
        g_key_file_set_string(head, group, "when", each->when);
        g_key_file_set_boolean(head, group, "held", each->past.held);
        g_key_file_set_int64(head, group, "firings", each->past.firings);
        g_key_file_set_int64(head, group, "first", each->past.first);
        g_key_file_set_int64(head, group, "last", each->past.last);
        g_key_file_set_double(head, group, "first_time", each->past.first_time);
    }
}

void itr_triggers_restore(itr_triggers *triggers, GKeyFile *head)
{
    triggers->tested = -1;
    for (trigger *each = triggers->each; each < triggers->each + triggers->count; each++) {
        g_autofree char *group = g_strconcat("trigger.", each->name, NULL);
        g_autofree char *when = head ? g_key_file_get_string(head, group, "when", NULL) : NULL;
        each->past = (record){0};
        if (g_strcmp0(when, each->when) == 0)
            each->past = (record){g_key_file_get_boolean(head, group, "held", NULL),
                                  g_key_file_get_int64(head, group, "firings", NULL),
                                  g_key_file_get_int64(head, group, "first", NULL),
                                  g_key_file_get_int64(head, group, "last", NULL),
                                  g_key_file_get_double(head, group, "first_time", NULL)};
    }
}

itr_status itr_triggers_renew(itr_triggers **triggers, itr_reducer_set *reducer_set,
                              GHashTable *rearmed, itr_error *err)
{
    itr_triggers *old = *triggers;
    g_autoptr(GKeyFile) past = g_key_file_new();
    for (trigger *each = old->each; each < old->each + old->count; each++) {
        g_autofree char *key = g_strconcat("trigger.", each->name, ".when", NULL);
        if (g_hash_table_contains(rearmed, key))
            each->past = (record){0};
    }
    itr_triggers_save(old, past);
    itr_status status = itr_triggers_create(reducer_set, triggers, err);
    if (status == ITR_OK)
        itr_triggers_restore(*triggers, past);
    if (old->map_reducer) { /* it has counted the maps so far */
        void *unused = (*triggers)->map_reducer;
        (*triggers)->map_reducer = old->map_reducer;
        old->map_reducer = unused;
    }
    itr_triggers_free(old);
    return status;
}

static void note(itr_report *report, const trigger *each, const char *figure, double value)
{
    g_autofree char *key = g_strdup_printf("triggers.%s.%s", each->name, figure);
    itr_report_number(report, key, value);
}

/* Of one that has fired. Free it with g_free. */
static char *firings_of(const trigger *each)
{
    const record *past = &each->past;
    g_autofree char *more = g_strdup_printf(
        ", and %" PRId64 " times in all up to snapshot %" PRId64, past->firings, past->last);
    return g_strdup_printf("The trigger %s fired at snapshot %" PRId64 " (%.4g s)%s.", each->name,
                           past->first, past->first_time, past->firings > 1 ? more : "");
}

void itr_triggers_show(const itr_triggers *triggers, itr_status_writer *writer)
{
    g_auto(GStrv) notes = g_new0(char *, triggers->count + 1);
    for (int t = 0, n = 0; t < triggers->count; t++)
        if (triggers->each[t].past.firings > 0) {
            g_autofree char *firings = firings_of(&triggers->each[t]);
            notes[n++] = g_strdup_printf("trigger.%s=%s", triggers->each[t].name, firings);
        }
    itr_status_writer_note(writer, notes);
}

static void describe(const trigger *each, itr_report *report)
{
    const record *past = &each->past;
    note(report, each, "firings", (double)past->firings);
    if (past->firings == 0) {
        itr_report_say(report, ITR_SOLVED, "The trigger %s did not fire.", each->name);
        return;
    }
    note(report, each, "first_snapshot", (double)past->first);
    note(report, each, "first_time", past->first_time);
    note(report, each, "last_snapshot", (double)past->last);
    g_autofree char *firings = firings_of(each);
    itr_report_say(report, ITR_SOLVED, "%s", firings);
}

void itr_triggers_summarize(const itr_triggers *triggers, itr_report *report)
{
    for (int t = 0; t < triggers->count; t++)
        describe(&triggers->each[t], report);
    const char *name;
    for (int f = 0; triggers->tested >= 0 && (name = itr_figures_name(triggers->figures, f)); f++)
        itr_report_say(report, ITR_SOLVED,
                       "At the last test, at snapshot %" PRId64 ", %s was %.6g.", triggers->tested,
                       name, itr_figures_values(triggers->figures)[f]);
    if (triggers->map_reducer)
        itr_map_reducer.summarize(triggers->map_reducer, NULL, report);
}
