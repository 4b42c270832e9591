#include "pipeline/reduce/records.h"

#include <glib.h>
#include <math.h>

struct itr_records {
    GArray *datasets, *offsets, *attributes;
    size_t used_bytes;
    char fraction_names[ITR_MAX_Z + 1][sizeof "mass_fractions/Fe"];
    itr_result_schema schema;
};

static size_t round_up(size_t bytes, size_t multiple)
{
    return (bytes + multiple - 1) / multiple * multiple;
}

static void add(itr_records *records, itr_dataset dataset)
{
    size_t offset = round_up(records->used_bytes, itr_value_bytes(dataset.type));
    records->used_bytes = offset + itr_row_bytes(&dataset);
    g_array_append_val(records->datasets, dataset);
    g_array_append_val(records->offsets, offset);
    itr_result_schema *schema = &records->schema;
    schema->datasets = &g_array_index(records->datasets, itr_dataset, 0);
    schema->offsets = &g_array_index(records->offsets, size_t, 0);
    schema->dataset_count++;
    schema->record_bytes = round_up(records->used_bytes, sizeof(int64_t));
}

itr_records *itr_records_create(const itr_fields *fields)
{
    itr_records *records = g_new(itr_records, 1);
    *records = (itr_records){.datasets = g_array_new(FALSE, FALSE, sizeof(itr_dataset)),
                             .offsets = g_array_new(FALSE, FALSE, sizeof(size_t)),
                             .attributes = g_array_new(FALSE, FALSE, sizeof(itr_attribute))};
    add(records, (itr_dataset){"tag", ITR_INT64, 0, "", "The tracer's identifier"});
    add(records, (itr_dataset){"time", ITR_FLOAT64, 0, "s", "Time of the tracer's last sample"});
    add(records, (itr_dataset){"temperature", ITR_FLOAT32, 0, "K", "Gas temperature"});
    add(records, (itr_dataset){"repairs", ITR_FLOAT32, 0, "", "Values <= 0 that were replaced"});
    add(records, (itr_dataset){"repair_time", ITR_FLOAT32, 0, "s", "Time of the first repair"});
    if (fields->history[ITR_DENSITY])
        add(records, (itr_dataset){"density", ITR_FLOAT32, 0, "g/cm^3", "Density"});
    if (fields->mass)
        add(records, (itr_dataset){"mass", ITR_FLOAT64, 0, "g", "Mass that the tracer stands for"});
    ITR_FOR_ELEMENTS (z, fields->mass_fractions) {
        char *name = records->fraction_names[z];
        g_snprintf(name, sizeof records->fraction_names[z], "mass_fractions/%s",
                   itr_element_symbol(z));
        add(records, (itr_dataset){name, ITR_FLOAT32, 0, "", "The element's share of the mass"});
    }
    if (fields->region)
        add(records, (itr_dataset){"region", ITR_INT64, 0, "",
                                   "The region in which it started, from 1, or 0"});
    if (fields->position_axes)
        add(records,
            (itr_dataset){"position", ITR_FLOAT32, fields->position_axes, "cm", "Position"});
    if (fields->velocity_axes)
        add(records,
            (itr_dataset){"velocity", ITR_FLOAT32, fields->velocity_axes, "cm/s", "Velocity"});
    return records;
}

/* Some tracers' rows, which are filled one dataset after another. */
typedef struct {
    const itr_result_rows *rows;
    size_t first, count;
    const itr_tag_slot *tracers; /* [count] */
    int dataset;
} filling;

static void *next_dataset(filling *into)
{
    return itr_result_row(into->rows, into->dataset++, into->first);
}

#define FILL(into, type, value_of_slot)                                                            \
    do {                                                                                           \
        void *values = next_dataset(into);                                                         \
        for (size_t i = 0; i < (into)->count; i++) {                                               \
            const size_t slot = (into)->tracers[i].slot;                                           \
            ((type *)values)[i] = (type)(value_of_slot);                                           \
        }                                                                                          \
    } while (0)

static void fill_vectors(filling *into, const float *const component[3])
{
    const size_t axes = (size_t)into->rows->schema->datasets[into->dataset].columns;
    float *values = next_dataset(into);
    for (size_t axis = 0; axis < axes; axis++)
        for (size_t i = 0; i < into->count; i++)
            values[i * axes + axis] = component[axis][into->tracers[i].slot];
}

static float repair_time(itr_repairs repairs)
{
    return repairs.fields ? repairs.first_time : NAN;
}

void itr_records_begin(const itr_block *block, const itr_sample_repair *repair,
                       const itr_tag_slot *tracers, const itr_result_rows *rows, size_t first,
                       size_t count)
{
    filling *into = &(filling){rows, first, count, tracers + first, 0};
    FILL(into, int64_t, block->tag[slot]);
    FILL(into, double, itr_sample_repair_time(repair, slot));
    FILL(into, float, itr_sample_repair_value(repair, ITR_TEMPERATURE, slot));
    FILL(into, float, itr_sample_repair_total(repair, slot).count);
    FILL(into, float, repair_time(itr_sample_repair_total(repair, slot)));
    if (block->history[ITR_DENSITY])
        FILL(into, float, itr_sample_repair_value(repair, ITR_DENSITY, slot));
    if (block->mass)
        FILL(into, double, block->mass[slot]);
    for (int z = 1; z <= ITR_MAX_Z; z++)
        if (block->mass_fraction[z])
            FILL(into, float, block->mass_fraction[z][slot]);
    if (block->region)
        FILL(into, int64_t, block->region[slot]);
    if (block->position[0])
        fill_vectors(into, block->position);
    if (block->velocity[0])
        fill_vectors(into, block->velocity);
}

void itr_records_free(itr_records *records)
{
    if (!records)
        return;
    g_array_unref(records->datasets);
    g_array_unref(records->offsets);
    g_array_unref(records->attributes);
    g_free(records);
}

int itr_records_add(itr_records *records, const itr_reducer_shape *shape)
{
    int first = records->schema.dataset_count;
    for (int d = 0; d < shape->dataset_count; d++)
        add(records, shape->datasets[d]);
    g_array_append_vals(records->attributes, shape->attributes, (guint)shape->attribute_count);
    records->schema.attributes = (const void *)records->attributes->data;
    records->schema.attribute_count += shape->attribute_count;
    return first;
}

const itr_result_schema *itr_records_schema(const itr_records *records)
{
    return &records->schema;
}
