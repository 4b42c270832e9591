#include "mapper/assembly.h"

#include "cpu.h"

#include <glib.h>
#include <math.h>
#include <string.h>

/* A float or a double with this in every byte is NaN. */
enum { NAN_BYTE = 0xff, FLOATS_PER_LINE = 16, PREFETCH_AHEAD = 192 };

void itr_assembly_clear(itr_assembly *assembly)
{
    for (int c = 0; c < assembly->columns.count; c++)
        itr_region_clear(&assembly->values[c]);
    itr_region_clear(&assembly->born);
    g_free(assembly->time);
}

/* An odd number of cache lines, or a tracer's samples would compete for a few sets of the cache. */
static size_t stride_for(size_t tracers)
{
    return ((tracers + FLOATS_PER_LINE - 1) / FLOATS_PER_LINE | 1) * FLOATS_PER_LINE;
}

/* Give column c `rows` rows of a new stride, keeping the values in the first `kept` of them. */
static void reshape(itr_assembly *assembly, int c, size_t kept, size_t rows, size_t stride)
{
    const itr_column *column = &assembly->columns.column[c];
    size_t old = assembly->block.stride * column->value_bytes, new = stride * column->value_bytes;
    char *values = itr_region_reserve(&assembly->values[c], rows * new);
    for (size_t row = kept; new != old &&row-- > 0;) {
        memmove(values + row * new, values + row * old, old);
        memset(values + row * new + old, NAN_BYTE, new - old);
    }
    memset(values + kept * new, NAN_BYTE, (rows - kept) * new);
    itr_column_set(column, &assembly->block, values);
}

bool itr_assembly_make_room(itr_assembly *assembly, const itr_round *round, size_t tracers)
{
    itr_block *block = &assembly->block;
    int snapshots =
        !round ? block->snapshots : round->snapshots + (round->starts_block ? 0 : block->snapshots);
    for (int c = 0; c < assembly->columns.count; c++) {
        const itr_column *column = &assembly->columns.column[c];
        size_t rows = column->kind == ITR_HISTORY_COLUMN ? (size_t)snapshots : 1;
        if (!itr_region_try_reserve(&assembly->values[c],
                                    rows * stride_for(tracers) * column->value_bytes))
            return false;
        if (itr_column_get(column, block))
            itr_column_set(column, block, assembly->values[c].bytes);
    }
    return itr_region_try_reserve(&assembly->born, tracers * sizeof(uint32_t));
}

void itr_assembly_extend(itr_assembly *assembly, const itr_round *round)
{
    itr_block *block = &assembly->block;
    size_t kept = round->starts_block ? 0 : (size_t)block->snapshots;
    size_t snapshots = kept + (size_t)round->snapshots;
    if (round->starts_block && assembly->older != block->tracers) {
        itr_region_clear(&assembly->born);
        assembly->older = block->tracers;
    }
    for (int c = 0; c < assembly->columns.count; c++) {
        const itr_column *column = &assembly->columns.column[c];
        if (column->kind == ITR_HISTORY_COLUMN)
            reshape(assembly, c, kept, snapshots, block->stride);
        else if (column->kind == ITR_BIRTH_COLUMN)
            reshape(assembly, c, 1, 1, block->stride);
        else if (itr_round_has_frame_fields(round))
            reshape(assembly, c, 0, 1, block->stride);
        else
            itr_column_set(column, block, NULL);
    }
    assembly->time = g_renew(double, assembly->time, snapshots);
    memcpy(assembly->time + kept, round->time, (size_t)round->snapshots * sizeof *round->time);
    block->time = assembly->time;
    block->first_snapshot = round->first_snapshot - (int64_t)kept;
    block->snapshots = (int)snapshots;
}

void itr_assembly_widen(itr_assembly *assembly, const int64_t *tag, size_t tracers)
{
    itr_block *block = &assembly->block;
    size_t stride = stride_for(tracers);
    for (int c = 0; c < assembly->columns.count; c++) {
        const itr_column *column = &assembly->columns.column[c];
        size_t rows = itr_column_rows(column, block);
        if (itr_column_get(column, block))
            reshape(assembly, c, rows, rows, stride);
    }
    itr_region_reserve(&assembly->born, tracers * sizeof(uint32_t));
    block->tracers = tracers;
    block->stride = stride;
    block->tag = tag;
}

void itr_assembly_keep_last(itr_assembly *assembly)
{
    itr_block *block = &assembly->block;
    const int earlier = block->snapshots - 1;
    for (int c = 0; c < assembly->columns.count && earlier > 0; c++) {
        const itr_column *column = &assembly->columns.column[c];
        const itr_region *values = &assembly->values[c];
        const size_t row_bytes = block->stride * column->value_bytes;
        if (column->kind != ITR_HISTORY_COLUMN)
            continue;
        memcpy(values->bytes, (char *)values->bytes + (size_t)earlier * row_bytes, row_bytes);
        itr_region_wipe((char *)values->bytes + row_bytes, values->size - row_bytes);
    }
    assembly->time[0] = assembly->time[earlier];
    block->first_snapshot += earlier;
    block->snapshots = 1;
}

void itr_assembly_drop_samples(itr_assembly *assembly)
{
    const itr_block *block = &assembly->block;
    double time = block->time[block->snapshots - 1];
    for (int c = 0; c < assembly->columns.count; c++)
        if (assembly->columns.column[c].kind != ITR_BIRTH_COLUMN)
            itr_region_clear(&assembly->values[c]);
    itr_assembly_extend(assembly, &(itr_round){block->first_snapshot + block->snapshots - 1, 1,
                                               &time, .starts_block = true});
}

void itr_assembly_narrow(itr_assembly *assembly, size_t tracers)
{
    itr_block *block = &assembly->block;
    block->tracers = tracers;
    block->stride = stride_for(tracers);
    block->tag = NULL;
    for (int c = 0; c < assembly->columns.count; c++) {
        size_t size = assembly->columns.column[c].value_bytes;
        if (assembly->values[c].bytes)
            memset((char *)assembly->values[c].bytes + tracers * size, NAN_BYTE,
                   (block->stride - tracers) * size);
    }
}

ITR_FOR_EACH_CPU static bool consecutive(const uint32_t *slot, size_t count)
{
    if (slot[count - 1] - slot[0] != count - 1)
        return false;
    uint32_t astray = 0;
#pragma omp simd reduction(| : astray)
    for (size_t i = 0; i < count; i++)
        astray |= slot[i] - slot[0] - (uint32_t)i;
    return !astray;
}

ITR_FOR_EACH_CPU static size_t count_present(const float *temperature, size_t count)
{
    unsigned present = 0;
#pragma omp simd reduction(+ : present)
    for (size_t i = 0; i < count; i++)
        present += !isnan(temperature[i]);
    return present;
}

/* Later places are fetched as the copying goes. */
static inline void fetch_first_places(char *to, size_t value_bytes, const uint32_t *slot,
                                      size_t count)
{
    for (size_t i = 0; i < MIN(count, PREFETCH_AHEAD); i++)
        __builtin_prefetch(to + slot[i] * value_bytes, 1);
}

/* Copy the values that are not NaN. Returns the first i whose slot is taken, or `count`. */
static size_t spread_temperatures(float *to, const float *from, const uint32_t *slot, size_t count)
{
    fetch_first_places((char *)to, sizeof *to, slot, count);
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(to + slot[MIN(i + PREFETCH_AHEAD, count - 1)], 1);
        if (isnan(from[i]))
            continue;
        if (!isnan(to[slot[i]]))
            return i;
        to[slot[i]] = from[i];
    }
    return count;
}

/* Copy the values of the tracers that have a temperature. */
static inline void spread(char *to, const char *from, size_t value_bytes, const float *temperature,
                          const uint32_t *slot, size_t count)
{
    fetch_first_places(to, value_bytes, slot, count);
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(to + slot[MIN(i + PREFETCH_AHEAD, count - 1)] * value_bytes, 1);
        if (!isnan(temperature[i]))
            memcpy(to + slot[i] * value_bytes, from + i * value_bytes, value_bytes);
    }
}

static bool is_nan(const void *value, size_t bytes)
{
    return bytes == sizeof(float) ? isnan(*(const float *)value) : isnan(*(const double *)value);
}

/* Senders that do not know which tracers are new repeat birth fields. The earliest values count,
 * in whatever order they arrive. */
static inline void place_births(itr_assembly *assembly, const itr_block *piece,
                                const uint32_t *slot, int c, size_t size)
{
    const itr_column *column = &assembly->columns.column[c];
    char *values = assembly->values[c].bytes;
    const char *from = itr_column_get(column, piece);
    uint32_t *born = assembly->born.bytes;
    for (size_t i = 0; i < piece->tracers; i++) {
        if (slot[i] < assembly->older)
            continue;
        size_t ahead = slot[MIN(i + PREFETCH_AHEAD, piece->tracers - 1)];
        __builtin_prefetch(values + ahead * size, 1);
        __builtin_prefetch(born + ahead, 1);
        char *to = values + slot[i] * size;
        if (is_nan(from + i * size, size))
            continue;
        int s = 0;
        while (s < piece->snapshots - 1 &&
               isnan(piece->history[ITR_TEMPERATURE][(size_t)s * piece->stride + i]))
            s++;
        if (is_nan(to, size) || piece->first_snapshot + s <= born[slot[i]]) {
            memcpy(to, from + i * size, size);
            born[slot[i]] = (uint32_t)(piece->first_snapshot + s);
        }
    }
}

/* One snapshot of column c, which is no birth column. */
static bool place_row(itr_assembly *assembly, const itr_block *piece, int c, int snapshot,
                      const uint32_t *slot, bool in_order, itr_clash *clash)
{
    const itr_block *block = &assembly->block;
    const itr_column *column = &assembly->columns.column[c];
    const size_t count = piece->tracers, size = column->value_bytes;
    const size_t from_row = (size_t)snapshot * piece->stride;
    const float *temperature = piece->history[ITR_TEMPERATURE] + from_row;
    const char *from = itr_column_get(column, piece);
    char *to = assembly->values[c].bytes;
    if (column->kind == ITR_HISTORY_COLUMN) {
        from += from_row * size;
        to += (size_t)(piece->first_snapshot + snapshot - block->first_snapshot) * block->stride *
              size;
    }
    size_t taken = count;
    if (in_order && (c == 0 ? count_present((float *)to + slot[0], count) == 0
                            : count_present(temperature, count) == count))
        memcpy(to + (size_t)slot[0] * size, from, count * size);
    else if (c == 0)
        taken = spread_temperatures((float *)to, temperature, slot, count);
    else if (size == sizeof(float))
        spread(to, from, sizeof(float), temperature, slot, count);
    else
        spread(to, from, sizeof(double), temperature, slot, count);
    if (taken < count)
        *clash = (itr_clash){piece->first_snapshot + snapshot, block->tag[slot[taken]]};
    return taken == count;
}

bool itr_assembly_place(itr_assembly *assembly, const itr_block *piece, const uint32_t *slot,
                        itr_column_share share, itr_clash *clash)
{
    const bool in_order = consecutive(slot, piece->tracers);
    for (int c = 0; c < assembly->columns.count; c++) {
        const itr_column *column = &assembly->columns.column[c];
        const bool is_birth = column->kind == ITR_BIRTH_COLUMN;
        if (!itr_column_get(column, piece) || (is_birth ? 1 : c) % share.count != share.first)
            continue;
        if (is_birth && column->value_bytes == sizeof(float))
            place_births(assembly, piece, slot, c, sizeof(float));
        else if (is_birth)
            place_births(assembly, piece, slot, c, sizeof(double));
        else
            for (int s = piece->snapshots - (int)itr_column_rows(column, piece);
                 s < piece->snapshots; s++)
                if (!place_row(assembly, piece, c, s, slot, in_order, clash))
                    return false;
    }
    return true;
}
