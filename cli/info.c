#include "cli/commands.h"
#include "cli/options.h"
#include "cli/ranks.h"
#include "cli/terminal.h"
#include "core/filter.h"
#include "core/report.h"
#include "io/mesh/run.h"
#include "io/result_reader.h"
#include "plot/units.h"

#include <inttypes.h>
#include <math.h>

/* Labels line up with those of a report. */
G_GNUC_PRINTF(2, 3) static void show(const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    itr_print_wrapped(label, 10, 12, text);
}

static void show_time_span(const char *label, double from_s, double to_s)
{
    itr_unit unit = itr_time_unit(fmax(fabs(from_s), fabs(to_s)));
    if (from_s == to_s)
        show(label, "%.4g %s", to_s / unit.size, unit.name);
    else
        show(label, "%.4g to %.4g %s", from_s / unit.size, to_s / unit.size, unit.name);
}

static void show_geometry(const itr_geometry *geometry, int axes)
{
    if (axes == 0)
        return;
    g_autoptr(GString) domain = g_string_new(NULL);
    for (int axis = 0; geometry->has_domain && axis < MIN(axes, 3); axis++) {
        double lower = geometry->lower[axis], upper = geometry->upper[axis];
        itr_unit unit = itr_geometry_is_angle(geometry, axis) ? (itr_unit){"rad", 1}
                                                              : itr_length_unit(upper - lower);
        g_string_append_printf(domain, "%s %.4g to %.4g %s", axis ? " by" : ",", lower / unit.size,
                               upper / unit.size, unit.name);
    }
    show("Geometry", "%dD %s%s", axes, geometry->name, domain->str);
}

static void show_fields(const itr_fields *fields)
{
    g_autoptr(GString) list = g_string_new(itr_quantity_name(ITR_TEMPERATURE));
    for (int field = ITR_TEMPERATURE + 1; field < ITR_HISTORY_FIELDS; field++)
        if (fields->history[field])
            g_string_append_printf(list, ", %s", itr_quantity_name(field));
    for (int k = 0; k < fields->kept; k++)
        g_string_append_printf(list, ", %s", fields->kept_name[k]);
    show("Fields", "%s%s%s%s%s", list->str, fields->position_axes ? ", position" : "",
         fields->velocity_axes ? ", velocity" : "", fields->mass ? ", mass" : "",
         fields->mass_fractions ? ", mass fractions" : "");
}

static void show_input(const itr_input_info *info)
{
    int64_t last = info->snapshots - 1, first = info->first_snapshot, most = info->rows[first];
    double least_gap = INFINITY, most_gap = 0;
    for (int64_t s = first + 1; s <= last; s++) {
        most = MAX(most, info->rows[s]);
        least_gap = fmin(least_gap, info->time[s] - info->time[s - 1]);
        most_gap = fmax(most_gap, info->time[s] - info->time[s - 1]);
    }
    show("Format", "%s", info->format);
    if (info->fields.tracer_time || (info->rows[first] == most && info->rows[last] == most))
        show("Tracers", "%" PRId64, most);
    else
        show("Tracers", "%" PRId64 " at most: %" PRId64 " at first, %" PRId64 " at last", most,
             info->rows[first], info->rows[last]);
    if (!info->fields.tracer_time) {
        show("Snapshots", "%" PRId64, info->snapshots);
        show_time_span("Time", info->time[first], info->time[last]);
        if (last > first)
            show_time_span("Spacing", least_gap, most_gap);
    }
    g_autofree char *frames = info->frame ? itr_input_list_frames(info) : NULL;
    if (frames)
        show("Frames", "%s", frames);
    show_fields(&info->fields);
    show_geometry(&info->geometry, info->fields.position_axes);
}

static itr_status describe_input(const itr_arguments *arguments, itr_team team, itr_error *err)
{
    g_autoptr(itr_report) report = itr_report_create();
    itr_input *input = NULL;
    ITR_TRY(itr_input_open((const char *const *)arguments->operands, arguments->settings, team,
                           report, &input, err));
    if (team.rank == 0) {
        show_input(itr_input_describe(input));
        itr_print_report(report);
    }
    itr_input_close(input);
    return ITR_OK;
}

/* The datasets of a group, such as ions/O and ions/Fe, share a line. */
static void show_datasets(const itr_result *result)
{
    const itr_result_dataset *first = result->datasets, *end = first + result->dataset_count;
    for (const itr_result_dataset *each = first; each < end;) {
        const char *label = each == first ? "Datasets" : "", *slash = strchr(each->name, '/');
        const itr_result_dataset *leader = each++;
        size_t group = slash ? (size_t)(slash + 1 - leader->name) : 0;
        g_autoptr(GString) names = g_string_new(leader->name);
        for (; group && each < end && strncmp(each->name, leader->name, group) == 0; each++)
            g_string_append_printf(names, ", %s", each->name + group);
        if (each - leader > 1)
            show(label, "%s", names->str);
        else if (*leader->units && !g_str_equal(leader->units, "1"))
            show(label, "%s (%s): %s", leader->name, leader->units, leader->description);
        else
            show(label, "%s: %s", leader->name, leader->description);
    }
}

static void show_frames(const char *directory)
{
    g_autoptr(GPtrArray) frames = itr_result_list_frames(directory);
    if (frames->len > 0)
        show("Frames", "%u", frames->len);
}

static itr_status describe_result(const char *path, itr_error *err)
{
    g_autoptr(itr_result) result = NULL;
    ITR_TRY(itr_result_open(path, &result, err));
    show("Format", "result of iontrace %s, format version %d", result->program_version,
         result->format_version);
    show("Tracers", "%zu", result->tracers);
    show_time_span("Time", result->time, result->time);
    show_frames(path);
    const itr_result_dataset *position = itr_result_find(result, "position");
    show_geometry(&result->geometry, position ? position->columns : 0);
    if (*result->rates_source)
        show("Rates", "%s", result->rates_source);
    show_datasets(result);
    return ITR_OK;
}

itr_status itr_command_info(int argc, char **argv, itr_error *err)
{
    const itr_setting *const tables[] = {itr_input_settings, itr_mesh_settings, NULL};
    const itr_usage usage = {
        .synopsis = "PATH... [OPTION...]",
        .summary = "Describe a result, one of its frames, or an input as \"iontrace run\" would "
                   "read it. The values in an input are not checked.",
        .examples = "iontrace info flash_run\n"
                    "iontrace info flash_run --set input.temperature_column=tion\n"
                    "iontrace info result",
        .least_operands = 1,
        .most_operands = G_MAXINT,
        .settings = tables,
    };
    itr_team team;
    g_auto(itr_arguments) arguments = {0};
    ITR_TRY(itr_ranks_start(&usage, argc, argv, &team, &arguments, err));
    if (arguments.answered)
        return ITR_OK;
    int is_result = !arguments.operands[1] && itr_result_recognise(arguments.operands[0]);
    itr_team_broadcast(team, &is_result, sizeof is_result);
    if (!is_result)
        return describe_input(&arguments, team, err);
    return itr_team_agree(
        team, team.rank == 0 ? describe_result(arguments.operands[0], err) : ITR_OK, err);
}
