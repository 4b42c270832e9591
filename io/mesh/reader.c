#include "core/text.h"
#include "io/coordinates.h"
#include "io/mesh/listing.h"
#include "io/mesh/run.h"

#include <inttypes.h>

const itr_setting itr_mesh_settings[] = {
    {.key = "trace.tracers",
     .type = ITR_INTEGER,
     .fallback = "1000000",
     .least = 1,
     .most = 1e10,
     .option = "tracers",
     .help =
         "The most tracers to seed in mesh dumps. A mesh with more leaf cells gets a sample that "
         "keeps its mass and favours the hot gas."},
    {.key = "trace.dump",
     .type = ITR_TEXT,
     .fallback = "last",
     .help = "The number of the dump in which the tracers are seeded and the run ends, as in its "
             "name."},
    {.key = "trace.where",
     .type = ITR_TEXT,
     .fallback = "",
     .help = "Seed only the cells that meet a condition, such as r < 2 pc and temperature > 1e6."},
    {.key = "trace.positions",
     .type = ITR_PATH,
     .fallback = "",
     .help = "A text table of the places at which to seed tracers, in the mesh's coordinates."},
    {.key = "trace.source",
     .type = ITR_TEXT,
     .fallback = "",
     .help =
         "A condition for where the simulation makes gas, such as r < 0.1 pc. Paths start there. "
         "A steady source is found without it."},
    {.key = "trace.remainder",
     .type = ITR_TEXT,
     .fallback = "solar",
     .help = "The mass fractions of the gas that named species and scalars leave."},
    {.key = "scalar.*.mass_fractions",
     .type = ITR_TEXT,
     .fallback = "",
     .help = "What the gas is made of that the mesh's passive scalar of this name marks, such as "
             "O:0.6,Si:0.4."},
    {0},
};

itr_mesh_run *itr_mesh_run_of(const itr_input *input)
{
    return input->reader == &itr_mesh_reader ? input->self : NULL;
}

static bool recognises(const char *path, itr_h5 file)
{
    return itr_mesh_format_of(path, file);
}

static itr_status choose_format(const itr_input *input, itr_mesh_rules *rules, itr_error *err)
{
    g_auto(itr_h5) file = H5I_INVALID_HID;
    itr_h5_open(input->paths[0], &file, &(itr_error){0});
    rules->format = itr_mesh_format_of(input->paths[0], file);
    return rules->format ? ITR_OK
                         : itr_fail(err, "%s: all ranks must see its dumps", input->paths[0]);
}

static itr_status end_at_chosen_dump(const itr_input *input, itr_mesh_run *run, itr_error *err)
{
    const char *chosen = itr_settings_text(input->settings, "trace.dump");
    double number = -1;
    if (!itr_settings_is(input->settings, "trace.dump", "last")) {
        guint end = itr_parse_number(chosen, &number) && number >= 0 ? run->dumps->len : 0;
        while (end > 0 &&
               (double)itr_mesh_number_of(run->rules.format, run->dumps->pdata[end - 1]) != number)
            end--;
        if (end == 0)
            return itr_fail(err, "trace.dump: \"%s\" is not the number of a dump from %s to %s",
                            chosen, (char *)run->dumps->pdata[0],
                            (char *)run->dumps->pdata[run->dumps->len - 1]);
        g_ptr_array_set_size(run->dumps, (int)end);
    }
    return run->dumps->len > 1
               ? ITR_OK
               : itr_fail(err, "%s: is the only dump, and a history takes at least two",
                          (char *)run->dumps->pdata[0]);
}

static void report_mesh(const itr_input *input, const itr_mesh_run *run, const itr_mesh_dump *last)
{
    const GArray *leaves = last->layout.leaves;
    int coarsest = G_MAXINT, finest = 0;
    for (guint i = 0; i < leaves->len; i++) {
        coarsest = MIN(coarsest, g_array_index(leaves, itr_mesh_leaf, i).level);
        finest = MAX(finest, g_array_index(leaves, itr_mesh_leaf, i).level);
    }
    const int64_t levels = (int64_t)finest - coarsest + 1;
    itr_report_number(input->report, "trace.cells", (double)run->cells);
    itr_report_say(
        input->report, ITR_READ,
        "The last dump, %s, has %" PRId64 " leaf cells in %u block%s on %" PRId64 " level%s.",
        last->path, run->cells, leaves->len, itr_plural(leaves->len), levels, itr_plural(levels));
    if (itr_geometry_lacks_length(&last->layout.geometry, last->layout.dimensions))
        itr_report_say(input->report, ITR_ASSUMED,
                       "Cells are 1 cm deep along each axis that the mesh lacks.");
    if (last->boundaries_assumed)
        itr_report_say(
            input->report, ITR_ASSUMED,
            "No parameter file beside the dumps gives their boundaries, so those at 0 are "
            "taken for mirrors and the others as open.");
}

static void report_variables(const itr_input *input, const itr_mesh_run *run,
                             const itr_mesh_dump *last)
{
    GString *list[] = {g_string_new(NULL), g_string_new(NULL)};
    for (guint v = 0; v < last->layout.variables->len; v++) {
        const itr_mesh_variable *variable =
            &g_array_index(last->layout.variables, itr_mesh_variable, v);
        bool used = false;
        for (int s = 0; s < ITR_MESH_SOURCES; s++)
            used |= last->source[s] == variable;
        for (guint c = 0; c < run->species.components->len; c++)
            used |= !g_ascii_strcasecmp(
                g_array_index(run->species.components, itr_mesh_component, c).variable,
                variable->name);
        g_string_append_printf(list[used], "%s%s", list[used]->len ? ", " : "", variable->name);
    }
    itr_report_say(input->report, ITR_READ, "Variables: %s%s%.1000s.", list[true]->str,
                   list[false]->len ? ". Not read: " : "", list[false]->str);
    g_string_free(list[false], TRUE);
    g_string_free(list[true], TRUE);
}

static itr_status describe(itr_input *input, itr_mesh_run *run, const GArray *times, itr_error *err)
{
    const char *path = run->dumps->pdata[run->dumps->len - 1];
    g_autoptr(itr_mesh_dump) as_stored = NULL, last = NULL;
    ITR_TRY(itr_mesh_dump_open(&run->rules, path, true, &as_stored, err));
    ITR_TRY(itr_mesh_settle_units(input, as_stored, &run->rules, err));
    ITR_TRY(itr_mesh_dump_open(&run->rules, path, true, &last, err));
    const itr_mesh_layout *layout = &last->layout;
    input->info.geometry = layout->geometry;
    itr_fields *fields = &input->info.fields;
    fields->history[ITR_TEMPERATURE] = fields->history[ITR_DENSITY] = true;
    fields->history[ITR_ELECTRON_TEMPERATURE] = last->source[ITR_MESH_ELECTRON_TEMPERATURE];
    fields->position_axes = fields->velocity_axes = fields->origin_axes = layout->dimensions;
    fields->shock_share = true;
    fields->mass = !*itr_settings_text(input->settings, "trace.positions");
    run->blocks = layout->leaves->len;
    run->cells = run->blocks * itr_mesh_block_cells(layout);
    report_mesh(input, run, last);
    ITR_TRY(itr_mesh_species_find(input, last, &run->species, err));
    report_variables(input, run, last);
    itr_input_allot(input, run->dumps->len);
    for (guint s = 0; s < run->dumps->len; s++) {
        input->time[s] = g_array_index(times, double, s) * run->rules.time;
        input->rows[s] = MIN(run->cells, itr_settings_integer(input->settings, "trace.tracers"));
    }
    return ITR_OK;
}

static itr_status open_mesh(itr_input *input, itr_error *err)
{
    if (input->may_grow)
        return itr_misuse(
            err,
            "%s: mesh dumps cannot be followed, since tracers are seeded in the last one and "
            "each new dump would change them all; leave out --follow",
            input->paths[0]);
    itr_mesh_run *run = input->self = g_new0(itr_mesh_run, 1);
    run->rules = (itr_mesh_rules){.settings = input->settings, .length = 1, .time = 1};
    run->dumps = g_ptr_array_new_with_free_func(g_free);
    ITR_TRY(itr_team_agree(input->team, choose_format(input, &run->rules, err), err));
    input->info.format = run->rules.format->name;
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(double));
    ITR_TRY(itr_mesh_list(input, &run->rules, run->dumps, times, err));
    ITR_TRY(end_at_chosen_dump(input, run, err));
    return describe(input, run, times, err);
}

static void close_mesh(void *opened)
{
    itr_mesh_run *run = opened;
    itr_path_file_close(run->paths, !run->concluded);
    itr_mesh_species_clear(&run->species);
    g_ptr_array_unref(run->dumps);
    g_free(run);
}

static const char *path_of(const itr_input *input, int64_t snapshot)
{
    return itr_mesh_run_of(input)->dumps->pdata[snapshot];
}

static void conclude(itr_input *input, const char *failure)
{
    itr_mesh_run_of(input)->concluded = !failure;
}

const itr_reader itr_mesh_reader = {.format = "mesh",
                                    .recognises = recognises,
                                    .open = open_mesh,
                                    .close = close_mesh,
                                    .path = path_of,
                                    .read = itr_mesh_deliver,
                                    .conclude = conclude};
