#include "io/histories/file.h"

#include "io/arrays.h"
#include "io/columns.h"

#include <inttypes.h>
#include <math.h>

enum {
    BAND_VALUES = 1 << 23, /* bounds the cache for chunks that are as wide as the file */
    HISTORY_CACHE_BYTES = 512 << 20,
    FRAME_CACHE_BYTES = 32 << 20,
};

static herr_t add_name(hid_t group G_GNUC_UNUSED, const char *name,
                       const H5L_info_t *link G_GNUC_UNUSED, void *names)
{
    g_strv_builder_add(names, name);
    return 0;
}

/* In stored order, since HDF5 1.10 crashes when it sorts the names of a damaged group. */
static itr_status list_group(itr_h5 file, const char *path, const char *group, char ***names,
                             itr_error *err)
{
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    herr_t listed = H5Literate_by_name(file, group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, add_name,
                                       found, H5P_DEFAULT);
    *names = g_strv_builder_end(found);
    g_autofree char *doing = g_strdup_printf("cannot list the group \"%s\"", group);
    return listed < 0 ? itr_h5_fail(err, path, doing) : ITR_OK;
}

/* Open an array with an entry for each tracer (rank 1), sample (2), or axis of a sample (3). */
static itr_status open_array(const itr_input *input, const char *name, int rank, itr_slab *slab,
                             itr_error *err)
{
    const itr_histories *self = input->self;
    ITR_TRY(itr_slab_open(self->file, input->paths[0], name, slab, err));
    hsize_t snapshots = (hsize_t)input->info.snapshots, tracers = (hsize_t)self->tracers;
    const hsize_t *size = slab->shape.size;
    if (rank == 1 && (slab->shape.rank != 1 || size[0] != tracers))
        return itr_fail(err, "%s: \"%s\" must have the shape (%" PRId64 "), a value per tracer",
                        slab->path, name, self->tracers);
    if (rank > 1 && (slab->shape.rank != rank || size[0] != snapshots || size[1] != tracers ||
                     size[2] < 1 || size[2] > 3))
        return itr_fail(err,
                        "%s: \"%s\" must have the shape (%" PRId64 " times, %" PRId64 " tracers%s)",
                        slab->path, name, input->info.snapshots, self->tracers,
                        rank == 3 ? ", 1 to 3 axes" : "");
    return ITR_OK;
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

static itr_status open_history(itr_input *input, int field, const char *name, itr_error *err)
{
    itr_histories *self = input->self;
    itr_slab *slab = &self->slab[field];
    ITR_TRY(open_array(input, name, 2, slab, err));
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
                       name);
    return ITR_OK;
}

static itr_status open_vectors(itr_input *input, int quantity, int *axes, itr_error *err)
{
    itr_histories *self = input->self;
    itr_slab *slab = &self->slab[quantity];
    if (!itr_h5_has(self->file, itr_quantity_name(quantity)))
        return ITR_OK;
    ITR_TRY(open_array(input, itr_quantity_name(quantity), 3, slab, err));
    itr_slab_cache(slab, self->file, (itr_patch){.rows = 1, .columns = self->largest.columns},
                   (hsize_t)(self->mine.end - self->mine.begin), FRAME_CACHE_BYTES);
    *axes = (int)slab->shape.size[2];
    for (int axis = 0; axis < *axes; axis++)
        ITR_TRY(take_unit(input, slab, quantity + axis, err));
    return ITR_OK;
}

static itr_status open_fractions(itr_input *input, itr_error *err)
{
    itr_histories *self = input->self;
    const char *path = input->paths[0];
    const char *group = itr_h5_has(self->file, "isotopes") ? "isotopes" : "mass_fractions";
    if (!itr_h5_has(self->file, group))
        return ITR_OK;
    if (*group == 'i' && itr_h5_has(self->file, "mass_fractions"))
        return itr_fail(err, "%s: has \"isotopes\" and \"mass_fractions\"; put all in one", path);
    g_auto(GStrv) symbols = NULL;
    ITR_TRY(list_group(self->file, path, group, &symbols, err));
    if (!symbols[0])
        return itr_fail(err, "%s: \"%s\" must be a group with a dataset per element", path, group);
    self->fractions = g_new0(itr_species_array, g_strv_length(symbols));
    for (char **symbol = symbols; *symbol; symbol++) {
        itr_species_array *added = &self->fractions[self->species_count++];
        added->name = g_strconcat(group, "/", *symbol, NULL);
        if (!itr_species_parse(*symbol, &added->species))
            return itr_fail(err, "%s: \"%s\" is not an element or isotope from H to Zn", path,
                            added->name);
        for (const itr_species_array *other = self->fractions; other < added; other++)
            if (other->species.z == added->species.z && other->species.a == added->species.a)
                return itr_fail(err, "%s: \"%s\" repeats \"%s\"", path, added->name, other->name);
        ITR_TRY(open_array(input, added->name, 1, &added->slab, err));
        itr_fields_add_species(&input->info.fields, added->species);
    }
    g_autofree char *list = g_strjoinv(", ", symbols);
    itr_report_say(input->report, ITR_READ, "Each tracer has mass fractions of %s.", list);
    return ITR_OK;
}

itr_status itr_histories_open(itr_input *input, itr_error *err)
{
    const char *path = input->paths[0];
    if (input->path_count > 1)
        return itr_fail(err, "%s: is a second histories file; a run reads one", input->paths[1]);
    itr_histories *self = input->self = g_new0(itr_histories, 1);
    self->file = H5I_INVALID_HID;
    ITR_TRY(input->arrays ? itr_arrays_open(input->arrays, &self->file, err)
                          : itr_h5_open(path, &self->file, err));
    ITR_TRY(list_group(self->file, path, "/", &self->names, err));
    char **names = self->names;
    int column[ITR_QUANTITIES];
    ITR_TRY(itr_columns_find(input, path, names, ITR_TIME, column, err));
    itr_columns_adopt(input, names, column);
    ITR_TRY(read_times(input, names[column[ITR_TIME]], err));
    ITR_TRY(divide_tracers(input, names[column[ITR_TEMPERATURE]], err));
    for (int q = 0; q < ITR_QUANTITIES; q++) {
        if (column[q] != ITR_NO_COLUMN && q < ITR_HISTORY_FIELDS)
            ITR_TRY(open_history(input, q, names[column[q]], err));
        if (column[q] != ITR_NO_COLUMN && (q == ITR_MASS || q == ITR_TAG))
            ITR_TRY(open_array(input, names[column[q]], 1, &self->slab[q], err));
    }
    if (input->info.fields.mass)
        ITR_TRY(take_unit(input, &self->slab[ITR_MASS], ITR_MASS, err));
    input->can_skim = !self->band[ITR_TEMPERATURE].slab;
    ITR_TRY(open_vectors(input, ITR_POSITION, &input->info.fields.position_axes, err));
    input->info.fields.origin_axes = input->info.fields.position_axes;
    ITR_TRY(open_vectors(input, ITR_VELOCITY, &input->info.fields.velocity_axes, err));
    return open_fractions(input, err);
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
    return ITR_OK;
}

void itr_histories_close(void *opened)
{
    itr_histories *self = opened;
    for (int quantity = 0; quantity < ITR_QUANTITIES; quantity++)
        itr_slab_close(&self->slab[quantity]);
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++)
        itr_band_clear(&self->band[field]);
    for (size_t s = 0; s < self->species_count; s++) {
        itr_slab_close(&self->fractions[s].slab);
        g_free(self->fractions[s].name);
    }
    g_free(self->fractions);
    itr_h5_close(self->file);
    g_strfreev(self->names);
    g_free(self->tag);
    g_free(self);
}
