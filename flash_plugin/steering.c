#include "flash_plugin/steering.h"

#include "core/settings.h"
#include "core/text.h"

#include <math.h>
#include <string.h>

enum { MOST_PARAMETERS = 1024 };

struct itr_host_steering {
    const itr_mode_setup *setup;
    itr_run_status *status; /* the steering log's, once there is one */
    itr_steering_log *steering_log;
    GPtrArray *values; /* the host's, in the order of the status's parameters */
    double first_time, end_time;
    int64_t end_step;
    bool stopped;
};

static itr_steerable *parameter_at(const itr_host_steering *steering, guint index)
{
    return &g_array_index(steering->status->parameters, itr_steerable, index);
}

/* The place of the parameter that "key" or "key=value" names, or -1. */
static int find(const itr_host_steering *steering, const char *order)
{
    g_autofree char *key = g_strndup(order, strcspn(order, "="));
    int index = (int)steering->values->len;
    while (--index >= 0 && !g_str_equal(parameter_at(steering, index)->setting.key, key))
        ;
    return index;
}

/* The fewest digits that give the same number back. */
static char *shortest_text(double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
    for (size_t f = 0; f < G_N_ELEMENTS(formats); f++)
        if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, formats[f], number), NULL) == number)
            break;
    return g_strdup(text);
}

static itr_status declare(itr_host_steering *steering, const itr_host_parameter *given,
                          itr_error *err)
{
    const char *module = given->module ? given->module : "";
    g_autofree char *typed = g_strconcat(module, ".", given->name, NULL);
    g_autofree char *key = g_ascii_strdown(typed, -1);
    if (!g_regex_match_simple("^[a-z]\\w*\\.[a-z]\\w*\\z", key, G_REGEX_RAW, 0))
        return itr_fail(err,
                        "the parameter \"%s\" needs a module and a name, each a letter and "
                        "then letters, digits or _",
                        typed);
    if (find(steering, key) >= 0 || !given->value || steering->values->len == MOST_PARAMETERS)
        return itr_fail(err,
                        "the parameter %s is declared twice, has no value, or is beyond the "
                        "first %d",
                        key, MOST_PARAMETERS);
    double value = *given->value;
    g_auto(GStrv) choices = g_strsplit(given->choices ? given->choices : "", "|", -1);
    if (*choices && !(value >= 0 && value < g_strv_length(choices)))
        return itr_fail(err, "the parameter %s is %g, which is no place among its choices, %s", key,
                        value, given->choices);
    if (!*choices && !(given->least < given->most))
        return itr_fail(err, "the parameter %s needs a range, or choices", key);
    g_autofree char *text = *choices ? g_strdup(choices[(int)value]) : shortest_text(value);
    itr_setting_type type = *choices ? ITR_CHOICE : given->whole ? ITR_INTEGER : ITR_NUMBER;
    const itr_steerable parameter = {{key, type, text, given->unit, given->choices, given->least,
                                      given->most, NULL, given->help},
                                     module,
                                     given->purpose,
                                     text};
    itr_run_status_declare(steering->status, &parameter);
    g_ptr_array_add(steering->values, given->value);
    return ITR_OK;
}

static void list_settings(itr_host_steering *steering)
{
    itr_run_status *status = steering->status;
    itr_run_status_list_settings(status, steering->setup->settings);
    for (guint p = 0; p < steering->values->len; p++) {
        const itr_steerable *parameter = parameter_at(steering, p);
        g_autofree char *line = g_strconcat(parameter->setting.key, "=", parameter->value, NULL);
        g_ptr_array_add(status->settings, itr_run_status_keep(status, line));
    }
}

itr_status itr_host_steering_create(const itr_host *host, const itr_mode_setup *setup,
                                    itr_host_steering **out, itr_error *err)
{
    itr_run_status *status = itr_run_status_create("host");
    itr_host_steering *steering = *out = g_new(itr_host_steering, 1);
    *steering = (itr_host_steering){.setup = setup,
                                    .status = status,
                                    .values = g_ptr_array_new(),
                                    .first_time = host->restart ? 0 : NAN,
                                    .end_time = host->end_time_s,
                                    .end_step = host->end_step};
    for (const itr_host_parameter *each = host->parameters; each && each->name; each++)
        ITR_TRY(declare(steering, each, err));
    const char *const actions[] = {"pause", "resume", "checkpoint", "stop"};
    for (size_t a = 0; a < G_N_ELEMENTS(actions); a++)
        g_ptr_array_add(status->actions, (char *)actions[a]);
    if (itr_settings_is(setup->settings, "plugin.mode", "insitu"))
        status->listener =
            itr_run_status_keep(status, itr_settings_text(setup->settings, "insitu.listener"));
    list_settings(steering);
    return ITR_OK;
}

/* False if the order changes no parameter. */
static bool change(itr_host_steering *steering, const char *order)
{
    int index = find(steering, order);
    if (index < 0)
        return false;
    itr_steerable *parameter = parameter_at(steering, index);
    const char *text = strchr(order, '=') + 1;
    double *value = steering->values->pdata[index];
    g_auto(GStrv) choices = g_strsplit(parameter->setting.choices, "|", -1);
    if (!*choices)
        itr_parse_number(text, value);
    for (int c = 0; choices[c]; c++)
        if (g_str_equal(choices[c], text))
            *value = c;
    itr_status_writer_lock(itr_steering_log_writer(steering->steering_log));
    parameter->value = itr_run_status_keep(steering->status, text);
    list_settings(steering);
    itr_status_writer_unlock(itr_steering_log_writer(steering->steering_log));
    return true;
}

itr_status itr_host_steering_start(itr_host_steering *steering, itr_error *err)
{
    const itr_mode_setup *setup = steering->setup;
    const itr_steering_log_setup steering_log = {
        itr_settings_text(setup->settings, "plugin.out"),
        itr_settings_text(setup->settings, "plugin.replay"), setup->restart};
    itr_status status = itr_steering_log_open(setup->team, &steering_log, steering->status,
                                              &steering->steering_log, err);
    if (!steering->steering_log)
        steering->status = NULL;
    ITR_TRY(status);
    itr_steering_log_take_over(steering->steering_log);
    if (!setup->restart)
        return ITR_OK;
    ITR_TRY(itr_steering_log_rewind(steering->steering_log, setup->restart_step, true, err));
    const GArray *log = itr_steering_log_entries(steering->steering_log);
    for (guint e = 0; e < log->len; e++) {
        const itr_log_entry *entry = &g_array_index(log, itr_log_entry, e);
        if (entry->step <= setup->restart_step)
            change(steering, entry->order);
    }
    itr_status_writer_advance(itr_steering_log_writer(steering->steering_log), setup->restart_step,
                              setup->restart_time, NAN);
    return ITR_OK;
}

bool itr_host_steering_has_mail(const itr_host_steering *steering)
{
    return itr_status_writer_has_mail(itr_steering_log_writer(steering->steering_log));
}

void itr_host_steering_warn(itr_host_steering *steering, const char *warning)
{
    if (*warning && !*steering->status->message)
        itr_steering_log_say(steering->steering_log, warning);
}

static void obey(itr_host_steering *steering, int64_t step, itr_request *request)
{
    for (const char *order; (order = itr_steering_log_due(steering->steering_log, step));) {
        request->changed |= change(steering, order);
        request->stop |= g_str_equal(order, "stop");
        request->checkpoint |= g_str_equal(order, "checkpoint") || request->stop;
    }
}

static void take_request(itr_host_steering *steering, int64_t step, itr_request *request)
{
    g_auto(GStrv) orders = itr_steering_log_take(steering->steering_log);
    if (!orders)
        return;
    g_autofree int64_t *steps = g_new(int64_t, g_strv_length(orders));
    for (size_t i = 0; orders[i]; i++)
        steps[i] = step;
    itr_error err;
    itr_status status = itr_steering_log_accept(steering->steering_log, orders, steps, &err);
    obey(steering, step, request);
    itr_steering_log_answer(steering->steering_log, status == ITR_OK ? NULL : err.message);
}

/* The run ends at whichever limit comes first. */
static double progress_at(itr_host_steering *steering, itr_moment now)
{
    if (isnan(steering->first_time))
        steering->first_time = now.time;
    double span = steering->end_time - steering->first_time;
    double share =
        fmax(steering->end_time > 0 && span > 0 ? (now.time - steering->first_time) / span : NAN,
             steering->end_step > 0 ? (double)now.step / (double)steering->end_step : NAN);
    return share > 1 ? 1 : share;
}

void itr_host_steering_turn(itr_host_steering *steering, itr_moment now, bool mail,
                            itr_request *request)
{
    itr_status_writer_advance(itr_steering_log_writer(steering->steering_log), now.step, now.time,
                              progress_at(steering, now));
    itr_error unlogged;
    if (request->stop) /* the reducers' wish, which reaches a replay at no fixed step */
        itr_steering_log_accept(steering->steering_log, (char *[]){"stop", NULL}, &now.step,
                                &unlogged);
    obey(steering, now.step, request);
    for (;;) {
        if (mail)
            take_request(steering, now.step, request);
        /* Only the host can checkpoint, so a pause gives way to that for one step. */
        if (request->checkpoint || request->stop || !itr_steering_log_idles(steering->steering_log))
            break;
        mail = itr_host_steering_has_mail(steering);
        itr_team_broadcast(steering->setup->team, &mail, sizeof mail);
    }
    steering->stopped = request->stop;
}

void itr_host_steering_close(itr_host_steering *steering, const char *failure)
{
    if (!steering)
        return;
    itr_run_state state = steering->stopped ? ITR_RUN_STOPPED : ITR_RUN_FINISHED;
    if (steering->steering_log)
        itr_steering_log_close(steering->steering_log, failure ? ITR_RUN_FAILED : state, failure);
    else
        itr_run_status_free(steering->status);
    g_ptr_array_unref(steering->values);
    g_free(steering);
}
