#include "flash_plugin/intake.h"

#include "core/tag_index.h"
#include "mapper/parcel.h"

#include <inttypes.h>

struct itr_intake {
    const itr_layout *layout;
    itr_layout strided; /* its columns are offsets from a tracer's first value */
    itr_columns columns;
    itr_filter filter;
    itr_tag_index met; /* the tracers whose birth fields have been taken */
    uint32_t slots[ITR_FILTER_ROWS], chosen[ITR_FILTER_ROWS];

    itr_moment moment;
    itr_region parcels;
    size_t bytes;
    GArray *parts; /* of itr_block */
};

itr_intake *itr_intake_create(const itr_layout *layout)
{
    itr_intake *intake = g_new0(itr_intake, 1);
    intake->layout = layout;
    intake->columns = itr_columns_of(&layout->fields);
    intake->parts = g_array_new(FALSE, FALSE, sizeof(itr_block));
    return intake;
}

void itr_intake_free(itr_intake *intake)
{
    if (!intake)
        return;
    itr_tag_index_clear(&intake->met);
    itr_region_clear(&intake->parcels);
    g_array_unref(intake->parts);
    g_free(intake);
}

static itr_status apply_stride(itr_intake *intake, const itr_particles *particles,
                               const char *source, itr_error *err)
{
    const size_t stride = particles->column_stride, last = (size_t)intake->layout->last_column;
    if (!particles->values || particles->tracer_stride == 0 || stride == 0)
        return itr_fail(err, "%s: the particles need values, and strides above 0", source);
    if (stride > INT32_MAX / MAX(last, 1))
        return itr_fail(err, "%s: a tracer's columns lie over 2^31 values apart", source);
    if (particles->tracer_stride > stride && last * stride >= particles->tracer_stride)
        return itr_fail(err, "%s: column %zu (from 0) lies beyond a tracer's %zu values", source,
                        last, particles->tracer_stride);
    itr_layout *strided = &intake->strided;
    *strided = *intake->layout;
    for (int quantity = 0; quantity < ITR_QUANTITIES; quantity++)
        if (strided->column[quantity] != ITR_NO_COLUMN)
            strided->column[quantity] *= (int)stride;
    for (size_t s = 0; s < strided->species_count; s++)
        strided->species[s].column *= (int)stride;
    for (int k = 0; k < strided->fields.kept; k++)
        strided->kept[k].column *= (int)stride;
    return ITR_OK;
}

static itr_status hold(itr_intake *intake, const itr_block *block, const uint32_t *chosen,
                       size_t count, itr_error *err)
{
    if (count == 0)
        return ITR_OK;
    size_t start = intake->bytes;
    intake->bytes += itr_parcel_bytes(block, &intake->columns, count);
    if (!itr_region_try_reserve(&intake->parcels, intake->bytes))
        return itr_fail(err, ITR_OUT_OF_MEMORY);
    itr_parcel_pack((itr_parcel *)((char *)intake->parcels.bytes + start), block, &intake->columns,
                    chosen, count);
    return ITR_OK;
}

static itr_status hold_some(itr_intake *intake, const itr_block *block, bool newcomers,
                            itr_error *err)
{
    size_t count = 0;
    for (size_t i = 0; i < block->tracers; i++)
        if ((intake->slots[i] == ITR_MAX_SLOTS) == newcomers)
            intake->chosen[count++] = (uint32_t)i;
    return hold(intake, block, intake->chosen, count, err);
}

static itr_status take_records(itr_intake *intake, const itr_records *records, itr_error *err)
{
    itr_block block;
    ITR_TRY(itr_filter_apply(&intake->filter, records, true, &block, err));
    block.first_snapshot = intake->moment.index;
    if (itr_tag_index_find(&intake->met, block.tag, block.tracers, intake->slots))
        return hold(intake, &block, NULL, block.tracers, err);
    ITR_TRY(hold_some(intake, &block, false, err));
    ITR_TRY(itr_filter_births(&intake->filter, records, &block, err));
    return hold_some(intake, &block, true, err);
}

itr_status itr_intake_take(itr_intake *intake, const itr_particles *particles, itr_moment moment,
                           itr_error *err)
{
    intake->moment = moment;
    intake->bytes = 0;
    if (particles->count == 0)
        return ITR_OK;
    char source[32];
    g_snprintf(source, sizeof source, "step %" PRId64, moment.step);
    ITR_TRY(apply_stride(intake, particles, source, err));
    /* Over a long run a rank may meet every tracer. Forgetting them only repeats birth fields. */
    if (intake->met.count > 4 * particles->count)
        itr_tag_index_clear(&intake->met);
    const itr_layout *layout = &intake->strided;
    itr_records records = {.source = source,
                           .stride = particles->tracer_stride,
                           .column = layout->column,
                           .unit = layout->unit,
                           .species = layout->species,
                           .species_count = layout->species_count,
                           .kept = layout->kept,
                           .kept_count = layout->fields.kept};
    for (size_t first = 0; first < particles->count; first += records.rows) {
        records.values = particles->values + first * records.stride;
        records.rows = MIN(ITR_FILTER_ROWS, particles->count - first);
        ITR_TRY(take_records(intake, &records, err));
    }
    if ((intake->met.applicant_count > 0 || intake->met.overrun) &&
        !itr_tag_index_admit(&intake->met))
        itr_tag_index_clear(&intake->met);
    return ITR_OK;
}

itr_snapshot itr_intake_snapshot(itr_intake *intake, bool frame)
{
    g_array_set_size(intake->parts, 0);
    for (size_t at = 0; at < intake->bytes;) {
        const itr_parcel *parcel = (const itr_parcel *)((char *)intake->parcels.bytes + at);
        itr_block part = itr_parcel_open(parcel, &intake->columns);
        part.time = &intake->moment.time;
        if (!frame)
            itr_block_drop(&part, &intake->columns, ITR_FRAME_COLUMN);
        g_array_append_val(intake->parts, part);
        at += parcel->bytes;
    }
    return (itr_snapshot){intake->moment, frame, (const itr_block *)intake->parts->data,
                          intake->parts->len};
}
