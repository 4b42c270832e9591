/** The statistics reducer: each tracer's number of samples, its ranges of temperature and density,
 *  and when it was hottest. The density is that of electrons if the input has no other. */
#include "cpu.h"
#include "reducers/table.h"

#include <glib.h>
#include <math.h>

typedef struct {
    double peak_time;
    int64_t samples;
    float min_temperature, peak_temperature, min_density, max_density;
} state;

/* These number both the datasets and the tallies. */
enum { SAMPLES, MIN_TEMPERATURE, PEAK_TEMPERATURE, PEAK_TIME, MIN_DENSITY, MAX_DENSITY, FIGURES };

typedef struct {
    itr_history_field density;
    itr_dataset datasets[FIGURES];
} stats;

static itr_status create(const itr_reducer_setup *setup, void **self, itr_reducer_shape *shape,
                         itr_error *err G_GNUC_UNUSED)
{
    bool of_mass = setup->fields.history[ITR_DENSITY];
    const char *unit = of_mass ? "g/cm^3" : "cm^-3";
    stats *made = g_new(stats, 1);
    *made = (stats){
        of_mass ? ITR_DENSITY : ITR_ELECTRON_DENSITY,
        {
            {"stats/samples", ITR_INT64, 0, "", "Number of samples"},
            {"stats/min_temperature", ITR_FLOAT32, 0, "K", "Lowest gas temperature"},
            {"stats/peak_temperature", ITR_FLOAT32, 0, "K", "Highest gas temperature"},
            {"stats/peak_time", ITR_FLOAT64, 0, "s", "When the peak temperature was first reached"},
            {of_mass ? "stats/min_density" : "stats/min_electron_density", ITR_FLOAT32, 0, unit,
             "Lowest density"},
            {of_mass ? "stats/max_density" : "stats/max_electron_density", ITR_FLOAT32, 0, unit,
             "Highest density"},
        }};
    *self = made;
    *shape = (itr_reducer_shape){.state_bytes = sizeof(state),
                                 .datasets = made->datasets,
                                 .dataset_count = FIGURES,
                                 .tally_count = FIGURES,
                                 .composition = ITR_IGNORES_COMPOSITION};
    return ITR_OK;
}

enum { LANES = 256, STATES_PER_LINE = 64 / sizeof(state) };

/* The figures of some neighbouring tracers within one block, laid out for vector instructions. */
typedef struct {
    int samples[LANES], peak_snapshot[LANES];
    float min_temperature[LANES], peak_temperature[LANES], min_density[LANES], max_density[LANES];
} lanes;

/* Comparisons with NaN are false, so absent tracers change nothing. */
ITR_FOR_EACH_CPU static void note_snapshot(lanes *seen, size_t count, int snapshot,
                                           const float *temperature, const float *density)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        float t = temperature[i], coldest = seen->min_temperature[i],
              hottest = seen->peak_temperature[i];
        float d = density[i], thinnest = seen->min_density[i], densest = seen->max_density[i];
        seen->samples[i] += t > 0;
        seen->peak_snapshot[i] += (snapshot - seen->peak_snapshot[i]) & -(t > hottest);
        seen->peak_temperature[i] = MAX(t, hottest);
        seen->min_temperature[i] = MIN(t, coldest);
        seen->max_density[i] = MAX(d, densest);
        seen->min_density[i] = MIN(d, thinnest);
    }
}

static void take_block(const stats *self, const itr_block *block, size_t first, size_t count,
                       lanes *seen)
{
    for (size_t i = 0; i < LANES; i++) {
        seen->samples[i] = seen->peak_snapshot[i] = 0;
        seen->peak_temperature[i] = seen->max_density[i] = 0;
        seen->min_temperature[i] = seen->min_density[i] = INFINITY;
    }
    for (int snapshot = 0; snapshot < block->snapshots; snapshot++) {
        size_t at = (size_t)snapshot * block->stride + first;
        note_snapshot(seen, count, snapshot, block->history[ITR_TEMPERATURE] + at,
                      block->history[self->density] + at);
    }
}

static void reduce_lanes(const stats *self, const itr_block *block, size_t first, size_t count,
                         state *states)
{
    for (size_t i = 0; i < count; i += STATES_PER_LINE) /* they arrive while the block is taken */
        __builtin_prefetch(&states[i], 1);
    lanes seen;
    take_block(self, block, first, count, &seen);
    for (size_t i = 0; i < count; i++) {
        state *tracer = &states[i];
        if (tracer->samples == 0)
            tracer->min_temperature = tracer->min_density = INFINITY;
        /* Looked up, since a branch would often be mispredicted. */
        double times[] = {tracer->peak_time,
                          itr_block_time(block, seen.peak_snapshot[i], first + i)};
        tracer->peak_time = times[seen.peak_temperature[i] > tracer->peak_temperature];
        tracer->samples += seen.samples[i];
        tracer->peak_temperature = MAX(seen.peak_temperature[i], tracer->peak_temperature);
        tracer->min_temperature = MIN(seen.min_temperature[i], tracer->min_temperature);
        tracer->max_density = MAX(seen.max_density[i], tracer->max_density);
        tracer->min_density = MIN(seen.min_density[i], tracer->min_density);
    }
}

static itr_status reduce(void *self, int thread G_GNUC_UNUSED, const itr_block *block, void *states,
                         itr_error *err G_GNUC_UNUSED)
{
    for (size_t first = 0; first < block->tracers; first += LANES)
        reduce_lanes(self, block, first, MIN(LANES, block->tracers - first),
                     (state *)states + first);
    return ITR_OK;
}

static itr_status emit(void *self G_GNUC_UNUSED, int thread G_GNUC_UNUSED, const void *bytes,
                       void *const *row, itr_tally *tallies, itr_error *err G_GNUC_UNUSED)
{
    const state *tracer = bytes;
    *(int64_t *)row[SAMPLES] = tracer->samples;
    *(float *)row[MIN_TEMPERATURE] = tracer->min_temperature;
    *(float *)row[PEAK_TEMPERATURE] = tracer->peak_temperature;
    *(double *)row[PEAK_TIME] = tracer->peak_time;
    *(float *)row[MIN_DENSITY] = tracer->min_density;
    *(float *)row[MAX_DENSITY] = tracer->max_density;
    const double figure[FIGURES] = {(double)tracer->samples,  tracer->min_temperature,
                                    tracer->peak_temperature, tracer->peak_time,
                                    tracer->min_density,      tracer->max_density};
    for (int f = 0; tallies && f < FIGURES; f++)
        itr_tally_add(&tallies[f], figure[f]);
    return ITR_OK;
}

static void summarize(void *bytes, const itr_tally *tallies, itr_report *report)
{
    const stats *self = bytes;
    const double figure[FIGURES] = {[MIN_TEMPERATURE] = tallies[MIN_TEMPERATURE].least,
                                    [PEAK_TEMPERATURE] = tallies[PEAK_TEMPERATURE].most,
                                    [MIN_DENSITY] = tallies[MIN_DENSITY].least,
                                    [MAX_DENSITY] = tallies[MAX_DENSITY].most};
    itr_report_say(report, ITR_READ, "Temperatures span %.3g to %.3g K, and %s %.3g to %.3g %s.",
                   figure[MIN_TEMPERATURE], figure[PEAK_TEMPERATURE],
                   self->density == ITR_DENSITY ? "densities" : "electron densities",
                   figure[MIN_DENSITY], figure[MAX_DENSITY], self->datasets[MIN_DENSITY].units);
    if (tallies[SAMPLES].least < tallies[SAMPLES].most)
        itr_report_say(report, ITR_READ, "Tracers have %.0f to %.0f samples each.",
                       tallies[SAMPLES].least, tallies[SAMPLES].most);
    for (int f = 0; f < FIGURES; f++) {
        g_autofree char *key = g_strdelimit(g_strdup(self->datasets[f].name), "/", '.');
        if (f != SAMPLES && f != PEAK_TIME)
            itr_report_number(report, key, figure[f]);
    }
}

const itr_reducer itr_stats_reducer = {
    .name = "stats",
    .help = "sample counts, ranges of temperature and density, and the time of peak temperature",
    .create = create,
    .free = g_free,
    .reduce = reduce,
    .emit = emit,
    .summarize = summarize,
};
