#include "cli/commands.h"
#include "cli/ranks.h"
#include "cli/terminal.h"
#include "core/report.h"

#include <iontrace/run_mpi.h>
#include <string.h>

enum { MOST_RUNS = 1000, LONGEST_NAME = 120 };

/* One run of the sweep. */
typedef struct {
    itr_settings *settings;
    char *label; /* "nei.solver=fast,input.sample=0.1" */
} member;

static void clear_member(void *bytes)
{
    member *each = bytes;
    itr_settings_free(each->settings);
    g_free(each->label);
}

/* Replace each member by one for each value of "key=a,b,c". `made` keeps the replaced ones, from
 * which their copies borrow. */
static itr_status multiply(GArray *made, guint *first, const char *axis, itr_error *err)
{
    g_auto(GStrv) sides = g_strsplit(axis, "=", 2);
    if (g_strv_length(sides) != 2 || !*sides[1])
        return itr_fail(err, "expected SECTION.KEY=VALUE,VALUE,..., not \"%s\"", axis);
    const char *key = g_strstrip(sides[0]);
    if (g_ascii_strncasecmp(key, "reducer.", strlen("reducer.")) == 0)
        return itr_fail(err, "%s cannot be varied, since a user's reducers are loaded once", key);
    g_auto(GStrv) values = g_strsplit(sides[1], strchr(sides[1], ';') ? ";" : ",", -1);
    guint end = made->len;
    if ((guint64)(end - *first) * g_strv_length(values) > MOST_RUNS)
        return itr_fail(err, "a sweep has at most %d runs", MOST_RUNS);
    for (; *first < end; ++*first)
        for (char **value = values; *value; value++) {
            member parent = g_array_index(made, member, *first);
            member child = {itr_settings_copy(parent.settings),
                            g_strconcat(parent.label, *parent.label ? "," : "", key, "=",
                                        g_strstrip(*value), NULL)};
            g_array_append_val(made, child);
            ITR_TRY(itr_settings_set(child.settings, key, *value, NULL, err));
        }
    return ITR_OK;
}

static itr_status run_member(itr_run_request request, const member *each, guint number, guint count,
                             itr_team team, itr_error *err)
{
    g_autofree char *name = g_strdup_printf("%03u_%.*s", number, LONGEST_NAME, each->label);
    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "=,.+-", '_');
    g_autofree char *out = g_build_filename(request.out, name, NULL);
    if (team.rank == 0 && request.show_progress) {
        printf("%u of %u: %s\n", number, count, out);
        fflush(stdout);
    }
    request.out = out;
    request.settings = each->settings;
    g_autoptr(itr_report) report = itr_report_create();
    ITR_TRY(itr_error_in(each->label, itr_run_mpi(&request, team.comm, report, err), err));
    if (team.rank == 0)
        itr_print_warnings(report);
    return ITR_OK;
}

itr_status itr_command_sweep(int argc, char **argv, itr_error *err)
{
    g_autofree char *out = NULL;
    g_auto(GStrv) axes = NULL;
    gboolean force = FALSE, resume = FALSE, quiet = FALSE;
    const GOptionEntry options[] = {
        {"vary", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&axes,
         "A setting and its values, between commas, or semicolons if they hold commas. May be "
         "repeated, for every combination.",
         "SECTION.KEY=A,B,..."},
        {"out", 'o', 0, G_OPTION_ARG_FILENAME, (void *)&out, "The directory of the results.",
         "DIR"},
        {"force", 0, 0, G_OPTION_ARG_NONE, &force, "Replace results that are there.", NULL},
        {"resume", 0, 0, G_OPTION_ARG_NONE, &resume, "Resume each run.", NULL},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &quiet, "Show no progress.", NULL},
        {0},
    };
    const itr_usage usage = {
        .synopsis = "INPUT... --out DIR --vary SECTION.KEY=A,B,... [OPTION...]",
        .summary = "Run the same input with each combination of some settings, one after another, "
                   "alone or under mpiexec. Each result is a folder in DIR.",
        .examples = "iontrace sweep flash_run --out trial --sample 0.01 --vary "
                    "input.density_unit=0.5,1,2",
        .least_operands = 1,
        .most_operands = G_MAXINT,
        .options = options,
    };
    itr_team team;
    g_auto(itr_arguments) arguments = {0};
    ITR_TRY(itr_ranks_start_run(usage, argc, argv, &team, &arguments, err));
    if (arguments.answered)
        return ITR_OK;
    if (!out || !*out || !axes)
        return itr_misuse(err, "%s is missing; usage: iontrace sweep %s", axes ? "--out" : "--vary",
                          usage.synopsis);
    g_autoptr(GArray) made = g_array_new(FALSE, FALSE, sizeof(member));
    g_array_set_clear_func(made, clear_member);
    g_array_append_vals(made, &(member){itr_settings_copy(arguments.settings), g_strdup("")}, 1);
    guint first = 0;
    for (char **axis = axes; *axis; axis++)
        if (multiply(made, &first, *axis, err) != ITR_OK)
            return itr_error_in("--vary", ITR_BAD_USAGE, err);
    const itr_run_request request = {.inputs = (const char *const *)arguments.operands,
                                     .out = out,
                                     .force = force,
                                     .resume = resume,
                                     .show_progress = !quiet,
                                     .catch_signals = true,
                                     .config = arguments.config,
                                     .reducers = arguments.loaded};
    for (guint m = first; m < made->len; m++)
        ITR_TRY(run_member(request, &g_array_index(made, member, m), m - first + 1,
                           made->len - first, team, err));
    return ITR_OK;
}
