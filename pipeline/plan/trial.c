/* What a sample costs the solver depends on the samples around it, so snapshots cannot be thinned.
 * The trial goes through windows of consecutive ones, and costs the gaps like the windows beside
 * them. A window lasts for its share of the time, so there are no gaps if the time suffices. */
#include "pipeline/plan/trial.h"

#include "core/columns.h"
#include "core/report.h"
#include "core/settings.h"
#include "pipeline/loop/steps.h"
#include "pipeline/plan/excerpt.h"
#include "reducers/table.h"

#include <math.h>

enum {
    PILOT_TRACERS = 32,
    USUAL_TRACERS = 2304, /* fewer make slices shorter and slower than a run's */
    MOST_TRACERS = 32768,
    FEWEST_SAMPLES = 1000000,
    SKIMMED_TRACERS = 65536, /* enough tiles to be a fair sample */
    ROW_TRACERS = 512,

    FEWEST_WINDOWS = 3,
    MOST_WINDOWS = 16,
    LEAD_IN = 2, /* snapshots before a window, in which tracers begin anew */
    SHORTEST_WINDOW = 6,
    GOOD_WINDOW = 64, /* shorter ones overstate the solver's work */

    DATASET_HEAD_BYTES = 700,
    PAGE_BYTES = 4096, /* on which larger datasets begin */
    FILE_BYTES = 400,  /* what a reader keeps of each */
};

/* Some snapshots, and what they cost for all their tracers. */
typedef struct {
    itr_work work;
    double owed_s; /* work that was put off */
    double snapshots, rows;
} stretch;

typedef struct {
    itr_settings *settings;
    itr_report *report;
    itr_team alone;
    itr_excerpt excerpt;
    itr_input *input;
    const itr_input_info *info;
    const itr_reducer **reducers;
    itr_reducer_setup setup;
    itr_tracer_setup *tracer_setup;
    itr_reducer_set *reducer_set;
    itr_triggers *triggers;
    itr_meter meter;
    itr_loop loop;

    double most_rows, block_length;
    double wanted; /* input.sample */
    int stride;    /* of the reader */
    double share;  /* of the reader's tracers that are tried */

    itr_cost clock;
    itr_work work;        /* since the last call of go_on began */
    size_t known_tracers; /* whose births have been set up */
    double budget_s, spent_s, resident_bytes, reader_bytes;
    double first_masses_s; /* of the first masses, for which each rank studies a sample too */
    double row_s;          /* what a row took at the end of the last window */
    double frames_tried, frame_rows_s; /* the sum over those frames of what a row took */
} bench;

static void bench_clear(bench *self)
{
    itr_loop_clear(&self->loop);
    itr_triggers_free(self->triggers);
    itr_reducer_set_free(self->reducer_set);
    itr_tracer_setup_free(self->tracer_setup);
    itr_input_close(self->input);
    g_free((void *)self->reducers);
    g_strfreev(self->excerpt.paths);
    itr_report_free(self->report);
    itr_settings_free(self->settings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(bench, bench_clear)

static itr_cost lap(bench *self)
{
    itr_cost cost = itr_cost_lap(&self->clock);
    self->spent_s += itr_cost_total(cost);
    return cost;
}

static void add_work(itr_work *sum, itr_work work, double times)
{
    itr_cost_add(&sum->reading, work.reading, times);
    sum->placing_s += times * work.placing_s;
    sum->reducing_s += times * work.reducing_s;
}

/* A sample may miss a small region. */
static itr_status let_regions_be_empty(itr_settings *settings, itr_error *err)
{
    for (int r = 0; r < itr_settings_members(settings, "region"); r++) {
        const char *name = itr_settings_member(settings, "region", r);
        ITR_TRY(itr_settings_set(settings,
                                 itr_settings_key(settings, "region", name, "may_start_empty"),
                                 "yes", NULL, err));
        ITR_TRY(itr_settings_set(settings, itr_settings_key(settings, "region", name, "mass"), "",
                                 NULL, err));
    }
    return ITR_OK;
}

static itr_status open_input(bench *self, const char *const *paths, itr_trial *trial,
                             itr_error *err)
{
    ITR_TRY(itr_input_open_with(self->excerpt.reader, paths, self->settings, self->alone,
                                self->report, &self->input, err));
    ITR_TRY(itr_mesh_trial(self->input, self->settings, &self->excerpt, &trial->tracing, err));
    const itr_input_info *info = self->info = itr_input_describe(self->input);
    ITR_TRY(itr_input_check_frames(self->input, "--every",
                                   itr_settings_integer(self->settings, "output.every"), err));
    for (int64_t s = info->first_snapshot; s < info->snapshots; s++)
        self->most_rows = fmax(self->most_rows, (double)info->rows[s]);
    trial->reads_in_parts = info->reads_in_parts;
    self->stride = itr_input_skim(self->input, (int)fmax(self->most_rows / SKIMMED_TRACERS, 1));
    return ITR_OK;
}

static itr_status create_reducers(bench *self, const itr_reducer *const *loaded, itr_error *err)
{
    ITR_TRY(let_regions_be_empty(self->settings, err));
    ITR_TRY(itr_reducers_choose(self->settings, loaded, &self->reducers, err));
    self->setup = (itr_reducer_setup){.settings = self->settings,
                                      .fields = self->info->fields,
                                      .threads = 1,
                                      .placement.ranks = 1};
    ITR_TRY(itr_tracer_setup_create(&self->setup, &self->info->geometry, self->alone,
                                    &self->tracer_setup, err));
    ITR_TRY(itr_reducer_set_create(self->reducers, &self->setup, NULL, &self->reducer_set, err));
    ITR_TRY(itr_tracer_setup_suit(self->tracer_setup, self->reducer_set, self->input, err));
    return itr_triggers_create(self->reducer_set, &self->triggers, err);
}

static void start_over(bench *self, double tracers)
{
    itr_loop_start_over(&self->loop);
    self->share =
        fmin(ceil(tracers * self->stride / self->most_rows * ITR_BUCKETS) / ITR_BUCKETS, 1);
    itr_scatter_sample(self->loop.scatter, self->share);
    itr_schedule_seek(&self->loop.schedule, self->info->first_snapshot);
    self->frames_tried = self->frame_rows_s = 0;
    self->known_tracers = 0;
}

static double tracers_met(const bench *self)
{
    return (double)itr_scatter_block(self->loop.scatter)->tracers;
}

/* A store gives birth fields only once, and that may have been in a gap. */
static void lend_births(const bench *self)
{
    const size_t known = self->known_tracers;
    const itr_block *block = itr_scatter_block(self->loop.scatter);
    itr_columns columns = itr_columns_of(&self->info->fields);
    for (const itr_column *each = columns.column; each < columns.column + columns.count; each++) {
        float *values = (float *)itr_column_get(each, block);
        if (each->kind != ITR_BIRTH_COLUMN || each->value_bytes != sizeof *values || known == 0)
            continue;
        for (size_t i = known; i < block->tracers; i++)
            values[i] = isnan(values[i]) ? values[0] : values[i];
    }
}

/* What it takes to make one row of a result now. */
static itr_status time_row(bench *self, double *row_s, itr_error *err)
{
    const itr_block *block = itr_scatter_block(self->loop.scatter);
    const itr_result_schema *schema = itr_reducer_set_schema(self->reducer_set);
    itr_tag_slot chosen[ROW_TRACERS];
    size_t count = 0;
    for (size_t slot = 0; slot < block->tracers; slot += 1 + block->tracers / ROW_TRACERS)
        if (!isnan(itr_block_last_temperatures(block)[slot]))
            chosen[count++] = (itr_tag_slot){block->tag[slot], (uint32_t)slot};
    g_autofree char *bytes = g_malloc_n(count, schema->record_bytes);
    const itr_row_request request = {
        block, chosen, {schema, count, bytes}, .datasets = schema->dataset_count};
    ITR_TRY(itr_reducer_set_emit(self->reducer_set, &request, err));
    *row_s = lap(self).cpu_s / fmax((double)count, 1);
    return ITR_OK;
}

/* Books each step of the loop, whose own meter counts the time of other programs too. */
static void after_step(void *observer, itr_loop_step step)
{
    bench *self = observer;
    const itr_block *block = itr_scatter_block(self->loop.scatter);
    const itr_cost cost = lap(self);
    const double resident = itr_resident_bytes();
    if (step == ITR_STEP_READ) {
        itr_cost_add(&self->work.reading, cost, 1);
        self->reader_bytes += resident - self->resident_bytes;
    } else if (step == ITR_STEP_PLACED) {
        self->work.placing_s += cost.cpu_s;
        lend_births(self);
    } else if (step == ITR_STEP_SET_UP && block->first_snapshot == self->info->first_snapshot) {
        self->first_masses_s = cost.cpu_s;
    } else {
        self->work.reducing_s += cost.cpu_s;
        self->known_tracers = block->tracers;
    }
    self->resident_bytes = resident;
    lap(self);
}

/* Blocks and rounds are as long as they would be on the run's ranks. */
static void begin_loop(bench *self, int ranks)
{
    const itr_loop_parts parts = {.team = self->alone,
                                  .settings = self->settings,
                                  .input = self->input,
                                  .tracer_setup = self->tracer_setup,
                                  .reducer_set = self->reducer_set,
                                  .triggers = self->triggers,
                                  .meter = &self->meter,
                                  .after_step = after_step,
                                  .observer = self};
    itr_loop_begin(&self->loop, &parts);
    self->loop.schedule.ranks = ranks;
    self->block_length =
        (double)itr_schedule_block_length(&self->loop.schedule, (int64_t)self->most_rows);
}

/* Go on to the halt or to an earlier frame or test, and cost those without writing anything. */
static itr_status advance(bench *self, itr_error *err)
{
    self->resident_bytes = itr_resident_bytes();
    lap(self);
    ITR_TRY(itr_loop_advance(&self->loop, err));
    int64_t last = self->loop.schedule.next - 1;
    unsigned actions;
    if (itr_schedule_tests_triggers(&self->loop.schedule, last))
        ITR_TRY(itr_triggers_test(self->triggers, itr_scatter_block(self->loop.scatter),
                                  self->alone, NULL, &actions, err));
    self->work.reducing_s += lap(self).cpu_s;
    if (!itr_schedule_writes_frame(&self->loop.schedule, last))
        return ITR_OK;
    double row_s = 0;
    ITR_TRY(time_row(self, &row_s, err));
    self->frame_rows_s += row_s;
    self->frames_tried++;
    return ITR_OK;
}

/* Go on for at least `least` snapshots, and until the clock reaches `deadline_s`. */
static itr_status go_on(bench *self, int least, double deadline_s, stretch *whole, itr_error *err)
{
    const int64_t first = self->loop.schedule.next;
    const double started_s = self->spent_s;
    const int64_t samples_before = itr_reducer_set_counts(self->reducer_set)->samples;
    double snapshots = 0;
    self->work = (itr_work){0};
    self->loop.rows_read = 0;
    for (double length = least; length >= 1 && self->loop.schedule.next < self->info->snapshots;) {
        self->loop.schedule.halt =
            self->loop.schedule.next - 1 + (int64_t)fmin(length, self->block_length);
        ITR_TRY(advance(self, err));
        snapshots = (double)(self->loop.schedule.next - first);
        double affordable = (deadline_s - self->spent_s) / (self->spent_s - started_s) * snapshots;
        length = fmax(least - snapshots, affordable);
    }
    double rows = itr_input_rows_in(self->info, first, self->loop.schedule.next - first);
    double samples = (double)(itr_reducer_set_counts(self->reducer_set)->samples - samples_before);
    double to_all = self->wanted * self->loop.rows_read / fmax(samples, 1);
    *whole = (stretch){.snapshots = snapshots, .rows = rows};
    self->work.placing_s *= to_all;
    self->work.reducing_s *= to_all;
    add_work(&whole->work, self->work, self->stride > 1 ? rows / fmax(self->loop.rows_read, 1) : 1);
    return ITR_OK;
}

/* A few tracers show how many the time allows, and how many windows. */
static itr_status choose_sample(bench *self, int *windows, itr_error *err)
{
    stretch pilot;
    start_over(self, PILOT_TRACERS);
    ITR_TRY(go_on(self, LEAD_IN, 0, &pilot, err));
    ITR_TRY(go_on(self, LEAD_IN, 0, &pilot, err));
    double sample_s = pilot.work.reducing_s / self->wanted / fmax(pilot.rows, 1);
    double snapshot_s = itr_cost_total(pilot.work.reading) / self->stride / LEAD_IN;
    double snapshots = (double)self->info->snapshots;
    double ample = CLAMP(FEWEST_SAMPLES / snapshots, USUAL_TRACERS, MOST_TRACERS);
    double affordable = self->budget_s / sample_s / fmin(snapshots, GOOD_WINDOW * MOST_WINDOWS);
    start_over(self, fmax(fmin(ample, affordable), PILOT_TRACERS));
    *windows =
        (int)CLAMP(self->budget_s / (snapshot_s * GOOD_WINDOW), FEWEST_WINDOWS, MOST_WINDOWS);
    return ITR_OK;
}

/* The solver puts work off until a row is asked for, so the cost of rows shows how much it owes. */
static itr_status try_window(bench *self, double deadline_s, stretch *window, itr_error *err)
{
    double row_s = self->row_s;
    ITR_TRY(go_on(self, SHORTEST_WINDOW, deadline_s, window, err));
    ITR_TRY(time_row(self, &self->row_s, err));
    window->owed_s = fmax(self->row_s - row_s, 0) * self->wanted * window->rows / window->snapshots;
    return ITR_OK;
}

/* Crossing a gap in one step would cost the solver more than many windows do. */
static itr_status begin_at(bench *self, int64_t snapshot, stretch *lead_in, itr_error *err)
{
    itr_reducer_set_reset(self->reducer_set);
    itr_schedule_seek(&self->loop.schedule, snapshot);
    ITR_TRY(go_on(self, LEAD_IN, 0, lead_in, err));
    return time_row(self, &self->row_s, err);
}

static itr_status try_windows(bench *self, int windows, itr_trial *trial, itr_error *err)
{
    const itr_input_info *info = self->info;
    const double end_s = self->spent_s + self->budget_s;
    stretch window, lead_in;
    ITR_TRY(begin_at(self, info->first_snapshot, &lead_in, err));
    add_work(&trial->work, lead_in.work, 1 / self->excerpt.more_snapshots); /* happens only once */
    trial->tried_snapshots = lead_in.snapshots;
    int gaps = 0;
    double rows_before = 0; /* half of those in the gap before the window */
    for (int left = windows; self->loop.schedule.next < info->snapshots && left > 0; left--) {
        ITR_TRY(try_window(self, self->spent_s + (end_s - self->spent_s) / left, &window, err));
        trial->tried_snapshots += window.snapshots;
        int64_t next = self->loop.schedule.next, remaining = info->snapshots - next;
        int64_t gap = left > 1 ? remaining / (left - 1) - (int64_t)window.snapshots : remaining;
        double rows_after = 0;
        if (left == 1) {
            rows_after = itr_input_rows_in(info, next, gap);
        } else if (gap > LEAD_IN) {
            rows_after = itr_input_rows_in(info, next, gap) / 2;
            ITR_TRY(begin_at(self, next + gap - LEAD_IN, &lead_in, err));
        }
        gaps += rows_after > 0;
        double repeats = (rows_before + rows_after) / fmax(window.rows, 1);
        add_work(&trial->work, window.work, 1 + repeats);
        trial->work.reducing_s += repeats * window.owed_s;
        rows_before = rows_after;
    }
    trial->rough = gaps > 0 && 2 * trial->tried_snapshots < (gaps + 1) * GOOD_WINDOW;
    return ITR_OK;
}

static void count_bytes(bench *self, itr_trial *trial)
{
    g_autoptr(GArray) arrays = itr_state_arrays(itr_loop_state_of(&self->loop));
    trial->kept_bytes = trial->parcel_bytes = sizeof(int64_t);
    for (guint a = 0; a < arrays->len; a++)
        trial->kept_bytes += (double)g_array_index(arrays, itr_tracer_array, a).bytes;
    itr_columns columns = itr_columns_of(&self->info->fields);
    for (int c = 0; c < columns.count; c++)
        trial->parcel_bytes += (double)columns.column[c].value_bytes;
    const itr_result_schema *schema = itr_reducer_set_schema(self->reducer_set);
    for (int d = 0; d < schema->dataset_count; d++) {
        double bytes = (double)itr_row_bytes(&schema->datasets[d]);
        trial->row_bytes += bytes;
        trial->head_bytes +=
            DATASET_HEAD_BYTES + (bytes * trial->tracers >= PAGE_BYTES ? PAGE_BYTES / 2 : 0);
    }
    trial->sample_bytes = (double)itr_sample_bytes(&self->info->fields);
}

/* From the excerpt to the input. */
static void count_whole(const bench *self, itr_trial *trial)
{
    const itr_input_info *info = self->info;
    const itr_excerpt *excerpt = &self->excerpt;
    int64_t snapshots = info->snapshots - info->first_snapshot, every = self->loop.schedule.every;
    double more_tracers = excerpt->more_tracers * self->wanted;
    /* Where tracers come and go, there are more than any snapshot has. */
    double surely_met = tracers_met(self) - 3 * sqrt(tracers_met(self) * (1 - self->share));
    trial->format = info->format;
    trial->tried_tracers = tracers_met(self);
    trial->tracers = ceil(fmax(self->most_rows, surely_met / self->share) * more_tracers);
    trial->snapshots = round((double)snapshots * excerpt->more_snapshots);
    trial->samples = itr_input_rows_in(info, info->first_snapshot, snapshots) *
                     excerpt->more_snapshots * more_tracers;
    trial->frames = every > 0 ? ceil(trial->snapshots / (double)every) : 0;
    trial->block_snapshots =
        fmin((double)itr_schedule_block_length(&self->loop.schedule, (int64_t)trial->tracers),
             every > 0 ? fmin((double)every, trial->snapshots) : trial->snapshots);

    itr_work work = trial->work;
    trial->work = (itr_work){0};
    add_work(&trial->work, work, excerpt->more_snapshots * excerpt->more_tracers);
    double frame_row_s =
        self->frames_tried > 0 ? self->frame_rows_s / self->frames_tried : self->row_s;
    trial->emitting_s = trial->tracers * (self->row_s + trial->frames * frame_row_s);
    trial->input_bytes =
        (trial->input_bytes + fmax(self->reader_bytes, 0) * self->stride) * excerpt->more_tracers;
    trial->rank_bytes += FILE_BYTES * trial->snapshots * (excerpt->more_snapshots > 1);
}

itr_status itr_trial_run(const itr_run_request *request, int ranks, double budget_s,
                         itr_trial *trial, itr_error *err)
{
    g_auto(bench) self = {.settings = itr_settings_copy(request->settings),
                          .report = itr_report_create(),
                          .alone = ITR_TEAM_OF_ONE,
                          .wanted = itr_settings_number(request->settings, "input.sample"),
                          .budget_s = budget_s,
                          .clock = itr_cost_now()};
    *trial = (itr_trial){.starting_s = self.clock.cpu_s};
    self.excerpt = itr_excerpt_of(request->inputs, self.alone);
    /* Some of a run's text files are numbered otherwise than all of them. */
    if (self.excerpt.more_tracers > 1 && itr_settings_is(self.settings, "input.file_tags", "auto"))
        ITR_TRY(itr_settings_set(self.settings, "input.file_tags", "order", NULL, err));
    trial->starting_s += lap(&self).cpu_s;

    double resident = itr_resident_bytes();
    ITR_TRY(open_input(&self, (const char *const *)self.excerpt.paths, trial, err));
    trial->work.reading = lap(&self);
    trial->input_bytes = itr_resident_bytes() - resident;
    if (trial->tracing.disk_bytes > 0) { /* which has counted those */
        trial->work.reading = (itr_cost){0};
        trial->input_bytes = 0;
    }
    ITR_TRY(create_reducers(&self, request->reducers, err));
    trial->starting_s += lap(&self).cpu_s;
    trial->rank_bytes = itr_resident_bytes() - trial->input_bytes;

    int windows = 0;
    begin_loop(&self, ranks);
    ITR_TRY(choose_sample(&self, &windows, err));
    ITR_TRY(try_windows(&self, windows, trial, err));
    if (tracers_met(&self) == 0)
        return itr_fail(err, "%s: the trial found no tracers", request->inputs[0]);
    count_whole(&self, trial);
    count_bytes(&self, trial);
    trial->starting_s += self.first_masses_s;
    trial->tried_s = self.spent_s;
    return ITR_OK;
}
