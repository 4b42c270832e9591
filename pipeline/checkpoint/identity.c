#include "pipeline/checkpoint/identity.h"

#include "core/filter.h"
#include "core/settings.h"
#include "core/species.h"
#include "core/text.h"
#include "pipeline/checkpoint/digests.h"
#include "reducers/ionization/settings.h"

#include <inttypes.h>

#define SETTINGS "settings"
#define FILES "files"
#define STATES "states"
#define AUTOMATIC "automatic" /* the settings whose `auto` came to the values that are recorded */
#define LAYOUTS "layouts"

/* All others shape the result, so a new setting is safe by default. The reducers show in the
 * states. */
static bool may_change(const char *key)
{
    const char *const prefixes[] = {"run.",    "output.", "checkpoint.", "map.",
                                    "listen.", "follow.", "trigger",     "nei.instructions"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(key, prefixes[i]))
            return true;
    return false;
}

/* A file may move. */
static char *plain_value(const itr_setting *setting, const char *text)
{
    double number;
    if (!*text)
        return g_strdup("none");
    if ((setting->type == ITR_NUMBER || setting->type == ITR_INTEGER) &&
        itr_parse_number(text, &number))
        return g_strdup_printf("%.15g", number);
    g_autofree char *name = setting->type == ITR_PATH ? g_path_get_basename(text) : g_strdup(text);
    return g_utf8_make_valid(name, -1);
}

/* Reducers give a digest of the rates that they use, and a version of their code. */
static bool is_read_whole(const itr_setting *setting)
{
    return setting->type == ITR_PATH && !may_change(setting->key) &&
           !g_str_equal(setting->key, "nei.rates") && !g_str_has_suffix(setting->key, ".library");
}

GKeyFile *itr_identity_of_files(const itr_settings *settings, itr_team team)
{
    GKeyFile *files = g_key_file_new();
    const itr_setting *setting;
    for (size_t i = 0; (setting = itr_settings_declared(settings, i)); i++) {
        const char *path = itr_settings_text(settings, setting->key);
        if (is_read_whole(setting) && *path)
            g_key_file_set_uint64(files, FILES, setting->key, itr_file_digest(path, team));
    }
    return files;
}

static void record_files(GKeyFile *head, GKeyFile *files)
{
    g_auto(GStrv) keys = g_key_file_get_keys(files, FILES, NULL, NULL);
    for (char **key = keys; key && *key; key++)
        g_key_file_set_uint64(head, FILES, *key, g_key_file_get_uint64(files, FILES, *key, NULL));
}

static itr_status compare_files(GKeyFile *head, GKeyFile *files, itr_error *err)
{
    g_auto(GStrv) keys = g_key_file_get_keys(files, FILES, NULL, NULL);
    for (char **key = keys; key && *key; key++)
        if (g_key_file_get_uint64(head, FILES, *key, NULL) !=
            g_key_file_get_uint64(files, FILES, *key, NULL))
            return itr_fail(err, "was made before the file of %s changed; " ITR_RESUMING_ADVICE,
                            *key);
    return ITR_OK;
}

static void record_settings(GKeyFile *head, const itr_settings *settings)
{
    g_autoptr(GString) regions = g_string_new(NULL);
    for (int r = 0; r < itr_settings_members(settings, "region"); r++)
        g_string_append_printf(regions, "%s%s", r ? "," : "",
                               itr_settings_member(settings, "region", r));
    g_key_file_set_string(head, SETTINGS, "regions", regions->len ? regions->str : "none");
    const itr_setting *setting;
    for (size_t i = 0; (setting = itr_settings_declared(settings, i)); i++)
        if (!may_change(setting->key)) {
            g_autofree char *value =
                plain_value(setting, itr_settings_text(settings, setting->key));
            g_key_file_set_string(head, SETTINGS, setting->key, value);
            if (itr_settings_was_auto(settings, setting->key))
                g_key_file_set_boolean(head, AUTOMATIC, setting->key, TRUE);
        }
}

static char *describe_fields(const itr_fields *fields)
{
    GString *text = g_string_new(fields->tracer_time ? "time " : "");
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++)
        if (fields->history[field])
            g_string_append_printf(text, "%s ", itr_quantity_name(field));
    g_string_append_printf(text, "position[%d] velocity[%d]%s", fields->position_axes,
                           fields->velocity_axes, fields->mass ? " mass" : "");
    g_string_append_printf(text, "%s%s%s", fields->origin_axes ? " origin" : "",
                           fields->region ? " region" : "",
                           fields->temperature_scale ? " temperature_scale" : "");
    if (fields->mu > 0)
        g_string_append_printf(text, " mu=%.15g", fields->mu);
    ITR_FOR_ELEMENTS (z, fields->mass_fractions)
        g_string_append_printf(text, " %s", itr_element_symbol(z));
    for (int i = 0; i < ITR_ISOTOPES; i++)
        if (fields->isotopes & 1U << i)
            g_string_append_printf(text, " %s", itr_isotope_names[i]);
    return g_string_free(text, FALSE);
}

static void record_states(GKeyFile *head, const itr_reducer_set *reducer_set)
{
    g_autofree char *fields = describe_fields(&itr_reducer_set_setup(reducer_set)->fields);
    g_key_file_set_string(head, STATES, "the input's fields", fields);
    g_autoptr(GString) names = g_string_new(NULL);
    const itr_reducer_shape *shape;
    const char *name;
    for (int r = 0; (shape = itr_reducer_set_shape(reducer_set, r, &name)); r++) {
        g_string_append_printf(names, "%s%s", r > 0 ? "," : "", name);
        g_key_file_set_string(head, LAYOUTS, name, shape->layout ? shape->layout : "plain");
        g_autofree char *size =
            shape->layout ? g_strdup("") : g_strdup_printf("%zu bytes, ", shape->state_bytes);
        g_autofree char *key = g_strdup_printf("the state of %s", name);
        g_autofree char *value = g_strdup_printf("version %d, %sfrom tables %016" PRIx64,
                                                 shape->layout_version, size, shape->digest);
        g_key_file_set_string(head, STATES, key, value);
    }
    g_key_file_set_string(head, SETTINGS, "run.reducers", names->str);
}

void itr_identity_record(GKeyFile *head, const itr_reducer_set *reducer_set, GKeyFile *files)
{
    record_settings(head, itr_reducer_set_setup(reducer_set)->settings);
    record_files(head, files);
    record_states(head, reducer_set);
}

static itr_status compare(GKeyFile *head, GKeyFile *own, const char *group, itr_error *err)
{
    g_auto(GStrv) keys = g_key_file_get_keys(own, group, NULL, NULL);
    for (char **key = keys; key && *key; key++) {
        g_autofree char *then = g_key_file_get_string(head, group, *key, NULL);
        g_autofree char *now = g_key_file_get_string(own, group, *key, NULL);
        if (!then || g_ascii_strcasecmp(then, now) != 0)
            return itr_fail(err, "was made with %s = %s, but this run has %s; " ITR_RESUMING_ADVICE,
                            *key, then ? then : "none", now);
    }
    return ITR_OK;
}

/* A setting that is younger than the checkpoint had, in effect, its default. */
static void add_defaults(GKeyFile *head, const itr_settings *settings)
{
    const itr_setting *setting;
    for (size_t i = 0; (setting = itr_settings_declared(settings, i)); i++)
        if (!may_change(setting->key) && !g_key_file_has_key(head, SETTINGS, setting->key, NULL)) {
            g_autofree char *value = plain_value(setting, setting->fallback);
            g_key_file_set_string(head, SETTINGS, setting->key, value);
        }
}

static void was_default(GKeyFile *head, const char *key, const char *then, const char *meaning)
{
    g_autofree char *value = g_key_file_get_string(head, SETTINGS, key, NULL);
    if (value && g_ascii_strcasecmp(value, then) != 0)
        return;
    g_key_file_set_string(head, SETTINGS, key, meaning);
    g_key_file_set_boolean(head, AUTOMATIC, key, TRUE);
}

/* Put the head of a checkpoint of release 0.1.0, which had no input.between, in today's terms. */
static void upgrade(GKeyFile *head)
{
    if (g_key_file_has_key(head, SETTINGS, "input.between", NULL))
        return;
    g_autofree char *fields = g_key_file_get_string(head, STATES, "the input's fields", NULL);
    bool column = fields && strstr(fields, itr_quantity_name(ITR_ELECTRON_TEMPERATURE));
    was_default(head, "electrons.temperature", "auto", column ? "column" : "gas");
    was_default(head, "initial.state", "equilibrium", "equilibrium");
    was_default(head, "input.between", "linear", "linear");
    was_default(head, "nei.elements", ITR_USUAL_ELEMENTS, ITR_USUAL_ELEMENTS);

    const char *key = "the state of ionization", *version = "version 3,";
    g_autofree char *state = g_key_file_get_string(head, STATES, key, NULL);
    g_autofree char *layout = g_key_file_get_string(head, LAYOUTS, "ionization", NULL);
    if (state && layout && g_str_has_prefix(state, version)) {
        g_autofree char *new_layout = g_strconcat(ITR_FIRST_RELEASE, layout, NULL);
        g_autofree char *new_state =
            g_strdup_printf("version %d,%s", ITR_SOLVER_STATE_VERSION, state + strlen(version));
        g_key_file_set_string(head, LAYOUTS, "ionization", new_layout);
        g_key_file_set_string(head, STATES, key, new_state);
    }
}

itr_status itr_identity_adopt_settings(GKeyFile *head, itr_settings *settings, itr_error *err)
{
    upgrade(head);
    g_auto(GStrv) keys = g_key_file_get_keys(head, AUTOMATIC, NULL, NULL);
    for (char **key = keys; key && *key; key++) {
        g_autofree char *value = g_key_file_get_string(head, SETTINGS, *key, NULL);
        if (value && itr_settings_has(settings, *key))
            itr_settings_resolve(settings, *key, value);
    }
    g_autoptr(GKeyFile) own = g_key_file_new();
    record_settings(own, settings);
    add_defaults(head, settings);

    /* Any `auto` that is left depends on the input, and is checked once that is open. */
    for (const char *const *key = itr_ionization_automatic; *key; key++)
        if (itr_settings_is(settings, *key, "auto"))
            g_key_file_remove_key(own, SETTINGS, *key, NULL);
    return compare(head, own, SETTINGS, err);
}

itr_status itr_identity_check(GKeyFile *head, const itr_reducer_set *reducer_set, GKeyFile *files,
                              itr_error *err)
{
    g_autoptr(GKeyFile) own = g_key_file_new();
    itr_identity_record(own, reducer_set, files);
    upgrade(head);
    add_defaults(head, itr_reducer_set_setup(reducer_set)->settings);
    ITR_TRY(compare(head, own, SETTINGS, err));
    ITR_TRY(compare_files(head, files, err));
    return compare(head, own, STATES, err);
}

itr_status itr_identity_expect(GKeyFile *head, itr_reducer_set *reducer_set, itr_error *err)
{
    const char *name;
    for (int r = 0; itr_reducer_set_shape(reducer_set, r, &name); r++) {
        g_autofree char *layout = g_key_file_get_string(head, LAYOUTS, name, NULL);
        ITR_TRY(itr_reducer_set_expect(reducer_set, r, layout ? layout : "none", err));
    }
    return ITR_OK;
}

char **itr_identity_layouts(GKeyFile *head, const itr_reducer *const *reducers)
{
    GPtrArray *layouts = g_ptr_array_new();
    for (; *reducers; reducers++) {
        char *layout = g_key_file_get_string(head, LAYOUTS, (*reducers)->name, NULL);
        g_ptr_array_add(layouts, layout ? layout : g_strdup(""));
    }
    g_ptr_array_add(layouts, NULL);
    return (char **)g_ptr_array_free(layouts, FALSE);
}

itr_status itr_identity_agree(const itr_reducer_set *reducer_set, itr_team team, itr_error *err)
{
    itr_status status = ITR_OK;
    const itr_reducer_shape *shape;
    const char *name;
    for (int r = 0; (shape = itr_reducer_set_shape(reducer_set, r, &name)); r++) {
        char first[64];
        const char *own = shape->layout ? shape->layout : "";
        g_strlcpy(first, own, sizeof first);
        itr_team_broadcast(team, first, sizeof first);
        if (strncmp(first, own, sizeof first - 1) != 0)
            status = itr_fail(err,
                              "%s would use %s on rank 0 but %s on rank %d; set nei.instructions "
                              "to what all the processors have",
                              name, first, own, team.rank);
    }
    return itr_team_agree(team, status, err);
}
