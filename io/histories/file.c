#include "io/histories/file.h"

#include "io/arrays.h"
#include "io/column_names.h"
#include "io/species_columns.h"

#include <inttypes.h>
#include <math.h>

enum {
    BAND_VALUES = 1 << 23, /* bounds the cache for chunks that are as wide as the file */
    HISTORY_CACHE_BYTES = 512 << 20,
    FRAME_CACHE_BYTES = 32 << 20,
};

/* The root's names, with the members of a group of species or of axes in place of that group. */
static itr_status list_names(itr_histories *self, const char *path, itr_error *err)
{
    g_auto(GStrv) root = NULL;
    ITR_TRY(itr_h5_list(self->file, path, "/", &root, err));
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (char **name = root; *name; name++) {
        bool has_members = itr_name_resembles_composition(*name) ||
                           itr_name_rank(*name, ITR_POSITION) != ITR_UNSUITED ||
                           itr_name_rank(*name, ITR_VELOCITY) != ITR_UNSUITED;
        g_auto(GStrv) members = NULL;
        if (!has_members ||
            itr_h5_list(self->file, path, *name, &members, &(itr_error){0}) != ITR_OK ||
            !*members) {
            g_strv_builder_add(names, *name);
            continue;
        }
        for (char **member = members; *member; member++) {
            g_autofree char *full = g_strconcat(*name, "/", *member, NULL);
            g_strv_builder_add(names, full);
        }
    }
    self->names = g_strv_builder_end(names);
    return ITR_OK;
}

/* What an array has an entry for. A birth field may have one for each sample, of which the first
 * counts. */
typedef enum { EACH_TRACER, EACH_BIRTH, EACH_SAMPLE, EACH_AXIS } array_kind;

static itr_status open_array(const itr_input *input, int column, array_kind kind, itr_slab *slab,
                             itr_error *err)
{
    const itr_histories *self = input->self;
    const char *name = self->names[column];
    ITR_TRY(itr_slab_open(self->file, input->paths[0], name, slab, err));
    const hsize_t snapshots = (hsize_t)input->info.snapshots, tracers = (hsize_t)self->tracers;
    const hsize_t *size = slab->shape.size;
    const int rank = slab->shape.rank;
    bool has_samples = rank >= 2 && size[0] == snapshots && size[1] == tracers;
    if (kind <= EACH_BIRTH)
        return (rank == 1 && size[0] == tracers) || (kind == EACH_BIRTH && rank == 2 && has_samples)
                   ? ITR_OK
                   : itr_fail(err,
                              "%s: \"%s\" must have the shape (%" PRId64 "), a value per tracer",
                              slab->path, name, self->tracers);
    if (has_samples && (rank == 2 || (kind == EACH_AXIS && size[2] >= 1 && size[2] <= 3)))
        return ITR_OK;
    return itr_fail(err,
                    "%s: \"%s\" must have the shape (%" PRId64 " times, %" PRId64 " tracers%s)",
                    slab->path, name, input->info.snapshots, self->tracers,
                    kind == EACH_AXIS ? ", 1 to 3 axes" : "");
}

/* From the attribute "units", if there is one. */
static itr_status take_unit(itr_input *input, const itr_slab *slab, int quantity, itr_error *err)
{
    g_autofree char *stated = itr_h5_get_text(slab->dataset, "units");
    stated = stated ? stated : itr_h5_get_text(slab->dataset, "unit");
    return itr_columns_unit(input, slab->path, quantity, slab->name, stated ? stated : "",
                            &input->unit[quantity], err);
}

static itr_status read_times(itr_input *input, const char *name, itr_error *err)
{
    const itr_histories *self = input->self;
    const char *path = input->paths[0];
    g_auto(itr_slab) slab = {0};
    ITR_TRY(itr_slab_open(self->file, path, name, &slab, err));
    hsize_t snapshots = slab.shape.size[0];
    if (slab.shape.rank != 1 || snapshots < 1 || snapshots > ITR_MOST_SNAPSHOTS)
        return itr_fail(err, "%s: \"%s\" must be a list of 1 to %d times", path, name,
                        ITR_MOST_SNAPSHOTS);
    ITR_TRY(take_unit(input, &slab, ITR_TIME, err));
    itr_input_allot(input, (int64_t)snapshots);
    double *time = input->time;
    ITR_TRY(itr_slab_read(&slab, (itr_patch){.rows = snapshots}, H5T_NATIVE_DOUBLE, time, err));
    for (size_t s = 0; s < snapshots; s++) {
        time[s] *= input->unit[ITR_TIME];
        if (!isfinite(time[s]))
            return itr_fail(err, "%s: %s[%zu] %s", path, name, s, itr_filter_objection(time[s]));
        if (s > 0 && time[s] < time[s - 1])
            return itr_fail(err, "%s: time goes back at %s[%zu], from %.15g s to %.15g s", path,
                            name, s, time[s - 1], time[s]);
    }
    return ITR_OK;
}

static void take_share(const itr_input *input)
{
    itr_histories *self = input->self;
    self->mine = itr_input_share(input, self->tracers);
    hsize_t mine = (hsize_t)MAX(self->mine.end - self->mine.begin, 1);
    self->largest.columns = MIN(mine, ITR_TILE_TRACERS);
    self->largest.rows = CLAMP(BAND_VALUES / mine, 4, ITR_TILE_VALUES / self->largest.columns);
}

/* The temperatures say how many tracers there are. */
static itr_status divide_tracers(itr_input *input, const char *name, itr_error *err)
{
    itr_histories *self = input->self;
    g_auto(itr_slab) slab = {0};
    ITR_TRY(itr_slab_open(self->file, input->paths[0], name, &slab, err));
    self->tracers = (int64_t)slab.shape.size[1];
    if (self->tracers == 0)
        return itr_fail(err, "%s: holds no tracers", slab.path);
    if (slab.shape.rank == 2 && slab.shape.size[0] != (hsize_t)input->info.snapshots)
        return itr_fail(err,
                        "%s: has %" PRId64 " times, but \"%s\" has %" PRId64
                        " rows; its shape must be (times, tracers)",
                        slab.path, input->info.snapshots, name, (int64_t)slab.shape.size[0]);
    if (self->tracers == input->info.snapshots && self->tracers > 1)
        itr_report_say(input->report, ITR_ASSUMED,
                       "The arrays are square. Each row was read as a snapshot and each column as "
                       "a tracer, so \"%s\"[:, 0] is the first tracer's history.",
                       name);
    for (int64_t s = 0; s < input->info.snapshots; s++)
        input->rows[s] = self->tracers;
    take_share(input);
    return ITR_OK;
}

bool itr_histories_is_as_stored(const itr_input *input, int field)
{
    const itr_slab *slab = &((const itr_histories *)input->self)->slab[field];
    return slab->is_float && slab->value_bytes <= sizeof(float) && input->unit[field] == 1;
}

static itr_status open_history(itr_input *input, int field, itr_error *err)
{
    itr_histories *self = input->self;
    itr_slab *slab = &self->slab[field];
    ITR_TRY(open_array(input, self->map.column[field], EACH_SAMPLE, slab, err));
    ITR_TRY(take_unit(input, slab, field, err));
    hsize_t mine = (hsize_t)(self->mine.end - self->mine.begin);
    bool fits = itr_band_suits(slab)
                    ? itr_band_start(&self->band[field], slab, (hsize_t)self->mine.begin, mine,
                                     itr_histories_is_as_stored(input, field), HISTORY_CACHE_BYTES)
                    : itr_slab_cache(slab, self->file, self->largest, mine, HISTORY_CACHE_BYTES);
    if (!fits)
        itr_report_say(input->report, ITR_WARNING,
                       "The chunks of \"%s\" span too many snapshots to keep in memory, so each is "
                       "read many times. Use more ranks, or chunks of fewer snapshots.",
                       slab->name);
    return ITR_OK;
}

static itr_status open_vector(itr_input *input, int vector, int *axes, itr_error *err)
{
    itr_histories *self = input->self;
    const int arrays = itr_columns_count_axes(self->map.column, vector);
    for (int a = 0; a < arrays; a++) {
        itr_slab *slab = &self->slab[vector + a];
        ITR_TRY(open_array(input, self->map.column[vector + a],
                           arrays == 1 ? EACH_AXIS : EACH_SAMPLE, slab, err));
        itr_slab_cache(slab, self->file, (itr_patch){.rows = 1, .columns = self->largest.columns},
                       (hsize_t)(self->mine.end - self->mine.begin), FRAME_CACHE_BYTES);
        for (hsize_t axis = 0; axis < slab->shape.size[2]; axis++)
            ITR_TRY(take_unit(input, slab, vector + (*axes)++, err));
    }
    return ITR_OK;
}

static itr_status open_fractions(itr_input *input, itr_error *err)
{
    itr_histories *self = input->self;
    const GArray *species = self->map.species;
    g_autofree bool *is_species = g_new0(bool, g_strv_length(self->names));
    self->fractions = g_new0(itr_slab, species->len);
    for (guint s = 0; s < species->len; s++) {
        const int column = g_array_index(species, itr_species_column, s).column;
        is_species[column] = true;
        ITR_TRY(open_array(input, column, EACH_BIRTH, &self->fractions[s], err));
    }
    for (size_t i = 0; self->names[i]; i++)
        if (!is_species[i] && strchr(self->names[i], '/') &&
            itr_name_resembles_composition(self->names[i]) &&
            itr_settings_is(input->settings, "input.species_columns", "auto"))
            return itr_fail(err,
                            "%s: \"%s\" is not an element or isotope from H to Zn in a group such "
                            "as mass_fractions; input.species_columns chooses others, or none",
                            input->paths[0], self->names[i]);
    return ITR_OK;
}

static itr_status open_kept(itr_input *input, itr_error *err)
{
    itr_histories *self = input->self;
    self->extra = g_new(float, (size_t)input->keep.kept *ITR_TILE_VALUES);
    for (int k = 0; k < input->keep.kept; k++) {
        ITR_TRY(open_array(input, self->map.kept[k], EACH_SAMPLE, &self->kept[k], err));
        itr_slab_cache(&self->kept[k], self->file, self->largest,
                       (hsize_t)(self->mine.end - self->mine.begin), HISTORY_CACHE_BYTES);
    }
    return ITR_OK;
}

static itr_status read_geometry(itr_input *input, itr_error *err)
{
    const itr_histories *self = input->self;
    itr_geometry *geometry = &input->info.geometry;
    g_autofree char *stated = itr_h5_get_text(self->file, "geometry");
    return stated && !geometry->name[0]
               ? itr_input_state_geometry(input, input->paths[0], stated, err)
               : ITR_OK;
}

static itr_status open_arrays(itr_input *input, itr_error *err)
{
    itr_histories *self = input->self;
    const int *column = self->map.column;
    itr_fields *fields = &input->info.fields;
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++)
        if (fields->history[field])
            ITR_TRY(open_history(input, field, err));
    if (column[ITR_TAG] != ITR_NO_COLUMN)
        ITR_TRY(open_array(input, column[ITR_TAG], EACH_TRACER, &self->slab[ITR_TAG], err));
    if (fields->mass) {
        ITR_TRY(open_array(input, column[ITR_MASS], EACH_BIRTH, &self->slab[ITR_MASS], err));
        ITR_TRY(take_unit(input, &self->slab[ITR_MASS], ITR_MASS, err));
    }
    input->can_skim = !self->band[ITR_TEMPERATURE].slab;
    ITR_TRY(open_vector(input, ITR_POSITION, &fields->position_axes, err));
    fields->origin_axes = fields->position_axes;
    ITR_TRY(open_vector(input, ITR_VELOCITY, &fields->velocity_axes, err));
    return open_kept(input, err);
}

itr_status itr_histories_open(itr_input *input, itr_error *err)
{
    const char *path = input->paths[0];
    if (input->path_count > 1)
        return itr_fail(err, "%s: is a second histories file; a run reads one", input->paths[1]);
    itr_region room = {0}; /* whose pages cost nothing until a tile needs them */
    itr_histories *self = input->self = itr_region_reserve(&room, sizeof *self);
    self->room = room;
    self->file = H5I_INVALID_HID;
    ITR_TRY(input->arrays ? itr_arrays_open(input->arrays, &self->file, err)
                          : itr_h5_open(path, &self->file, err));
    ITR_TRY(list_names(self, path, err));
    int *column = self->map.column;
    ITR_TRY(itr_columns_find(input, path, self->names, ITR_TIME, &self->map, err));
    ITR_TRY(read_geometry(input, err));
    ITR_TRY(read_times(input, self->names[column[ITR_TIME]], err));
    ITR_TRY(divide_tracers(input, self->names[column[ITR_TEMPERATURE]], err));
    ITR_TRY(open_fractions(input, err));
    ITR_TRY(itr_columns_adopt(input, path, self->names, &self->map, err));
    ITR_TRY(open_arrays(input, err));
    input->info.reads_in_parts = true;
    for (int quantity = 0; quantity < ITR_TIME; quantity++) /* parts would cut across chunks */
        input->info.reads_in_parts &= !self->slab[quantity].chunk[0];
    return ITR_OK;
}

/* Chunks that span snapshots are cached for the first shares, which therefore stay. */
itr_status itr_histories_reshare(itr_input *input, itr_error *err G_GNUC_UNUSED)
{
    itr_histories *self = input->self;
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++)
        if (self->slab[field].chunk[0] > 1)
            return ITR_OK;
    take_share(input);
    g_clear_pointer(&self->tag, g_free);
    g_clear_pointer(&self->met, g_free);
    return ITR_OK;
}

void itr_histories_close(void *opened)
{
    itr_histories *self = opened;
    for (int quantity = 0; quantity < ITR_QUANTITIES; quantity++)
        itr_slab_close(&self->slab[quantity]);
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++)
        itr_band_clear(&self->band[field]);
    for (int k = 0; k < ITR_MAX_KEPT; k++)
        itr_slab_close(&self->kept[k]);
    for (guint s = 0; self->fractions && s < self->map.species->len; s++)
        itr_slab_close(&self->fractions[s]);
    itr_column_map_clear(&self->map);
    g_free(self->fractions);
    itr_h5_close(self->file);
    g_strfreev(self->names);
    g_free(self->tag);
    g_free(self->met);
    g_free(self->extra);
    itr_region room = self->room;
    itr_region_clear(&room);
}
