#include "control/status.h"

#include "core/files.h"
#include "core/settings.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define RUN "run"
#define PARAMETER "parameter "

enum { FORMAT_VERSION = 1 };

const char *const itr_run_state_names[ITR_RUN_STATES] = {"waiting", "running", "paused", "finished",
                                                         "stopped", "failed",  "died"};
static const char *const TYPE_NAMES[] = {[ITR_TEXT] = "text",
                                         [ITR_PATH] = "path",
                                         [ITR_CHOICE] = "choice",
                                         [ITR_NUMBER] = "number",
                                         [ITR_INTEGER] = "integer"};

/* A member of a struct, and its key in the file. */
typedef struct {
    const char *key;
    enum { TEXT, WHOLE, REAL, LIST } type;
    size_t offset;
} field;

#define OF_RUN(member, type)                                                                       \
    {                                                                                              \
#member, type, offsetof(itr_run_status, member)                                            \
    }
#define OF_STAGE(stage, name) {"seconds." name, REAL, offsetof(itr_run_status, seconds[stage])},
static const field RUN_FIELDS[] = {OF_RUN(kind, TEXT),
                                   OF_RUN(message, TEXT),
                                   OF_RUN(machine, TEXT),
                                   OF_RUN(process, WHOLE),
                                   OF_RUN(ranks, WHOLE),
                                   OF_RUN(started, REAL),
                                   OF_RUN(updated, REAL),
                                   OF_RUN(step, WHOLE),
                                   OF_RUN(time, REAL),
                                   OF_RUN(progress, REAL),
                                   OF_RUN(seconds_left, REAL),
                                   OF_RUN(restart_step, WHOLE),
                                   ITR_FOR_STAGES(OF_STAGE) /* with their commas */
                                   OF_RUN(derived_from, TEXT),
                                   OF_RUN(listener, TEXT),
                                   OF_RUN(inputs, LIST),
                                   OF_RUN(actions, LIST),
                                   OF_RUN(settings, LIST),
                                   {0}};

/* A file need not have these. */
static const field OPTIONAL_FIELDS[] = {OF_RUN(directory, TEXT),    OF_RUN(host, TEXT),
                                        OF_RUN(provisional, WHOLE), OF_RUN(time_step, REAL),
                                        OF_RUN(notes, LIST),        {0}};

#define AT(member) offsetof(itr_steerable, member)
static const field PARAMETER_FIELDS[] = {
    {"value", TEXT, AT(value)},         {"initial", TEXT, AT(setting.fallback)},
    {"module", TEXT, AT(module)},       {"purpose", TEXT, AT(purpose)},
    {"unit", TEXT, AT(setting.unit)},   {"choices", TEXT, AT(setting.choices)},
    {"least", REAL, AT(setting.least)}, {"most", REAL, AT(setting.most)},
    {"help", TEXT, AT(setting.help)},   {0}};

static double seconds_since_1970(void)
{
    return (double)g_get_real_time() / G_USEC_PER_SEC;
}

itr_run_status *itr_run_status_create(const char *kind)
{
    itr_run_status *status = g_new(itr_run_status, 1);
    *status = (itr_run_status){.state = ITR_RUN_RUNNING,
                               .kind = kind,
                               .message = "",
                               .directory = "",
                               .machine = g_get_host_name(),
                               .process = getpid(),
                               .started = seconds_since_1970(),
                               .step = -1,
                               .time = NAN,
                               .time_step = NAN,
                               .progress = NAN,
                               .seconds_left = NAN,
                               .restart_step = -1,
                               .derived_from = "",
                               .listener = "",
                               .host = "",
                               .inputs = g_ptr_array_new(),
                               .settings = g_ptr_array_new(),
                               .parameters = g_array_new(FALSE, FALSE, sizeof(itr_steerable)),
                               .actions = g_ptr_array_new(),
                               .notes = g_ptr_array_new(),
                               .texts = g_string_chunk_new(BUFSIZ)};
    return status;
}

void itr_run_status_free(itr_run_status *status)
{
    if (!status)
        return;
    g_ptr_array_unref(status->inputs);
    g_ptr_array_unref(status->settings);
    g_array_unref(status->parameters);
    g_ptr_array_unref(status->actions);
    g_ptr_array_unref(status->notes);
    g_string_chunk_free(status->texts);
    g_free(status);
}

char *itr_run_status_keep(itr_run_status *status, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    return g_string_chunk_insert_const(status->texts, valid);
}

void itr_run_status_declare(itr_run_status *status, const itr_steerable *parameter)
{
    itr_steerable copy = *parameter;
    for (const field *each = PARAMETER_FIELDS; each->key; each++) {
        const char **text = G_STRUCT_MEMBER_P(&copy, each->offset);
        if (each->type == TEXT)
            *text = itr_run_status_keep(status, *text);
    }
    copy.setting.key = itr_run_status_keep(status, copy.setting.key);
    copy.setting.option = NULL;
    if (g_strcmp0(copy.setting.unit, "") == 0)
        copy.setting.unit = NULL;
    g_array_append_val(status->parameters, copy);
}

void itr_run_status_list_settings(itr_run_status *status, const itr_settings *settings)
{
    g_ptr_array_set_size(status->settings, 0);
    const itr_setting *setting;
    for (size_t i = 0; (setting = itr_settings_declared(settings, i)); i++) {
        g_autofree char *line =
            g_strconcat(setting->key, "=", itr_settings_text(settings, setting->key), NULL);
        if (!strchr(setting->key, '*'))
            g_ptr_array_add(status->settings, itr_run_status_keep(status, line));
    }
}

static void put_fields(GKeyFile *ini, const char *group, const field *fields, const void *from)
{
    for (const field *each = fields; each->key; each++) {
        const void *member = (const char *)from + each->offset;
        if (each->type == WHOLE) {
            g_key_file_set_int64(ini, group, each->key, *(const int64_t *)member);
        } else if (each->type == REAL) {
            g_key_file_set_double(ini, group, each->key, *(const double *)member);
        } else if (each->type == TEXT) {
            const char *text = *(const char *const *)member;
            g_key_file_set_string(ini, group, each->key, text ? text : "");
        } else {
            const GPtrArray *list = *(GPtrArray *const *)member;
            const char *const none[] = {NULL};
            g_key_file_set_string_list(ini, group, each->key,
                                       list->len ? (const char *const *)list->pdata : none,
                                       list->len);
        }
    }
}

char *itr_run_status_to_ini(const itr_run_status *status)
{
    g_autoptr(GKeyFile) ini = g_key_file_new();
    itr_run_status now = *status;
    now.updated = seconds_since_1970();
    g_key_file_set_integer(ini, RUN, "format_version", FORMAT_VERSION);
    g_key_file_set_string(ini, RUN, "state", itr_run_state_names[now.state]);
    put_fields(ini, RUN, RUN_FIELDS, &now);
    put_fields(ini, RUN, OPTIONAL_FIELDS, &now);
    for (guint p = 0; p < now.parameters->len; p++) {
        const itr_steerable *parameter = &g_array_index(now.parameters, itr_steerable, p);
        g_autofree char *group = g_strconcat(PARAMETER, parameter->setting.key, NULL);
        g_key_file_set_string(ini, group, "type", TYPE_NAMES[parameter->setting.type]);
        put_fields(ini, group, PARAMETER_FIELDS, parameter);
    }
    return g_key_file_to_data(ini, NULL, NULL);
}

bool itr_run_status_exists(const char *directory)
{
    g_autofree char *path = itr_live_path(directory, ITR_STATUS_FILE);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool get_fields(itr_run_status *status, GKeyFile *ini, const char *group,
                       const field *fields, void *into)
{
    g_autoptr(GError) error = NULL;
    for (const field *each = fields; each->key && !error; each++) {
        void *member = (char *)into + each->offset;
        if (fields == OPTIONAL_FIELDS && !g_key_file_has_key(ini, group, each->key, NULL))
            continue;
        if (each->type == WHOLE) {
            *(int64_t *)member = g_key_file_get_int64(ini, group, each->key, &error);
        } else if (each->type == REAL) {
            *(double *)member = g_key_file_get_double(ini, group, each->key, &error);
        } else if (each->type == TEXT) {
            g_autofree char *text = g_key_file_get_string(ini, group, each->key, &error);
            *(const char **)member = itr_run_status_keep(status, text);
        } else {
            g_auto(GStrv) list = g_key_file_get_string_list(ini, group, each->key, NULL, &error);
            for (char **item = list; item && *item; item++)
                g_ptr_array_add(*(GPtrArray **)member, itr_run_status_keep(status, *item));
        }
    }
    return !error;
}

/* The place of a key's value among `names`, or -1. */
static int get_name(GKeyFile *ini, const char *group, const char *key, const char *const *names,
                    int count)
{
    g_autofree char *name = g_key_file_get_string(ini, group, key, NULL);
    while (--count >= 0 && g_strcmp0(name, names[count]) != 0)
        ;
    return count;
}

static bool get_parameter(itr_run_status *status, GKeyFile *ini, const char *group)
{
    int type = get_name(ini, group, "type", TYPE_NAMES, G_N_ELEMENTS(TYPE_NAMES));
    itr_steerable parameter = {.setting = {.key = group + strlen(PARAMETER), .type = MAX(type, 0)}};
    if (type < 0 || !strchr(group, '.') ||
        !get_fields(status, ini, group, PARAMETER_FIELDS, &parameter) ||
        (type == ITR_CHOICE && g_strcmp0(parameter.setting.choices, "") <= 0))
        return false;
    itr_run_status_declare(status, &parameter);
    return true;
}

static bool parse(itr_run_status *status, const char *text)
{
    g_autoptr(GKeyFile) ini = g_key_file_new();
    if (!g_key_file_load_from_data(ini, text, strlen(text), 0, NULL) ||
        g_key_file_get_integer(ini, RUN, "format_version", NULL) != FORMAT_VERSION)
        return false;
    int state = get_name(ini, RUN, "state", itr_run_state_names, ITR_RUN_STATES);
    if (state < 0 || !get_fields(status, ini, RUN, RUN_FIELDS, status) ||
        !get_fields(status, ini, RUN, OPTIONAL_FIELDS, status))
        return false;
    status->state = state;
    g_auto(GStrv) groups = g_key_file_get_groups(ini, NULL);
    for (char **group = groups; *group; group++)
        if (g_str_has_prefix(*group, PARAMETER) && !get_parameter(status, ini, *group))
            return false;
    return true;
}

static bool has_died(const itr_run_status *status)
{
    bool here = g_str_equal(status->machine, g_get_host_name()) && status->process > 0;
    return (here && kill((pid_t)status->process, 0) != 0 && errno == ESRCH) ||
           seconds_since_1970() > status->updated + ITR_SILENCE_S;
}

static itr_status read_alone(const char *directory, itr_run_status **out, itr_error *err)
{
    g_autofree char *text = NULL, *path = itr_live_path(directory, ITR_STATUS_FILE);
    ITR_TRY(itr_live_read(directory, ITR_STATUS_FILE, &text, err));
    g_autoptr(itr_run_status) status = itr_run_status_create("");
    if (!parse(status, text))
        return itr_fail(err, "%s: is corrupt, or not of version %d", path, FORMAT_VERSION);
    if (itr_run_is_alive(status) && has_died(status))
        status->state = ITR_RUN_DIED;
    *out = g_steal_pointer(&status);
    return ITR_OK;
}

/* It has missed heartbeats, as a suspended job does, but does not yet count as dead. */
static bool is_silent(const itr_run_status *status)
{
    return itr_run_is_alive(status) && seconds_since_1970() > status->updated + 3 * ITR_HEARTBEAT_S;
}

/* A run that is blocked by its partner cannot tell why, and one that is paused does not notice
 * that its partner has died. */
static void consider_partner(const char *directory, itr_run_status *status)
{
    g_autoptr(itr_run_status) partner = NULL;
    if (!*itr_run_partner(status) ||
        read_alone(itr_run_partner(status), &partner, &(itr_error){0}) != ITR_OK ||
        !itr_file_is_same(itr_run_partner(partner), directory))
        return;
    status->partner_paused = partner->state == ITR_RUN_PAUSED;
    bool silent = is_silent(partner);
    const char *condition = status->partner_paused           ? "is paused"
                            : silent                         ? "shows no sign of life"
                            : partner->state == ITR_RUN_DIED ? "has died"
                                                             : NULL;
    if (!condition)
        return;
    g_autofree char *message =
        g_strdup_printf("Its %s %s.", itr_run_is_host(status) ? "listener" : "host", condition);
    status->message = itr_run_status_keep(status, message);
    if (status->state == ITR_RUN_RUNNING && (status->partner_paused || silent))
        status->state = ITR_RUN_WAITING;
}

itr_status itr_run_status_read(const char *directory, itr_run_status **out, itr_error *err)
{
    ITR_TRY(read_alone(directory, out, err));
    itr_run_status *status = *out;
    if (is_silent(status))
        status->message = "It shows no sign of life. Is its job suspended?";
    if (itr_run_is_alive(status) && !*status->message)
        consider_partner(directory, status);
    if (status->state != ITR_RUN_RUNNING)
        status->seconds_left = NAN;
    return ITR_OK;
}
