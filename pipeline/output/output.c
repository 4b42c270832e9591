/* The file is cut into stripes of consecutive rows. In each round every rank collects one stripe
 * from all ranks, sorts it and writes it. The hash makes any rank's tags a fair sample of all, so
 * the rank with the most tracers can choose where stripes end from its own. */
#include "pipeline/output/output.h"

enum { STRIPE_BYTES = 1 << 22 };

typedef struct {
    const itr_output *output;
    itr_reducer_set *reducer_set;
    itr_exchange *exchange;
    itr_team team;
    size_t record_bytes;
    itr_result_writer *writer;

    itr_tag_slot *sorted; /* this rank's tracers */
    size_t count, sent;
    int cutter;        /* the rank that chooses where stripes end */
    size_t per_stripe; /* of its tracers */
    int64_t rows, rows_done;
    int64_t *last_tag, *stripe_rows;     /* [rank], in this round */
    itr_region emitted;                  /* this rank's records of the round */
    itr_region arrived, order, in_order; /* for sorting a stripe */
} job;

static void survey(job *work)
{
    const itr_block *block = work->output->block;
    work->count = block->tracers;
    work->sorted = g_new(itr_tag_slot, work->count);
    for (size_t slot = 0; slot < work->count; slot++)
        work->sorted[slot] = (itr_tag_slot){block->tag[slot], (uint32_t)slot};
    itr_sort_by_tag(work->sorted, work->count);

    work->rows = (int64_t)work->count;
    itr_team_reduce(work->team, &work->rows, 1, MPI_INT64_T, MPI_SUM);
    struct {
        long tracers;
        int rank;
    } fullest = {(long)work->count, work->team.rank};
    itr_team_reduce(work->team, &fullest, 1, MPI_LONG_INT, MPI_MAXLOC);
    work->cutter = fullest.rank;
    size_t stripe_rows = STRIPE_BYTES / work->record_bytes;
    work->per_stripe = 1 + stripe_rows * (size_t)fullest.tracers / (size_t)MAX(work->rows, 1);
}

static void cut_stripes(job *work)
{
    for (int rank = 0; rank < work->team.size; rank++) {
        size_t end = work->sent + (size_t)(rank + 1) * work->per_stripe;
        bool cuts = work->team.rank == work->cutter && end < work->count;
        work->last_tag[rank] = cuts ? work->sorted[end - 1].tag : INT64_MAX;
    }
    itr_team_reduce(work->team, work->last_tag, work->team.size, MPI_INT64_T, MPI_MIN);
}

/* All at once, since with many ranks one stripe's part is too little for the threads. */
static itr_status emit_stripes(job *work, itr_error *err)
{
    const size_t first = work->sent;
    for (int rank = 0; rank < work->team.size; rank++) {
        size_t start = work->sent;
        while (work->sent < work->count && work->sorted[work->sent].tag <= work->last_tag[rank])
            work->sent++;
        work->stripe_rows[rank] = (int64_t)(work->sent - start);
    }
    const size_t count = work->sent - first;
    char *records = itr_region_reserve(&work->emitted, count * work->record_bytes);
    ITR_TRY(itr_reducer_set_emit(work->reducer_set, work->output->block, work->sorted + first,
                                 count, work->output->final, records, err));
    itr_means_add(work->output->means, work->sorted + first, count, records);
    for (int rank = 0; rank < work->team.size; rank++) {
        size_t bytes = (size_t)work->stripe_rows[rank] * work->record_bytes;
        if (bytes > 0)
            memcpy(itr_exchange_append(work->exchange, rank, bytes), records, bytes);
        records += bytes;
    }
    return ITR_OK;
}

static itr_status write_stripe(job *work, int64_t first_row, size_t rows, itr_error *err)
{
    const char **arrived = itr_region_reserve(&work->arrived, rows * sizeof *arrived);
    itr_tag_slot *order = itr_region_reserve(&work->order, rows * sizeof *order);
    uint32_t count = 0;
    for (int rank = 0; rank < work->team.size; rank++) {
        size_t bytes;
        const char *records = itr_exchange_received(work->exchange, rank, &bytes);
        for (size_t at = 0; at < bytes && count < rows; at += work->record_bytes, count++) {
            arrived[count] = records + at;
            order[count] = (itr_tag_slot){*(const int64_t *)(records + at), count};
        }
    }
    itr_sort_by_tag(order, count);
    const char **in_order = itr_region_reserve(&work->in_order, rows * sizeof *in_order);
    for (size_t row = 0; row < count; row++)
        in_order[row] = arrived[order[row].slot];
    return itr_result_writer_put(work->writer, first_row, in_order, count, err);
}

/* A failure to write is this rank's alone until the next round, or the closing, spreads it. */
static itr_status write_rounds(job *work, itr_error *err)
{
    itr_status status = ITR_OK;
    while (work->rows_done < work->rows) {
        cut_stripes(work);
        if (status == ITR_OK)
            status = emit_stripes(work, err);
        ITR_TRY(itr_exchange_start(work->exchange, status, err));
        itr_team_reduce(work->team, work->stripe_rows, work->team.size, MPI_INT64_T, MPI_SUM);
        itr_exchange_finish(work->exchange);
        for (int rank = 0; rank < work->team.size; work->rows_done += work->stripe_rows[rank++])
            if (rank == work->team.rank)
                status = write_stripe(work, work->rows_done, (size_t)work->stripe_rows[rank], err);
    }
    return status;
}

itr_status itr_output_write(const itr_output *output, itr_reducer_set *reducer_set,
                            itr_exchange *exchange, itr_error *err)
{
    itr_team team = itr_exchange_team(exchange);
    const itr_result_schema *schema = itr_reducer_set_schema(reducer_set);
    job work = {.output = output,
                .reducer_set = reducer_set,
                .exchange = exchange,
                .team = team,
                .record_bytes = schema->record_bytes,
                .last_tag = g_new(int64_t, team.size),
                .stripe_rows = g_new(int64_t, team.size)};
    itr_exchange_release(exchange); /* a frame's round is the largest, and sorting needs room */
    survey(&work);
    const itr_block *block = output->block;
    itr_result_head head = {schema, output->geometry, block->time[block->snapshots - 1], work.rows};
    itr_status status =
        output->path
            ? itr_result_writer_open(output->path, &head, team, &work.writer, err)
            : itr_result_writer_open_in_memory(&head, output->in_memory, &work.writer, err);
    if (status == ITR_OK)
        status = itr_result_writer_close(work.writer, write_rounds(&work, err), err);
    itr_region_clear(&work.emitted);
    itr_region_clear(&work.arrived);
    itr_region_clear(&work.order);
    itr_region_clear(&work.in_order);
    g_free(work.sorted);
    g_free(work.last_tag);
    g_free(work.stripe_rows);
    return status;
}
