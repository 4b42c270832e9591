#include "cli/commands.h"
#include "cli/options.h"
#include "cli/terminal.h"
#include "control/inbox.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { POLL_US = 20000, VALUE_COLUMNS = 34 };

static void print_state(const char *directory, const itr_run_status *status)
{
    printf("%s: %s", directory, itr_run_state_names[status->state]);
    if (status->step >= 0)
        printf(", after %s %" PRId64 " (%.6g s)", itr_run_step_word(status), status->step,
               status->time);
    if (isfinite(status->progress))
        printf(", %.0f%% done", floor(100 * status->progress));
    if (isfinite(status->seconds_left)) {
        long left = lround(status->seconds_left);
        printf(", %ld:%02ld:%02ld left", left / 3600, left / 60 % 60, left % 60);
    }
    printf("%s%s\n", *status->message ? ": " : "", status->message);
    for (guint n = 0; n < status->notes->len; n++) {
        const char *equals = strchr(status->notes->pdata[n], '=');
        if (equals)
            puts(equals + 1);
    }
}

static void print_controls(const itr_run_status *status)
{
    g_autofree char *heading = NULL;
    for (guint p = 0; p < status->parameters->len; p++) {
        const itr_steerable *each = &g_array_index(status->parameters, itr_steerable, p);
        char *own = g_strconcat(each->module, *each->purpose ? ": " : "", each->purpose, NULL);
        if (g_strcmp0(own, heading) != 0)
            printf("\n%s\n", own);
        g_free(heading);
        heading = own;
        g_autofree char *range = itr_setting_range(&each->setting);
        g_autofree char *lead = g_strdup_printf("  %s = %s  ", each->setting.key, each->value);
        g_autofree char *about = g_strjoin(range && *each->setting.help ? ". " : "",
                                           range ? range : "", each->setting.help, NULL);
        itr_print_wrapped(lead, VALUE_COLUMNS, VALUE_COLUMNS, about);
    }
    printf("\nActions:");
    for (guint a = 0; a < status->actions->len; a++)
        printf(" %s", (char *)status->actions->pdata[a]);
    putchar('\n');
}

static itr_status await_answer(const char *directory, const char *ticket, double patience_s,
                               itr_steer_answer *answer, itr_error *err)
{
    g_autoptr(GTimer) timer = g_timer_new();
    do {
        g_usleep(POLL_US);
        ITR_TRY(itr_steer_poll(directory, ticket, answer, err));
    } while (answer->verdict == ITR_STEER_PENDING && g_timer_elapsed(timer, NULL) < patience_s);
    if (answer->verdict == ITR_STEER_PENDING)
        return itr_fail(err,
                        "%s: no answer in %g s; the request stays, and the run takes it after its "
                        "present step",
                        directory, patience_s);
    if (answer->verdict == ITR_STEER_REFUSED)
        return itr_fail(err, "%s: refused: %.1900s", directory, answer->why.message);
    return ITR_OK;
}

itr_status itr_command_steer(int argc, char **argv, itr_error *err)
{
    double patience_s = 600;
    const GOptionEntry options[] = {
        {"wait", 0, 0, G_OPTION_ARG_DOUBLE, &patience_s,
         "How long to wait for the run's answer. [default: 600]", "SECONDS"},
        {0},
    };
    const itr_usage usage = {
        .synopsis = "DIR [ORDER...]",
        .summary =
            "Steer a live run, whose DIR is the --out of `run` or `listen`, or a "
            "simulation's plugin.out. An ORDER is KEY=VALUE, or one of pause, resume, frame, "
            "map, checkpoint and stop. With none, show the run's state and what can be "
            "changed.",
        .examples = "iontrace steer result\n"
                    "iontrace steer result output.every=50 frame\n"
                    "iontrace steer result 'trigger.hot.when=max(temperature) > 1e9'\n"
                    "iontrace steer tracers hydro.cfl=0.2 grid.boundary=reflect",
        .least_operands = 1,
        .most_operands = G_MAXINT,
        .options = options,
    };
    g_auto(itr_arguments) arguments = {0};
    ITR_TRY(itr_arguments_parse(&usage, argc, argv, &arguments, err));
    if (arguments.answered)
        return ITR_OK;
    const char *directory = arguments.operands[0];
    if (!itr_run_status_exists(directory))
        return itr_fail(err,
                        "%s: no run has left its status here; name the --out of `run` or "
                        "`listen`, or a simulation's plugin.out",
                        directory);
    g_autoptr(itr_run_status) status = NULL;
    ITR_TRY(itr_run_status_read(directory, &status, err));
    if (!arguments.operands[1]) {
        print_state(directory, status);
        if (itr_run_is_alive(status))
            print_controls(status);
        return ITR_OK;
    }
    g_autofree char *ticket = NULL;
    ITR_TRY(itr_steer_send(directory, (const char *const *)arguments.operands + 1, &ticket, err));
    itr_steer_answer answer;
    ITR_TRY(await_answer(directory, ticket, patience_s, &answer, err));
    if (answer.step < 0)
        printf("Confirmed: in effect from the start.\n");
    else
        printf("Confirmed: in effect after %s %" PRId64 ".\n", itr_run_step_word(status),
               answer.step);
    return ITR_OK;
}
