#include "mapper/arrivals.h"

#include "mapper/parcel.h"

/* Less than this is not worth waking a thread for. */
enum { BYTES_PER_THREAD = 1 << 19 };

typedef struct {
    const itr_parcel *parcel;
    size_t start; /* in the list of slots */
    bool known;   /* all its tracers have slots */
} arrival;

typedef struct {
    itr_region chosen, slots, parcel; /* the thread's part of a parcel */
    bool clashed;
    itr_clash clash;
} worker;

struct itr_arrivals {
    itr_tag_index *tag_index;
    itr_assembly *assembly;
    int threads;
    itr_sharer *share_out;
    worker *workers; /* [thread] */

    GArray *all;      /* of arrival */
    itr_region slots; /* uint32_t, parcel after parcel */
    size_t bytes;
    bool has_new;
};

itr_arrivals *itr_arrivals_create(itr_tag_index *tag_index, itr_assembly *assembly)
{
    itr_arrivals *self = g_new(itr_arrivals, 1);
    *self = (itr_arrivals){tag_index, assembly, .threads = 1, .workers = g_new0(worker, 1),
                           .all = g_array_new(FALSE, FALSE, sizeof(arrival))};
    return self;
}

void itr_arrivals_free(itr_arrivals *arrivals)
{
    for (int thread = 0; thread < arrivals->threads; thread++) {
        itr_region_clear(&arrivals->workers[thread].chosen);
        itr_region_clear(&arrivals->workers[thread].slots);
        itr_region_clear(&arrivals->workers[thread].parcel);
    }
    g_free(arrivals->workers);
    g_array_unref(arrivals->all);
    itr_region_clear(&arrivals->slots);
    g_free(arrivals);
}

void itr_arrivals_use_threads(itr_arrivals *arrivals, int threads, itr_sharer *share_out)
{
    arrivals->threads = threads;
    arrivals->share_out = share_out;
    g_free(arrivals->workers);
    arrivals->workers = g_new0(worker, threads);
}

static int threads_worth_waking(const itr_arrivals *self)
{
    return (int)CLAMP(self->bytes / BYTES_PER_THREAD, 1, (size_t)self->threads);
}

static void share(const itr_arrivals *self, itr_task *task, size_t total)
{
    const size_t parts = (size_t)threads_worth_waking(self);
    if (parts > 1)
        self->share_out(self->threads, task, self, total, (total + parts - 1) / parts, NULL);
    else
        task(self, 0, 0, total, NULL);
}

static uint32_t *slots_of(const itr_arrivals *self, const arrival *each)
{
    return (uint32_t *)self->slots.bytes + each->start;
}

static itr_status look_up(const void *job, int thread G_GNUC_UNUSED, size_t first, size_t count,
                          itr_error *err G_GNUC_UNUSED)
{
    const itr_arrivals *self = job;
    for (size_t i = first; i < first + count; i++) {
        arrival *each = &g_array_index(self->all, arrival, i);
        if (!each->known)
            each->known = itr_tag_index_look_up(self->tag_index, each->parcel->tag,
                                                each->parcel->tracers, slots_of(self, each));
    }
    return ITR_OK;
}

bool itr_arrivals_take(itr_arrivals *arrivals, const itr_exchange *exchange)
{
    g_array_set_size(arrivals->all, 0);
    arrivals->bytes = 0;
    size_t tracers = 0;
    for (int rank = 0; rank < itr_exchange_team(exchange).size; rank++) {
        size_t bytes;
        const char *received = itr_exchange_received(exchange, rank, &bytes);
        for (size_t at = 0; at < bytes;) {
            const itr_parcel *parcel = (const itr_parcel *)(received + at);
            g_array_append_vals(arrivals->all, &(arrival){parcel, tracers, false}, 1);
            tracers += parcel->tracers;
            at += parcel->bytes;
        }
        arrivals->bytes += bytes;
    }
    if (!itr_region_try_reserve(&arrivals->slots, tracers * sizeof(uint32_t))) {
        arrivals->tag_index->overrun = true;
        return false;
    }
    share(arrivals, look_up, arrivals->all->len);
    arrivals->has_new = false;
    for (guint i = 0; i < arrivals->all->len; i++)
        arrivals->has_new |= !g_array_index(arrivals->all, arrival, i).known;
    return !arrivals->has_new;
}

void itr_arrivals_apply(itr_arrivals *arrivals)
{
    for (guint i = 0; i < arrivals->all->len && !arrivals->tag_index->overrun; i++) {
        const arrival *each = &g_array_index(arrivals->all, arrival, i);
        if (!each->known)
            itr_tag_index_apply(arrivals->tag_index, each->parcel->tag, each->parcel->tracers,
                                slots_of(arrivals, each));
    }
}

/* Keep a piece's tracers that have one of `count` slots from `first` on, and give their slots. */
static const uint32_t *narrow(worker *room, const itr_columns *columns, itr_block *piece,
                              const uint32_t *slot, size_t first, size_t count)
{
    uint32_t *chosen = itr_region_reserve(&room->chosen, piece->tracers * sizeof *chosen);
    size_t kept = 0;
    for (size_t i = 0; i < piece->tracers; i++) {
        chosen[kept] = (uint32_t)i;
        kept += slot[i] - first < count;
    }
    if (kept == 0 || chosen[kept - 1] - chosen[0] == kept - 1) {
        *piece = itr_block_slice(piece, columns, chosen[0], kept);
        return slot + chosen[0];
    }
    uint32_t *slots = itr_region_reserve(&room->slots, kept * sizeof *slots);
    for (size_t i = 0; i < kept; i++)
        slots[i] = slot[chosen[i]];
    itr_parcel *parcel = itr_region_reserve(&room->parcel, itr_parcel_bytes(piece, columns, kept));
    itr_parcel_pack(parcel, piece, columns, chosen, kept);
    *piece = itr_parcel_open(parcel, columns);
    return slots;
}

static void fill(const itr_arrivals *self, worker *me, size_t first_slot, size_t slots,
                 itr_column_share share)
{
    const itr_columns *columns = &self->assembly->columns;
    for (guint i = 0; i < self->all->len && !me->clashed; i++) {
        const arrival *each = &g_array_index(self->all, arrival, i);
        itr_block piece = itr_parcel_open(each->parcel, columns);
        const uint32_t *slot = slots_of(self, each);
        if (slots < self->tag_index->count)
            slot = narrow(me, columns, &piece, slot, first_slot, slots);
        me->clashed = piece.tracers > 0 &&
                      !itr_assembly_place(self->assembly, &piece, slot, share, &me->clash);
    }
}

static itr_status fill_slots(const void *job, int thread, size_t first, size_t count,
                             itr_error *err G_GNUC_UNUSED)
{
    const itr_arrivals *self = job;
    fill(self, &self->workers[thread], first, count, (itr_column_share){0, 1});
    return ITR_OK;
}

static itr_status fill_columns(const void *job, int thread, size_t first,
                               size_t count G_GNUC_UNUSED, itr_error *err G_GNUC_UNUSED)
{
    const itr_arrivals *self = job;
    fill(self, &self->workers[thread], 0, self->tag_index->count,
         (itr_column_share){(int)first, threads_worth_waking(self)});
    return ITR_OK;
}

/* Those at the head of the list, which every parcel has. */
static int count_histories(const itr_columns *columns)
{
    int count = 0;
    while (count < columns->count && columns->column[count].kind == ITR_HISTORY_COLUMN)
        count++;
    return count;
}

bool itr_arrivals_place(itr_arrivals *arrivals, itr_clash *clash)
{
    if (arrivals->has_new)
        share(arrivals, look_up, arrivals->all->len);
    /* Picking a thread's tracers out of a shuffled parcel costs as much as placing them. */
    const int threads = threads_worth_waking(arrivals);
    if (threads <= count_histories(&arrivals->assembly->columns))
        share(arrivals, fill_columns, (size_t)threads);
    else
        share(arrivals, fill_slots, arrivals->tag_index->count);
    bool clashed = false;
    for (worker *each = arrivals->workers; each < arrivals->workers + arrivals->threads; each++) {
        if (each->clashed && (!clashed || each->clash.snapshot < clash->snapshot))
            *clash = each->clash;
        clashed |= each->clashed;
        each->clashed = false;
    }
    return !clashed;
}
