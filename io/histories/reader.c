/** Histories: one HDF5 file with an array [snapshot][tracer] for each field. Each rank reads its
 *  own columns, in tiles. */
#include "core/fill.h"
#include "cpu.h"
#include "io/histories/file.h"

#include <inttypes.h>
#include <math.h>

static bool recognises(const char *path G_GNUC_UNUSED, itr_h5 file)
{
    return file >= 0;
}

static itr_status read_tags(itr_histories *self, itr_error *err)
{
    size_t count = (size_t)(self->mine.end - self->mine.begin);
    self->tag = g_new(int64_t, count + 1); /* not NULL, which means unread */
    self->met = g_new0(bool, count + 1);
    if (self->slab[ITR_TAG].dataset && count > 0)
        return itr_slab_read_tags(&self->slab[ITR_TAG], (hsize_t)self->mine.begin, count, self->tag,
                                  err);
    for (size_t i = 0; i < count; i++)
        self->tag[i] = self->mine.begin + (int64_t)i + 1;
    return ITR_OK;
}

static itr_status refuse(const itr_input *input, hsize_t snapshot, int64_t tag, int quantity,
                         double value, itr_error *err)
{
    g_autofree char *place = g_strdup_printf("%s: snapshot %zu", input->paths[0], (size_t)snapshot);
    return itr_filter_refuse(place, tag, quantity, value, err);
}

/* A tile on its way to a block, which leaves out the tracers that are absent from all of it. */
typedef struct {
    const itr_input *input;
    itr_patch patch;
    itr_block block;
    bool has_absent;
    int column[ITR_TILE_TRACERS];    /* of each of the block's tracers, in the tile */
    int first_row[ITR_TILE_TRACERS]; /* in which it is present */
} tile;

ITR_FOR_EACH_CPU static bool all_ordinary(const float *single, const double *wide, size_t count)
{
    int odd = 0;
    if (single)
#pragma omp simd reduction(| : odd)
        for (size_t i = 0; i < count; i++)
            odd |= !itr_is_ordinary(single[i]);
    else
#pragma omp simd reduction(| : odd)
        for (size_t i = 0; i < count; i++)
            odd |= !itr_is_ordinary(wide[i]);
    return !odd;
}

/* A field's values as the file has them: one of the two is NULL. */
typedef struct {
    float *single;
    double *wide;
    bool is_ordinary;
} stored_field;

static double stored_at(const stored_field *stored, size_t i)
{
    return stored->single ? stored->single[i] : stored->wide[i];
}

static itr_status read_stored(const tile *now, int field, stored_field *stored, itr_error *err)
{
    itr_histories *self = now->input->self;
    bool as_stored = itr_histories_is_as_stored(now->input, field);
    *stored = (stored_field){.single = as_stored ? self->history[field] : NULL,
                             .wide = as_stored ? NULL : self->wide[field]};
    void *values = as_stored ? (void *)stored->single : stored->wide;
    if (self->band[field].slab)
        ITR_TRY(itr_band_read(&self->band[field], now->patch, values, err));
    else
        ITR_TRY(itr_slab_read(&self->slab[field], now->patch,
                              as_stored ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE, values, err));
    stored->is_ordinary =
        all_ordinary(stored->single, stored->wide, now->patch.rows * now->patch.columns);
    return ITR_OK;
}

static void find_absent(tile *now, const stored_field *stored)
{
    itr_histories *self = now->input->self;
    const bool *has = now->input->info.fields.history;
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++)
        if (has[field] && stored[field].is_ordinary)
            return;
    for (size_t i = 0; i < now->patch.rows * now->patch.columns; i++) {
        bool absent = true;
        for (int field = 0; field < ITR_HISTORY_FIELDS && absent; field++)
            absent = !has[field] || itr_is_fill(stored_at(&stored[field], i));
        self->absent[i] = absent;
        now->has_absent |= absent;
    }
}

static bool is_absent(const tile *now, size_t i)
{
    return now->has_absent && ((const itr_histories *)now->input->self)->absent[i];
}

static itr_status refuse_sample(const tile *now, size_t i, int field, double value, itr_error *err)
{
    return refuse(now->input, now->patch.row + i / now->patch.columns,
                  now->block.tag[i % now->patch.columns], field, value, err);
}

static itr_status convert(tile *now, int field, const stored_field *stored, itr_error *err)
{
    itr_histories *self = now->input->self;
    const size_t count = now->patch.rows * now->patch.columns;
    const double unit = now->input->unit[field];
    float *single = self->history[field];
    for (size_t i = 0; i < count && !stored->is_ordinary; i++) {
        double value = stored_at(stored, i);
        if (!is_absent(now, i) && (!isfinite(value) || itr_is_never_data(value)))
            return refuse_sample(now, i, field, value, err);
        if (is_absent(now, i) && stored->wide)
            stored->wide[i] = 0;
    }
    size_t bad =
        stored->wide ? itr_filter_doubles(field, stored->wide, count, unit, single) : count;
    now->block.history[field] = single;
    return bad < count ? refuse_sample(now, bad, field, stored->wide[bad] * unit, err) : ITR_OK;
}

static itr_status read_kept(tile *now, int k, itr_error *err)
{
    itr_histories *self = now->input->self;
    const size_t columns = now->patch.columns, count = now->patch.rows * columns;
    double *values = self->wide[0];
    float *single = self->extra + (size_t)k * ITR_TILE_VALUES;
    ITR_TRY(itr_slab_read(&self->kept[k], now->patch, H5T_NATIVE_DOUBLE, values, err));
    for (size_t i = 0; i < count && now->has_absent; i++)
        values[i] = is_absent(now, i) ? 0 : values[i];
    for (size_t i = 0; i < count; i += columns)
        ITR_TRY(itr_filter_kept(now->input->paths[0], self->kept[k].name, now->block.tag,
                                values + i, columns, single + i, err));
    now->block.kept[k] = single;
    return ITR_OK;
}

static void close_up(const tile *now, const float *field)
{
    float *values = (float *)field;
    for (size_t start = 0; values && start < now->patch.rows * now->patch.columns;
         start += now->patch.columns)
        for (size_t t = 0; t < now->block.tracers; t++) {
            size_t i = start + (size_t)now->column[t];
            values[start + t] = is_absent(now, i) ? NAN : values[i];
        }
}

static void choose_tracers(tile *now)
{
    itr_histories *self = now->input->self;
    itr_block *block = &now->block;
    block->tracers = 0;
    for (size_t column = 0; column < now->patch.columns; column++) {
        size_t row = 0;
        while (row < now->patch.rows && is_absent(now, row * now->patch.columns + column))
            row++;
        now->column[block->tracers] = (int)column;
        now->first_row[block->tracers] = (int)row;
        block->tracers += row < now->patch.rows;
    }
    if (!now->has_absent)
        return;
    for (size_t t = 0; t < block->tracers; t++)
        self->present_tag[t] = block->tag[now->column[t]];
    block->tag = self->present_tag;
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++)
        close_up(now, block->history[field]);
    for (int k = 0; k < ITR_MAX_KEPT; k++)
        close_up(now, block->kept[k]);
}

enum { NO_ROW = INT_MAX };

/* Set values[axis][t] from the row of the tile that is given for each tracer t, or to 0 for
 * NO_ROW. */
static itr_status gather(const tile *now, const itr_slab *slab, const int *row_of,
                         double (*values)[ITR_TILE_TRACERS], itr_error *err)
{
    itr_histories *self = now->input->self;
    const itr_patch whole = now->patch;
    const size_t axes = slab->shape.size[2], tracers = now->block.tracers;
    const bool has_rows = slab->shape.rank > 1;
    memset(values, 0, axes * sizeof *values);
    for (int row = -1, next; row != NO_ROW; row = next) {
        const itr_patch patch =
            has_rows ? (itr_patch){whole.row + (hsize_t)row, 1, whole.column, whole.columns}
                     : (itr_patch){.row = whole.column, .rows = whole.columns};
        if (row >= 0)
            ITR_TRY(itr_slab_read(slab, patch, H5T_NATIVE_DOUBLE, self->wide[0], err));
        next = NO_ROW;
        for (size_t t = 0; t < tracers; t++) {
            const int wanted = has_rows ? row_of[t] : 0;
            for (size_t axis = 0; wanted == row && axis < axes; axis++)
                values[axis][t] = self->wide[0][(size_t)now->column[t] * axes + axis];
            next = wanted > row ? MIN(next, wanted) : next;
        }
    }
    return ITR_OK;
}

static itr_status read_vector(const tile *now, int vector, const int *row_of,
                              float (*room)[ITR_TILE_TRACERS], const float **axes, itr_error *err)
{
    const itr_histories *self = now->input->self;
    const size_t tracers = now->block.tracers;
    double values[3][ITR_TILE_TRACERS];
    int count = 0;
    for (; count < 3 && self->slab[vector + count].dataset;
         count += (int)self->slab[vector + count].shape.size[2])
        ITR_TRY(gather(now, &self->slab[vector + count], row_of, values + count, err));
    for (int axis = 0; axis < count; axis++) {
        const double unit = now->input->unit[vector + axis];
        size_t bad = itr_filter_doubles(vector, values[axis], tracers, unit, room[axis]);
        if (bad < tracers)
            return refuse(now->input, now->patch.row + (hsize_t)row_of[bad], now->block.tag[bad],
                          vector, values[axis][bad] * unit, err);
        for (size_t t = 0; t < tracers && now->has_absent; t++)
            room[axis][t] = row_of[t] == NO_ROW ? NAN : room[axis][t];
        axes[axis] = room[axis];
    }
    return ITR_OK;
}

static itr_status read_frame(tile *now, itr_error *err)
{
    itr_histories *self = now->input->self;
    const size_t last = now->patch.rows - 1;
    int row_of[ITR_TILE_TRACERS];
    for (size_t t = 0; t < now->block.tracers; t++)
        row_of[t] =
            is_absent(now, last * now->patch.columns + (size_t)now->column[t]) ? NO_ROW : (int)last;
    ITR_TRY(read_vector(now, ITR_POSITION, row_of, self->frame, now->block.position, err));
    return read_vector(now, ITR_VELOCITY, row_of, self->frame + 3, now->block.velocity, err);
}

static itr_status read_fractions(tile *now, itr_error *err)
{
    itr_histories *self = now->input->self;
    itr_block *block = &now->block;
    const char *path = now->input->paths[0];
    double sum[ITR_TILE_TRACERS] = {0}, values[ITR_TILE_TRACERS];
    for (guint s = 0; s < self->map.species->len; s++) {
        const itr_slab *slab = &self->fractions[s];
        ITR_TRY(gather(now, slab, now->first_row, &values, err));
        for (size_t i = 0; i < block->tracers; i++) {
            if (!isfinite(values[i]) || values[i] < 0)
                return itr_fail(err, "%s: tag %" PRId64 ": %s %s", path, block->tag[i], slab->name,
                                values[i] < 0 ? "is negative" : itr_filter_objection(values[i]));
            sum[i] += values[i];
        }
        itr_filter_add_species(&self->species,
                               g_array_index(self->map.species, itr_species_column, s).species,
                               values, block);
    }
    for (size_t i = 0; i < block->tracers; i++)
        if (fabs(sum[i] - 1) > 0.01)
            return itr_fail(err,
                            "%s: tag %" PRId64 ": the mass fractions sum to %.4g, not 1; name all "
                            "the species in input.species_columns, or set that to none",
                            path, block->tag[i], sum[i]);
    return ITR_OK;
}

/* If the block has a tracer that is new to this rank. */
static itr_status read_births(tile *now, itr_error *err)
{
    const itr_input *input = now->input;
    itr_histories *self = input->self;
    itr_block *block = &now->block;
    bool *met = self->met + ((int64_t)now->patch.column - self->mine.begin), all_met = true;
    for (size_t t = 0; t < block->tracers; t++) {
        all_met &= met[now->column[t]];
        met[now->column[t]] = true;
    }
    if (all_met)
        return ITR_OK;
    if (input->info.fields.mass) {
        ITR_TRY(gather(now, &self->slab[ITR_MASS], now->first_row, &self->mass, err));
        for (size_t i = 0; i < block->tracers; i++) {
            self->mass[i] *= input->unit[ITR_MASS];
            ITR_TRY(itr_filter_mass(input->paths[0], block->tag[i], self->mass[i], err));
        }
        block->mass = self->mass;
    }
    if (self->map.species->len > 0)
        ITR_TRY(read_fractions(now, err));
    return read_vector(now, ITR_POSITION, now->first_row, self->origin, block->origin, err);
}

static itr_status read_tile(tile *now, bool frame, itr_error *err)
{
    const itr_input *input = now->input;
    const itr_histories *self = input->self;
    const itr_fields *fields = &input->info.fields;
    now->has_absent = false;
    now->block = (itr_block){.snapshots = (int)now->patch.rows,
                             .first_snapshot = (int64_t)now->patch.row,
                             .stride = now->patch.columns,
                             .time = input->time + now->patch.row,
                             .tag = self->tag + ((int64_t)now->patch.column - self->mine.begin)};
    stored_field stored[ITR_HISTORY_FIELDS] = {0};
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++)
        if (fields->history[field])
            ITR_TRY(read_stored(now, field, &stored[field], err));
    find_absent(now, stored);
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++)
        if (fields->history[field])
            ITR_TRY(convert(now, field, &stored[field], err));
    for (int k = 0; k < fields->kept; k++)
        ITR_TRY(read_kept(now, k, err));
    choose_tracers(now);
    ITR_TRY(read_births(now, err));
    return frame ? read_frame(now, err) : ITR_OK;
}

static itr_status read_histories(itr_input *input, int64_t first, int count, bool frame,
                                 itr_block_sink sink, void *context, itr_error *err)
{
    itr_histories *self = input->self;
    if (!self->tag)
        ITR_TRY(read_tags(self, err));
    /* Whoever goes back needs the birth fields again. */
    if (first < self->next && input->scope.part == 0)
        memset(self->met, 0, (size_t)(self->mine.end - self->mine.begin));
    self->next = first + count;
    const itr_share columns = itr_input_part_of(input, self->mine);
    const hsize_t end_row = (hsize_t)first + (hsize_t)count, end_column = (hsize_t)columns.end;
    tile now = {.input = input};
    itr_patch *patch = &now.patch;
    for (patch->row = (hsize_t)first; patch->row < end_row; patch->row += patch->rows) {
        patch->rows = MIN(self->largest.rows, end_row - patch->row);
        for (int field = 0; field < ITR_HISTORY_FIELDS; field++)
            itr_band_fit(&self->band[field], patch);
        for (patch->column = (hsize_t)columns.begin; patch->column < end_column;
             patch->column += patch->columns * (1 + (hsize_t)input->skipped_tiles)) {
            patch->columns = MIN(self->largest.columns, end_column - patch->column);
            ITR_TRY(read_tile(&now, frame && patch->row + patch->rows == end_row, err));
            if (now.block.tracers > 0)
                ITR_TRY(sink(context, &now.block, err));
        }
    }
    return ITR_OK;
}

static const char *path_of(const itr_input *input, int64_t snapshot G_GNUC_UNUSED)
{
    return input->paths[0];
}

const itr_reader itr_histories_reader = {.format = "histories",
                                         .recognises = recognises,
                                         .open = itr_histories_open,
                                         .close = itr_histories_close,
                                         .path = path_of,
                                         .read = read_histories,
                                         .reshare = itr_histories_reshare};
