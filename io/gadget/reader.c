/** Snapshots of Gadget, AREPO, GIZMO and SWIFT, whose gas particles are the tracers. Ranks share
 *  the scan of the headers, and then the rows of each batch of snapshots, laid end to end. */
#include "core/text.h"
#include "io/columns.h"
#include "io/gadget/particles.h"
#include "io/gadget/timeline.h"

#include <string.h>

typedef struct {
    GArray *names;              /* of itr_gadget_name */
    itr_gadget_header *headers; /* [name] */
    GArray *timeline;           /* of itr_dump_moment, whose dump is the header of its first file */
    itr_gadget_model model;
    itr_dump_walk walk;
} gadget;

static const itr_gadget_name *name_of(const gadget *self, const itr_gadget_header *header)
{
    return &g_array_index(self->names, itr_gadget_name, header - self->headers);
}

static const itr_gadget_header *first_file(const gadget *self, int64_t snapshot)
{
    return g_array_index(self->timeline, itr_dump_moment, snapshot).dump;
}

static itr_status read_header(const itr_input *input, size_t file, void *header, itr_error *err)
{
    const gadget *self = input->self;
    return itr_gadget_header_read(input, &g_array_index(self->names, itr_gadget_name, file), header,
                                  err);
}

static itr_status check_settings(const itr_input *input, itr_error *err)
{
    if (input->may_grow)
        return itr_fail(err, "%s: Gadget-style snapshots cannot be followed; leave out --follow",
                        input->paths[0]);
    for (int quantity = 0; quantity <= ITR_TIME; quantity++)
        if (input->unit[quantity] != 1 && quantity != ITR_ELECTRON_DENSITY)
            return itr_fail(err,
                            "%s: the unit of the %s follows from the code's units; give those in "
                            "input.code_units, and leave input.*_unit at 1",
                            input->paths[0], itr_quantity_name(quantity));
    return ITR_OK;
}

/* At a scale factor of 1, only the other files tell whether Gadget-2 was comoving. */
static itr_status settle_space(gadget *self, itr_error *err)
{
    const itr_gadget_header *known = NULL, *end = self->headers + self->names->len;
    for (const itr_gadget_header *header = self->headers; header < end; header++) {
        if (header->space == ITR_GADGET_EITHER)
            continue;
        if (known && known->space != header->space)
            return itr_fail(err,
                            "%s: only one of this and %s is cosmological; they are not one run",
                            name_of(self, header)->path, name_of(self, known)->path);
        known = header;
    }
    self->model.is_comoving = known && known->space == ITR_GADGET_COMOVING;
    return ITR_OK;
}

static itr_status make_timeline(itr_input *input, gadget *self, itr_error *err)
{
    self->timeline = g_array_new(FALSE, FALSE, sizeof(itr_dump_moment));
    const itr_gadget_files files = {(const itr_gadget_name *)self->names->data, self->headers,
                                    self->names->len, self->model.is_comoving};
    ITR_TRY(itr_gadget_timeline(files, input->report, self->timeline, err));
    itr_input_allot(input, self->timeline->len);
    for (int64_t snapshot = 0; snapshot < input->info.snapshots; snapshot++) {
        input->time[snapshot] = g_array_index(self->timeline, itr_dump_moment, snapshot).time;
        input->rows[snapshot] = first_file(self, snapshot)->total;
    }
    return ITR_OK;
}

/* The first file with gas, to which the others must conform. */
static itr_status find_example(const itr_input *input, const itr_gadget_header **example,
                               itr_error *err)
{
    const gadget *self = input->self;
    for (int64_t snapshot = 0; snapshot < input->info.snapshots; snapshot++) {
        const itr_gadget_header *first = first_file(self, snapshot);
        for (const itr_gadget_header *header = first; header < first + first->files; header++) {
            if (header->rows == 0)
                continue;
            *example = *example ? *example : header;
            ITR_TRY(itr_gadget_conform(name_of(self, header)->path, header,
                                       name_of(self, *example)->path, *example, err));
        }
    }
    return ITR_OK;
}

static bool is_mu_given(const itr_settings *settings)
{
    double mu;
    return itr_parse_number(itr_settings_text(settings, "input.mu"), &mu);
}

static itr_status settle_temperature(itr_input *input, const itr_gadget_header *example,
                                     itr_error *err)
{
    gadget *self = input->self;
    if (itr_gadget_array_name(input, example, ITR_TEMPERATURE))
        return ITR_OK;
    const char *path = name_of(self, example)->path;
    double given = itr_settings_number(input->settings, "input.gamma");
    double gamma = self->model.gamma = given != 0            ? given
                                       : example->gamma != 0 ? example->gamma
                                                             : 5.0 / 3;
    if (!(gamma > 1 && gamma <= 3))
        return itr_fail(err, "%s: an adiabatic index of %g gives no temperatures (input.gamma)",
                        path, gamma);
    if (is_mu_given(input->settings))
        return itr_fail(err,
                        "%s: has internal energies, not temperatures for one molecular weight; set "
                        "input.mu to auto, and each tracer's composition gives its own",
                        path);
    input->info.fields.mu = itr_gadget_molecular_weight();
    itr_report_say(
        input->report, ITR_ASSUMED,
        "Temperatures are those of an ideal gas with an adiabatic index of %.4g (input.gamma), %s.",
        gamma,
        itr_gadget_array_name(input, example, ITR_GADGET_ELECTRONS)
            ? "ionized as \"ElectronAbundance\" says"
            : "fully ionized");
    return ITR_OK;
}

static void settle_fields(itr_input *input, const itr_gadget_header *example)
{
    itr_fields *fields = &input->info.fields;
    g_autoptr(GString) list = g_string_new(NULL);
    bool has[ITR_GADGET_ELEMENTS];
    for (int array = 0; array < ITR_GADGET_ELEMENTS; array++) {
        const char *name = itr_gadget_array_name(input, example, array);
        has[array] = name;
        if (name)
            g_string_append_printf(list, "%s%s", list->len ? ", " : "", name);
    }
    itr_report_say(input->report, ITR_READ, "Of the gas: %s.", list->str);
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++)
        fields->history[field] = has[field] || field == ITR_TEMPERATURE;
    itr_input_adopt_kept(input);
    fields->mass = has[ITR_GADGET_MASS] || example->common_mass != 0;
    fields->origin_axes = fields->position_axes =
        has[ITR_GADGET_POSITION] ? example->dimensions : 0;
    fields->velocity_axes = has[ITR_GADGET_VELOCITY] ? example->dimensions : 0;
    g_strlcpy(input->info.geometry.name, example->is_spherical ? "spherical" : "cartesian",
              sizeof input->info.geometry.name);
}

static void report_model(const itr_input *input, const itr_gadget_header *example)
{
    const gadget *self = input->self;
    itr_report_number(input->report, "input.files", self->names->len);
    g_autofree char *with_h =
        example->h == 1 ? g_strdup("") : g_strdup_printf(", after dividing by h = %g", example->h);
    itr_report_say(input->report, ITR_READ, "Code units: %.6g cm, %.6g g and %.6g cm/s%s.",
                   example->length, example->mass, example->velocity, with_h);
    if (self->model.is_comoving)
        itr_report_say(input->report, ITR_WARNING,
                       "The run is cosmological: times are ages of the universe, and the rest is "
                       "made physical. No ultraviolet background ionizes the gas.");
    if (example->has_cells)
        itr_report_say(input->report, ITR_WARNING,
                       "AREPO's cells exchange gas with their neighbours, so a cell's history is "
                       "only roughly that of its gas.");
}

/* As many particles may have vanished as were split off, so a steady count proves nothing. */
static void report_splits(const itr_input *input, const itr_gadget_header *example)
{
    bool count_changes = false;
    for (int64_t snapshot = 1; snapshot < input->info.snapshots; snapshot++)
        count_changes |= input->rows[snapshot] != input->rows[0];
    itr_report_say(
        input->report, count_changes ? ITR_WARNING : ITR_ASSUMED,
        "%sParticles keep their first mass. Any that is split off starts afresh, and %s.",
        count_changes ? "The number of gas particles changes. " : "",
        itr_gadget_array_name(input, example, ITR_GADGET_LINEAGE) ||
                itr_gadget_only_splits(example) ||
                itr_gadget_array_name(input, example, ITR_GADGET_CHILD)
            ? "has no mass, since its parent stands for it"
            : "makes the masses sum to too much");
}

static itr_status report_unread(const itr_input *input, const itr_gadget_header *example,
                                itr_error *err)
{
    const gadget *self = input->self;
    const char *path = name_of(self, example)->path;
    g_auto(itr_h5) file = H5I_INVALID_HID;
    g_auto(GStrv) names = NULL;
    ITR_TRY(itr_h5_open(path, &file, err));
    ITR_TRY(itr_h5_list(file, path, "PartType0", &names, err));
    g_autofree bool *is_read = g_new0(bool, g_strv_length(names));
    for (int array = 0; array < ITR_GADGET_ARRAYS; array++) {
        const char *name = itr_gadget_array_name(input, example, array);
        if (!name || (array >= ITR_GADGET_ELEMENTS && array < ITR_GADGET_KEPT &&
                      self->model.elements.count == 0))
            continue;
        for (size_t i = 0; names[i]; i++)
            is_read[i] |=
                strlen(names[i]) == strcspn(name, "/") && g_str_has_prefix(name, names[i]);
    }
    itr_columns_report_unread(input, names, is_read);
    return ITR_OK;
}

static itr_status open_gadget(itr_input *input, itr_error *err)
{
    gadget *self = input->self = g_new0(gadget, 1);
    ITR_TRY(check_settings(input, err));
    ITR_TRY(itr_gadget_list(input->paths, input->team, &self->names, err));
    ITR_TRY(itr_dumps_scan(input, self->names->len, sizeof *self->headers, read_header,
                           (void **)&self->headers, err));
    ITR_TRY(settle_space(self, err));
    ITR_TRY(make_timeline(input, self, err));
    const itr_gadget_header *example = NULL;
    ITR_TRY(find_example(input, &example, err));
    if (!example)
        return itr_fail(err, "%s: holds no gas particles", input->paths[0]);
    while (input->rows[self->model.first_with_gas] == 0)
        self->model.first_with_gas++;
    self->model.electron_unit = itr_input_given_unit(input, ITR_ELECTRON_DENSITY);
    input->info.is_bare[ITR_ELECTRON_DENSITY] =
        !example->is_swift && self->model.electron_unit == 0;
    input->info.repeats_births = true;
    settle_fields(input, example);
    report_model(input, example);
    report_splits(input, example);
    ITR_TRY(settle_temperature(input, example, err));
    ITR_TRY(itr_gadget_elements_adopt(input, name_of(self, example)->path, example,
                                      &self->model.elements, err));
    return report_unread(input, example, err);
}

static void close_gadget(void *opened)
{
    gadget *self = opened;
    g_clear_pointer(&self->names, g_array_unref);
    g_clear_pointer(&self->timeline, g_array_unref);
    itr_dump_walk_clear(&self->walk);
    g_free(self->headers);
    g_free(self);
}

static itr_status read_gadget(itr_input *input, int64_t first, int count, bool frame,
                              itr_block_sink sink, void *context, itr_error *err)
{
    gadget *self = input->self;
    itr_dump_walk_begin(&self->walk, input, first, count);
    itr_gadget_part part = {.input = input,
                            .model = &self->model,
                            .walk = &self->walk,
                            .sink = sink,
                            .context = context};
    for (part.snapshot = first; part.snapshot < first + count; part.snapshot++) {
        const itr_gadget_header *pieces = first_file(self, part.snapshot);
        part.frame = frame && part.snapshot == first + count - 1;
        for (part.header = pieces; part.header < pieces + pieces->files; part.header++) {
            part.path = name_of(self, part.header)->path;
            part.rows = itr_dump_walk_rows(&self->walk, part.header->rows);
            if (part.rows.begin < part.rows.end)
                ITR_TRY(itr_gadget_particles_read(part, err));
        }
    }
    return ITR_OK;
}

static const char *piece_of(const itr_input *input, int64_t snapshot, size_t piece)
{
    const itr_gadget_header *first = first_file(input->self, snapshot);
    return piece < (size_t)first->files ? name_of(input->self, first + piece)->path : NULL;
}

static const char *path_of(const itr_input *input, int64_t snapshot)
{
    return piece_of(input, snapshot, 0);
}

const itr_reader itr_gadget_reader = {.format = "Gadget",
                                      .recognises = itr_gadget_recognise,
                                      .open = open_gadget,
                                      .close = close_gadget,
                                      .path = path_of,
                                      .piece = piece_of,
                                      .read = read_gadget};
