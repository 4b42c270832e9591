#include "pipeline/checkpoint/digests.h"

#include "core/columns.h"
#include "core/files.h"
#include "core/filter.h"
#include "cpu.h"
#include "io/reader.h"
#include "io/result_reader.h"
#include "mapper/scatter.h"

#include <libdeflate.h>
#include <math.h>
#include <unistd.h>

enum { SLICE_TRACERS = 4096, PIECE_BYTES = 1 << 20 };

typedef uint32_t __attribute__((may_alias)) word;

static inline uint64_t mix(uint64_t digest, uint64_t value)
{
    return itr_tag_hash((int64_t)(digest + itr_tag_hash((int64_t)value + 1)));
}

static inline uint64_t bits_of(const void *value, size_t bytes)
{
    uint64_t bits = 0;
    memcpy(&bits, value, bytes);
    return bits;
}

/* Every sample passes through here, so each takes only a multiplication. */
ITR_FOR_EACH_CPU static uint64_t weigh(const float *values, const float *temperature,
                                       const uint32_t *weight, size_t count)
{
    const word *bits = (const word *)values;
    uint64_t sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++)
        sum += (uint64_t) ~(bits[i] | -(uint32_t)(isnan(temperature[i]) != 0)) * weight[i];
    return sum;
}

ITR_FOR_EACH_CPU static uint64_t digest_histories(const itr_block *slice, int kept)
{
    uint32_t weight[SLICE_TRACERS];
#pragma omp simd
    for (size_t i = 0; i < slice->tracers; i++)
        weight[i] = (uint32_t)(itr_tag_hash(slice->tag[i]) >> 32) | 1;
    uint64_t sum = 0;
    for (int s = 0; s < slice->snapshots; s++) {
        const size_t row = (size_t)s * slice->stride;
        const float *temperature = slice->history[ITR_TEMPERATURE] + row;
        const uint64_t moment =
            mix((uint64_t)(slice->first_snapshot + s), bits_of(slice->time + s, sizeof(double)));
        for (int field = 0; field < ITR_HISTORY_FIELDS; field++)
            if (slice->history[field])
                sum += (mix(moment, (uint64_t)field) | 1) *
                       weigh(slice->history[field] + row, temperature, weight, slice->tracers);
        for (int k = 0; k < kept; k++)
            sum += (mix(moment, (uint64_t)ITR_HISTORY_FIELDS + (uint64_t)k) | 1) *
                   weigh(slice->kept[k] + row, temperature, weight, slice->tracers);
        for (size_t i = 0; slice->tracer_time && i < slice->tracers; i++)
            if (!isnan(temperature[i]))
                sum +=
                    mix(moment + weight[i], bits_of(slice->tracer_time + row + i, sizeof(double)));
    }
    return sum;
}

/* A tracer has no temperature scale until the block in which it is born has been reduced. */
ITR_FOR_EACH_CPU static uint64_t digest_births(const itr_block *slice, const itr_columns *columns)
{
    const size_t count = slice->tracers;
    if (itr_filter_floats(slice->temperature_scale, count) == count)
        return 0;
    uint64_t own[SLICE_TRACERS], sum = 0;
    memcpy(own, slice->tag, count * sizeof *own);
    for (const itr_column *each = columns->column; each < columns->column + columns->count;
         each++) {
        const char *values = itr_column_get(each, slice);
        if (!values || each->kind != ITR_BIRTH_COLUMN)
            continue;
        if (each->value_bytes == sizeof(float))
#pragma omp simd
            for (size_t i = 0; i < count; i++)
                own[i] = mix(own[i], ((const word *)values)[i]);
        else
            for (size_t i = 0; i < count; i++)
                own[i] = mix(own[i], bits_of(values + i * sizeof(double), sizeof(double)));
    }
    for (size_t i = 0; i < count; i++)
        sum += isnan(slice->temperature_scale[i]) ? own[i] : 0;
    return sum;
}

void itr_input_digest_add(itr_input_digest *digest, const itr_input *input, const itr_block *block,
                          itr_team team, int threads)
{
    const itr_columns columns = itr_columns_of(&itr_input_describe(input)->fields);
    /* Checkpoints of version 1 leave out the kept columns that a store brings unasked. */
    const int kept = input->keep.kept > 0 ? input->info.fields.kept : 0;
    uint64_t sum = 0;
#pragma omp parallel for num_threads(threads) reduction(+ : sum) if (block->tracers > SLICE_TRACERS)
    for (size_t first = 0; first < block->tracers; first += SLICE_TRACERS) {
        itr_block slice =
            itr_block_slice(block, &columns, first, MIN(SLICE_TRACERS, block->tracers - first));
        slice.temperature_scale += first; /* no field of the input */
        sum += digest_histories(&slice, kept) + digest_births(&slice, &columns);
    }
    digest->values += sum;
    digest->stamps += itr_input_stamps(input, block->first_snapshot,
                                       block->first_snapshot + block->snapshots, team);
}

itr_input_digest itr_input_digest_total(itr_input_digest digest, itr_team team)
{
    itr_team_reduce(team, &digest, sizeof digest / sizeof(uint64_t), MPI_UINT64_T, MPI_SUM);
    return digest;
}

itr_frame_digest itr_frame_digest_of(const itr_input *input, const itr_block *block, itr_team team)
{
    const itr_columns columns = itr_columns_of(&itr_input_describe(input)->fields);
    const float *temperature = itr_block_last_temperatures(block);
    uint64_t sum = 0;
    for (int c = 0, axis = 0; c < columns.count; c++) {
        const word *bits = (const word *)itr_column_get(&columns.column[c], block);
        if (columns.column[c].kind != ITR_FRAME_COLUMN || !bits)
            continue;
        const uint64_t weight = mix(0, (uint64_t)axis++) | 1;
        for (size_t i = 0; i < block->tracers; i++)
            sum += isnan(temperature[i]) ? 0 : weight * mix((uint64_t)block->tag[i], bits[i]);
    }
    itr_team_reduce(team, &sum, 1, MPI_UINT64_T, MPI_SUM);
    return (itr_frame_digest){block->first_snapshot + block->snapshots - 1, sum};
}

uint64_t itr_input_stamps(const itr_input *input, int64_t first, int64_t end, itr_team team)
{
    g_autofree char *last = g_strdup(itr_input_path(input, end - 1));
    uint64_t sum = 0;
    for (int64_t snapshot = first, count; snapshot < end; snapshot += count) {
        count = g_str_equal(itr_input_path(input, snapshot), last) ? end - snapshot : 1;
        const char *path;
        for (size_t piece = 0;
             snapshot % team.size == team.rank && (path = itr_input_piece(input, snapshot, piece));
             piece++)
            sum += (uint64_t)count * mix(g_str_hash(path), itr_file_stamp(path));
    }
    return sum;
}

uint64_t itr_file_digest(const char *path, itr_team team)
{
    g_autofree char *name = itr_result_file(path);
    g_autofree char *bytes = g_malloc(PIECE_BYTES);
    FILE *file =
        g_file_test(name, G_FILE_TEST_IS_REGULAR) ? itr_file_open(name, &(itr_error){0}) : NULL;
    uint64_t sum = 0;
    for (off_t piece = team.rank, got;
         file && (got = pread(fileno(file), bytes, PIECE_BYTES, piece * PIECE_BYTES)) > 0;
         piece += team.size)
        sum += mix((uint64_t)piece, libdeflate_crc32(0, bytes, (size_t)got));
    if (file)
        fclose(file);
    itr_team_reduce(team, &sum, 1, MPI_UINT64_T, MPI_SUM);
    return sum;
}
