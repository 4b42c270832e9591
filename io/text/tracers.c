#include "io/text/tracers.h"

#include "core/fill.h"
#include "io/text_table.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A file being read. */
typedef struct {
    const itr_input *input;
    size_t number;
    itr_text_table table;
    itr_column_map map;
    double unit[ITR_QUANTITIES];
    GHashTable *by_tag;
} source;

static void source_clear(source *file)
{
    itr_text_table_clear(&file->table);
    itr_column_map_clear(&file->map);
    g_clear_pointer(&file->by_tag, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(source, source_clear)

static bool is_header(const void *input, char **names)
{
    return itr_columns_count_known(input, names) >= 2;
}

static itr_status open_source(const itr_input *input, size_t number, source *file, itr_error *err)
{
    const char *path = input->paths[number];
    *file = (source){
        .input = input, .number = number, .by_tag = g_hash_table_new(g_int64_hash, g_int64_equal)};
    ITR_TRY(itr_text_table_open(path, is_header, input, &file->table, err));
    ITR_TRY(itr_columns_find(input, path, file->table.names, ITR_TIME, &file->map, err));
    int *column = file->map.column;
    /* A lone velocity beside several axes of position is a speed. */
    if (itr_columns_count_axes(column, ITR_VELOCITY) !=
        itr_columns_count_axes(column, ITR_POSITION))
        column[ITR_VELOCITY] = column[ITR_VELOCITY + 1] = column[ITR_VELOCITY + 2] = ITR_NO_COLUMN;
    return ITR_OK;
}

static itr_status take_units(itr_input *input, source *file, itr_error *err)
{
    for (int quantity = 0; quantity <= ITR_TIME; quantity++) {
        int column = file->map.column[quantity];
        if (column != ITR_NO_COLUMN)
            ITR_TRY(itr_columns_unit(input, file->table.path, quantity, file->table.names[column],
                                     file->table.units[column], &file->unit[quantity], err));
    }
    return ITR_OK;
}

static char *place_of(const source *file)
{
    return g_strdup_printf("%s: line %zu", file->table.path, file->table.line);
}

static itr_status refuse(const source *file, int64_t tag, int quantity, double value,
                         itr_error *err)
{
    g_autofree char *place = place_of(file);
    return itr_filter_refuse(place, tag, quantity, value, err);
}

static itr_status read_value(source *file, int64_t tag, int quantity, double *value, itr_error *err)
{
    ITR_TRY(itr_text_table_number(&file->table, file->map.column[quantity], value, err));
    if (quantity < ITR_HISTORY_FIELDS && itr_is_never_data(*value))
        return refuse(file, tag, quantity, *value, err);
    *value *= file->unit[quantity];
    return isfinite(*value) ? ITR_OK : refuse(file, tag, quantity, *value, err);
}

static bool holds_only_fills(source *file)
{
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++) {
        const int column = file->map.column[field];
        double value = 0;
        itr_error ignored;
        if (column != ITR_NO_COLUMN && !itr_text_table_is_missing(&file->table, column) &&
            (itr_text_table_number(&file->table, column, &value, &ignored) != ITR_OK ||
             !itr_is_fill(value)))
            return false;
    }
    return true;
}

static itr_status read_births(source *file, itr_text_tracer *one, itr_error *err)
{
    if (file->map.column[ITR_MASS] != ITR_NO_COLUMN) {
        ITR_TRY(read_value(file, one->tag, ITR_MASS, &one->mass, err));
        ITR_TRY(itr_filter_mass(file->table.path, one->tag, one->mass, err));
    }
    for (guint s = 0; s < file->map.species->len; s++) {
        const itr_species_column each = g_array_index(file->map.species, itr_species_column, s);
        const int z = itr_species_element(each.species),
                  isotope = itr_species_isotope(each.species);
        double fraction = 0;
        ITR_TRY(itr_text_table_number(&file->table, each.column, &fraction, err));
        one->element[z] += (float)fraction;
        if (isotope >= 0)
            one->isotope[isotope] += (float)fraction;
        itr_block block = {.tracers = 1, .tag = &one->tag};
        block.mass_fraction[z] = &one->element[z];
        ITR_TRY(itr_filter_fractions(file->table.path, &block, err));
    }
    return ITR_OK;
}

static itr_status find_tracer(source *file, itr_text_tracers *all, itr_text_tracer **one,
                              itr_error *err)
{
    int64_t tag = (int64_t)file->number + 1;
    if (file->map.column[ITR_TAG] != ITR_NO_COLUMN)
        ITR_TRY(itr_text_table_tag(&file->table, file->map.column[ITR_TAG], &tag, err));
    if ((*one = g_hash_table_lookup(file->by_tag, &tag)))
        return ITR_OK;
    *one = g_new(itr_text_tracer, 1);
    **one = (itr_text_tracer){.tag = tag,
                              .file = file->number,
                              .samples = g_array_new(FALSE, FALSE, (guint)all->sample_bytes)};
    g_ptr_array_add(all->tracers, *one);
    g_hash_table_insert(file->by_tag, &(*one)->tag, *one);
    return read_births(file, *one, err);
}

static itr_status read_values(source *file, const itr_text_tracer *one, float *out, itr_error *err)
{
    double value = 0;
    for (int quantity = 0; quantity < ITR_MASS; quantity++) {
        if (file->map.column[quantity] == ITR_NO_COLUMN)
            continue;
        ITR_TRY(read_value(file, one->tag, quantity, &value, err));
        if (itr_filter_doubles(quantity, &value, 1, 1, out++) == 0)
            return refuse(file, one->tag, quantity, value, err);
    }
    for (int k = 0; k < file->input->keep.kept; k++) {
        ITR_TRY(itr_text_table_number(&file->table, file->map.kept[k], &value, err));
        ITR_TRY(itr_filter_kept(file->table.path, file->input->keep.kept_name[k], &one->tag, &value,
                                1, out++, err));
    }
    return ITR_OK;
}

static itr_status read_sample(source *file, itr_text_tracers *all, itr_error *err)
{
    itr_text_tracer *one = NULL;
    ITR_TRY(find_tracer(file, all, &one, err));
    const guint earlier = one->samples->len;
    if (earlier == ITR_MOST_SNAPSHOTS)
        return itr_fail(err, "%s: has more than %d samples of a tracer", file->table.path,
                        ITR_MOST_SNAPSHOTS);
    g_array_set_size(one->samples, earlier + 1);
    itr_text_sample *sample = itr_text_sample_at(all, one, earlier);
    ITR_TRY(read_value(file, one->tag, ITR_TIME, &sample->time, err));
    const double before = earlier > 0 ? itr_text_sample_at(all, one, earlier - 1)->time : -INFINITY;
    if (sample->time < before)
        return itr_fail(err, "%s: line %zu: time goes back, from %.15g s to %.15g s%s",
                        file->table.path, file->table.line, before, sample->time,
                        file->map.column[ITR_TAG] == ITR_NO_COLUMN
                            ? "; if the file holds several tracers, name their IDs in "
                              "input.tag_column"
                            : "");
    return read_values(file, one, sample->value, err);
}

/* One column of a file among many can be at fault alone. */
static itr_status check_positive(const source *file, const itr_text_tracers *all, guint first,
                                 itr_error *err)
{
    for (int field = 0, slot = 0; field < ITR_HISTORY_FIELDS; field++) {
        if (file->map.column[field] == ITR_NO_COLUMN)
            continue;
        bool found = false;
        for (guint t = first; t < all->tracers->len && !found; t++) {
            const itr_text_tracer *one = all->tracers->pdata[t];
            for (guint s = 0; s < one->samples->len && !found; s++)
                found = itr_text_sample_at(all, one, s)->value[slot] > 0;
        }
        if (!found)
            return itr_filter_refuse_column(file->table.path, field, err);
        slot++;
    }
    return ITR_OK;
}

/* Rows that each have an ID and a time of their own are one history, with its rows numbered. Rows
 * without IDs that come in groups at each time are several tracers. */
static itr_status check_grouping(const source *file, const itr_text_tracers *all, guint first,
                                 itr_error *err)
{
    enum { FEWEST_ROWS = 3 };
    const itr_text_tracer *const *tracers = (const itr_text_tracer *const *)all->tracers->pdata;
    bool counts_rows = all->tracers->len - first >= FEWEST_ROWS;
    for (guint t = first; t < all->tracers->len && counts_rows; t++)
        counts_rows = tracers[t]->samples->len == 1 &&
                      (t == first || itr_text_sample_at(all, tracers[t], 0)->time >
                                         itr_text_sample_at(all, tracers[t - 1], 0)->time);
    if (counts_rows)
        return itr_fail(err,
                        "%s: the column \"%s\" seems to number the rows, not the tracers; if the "
                        "file holds one tracer, set input.tag_column=none",
                        file->table.path, file->table.names[file->map.column[ITR_TAG]]);
    const itr_text_tracer *one = tracers[first];
    guint moments = 1;
    for (guint s = 1; s < one->samples->len; s++)
        moments +=
            itr_text_sample_at(all, one, s)->time > itr_text_sample_at(all, one, s - 1)->time;
    /* A history of steps also has two rows at each time, except at its ends. */
    if (moments > 1 && one->samples->len >= 2 * moments &&
        itr_settings_is(file->input->settings, "input.tag_column", "auto"))
        return itr_fail(err,
                        "%s: has several rows for each time; if they are of several tracers, name "
                        "their IDs in input.tag_column, and if of one, set that to none",
                        file->table.path);
    return ITR_OK;
}

static itr_status read_file(itr_input *input, source *file, itr_text_tracers *all, itr_error *err)
{
    const guint first = all->tracers->len;
    ITR_TRY(take_units(input, file, err));
    for (bool found = true; found;) {
        ITR_TRY(itr_text_table_next(&file->table, &found, err));
        if (found && !holds_only_fills(file))
            ITR_TRY(read_sample(file, all, err));
    }
    all->has_long_table |= all->tracers->len > first + 1;
    ITR_TRY(check_positive(file, all, first, err));
    return check_grouping(file, all, first, err);
}

static itr_status adopt(itr_input *input, const source *first, itr_text_tracers *all,
                        itr_error *err)
{
    ITR_TRY(itr_columns_adopt(input, first->table.path, first->table.names, &first->map, err));
    itr_fields *fields = &input->info.fields;
    memcpy(all->column, first->map.column, sizeof all->column);
    fields->origin_axes = fields->position_axes = itr_columns_count_axes(all->column, ITR_POSITION);
    fields->velocity_axes = itr_columns_count_axes(all->column, ITR_VELOCITY);
    size_t values = (size_t)fields->kept;
    for (int quantity = 0; quantity < ITR_MASS; quantity++)
        values += all->column[quantity] != ITR_NO_COLUMN;
    size_t bytes = offsetof(itr_text_sample, value) + values * sizeof(float);
    all->sample_bytes = (bytes + sizeof(double) - 1) / sizeof(double) * sizeof(double);
    return ITR_OK;
}

static itr_status conform(const source *file, const source *first, itr_error *err)
{
    const itr_fields held = itr_column_map_species(&file->map);
    const itr_fields *fields = &file->input->info.fields;
    if (held.mass_fractions != fields->mass_fractions || held.isotopes != fields->isotopes)
        return itr_fail(err, "%s: has other species than %s; all files need the same fields",
                        file->table.path, first->table.path);
    return itr_columns_match(file->table.path, file->map.column, first->table.path,
                             first->map.column, err);
}

static void free_tracer(void *tracer)
{
    g_array_unref(((itr_text_tracer *)tracer)->samples);
    g_free(tracer);
}

itr_status itr_text_tracers_read(itr_input *input, itr_share files, itr_text_tracers *all,
                                 itr_error *err)
{
    *all = (itr_text_tracers){.tracers = g_ptr_array_new_with_free_func(free_tracer)};
    g_auto(source) first = {0};
    ITR_TRY(open_source(input, 0, &first, err));
    ITR_TRY(adopt(input, &first, all, err));
    for (size_t i = (size_t)files.begin; i < (size_t)files.end; i++) {
        g_auto(source) other = {0};
        if (i > 0) {
            ITR_TRY(open_source(input, i, &other, err));
            ITR_TRY(conform(&other, &first, err));
        }
        ITR_TRY(read_file(input, i > 0 ? &other : &first, all, err));
    }
    return ITR_OK;
}

void itr_text_tracers_clear(itr_text_tracers *all)
{
    g_clear_pointer(&all->tracers, g_ptr_array_unref);
}
