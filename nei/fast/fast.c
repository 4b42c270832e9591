/* The fast method as a back end: choosing a kernel, and states to and from ion fractions. */
#include "nei/fast/fast.h"

#include "nei/fast/convert.h"

#include <stdlib.h>
#include <string.h>

/* Single precision cannot do better, and the error estimates are not trusted beyond the loosest. */
static const double TIGHTEST_TOLERANCE = 1e-5, LOOSEST_TOLERANCE = 5e-4;
static const double USUAL_TOLERANCE = 1e-4;
static const double ROUNDING = 1e-6; /* of the tolerance is kept for it */

static itr_status choose_kernel(const char *name, const itr_kernel **kernel, itr_error *err)
{
    const itr_kernel *usable[3];
    int count = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        usable[count++] = &itr_kernel_avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        usable[count++] = &itr_kernel_avx2;
#endif
    usable[count++] = &itr_kernel_portable;
    for (int k = 0; k < count; k++)
        if (strcmp(name, "auto") == 0 || strcmp(name, usable[k]->name) == 0) {
            *kernel = usable[k];
            return ITR_OK;
        }
    return itr_fail(err, "this processor lacks the %s instructions; its best are %s", name,
                    usable[0]->name);
}

bool itr_solver_has_instructions(const char *name)
{
    const itr_kernel *kernel;
    itr_error ignored;
    return choose_kernel(name, &kernel, &ignored) == ITR_OK;
}

static void mark_neutrals(itr_fast *fast)
{
    const itr_layout *layout = &fast->layout;
    memset(fast->neutral, 0, sizeof fast->neutral);
    ITR_FOR_ELEMENTS (z, fast->problem->elements) {
        int slot = layout->neutral_slot[z];
        fast->neutral[slot] = ITR_WHOLE;
        if (slot / layout->lanes == layout->rows)
            fast->neutral[slot + 1] = ITR_WHOLE; /* the middle ion is in both lanes */
    }
}

static void weigh_links(itr_fast *fast)
{
    memset(fast->coupling_steps, 0, sizeof fast->coupling_steps);
    ITR_FOR_ELEMENTS (z, fast->problem->elements)
        for (int q = 0; q < z; q++)
            fast->coupling_steps[fast->layout.slot[z][q]] =
                itr_ion_coupling(z, q + 1) - itr_ion_coupling(z, q);
}

itr_status itr_fast_lay_out(itr_fast *fast, int lanes, itr_error *err)
{
    const itr_problem *problem = fast->problem;
    itr_layout_pack(problem->elements, lanes, &fast->layout);
    mark_neutrals(fast);
    weigh_links(fast);
    if (problem->common_gas)
        itr_fast_donors(fast, problem->common_gas, fast->common_donors);
    fast->heated_offset = itr_heated_offset_in(&fast->layout);
    fast->state_bytes = fast->heated_offset + (problem->coulomb ? sizeof(itr_heated) : 0);
    return itr_table_build(problem->options->rates, problem->elements, &fast->layout,
                           fast->tolerance, &fast->table, err);
}

static itr_status create(const itr_problem *problem, void **self, size_t *state_bytes,
                         const char **name, itr_error *err)
{
    const itr_solver_options *options = problem->options;
    if (!(options->tolerance >= TIGHTEST_TOLERANCE))
        return itr_misuse(err,
                          "the fast solver cannot honour a tolerance of %g, below %g; use "
                          "--solver cvode",
                          options->tolerance, TIGHTEST_TOLERANCE);
    itr_fast *fast = *self = aligned_alloc(_Alignof(itr_fast), sizeof *fast);
    if (!fast)
        return itr_fail(err, "no memory for a solver");
    *fast = (itr_fast){.problem = problem,
                       .tolerance = fmin(options->tolerance, LOOSEST_TOLERANCE) - ROUNDING};
    if (problem->coulomb) /* its errors fall more slowly than the tolerance */
        fast->tolerance *= sqrt(fmin(options->tolerance / USUAL_TOLERANCE, 1));
    fast->per_tolerance = 1 / fast->tolerance;
    ITR_TRY(choose_kernel(options->instructions, &fast->kernel, err));
    *name = fast->kernel->name;
    ITR_TRY(itr_fast_lay_out(fast, fast->kernel->lanes, err));
    *state_bytes = fast->state_bytes;
    return ITR_OK;
}

static void destroy(void *self)
{
    itr_table_free(&((itr_fast *)self)->table);
    free(self);
}

static void start(const void *self, void *state, const itr_solved *ions)
{
    float temperature = ions->at.temperature;
    const itr_fast *fast = self;
    itr_tracer *tracer = state;
    float x = log10((double)temperature / ITR_X_ZERO_K);
    tracer->open = itr_open_line_at(x);
    tracer->pending.x[0] = x;
    tracer->lines_to_shock = ITR_NO_SHOCK;
    tracer->advice = (itr_advice){.exposure = INFINITY, .last_exposure = INFINITY, .size = 1};
    if (fast->problem->coulomb)
        *itr_fast_heated(fast, tracer) = (itr_heated){.peak_x = x, .coupling_power = 1};
    ITR_FOR_ELEMENTS (z, fast->problem->elements) {
        double above = 0;
        for (int q = z - 1; q >= 0; q--) {
            above += ions->fraction[z][q + 1];
            int32_t crossed = (int32_t)(above * ITR_WHOLE + 0.5);
            int at = fast->layout.stored[z][q];
            tracer->crossed[at] = itr_slot_is_reversed(at) ? -crossed : crossed;
        }
    }
}

static itr_status advance(void *self, int thread, const itr_tile *tile, itr_error *err)
{
    (void)thread, (void)err;
    const itr_fast *fast = self;
    fast->kernel->advance(fast, tile);
    return ITR_OK;
}

static itr_status read_state(void *self, const void *state, const itr_gas *gas, itr_solved *ions,
                             itr_error *err)
{
    (void)err;
    const itr_fast *fast = self;
    union {
        itr_tracer tracer;
        char room[sizeof(itr_tracer) + sizeof(int32_t) * ITR_MAX_SLOTS + sizeof(itr_heated)];
    } copy;
    memcpy(&copy, state, fast->state_bytes);
    fast->kernel->finish(fast, &copy.tracer, gas);
    ions->shock_age = copy.tracer.age;
    ions->age = copy.tracer.age_before_shock + copy.tracer.age;
    if (fast->problem->coulomb) {
        const itr_heated *heated = itr_fast_heated(fast, &copy.tracer);
        ions->electron_share = heated->energy / (1 + gas->all_nuclei);
        ions->peak_electron_temperature = ITR_X_ZERO_K * pow(10, heated->peak_x);
    }
    ITR_FOR_ELEMENTS (z, fast->problem->elements) {
        double at_or_above = 1;
        for (int q = 0; q < z; q++) {
            int at = fast->layout.stored[z][q];
            double above =
                (itr_slot_is_reversed(at) ? -1.0 : 1.0) / ITR_WHOLE * copy.tracer.crossed[at];
            ions->fraction[z][q] = at_or_above - above;
            at_or_above = above;
        }
        ions->fraction[z][z] = at_or_above;
    }
    return ITR_OK;
}

const itr_backend itr_fast_backend = {create, destroy, start, advance, read_state};
