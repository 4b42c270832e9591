#include "mapper/tracing/tracing.h"

#include "core/files.h"
#include "core/settings.h"
#include "core/stop.h"
#include "core/text.h"
#include "core/threads.h"
#include "mapper/exchange.h"
#include "mapper/scatter.h"
#include "mapper/tracing/seeds.h"
#include "mapper/tracing/selection.h"
#include "mapper/tracing/step.h"
#include "mapper/tracing/trust.h"

#include <inttypes.h>
#include <iontrace/version.h>
#include <libdeflate.h>
#include <math.h>

enum { MOST_COPIES = 8192, TRACERS_PER_TURN = 4096 };

/* The tracers, and the two sets of copies of trust.h. */
enum { TRACERS, FINE_COPIES, COARSE_COPIES, GROUPS };

typedef struct {
    itr_rows rows; /* this rank's */
    int stride;    /* in dumps */
    int64_t dump;  /* that its points are at */
    itr_path_point *points;
} group;

struct itr_tracing {
    itr_input *input;
    itr_mesh_run *run;
    itr_condition *source;
    group groups[GROUPS];
    itr_flow **flows; /* [dump]; open while a group is there */
    itr_tracing_cost cost;
};

/* Any rank that holds hot gas has seeded more tracers than the others. */
static itr_status share_evenly(itr_tracing *self, GArray *seeds, itr_error *err)
{
    const itr_team team = self->input->team;
    int64_t first = seeds->len, total = seeds->len;
    itr_team_sum_before(team, &first, 1);
    itr_team_reduce(team, &total, 1, MPI_INT64_T, MPI_SUM);
    self->run->tracers = total;
    if (team.size == 1)
        return ITR_OK;
    g_autoptr(itr_exchange) exchange = itr_exchange_create(team);
    for (itr_team other = {.size = team.size}; other.rank < team.size; other.rank++) {
        const itr_rows theirs = itr_even_rows(other, total);
        const int64_t begin = MAX(theirs.first, first),
                      end = MIN(theirs.first + (int64_t)theirs.count, first + seeds->len);
        const size_t bytes = (size_t)MAX(end - begin, 0) * sizeof(itr_mesh_seed);
        void *room = bytes ? itr_exchange_try_append(exchange, other.rank, bytes) : NULL;
        if (room)
            memcpy(room, &g_array_index(seeds, itr_mesh_seed, begin - first), bytes);
    }
    ITR_TRY(itr_exchange_start(exchange, ITR_OK, err));
    itr_exchange_finish(exchange);
    g_array_set_size(seeds, 0);
    for (int rank = 0; rank < team.size; rank++) {
        size_t bytes;
        const char *received = itr_exchange_received(exchange, rank, &bytes);
        g_array_append_vals(seeds, received, (guint)(bytes / sizeof(itr_mesh_seed)));
    }
    return ITR_OK;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return itr_tag_hash((int64_t)(hash + libdeflate_crc32(0, text, strlen(text) + 1)));
}

static uint64_t fingerprint(const itr_tracing *self, const GArray *seeds)
{
    const itr_input *input = self->input;
    uint64_t sum = 0;
    for (guint i = 0; i < seeds->len; i++)
        sum += itr_tag_hash(
            (self->groups[TRACERS].rows.first + i) << 32 ^
            libdeflate_crc32(0, &g_array_index(seeds, itr_mesh_seed, i), sizeof(itr_mesh_seed)));
    for (guint dump = (guint)input->team.rank; dump < self->run->dumps->len;
         dump += (guint)input->team.size)
        sum += itr_tag_hash((int64_t)(dump + itr_file_stamp(self->run->dumps->pdata[dump])));
    itr_team_reduce(input->team, &sum, 1, MPI_UINT64_T, MPI_SUM);
    const itr_setting *setting;
    for (size_t i = 0; (setting = itr_settings_declared(input->settings, i)); i++)
        if (g_str_has_prefix(setting->key, "input.") || g_str_has_prefix(setting->key, "trace."))
            sum = hash_text(sum, itr_settings_text(input->settings, setting->key));
    return hash_text(sum, ITR_VERSION);
}

/* A prime, so that the copies do not line up with the rows of a block. */
static int64_t spacing_of_copies(int64_t tracers)
{
    return tracers > MOST_COPIES ? g_spaced_primes_closest((guint)(tracers / MOST_COPIES)) : 1;
}

int64_t itr_tracing_copies(int64_t tracers)
{
    return (tracers + spacing_of_copies(tracers) - 1) / spacing_of_copies(tracers);
}

/* Every so many tracers have copies, which stay on their rank. Returns the rows of the file. */
static int64_t form_groups(itr_tracing *self, const GArray *seeds)
{
    const int64_t tracers = self->run->tracers, last = self->input->info.snapshots - 1;
    const int64_t spacing = spacing_of_copies(tracers), copies = itr_tracing_copies(tracers);
    const itr_rows own = itr_even_rows(self->input->team, tracers);
    for (int g = 0; g < GROUPS; g++) {
        const int64_t every = g == TRACERS ? 1 : spacing, first = (own.first + every - 1) / every;
        const size_t count = (size_t)((own.first + (int64_t)own.count + every - 1) / every - first);
        self->groups[g] = (group){{first + (g == TRACERS ? 0 : tracers + (g - 1) * copies), count},
                                  g == COARSE_COPIES ? 2 : 1,
                                  last,
                                  g_new(itr_path_point, count + 1)};
        for (size_t i = 0; i < count; i++)
            self->groups[g].points[i] =
                g_array_index(seeds, itr_mesh_seed, (first + (int64_t)i) * every - own.first).point;
    }
    return tracers + 2 * copies;
}

/* Seeds of cells are in the order of the dump's arrays, so few reads serve many. */
static itr_status read_shares(const itr_mesh_dump *dump, const char *variable, const GArray *seeds,
                              float *shares, itr_error *err)
{
    g_autoptr(itr_mesh_array) array = NULL;
    ITR_TRY(itr_mesh_dump_open_variable(dump, variable, &array, err));
    const itr_mesh_seed *seed = (const itr_mesh_seed *)seeds->data;
    double values[ITR_MESH_READ_CELLS];
    for (guint begin = 0, end = 1; begin < seeds->len; begin = end++) {
        const int64_t first = seed[begin].cell;
        while (end < seeds->len && seed[end].cell >= seed[end - 1].cell &&
               seed[end].cell < first + ITR_MESH_READ_CELLS)
            end++;
        ITR_TRY(itr_mesh_array_read(array, (uint64_t)first,
                                    (size_t)(seed[end - 1].cell - first + 1), values, err));
        for (guint i = begin; i < end; i++) {
            const double density =
                dump->layout.names.conserved ? seed[i].point.gas.density / dump->rules->density : 1;
            if (!isfinite(shares[i] = (float)(values[seed[i].cell - first] / density)))
                return itr_fail(err, "%s: \"%s\" has a value that is NaN or infinite", dump->path,
                                variable);
        }
    }
    return ITR_OK;
}

static itr_status write_seeds(const itr_tracing *self, const GArray *seeds, itr_error *err)
{
    const int64_t last = self->input->info.snapshots - 1;
    const GArray *components = self->run->species.components;
    g_autofree double *mass = g_new(double, seeds->len + 1);
    g_autofree float *shares = g_malloc_n(seeds->len + 1, (components->len + 1) * sizeof(float));
    for (guint i = 0; i < seeds->len; i++)
        mass[i] = g_array_index(seeds, itr_mesh_seed, i).mass;
    for (size_t c = 0; c < components->len; c++)
        ITR_TRY(read_shares(self->flows[last]->dump,
                            g_array_index(components, itr_mesh_component, c).variable, seeds,
                            shares + c * seeds->len, err));
    for (const group *each = self->groups; each < self->groups + GROUPS; each++)
        ITR_TRY(itr_path_file_put_points(self->run->paths, last, each->rows, each->points, err));
    return itr_path_file_put_births(self->run->paths, self->groups[TRACERS].rows, mass, shares,
                                    seeds->len, err);
}

static itr_status take_up_saved(itr_tracing *self, itr_error *err)
{
    const int64_t saved = itr_path_file_saved(self->run->paths);
    for (group *each = self->groups; each < self->groups + GROUPS; each++) {
        while (each->dump > 0 && itr_dump_before(each->dump, each->stride) >= saved)
            each->dump = itr_dump_before(each->dump, each->stride);
        ITR_TRY(
            itr_path_file_get_points(self->run->paths, each->dump, each->rows, each->points, err));
    }
    return ITR_OK;
}

static itr_status open_flow(itr_tracing *self, int64_t dump, itr_error *err)
{
    const double started = itr_clock_s();
    if (!self->flows[dump])
        ITR_TRY(itr_flow_open(&self->run->rules, self->run->dumps->pdata[dump], &self->flows[dump],
                              err));
    self->cost.opening_s += itr_clock_s() - started;
    return ITR_OK;
}

static void close_flow(itr_tracing *self, int64_t dump)
{
    if (!self->flows[dump])
        return;
    self->cost.reading_s += (double)self->flows[dump]->reading_us / G_USEC_PER_SEC;
    self->cost.cells += (double)self->flows[dump]->cells_read;
    g_clear_pointer(&self->flows[dump], itr_flow_close);
}

itr_tracing_cost itr_tracing_cost_of(const itr_tracing *tracing)
{
    return tracing->cost;
}

itr_status itr_tracing_begin(itr_input *input, const char *path, itr_tracing **out, itr_error *err)
{
    itr_tracing *self = *out = g_new0(itr_tracing, 1);
    const itr_team team = input->team;
    const int64_t dumps = input->info.snapshots;
    *self = (itr_tracing){input, itr_mesh_run_of(input), .flows = g_new0(itr_flow *, dumps)};
    ITR_TRY(itr_selection_parse(input->settings, "trace.source", &self->source, err));
    ITR_TRY(itr_team_agree(team, open_flow(self, dumps - 1, err), err));
    g_autoptr(GArray) seeds = g_array_new(FALSE, FALSE, sizeof(itr_mesh_seed));
    const bool listed = *itr_settings_text(input->settings, "trace.positions");
    ITR_TRY(
        (listed ? itr_seed_positions : itr_seed_cells)(input, self->flows[dumps - 1], seeds, err));
    ITR_TRY(share_evenly(self, seeds, err));
    const int64_t rows = form_groups(self, seeds);
    const itr_path_file_shape shape = {fingerprint(self, seeds), dumps, rows,
                                       (int)self->run->species.components->len,
                                       &input->info.fields};
    ITR_TRY(itr_path_file_open(path, &shape, team, &self->run->paths, err));
    ITR_TRY(itr_team_agree(team, write_seeds(self, seeds, err), err));
    const int64_t saved = dumps - itr_path_file_saved(self->run->paths);
    itr_report_number(input->report, "trace.resumed_dumps", (double)saved);
    if (saved == 0)
        return ITR_OK;
    itr_report_say(input->report, ITR_READ,
                   "An earlier run had traced the paths through %" PRId64 " dump%s.", saved,
                   itr_plural(saved));
    return itr_team_agree(team, take_up_saved(self, err), err);
}

void itr_tracing_free(itr_tracing *tracing)
{
    if (!tracing)
        return;
    for (int64_t dump = 0; dump < tracing->input->info.snapshots; dump++)
        itr_flow_close(tracing->flows[dump]);
    for (int g = 0; g < GROUPS; g++)
        g_free(tracing->groups[g].points);
    itr_condition_free(tracing->source);
    g_free((void *)tracing->flows);
    g_free(tracing);
}

int64_t itr_tracing_reached(const itr_tracing *tracing)
{
    return tracing->groups[TRACERS].dump;
}

typedef struct {
    const itr_tracing *tracing;
    const group *group;
    int64_t to;
} move;

static itr_status move_some(const void *context, int thread G_GNUC_UNUSED, size_t first,
                            size_t count, itr_error *err)
{
    const move *job = context;
    const itr_tracing *self = job->tracing;
    const int64_t from = job->group->dump;
    itr_stepper stepper = {.duration = self->input->time[from] - self->input->time[job->to],
                           .reaches_first = job->to == 0,
                           .source = self->source};
    itr_probe_start(&stepper.earlier, self->flows[job->to]);
    itr_probe_start(&stepper.later, self->flows[from]);
    itr_path_point *points = job->group->points + first;
    float shock_share[TRACERS_PER_TURN];
    for (size_t i = 0; i < count; i++)
        shock_share[i] = itr_step_back(&stepper, &points[i]);
    const itr_rows rows = {job->group->rows.first + (int64_t)first, count};
    ITR_TRY(
        itr_path_file_put(self->run->paths, from, ITR_PATH_SHOCK_SHARE, rows, shock_share, err));
    return itr_path_file_put_points(self->run->paths, job->to, rows, points, err);
}

static itr_status move_groups(itr_tracing *self, int64_t to, itr_error *err)
{
    for (group *each = self->groups; each < self->groups + GROUPS; each++) {
        if (itr_dump_before(each->dump, each->stride) != to)
            continue;
        ITR_TRY(open_flow(self, each->dump, err));
        ITR_TRY(open_flow(self, to, err));
        ITR_TRY(itr_share_out(self->input->threads, move_some, &(move){self, each, to},
                              each->rows.count, TRACERS_PER_TURN, err));
        ITR_TRY(itr_flow_status(self->flows[each->dump], err));
        ITR_TRY(itr_flow_status(self->flows[to], err));
        each->dump = to;
    }
    for (int64_t dump = to; dump < MIN(to + 3, self->input->info.snapshots); dump++)
        if (to == 0 || (dump != to && dump != self->groups[COARSE_COPIES].dump))
            close_flow(self, dump);
    return ITR_OK;
}

itr_status itr_tracing_step(itr_tracing *tracing, itr_error *err)
{
    return itr_team_agree(tracing->input->team,
                          move_groups(tracing, itr_tracing_reached(tracing) - 1, err), err);
}

itr_status itr_tracing_save(itr_tracing *tracing, itr_error *err)
{
    return itr_path_file_save(tracing->run->paths, itr_tracing_reached(tracing), err);
}

/* The counts only grow, so they need no reading once all tracers are there. */
static itr_status count_tracers(const itr_tracing *self, itr_error *err)
{
    const itr_rows own = self->groups[TRACERS].rows;
    g_autofree float *temperature = g_new(float, own.count + 1);
    int64_t present = -1;
    for (int64_t dump = 0; dump < self->input->info.snapshots; dump++) {
        if (present < (int64_t)own.count) {
            ITR_TRY(itr_path_file_get(self->run->paths, dump, ITR_PATH_FIELD(gas.temperature), own,
                                      temperature, err));
            present = 0;
            for (size_t i = 0; i < own.count; i++)
                present += !isnan(temperature[i]);
        }
        self->input->rows[dump] = present;
    }
    return ITR_OK;
}

itr_status itr_tracing_end(itr_tracing *tracing, itr_error *err)
{
    itr_input *input = tracing->input;
    ITR_TRY(itr_team_agree(input->team, count_tracers(tracing, err), err));
    itr_team_reduce(input->team, input->rows, (int)input->info.snapshots, MPI_INT64_T, MPI_SUM);
    const int64_t late = tracing->run->tracers - input->rows[0];
    itr_report_number(input->report, "trace.late_tracers", (double)late);
    if (late > 0)
        itr_report_say(input->report, ITR_READ,
                       "The gas of %" PRId64
                       " tracer%s came through a boundary or from a source after the first "
                       "dump, and starts there.",
                       late, itr_plural(late));
    return itr_trust_report(input, tracing->groups[FINE_COPIES].rows,
                            tracing->groups[COARSE_COPIES].rows, err);
}
