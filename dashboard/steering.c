/* What can be steered in a run, what has been, and new orders. */
#include "control/inbox.h"
#include "control/log_file.h"
#include "dashboard/answers.h"

static json_t *describe(const itr_steerable *parameter)
{
    json_t *described = itr_json_setting(&parameter->setting);
    json_object_update_new(described,
                           json_pack("{ss ss ss}", "module", parameter->module, "purpose",
                                     parameter->purpose, "value", parameter->value));
    return described;
}

static itr_status add_verdict(const char *folder, const char *ticket, json_t *answer,
                              itr_error *err)
{
    const char *const words[] = {[ITR_STEER_PENDING] = "pending",
                                 [ITR_STEER_ACCEPTED] = "accepted",
                                 [ITR_STEER_REFUSED] = "refused"};
    itr_steer_answer given;
    ITR_TRY(itr_steer_poll(folder, ticket, &given, err));
    json_object_update_new(answer, json_pack("{ss sI so}", "verdict", words[given.verdict], "after",
                                             (json_int_t)given.step, "why",
                                             itr_json_text(given.why.message)));
    return ITR_OK;
}

itr_status itr_answer_steering(const itr_http_request *http, json_t *answer, itr_error *err)
{
    g_autofree char *folder = NULL;
    ITR_TRY(itr_run_path(http, 0, &folder, err));
    const char *ticket = itr_argument(http, "ticket", 0);
    if (ticket)
        return add_verdict(folder, ticket, answer, err);
    if (!itr_run_status_exists(folder))
        return itr_fail(err, "only runs of iontrace, and hosts with its plugin, can be steered");
    g_autoptr(itr_run_status) status = NULL;
    g_autoptr(GArray) log = NULL;
    ITR_TRY(itr_run_status_read(folder, &status, err));
    ITR_TRY(itr_log_read(folder, &log, err));
    json_t *parameters = json_array(), *actions = json_array(), *entries = json_array();
    for (guint p = 0; p < status->parameters->len; p++)
        json_array_append_new(parameters,
                              describe(&g_array_index(status->parameters, itr_steerable, p)));
    for (guint a = 0; a < status->actions->len; a++)
        json_array_append_new(actions, json_string(status->actions->pdata[a]));
    for (guint e = 0; e < log->len; e++) {
        const itr_log_entry *entry = &g_array_index(log, itr_log_entry, e);
        json_array_append_new(entries, json_pack("{sI ss ss sb}", "step", (json_int_t)entry->step,
                                                 "date", entry->date, "order", entry->order,
                                                 "waits", entry->step > status->step));
    }
    json_object_update_new(
        answer, json_pack("{sb sb ss so so so so}", "alive", itr_run_is_alive(status), "paused",
                          status->state == ITR_RUN_PAUSED, "counts", itr_run_step_word(status),
                          "parameters", parameters, "actions", actions, "log", entries, "notes",
                          itr_json_assignments((char **)status->notes->pdata, status->notes->len)));
    return ITR_OK;
}

itr_status itr_answer_steer(const itr_http_request *http, json_t *answer, itr_error *err)
{
    g_autofree char *folder = NULL, *ticket = NULL;
    ITR_TRY(itr_run_path(http, 0, &folder, err));
    const json_t *given = json_object_get(http->body, "orders");
    g_autofree const char **orders = g_new0(const char *, json_array_size(given) + 1);
    for (size_t o = 0; o < json_array_size(given); o++) {
        orders[o] = json_string_value(json_array_get(given, o));
        if (!orders[o])
            return itr_misuse(err, "orders: must be a list of strings");
    }
    ITR_TRY(itr_steer_send(folder, orders, &ticket, err));
    json_object_set_new(answer, "ticket", json_string(ticket));
    return ITR_OK;
}
