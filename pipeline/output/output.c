/* The file is cut into stripes of consecutive rows. In each round every rank collects one stripe
 * from all ranks, sorts it and writes it. The hash makes any rank's tags a fair sample of all, so
 * the rank with the most tracers can choose where stripes end from its own. One thread writes a
 * stripe while the others make the rows of the next round. */
#include "pipeline/output/output.h"

enum { STRIPE_BYTES = 7 << 19 }; /* with its ups and downs, it fits two huge pages */

typedef struct {
    const itr_output *output;
    itr_reducer_set *reducer_set;
    itr_exchange *exchange;
    itr_team team;
    const itr_result_schema *schema;
    itr_result_writer *writer;

    itr_tag_slot *sorted; /* this rank's tracers */
    size_t count, sent;
    int cutter;        /* the rank that chooses where stripes end */
    size_t per_stripe; /* of its tracers */
    int64_t rows, rows_done;
    int64_t *last_tag, *stripe_rows; /* [rank], in this round */
    itr_region emitted;              /* this rank's rows of the round */

    /* The stripe that has arrived, and is yet to be written. */
    int64_t first_row;
    itr_result_rows stripe;
    itr_region stripe_room, order, places;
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
    size_t stripe_rows = STRIPE_BYTES / work->schema->record_bytes;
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

static itr_result_rows rows_from(const job *work, int rank)
{
    size_t bytes;
    char *received = itr_exchange_received(work->exchange, rank, &bytes);
    return (itr_result_rows){work->schema, bytes / work->schema->record_bytes, received};
}

static inline void spread(char *to, const char *from, const uint32_t *place, size_t count,
                          size_t row_bytes)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + place[i] * row_bytes, from + i * row_bytes, row_bytes);
}

static void place_rows(const itr_result_rows *into, const itr_result_rows *part,
                       const uint32_t *place)
{
    for (int d = 0; d < part->schema->dataset_count; d++) {
        const size_t row_bytes = itr_row_bytes(&part->schema->datasets[d]);
        char *to = itr_result_row(into, d, 0);
        const char *from = itr_result_row(part, d, 0);
        if (row_bytes == sizeof(float)) /* the usual sizes; a constant one is much faster to copy */
            spread(to, from, place, part->count, sizeof(float));
        else if (row_bytes == sizeof(double))
            spread(to, from, place, part->count, sizeof(double));
        else
            spread(to, from, place, part->count, row_bytes);
    }
}

/* Make the stripe of what all ranks have sent. */
static void merge_stripe(job *work)
{
    const size_t rows = work->stripe.count;
    itr_tag_slot *order = itr_region_reserve(&work->order, rows * sizeof *order);
    uint32_t *places = itr_region_reserve(&work->places, rows * sizeof *places), arrived = 0;
    for (int rank = 0; rank < work->team.size; rank++) {
        const itr_result_rows part = rows_from(work, rank);
        for (size_t i = 0; i < part.count; i++, arrived++)
            order[arrived] = (itr_tag_slot){((const int64_t *)part.bytes)[i], arrived};
    }
    itr_sort_by_tag(order, rows);
    for (uint32_t row = 0; row < rows; row++)
        places[order[row].slot] = row;
    work->stripe.bytes = itr_region_reserve(&work->stripe_room, rows * work->schema->record_bytes);
    for (int rank = 0; rank < work->team.size; rank++) {
        const itr_result_rows part = rows_from(work, rank);
        if (part.count > 0)
            place_rows(&work->stripe, &part, places);
        places += part.count;
    }
}

static itr_status write_stripe(void *context, itr_error *err)
{
    job *work = context;
    if (work->stripe.count == 0)
        return ITR_OK;
    if (work->team.size > 1)
        merge_stripe(work);
    return itr_result_writer_put(work->writer, work->first_row, &work->stripe, err);
}

/* A lone rank's rows are a stripe as they are. */
static void keep_rows(job *work, const itr_result_rows *rows)
{
    const itr_region spare = work->stripe_room;
    work->stripe_room = work->emitted;
    work->emitted = spare;
    work->stripe.bytes = rows->bytes;
}

static void send_rows(job *work, const itr_result_rows *rows)
{
    const itr_result_schema *schema = work->schema;
    size_t first = 0;
    for (int rank = 0; rank < work->team.size; rank++) {
        const size_t count = (size_t)work->stripe_rows[rank];
        const itr_result_rows part = {
            schema, count, itr_exchange_append(work->exchange, rank, count * schema->record_bytes)};
        for (int d = 0; count > 0 && d < schema->dataset_count; d++)
            memcpy(itr_result_row(&part, d, 0), itr_result_row(rows, d, first),
                   count * itr_row_bytes(&schema->datasets[d]));
        first += count;
    }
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
    const itr_row_request request = {
        .block = work->output->block,
        .tracers = work->sorted + first,
        .rows = {work->schema, count,
                 itr_region_reserve(&work->emitted, count * work->schema->record_bytes)},
        .datasets = work->schema->dataset_count,
        .final = work->output->final,
        .meanwhile = write_stripe,
        .context = work};
    ITR_TRY(itr_reducer_set_emit(work->reducer_set, &request, err));
    itr_means_add(work->output->means, request.tracers, &request.rows);
    if (work->team.size > 1)
        send_rows(work, &request.rows);
    else
        keep_rows(work, &request.rows);
    return ITR_OK;
}

/* A failure to write the last stripe is this rank's alone until the closing spreads it. */
static itr_status write_rounds(job *work, itr_error *err)
{
    while (work->rows_done < work->rows) {
        cut_stripes(work);
        ITR_TRY(itr_exchange_start(work->exchange, emit_stripes(work, err), err));
        itr_team_reduce(work->team, work->stripe_rows, work->team.size, MPI_INT64_T, MPI_SUM);
        itr_exchange_finish(work->exchange);
        work->stripe.count = (size_t)work->stripe_rows[work->team.rank];
        for (int rank = 0; rank < work->team.size; work->rows_done += work->stripe_rows[rank++])
            if (rank == work->team.rank)
                work->first_row = work->rows_done;
    }
    return write_stripe(work, err);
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
                .schema = schema,
                .stripe.schema = schema,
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
    itr_region_clear(&work.stripe_room);
    itr_region_clear(&work.order);
    itr_region_clear(&work.places);
    g_free(work.sorted);
    g_free(work.last_tag);
    g_free(work.stripe_rows);
    return status;
}
