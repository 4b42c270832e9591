/* An element's ions in each emitter, read from the result a few rows at a time. */
#include "analysis/emission/plasma.h"

#include "core/threads.h"
#include "cpu.h"
#include "io/rates_file.h"

#include <omp.h>
#include <string.h>

enum { CHUNK_ROWS = 1 << 14, EMITTERS_PER_TURN = 2 * CHUNK_ROWS };

/* Heavy ions in the set-up of an explosion can be hotter than this. Their lines are given its
 * width, which is already over a tenth of their energy. */
#define HOTTEST_K 1e13

/* Rarer ions are far below any solver's tolerance, and are left out to save their time. */
#define LEAST_FRACTION 1e-12F

/* Some rows of a dataset, which may be absent. */
typedef struct {
    const itr_result_dataset *dataset;
    void *values;
} chunk;

typedef struct {
    const itr_plasma *gas;
    int z;
    size_t first_row;
    chunk ions, mass_fraction, heat;
    bool doubtful;          /* whether some row of the chunk holds no fractions */
    const itr_rates *rates; /* for the equilibrium of an element without ions */
    itr_ion_visitor visit;
    void *context;
} reader;

static void reader_clear(reader *self)
{
    g_free(self->ions.values);
    g_free(self->mass_fraction.values);
    g_free(self->heat.values);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reader, reader_clear)

/* Older results have only the gas's temperature. */
static itr_status find_heat(const itr_result *result, int z, const itr_result_dataset **dataset,
                            itr_error *err)
{
    *dataset = itr_result_find_element(result, "ion_temperatures", z);
    *dataset = *dataset ? *dataset : itr_result_find(result, "ion_temperature");
    *dataset = *dataset ? *dataset : itr_result_find(result, "temperature");
    return *dataset ? ITR_OK
                    : itr_fail(err, "%s: has no temperature, which the widths of lines need",
                               result->path);
}

static itr_status read_chunk(const reader *self, chunk *into, int columns, size_t rows,
                             itr_error *err)
{
    const itr_result *result = self->gas->result;
    if (!into->dataset)
        return ITR_OK;
    if (MAX(into->dataset->columns, 1) != columns || into->dataset->type == ITR_INT64)
        return itr_fail(err, "%s: %s needs %d real numbers a row", result->path,
                        into->dataset->name, columns);
    if (!into->values) /* no later chunk is longer */
        into->values = g_new(double, rows *columns);
    itr_status status;
#pragma omp critical(hdf5)
    status = itr_result_read_rows(result, into->dataset, self->first_row, rows, into->values, err);
    return status;
}

static double value_of(chunk from, size_t i)
{
    return from.dataset->type == ITR_FLOAT32 ? ((float *)from.values)[i]
                                             : ((double *)from.values)[i];
}

/* Leave the fractions as floats, or as NaN where they are no fractions. */
ITR_FOR_EACH_CPU static bool clean_fractions(chunk ions, size_t count)
{
    float *fractions = ions.values;
    for (size_t i = 0; i < count && ions.dataset->type != ITR_FLOAT32; i++) {
        float narrowed = (float)value_of(ions, i);
        memcpy(fractions + i, &narrowed, sizeof narrowed);
    }
    int bad = 0;
#pragma omp simd reduction(| : bad)
    for (size_t i = 0; i < count; i++) {
        bool sound = fabsf(fractions[i]) < 2;
        fractions[i] = !sound ? NAN : fractions[i] > LEAST_FRACTION ? fractions[i] : 0;
        bad |= !sound;
    }
    return bad;
}

static void equilibrium_of(const reader *self, const itr_emitter *emitter, float *fractions)
{
    double amount = 0, kt = 0, exact[ITR_MAX_Z + 1];
    for (int n = 0; n < ITR_SHARES; n++) {
        amount += emitter->share[n];
        kt += emitter->share[n] * self->gas->kt[emitter->node + n];
    }
    itr_rates_equilibrium(self->rates, self->z, log10(kt / amount / ITR_KEV_PER_K), exact);
    for (int q = 0; q <= self->z; q++)
        fractions[q] = (float)exact[q];
}

static itr_status visit_emitter(const reader *self, size_t e, double atoms_per_gram, itr_error *err)
{
    const itr_emitter *emitter = &self->gas->emitters[e];
    size_t row = emitter->row - self->first_row;
    int count = self->z + 1;
    double share = self->mass_fraction.dataset ? value_of(self->mass_fraction, row)
                                               : self->gas->common[self->z];
    if (!(share > 0))
        return ITR_OK;
    float settled[ITR_MAX_Z + 1];
    itr_ions ions = {share * atoms_per_gram, settled,
                     self->heat.dataset ? value_of(self->heat, row) : 0};
    if (self->ions.dataset)
        ions.fraction = (const float *)self->ions.values + row * count;
    else
        equilibrium_of(self, emitter, settled);
    for (int q = 0; q < count && self->doubtful; q++)
        if (isnan(ions.fraction[q]))
            return itr_fail(err, "%s: row %zu of %s holds no fractions", self->gas->result->path,
                            emitter->row, self->ions.dataset->name);
    if (self->heat.dataset && !(ions.t_k >= 0 && isfinite(ions.t_k)))
        return itr_fail(err, "%s: row %zu has an impossible %s of %g K", self->gas->result->path,
                        emitter->row, self->heat.dataset->name, ions.t_k);
    ions.t_k = MIN(ions.t_k, HOTTEST_K);
    self->visit(self->context, e, &ions);
    return ITR_OK;
}

/* The job is a reader that has read nothing yet. */
static itr_status visit_some(const void *job, G_GNUC_UNUSED int thread, size_t first, size_t count,
                             itr_error *err)
{
    g_auto(reader) self = *(const reader *)job;
    const itr_emitter *emitters = self.gas->emitters;
    double atoms_per_gram = 1 / itr_element_mass_g(self.z);
    for (size_t e = first, end = first + count; e < end;) {
        self.first_row = emitters[e].row;
        size_t rows = MIN(CHUNK_ROWS, emitters[end - 1].row + 1 - self.first_row);
        ITR_TRY(read_chunk(&self, &self.ions, self.z + 1, rows, err));
        ITR_TRY(read_chunk(&self, &self.mass_fraction, 1, rows, err));
        ITR_TRY(read_chunk(&self, &self.heat, 1, rows, err));
        self.doubtful = self.ions.dataset && clean_fractions(self.ions, rows * (self.z + 1));
        for (; e < end && emitters[e].row < self.first_row + rows; e++)
            ITR_TRY(visit_emitter(&self, e, atoms_per_gram, err));
    }
    return ITR_OK;
}

itr_status itr_plasma_visit(const itr_plasma *gas, int z, int manner, itr_ion_visitor visit,
                            void *context, itr_error *err)
{
    const itr_result *result = gas->result;
    reader job = {
        gas,
        z,
        .ions = {.dataset = itr_result_find_element(result, "ions", z)},
        .mass_fraction = {.dataset = itr_result_find_element(result, "mass_fractions", z)},
        .visit = visit,
        .context = context};
    g_autoptr(itr_rates) rates = NULL;
    if (!job.ions.dataset)
        ITR_TRY(itr_rates_builtin(&rates, err));
    job.rates = rates;
    if (manner & ITR_VISIT_HEAT)
        ITR_TRY(find_heat(result, z, &job.heat.dataset, err));
    return itr_share_out(omp_get_max_threads(), visit_some, &job, gas->count,
                         manner & ITR_VISIT_SHARED ? EMITTERS_PER_TURN : gas->count, err);
}
