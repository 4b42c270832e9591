/* The layouts here are those of release 0.1.0, and never change. A state is read into the terms of
 * backend.h, and what it had yet to solve is handed to today's back end as intervals. */
#include "nei/first_release.h"

#include "nei/solver_private.h"

enum { LINES = 40, WHOLE = 1 << 30 };

static const double X_ZERO = 1e4; /* K; x is log10 of the temperature over this */

/* That release did not know how much of a shocked tracer's temperature was there before. */
static const float USUAL_REST = 2.5e4f; /* K: 1e4 K, compressed fourfold */

typedef struct {
    double time, shock_time;
    float temperature, density, peak_temperature, exposure_in_jumps;
    float lowest_temperature, density_then;
    uint32_t samples_outside;
    bool started, started_hot;
} old_head;

typedef struct {
    float electrons_per_gram, nuclei[ITR_MAX_Z + 1], fixed_degree, fixed_coupling, all_nuclei;
} old_gas;

typedef struct {
    double entropy, threshold, growth;
    float first_temperature, temperature, density;
} old_watch;

typedef struct {
    double log_t, age, shock_age, intervals, entropy, ratio, peak_temperature;
    double fraction[];
} old_cvode;

typedef struct {
    float first_x, last_x, open_exposure, open_slopes[2], open_excess;
    int32_t lines;
    float x[LINES + 2], exposure[LINES + 1], advice[7];
    double age;
    float age_before_shock;
    int32_t lines_to_shock;
    int32_t crossed[];
} old_fast;

typedef struct {
    double energy;
    float ratio, peak_x, advice[2];
    float entropy[LINES + 1], heat[LINES + 1], lag_before[LINES + 1], lag_after[LINES + 1];
    float lag_intercept[LINES + 1];
    float open_entropy, open_heat, open_lag_before, open_lag_after, open_lag_intercept;
    float anchor, padding[10];
} old_heated;

/* Elements, heaviest first, went into the first chain with room. A chain ran down one lane and back
 * up the next. Returns the lanes used, or 0 if they do not fit. */
static int pack_chains(itr_element_set elements, int lanes, int rows, itr_first_release *plan)
{
    int ions[8] = {0}, used = 0;
    for (int z = ITR_MAX_Z; z >= 1; z--) {
        if (!(elements & ITR_ELEMENT(z)))
            continue;
        int chain = 0;
        while (ions[chain] + z > 2 * rows)
            if (++chain == lanes / 2)
                return 0;
        for (int q = 0, link = ions[chain]; q < z; q++, link++)
            plan->link[z][q] =
                (int16_t)(link < rows ? link * lanes + 2 * chain
                                      : (2 * rows - 1 - link) * lanes + 2 * chain + 1);
        ions[chain] += z + 1;
        used = 2 * chain + 2 > used ? 2 * chain + 2 : used;
    }
    return used;
}

static size_t plan_fast(itr_element_set elements, int lanes, itr_first_release *plan)
{
    int rows = 1, used;
    while (!(used = pack_chains(elements, lanes, rows, plan)))
        rows++;
    ITR_FOR_ELEMENTS (z, elements)
        for (int q = 0; q < z; q++)
            plan->link[z][q] =
                (int16_t)(plan->link[z][q] / lanes * used + plan->link[z][q] % lanes);
    return sizeof(old_fast) + sizeof(int32_t) * ((rows - 1) * used + lanes);
}

static size_t in_words(size_t bytes)
{
    return (bytes + 7) / 8 * 8;
}

bool itr_first_release_plan(const itr_solver *solver, const char *backend, itr_first_release *plan)
{
    const itr_problem *problem = &solver->problem;
    int lanes = !strcmp(backend, "portable") ? 4
                : !strcmp(backend, "avx2")   ? 8
                : !strcmp(backend, "avx512") ? 16
                                             : 0;
    *plan = (itr_first_release){.cvode = !strcmp(backend, "cvode"),
                                .own_gas = !problem->common_gas &&
                                           (problem->coulomb || solver->density == ITR_DENSITY)};
    if (!lanes && !plan->cvode)
        return false;
    plan->watch_offset = in_words(sizeof(old_head) + (plan->own_gas ? sizeof(old_gas) : 0));
    plan->method_offset = plan->watch_offset + (problem->coulomb ? sizeof(old_watch) : 0);
    size_t end = plan->method_offset;
    if (plan->cvode) {
        end += sizeof(old_cvode);
        ITR_FOR_ELEMENTS (z, problem->elements)
            end += (z + 1) * sizeof(double);
    } else {
        plan->heated_offset = end += plan_fast(problem->elements, lanes, plan);
        end += problem->coulomb ? sizeof(old_heated) : 0;
    }
    plan->bytes = in_words(end);
    return true;
}

/* What the old state says beside an itr_solved. */
typedef struct {
    double electron_ratio;
    int count, first_shock; /* the interval that ends at it, or -1 */
    itr_interval pending[LINES + 1];
    float heat[LINES + 1];
} unsolved;

static itr_point point_of(const itr_solver *solver, double temperature, double entropy)
{
    return (itr_point){within((float)temperature, solver->coldest, solver->hottest),
                       solver->problem.coulomb ? (float)(1.5 * (log(temperature) - entropy)) : 0,
                       0};
}

static void read_cvode(const itr_solver *solver, const old_cvode *old, itr_solved *solved,
                       unsolved *rest)
{
    solved->at = point_of(solver, pow(10, old->log_t), old->entropy);
    solved->age = old->age;
    solved->shock_age = old->shock_age;
    solved->peak_electron_temperature = old->peak_temperature;
    rest->electron_ratio = old->ratio;
    const double *fraction = old->fraction;
    ITR_FOR_ELEMENTS (z, solver->problem.elements) {
        memcpy(solved->fraction[z], fraction, (z + 1) * sizeof *fraction);
        fraction += z + 1;
    }
}

static void read_fast(const itr_solver *solver, const itr_first_release *plan, const char *bytes,
                      itr_solved *solved, unsolved *rest)
{
    const old_fast *old = (const old_fast *)(bytes + plan->method_offset);
    static const old_heated unheated = {.ratio = 1};
    const old_heated *heated =
        solver->problem.coulomb ? (const old_heated *)(bytes + plan->heated_offset) : &unheated;
    solved->at = point_of(solver, X_ZERO * pow(10, old->x[0]), heated->entropy[0]);
    solved->age = old->age_before_shock + old->age;
    solved->shock_age = old->age;
    solved->peak_electron_temperature = X_ZERO * pow(10, heated->peak_x);
    rest->electron_ratio = heated->energy > 0 ? heated->ratio : 1;
    ITR_FOR_ELEMENTS (z, solver->problem.elements) {
        double at_or_above = 1;
        for (int q = 0; q <= z; q++) {
            int link = q < z ? plan->link[z][q] : 0;
            double above = q < z ? (link % 2 ? -1. : 1.) * old->crossed[link] / WHOLE : 0;
            solved->fraction[z][q] = at_or_above - above;
            at_or_above = above;
        }
    }
    rest->count = old->lines + 1;
    for (int k = 0; k < rest->count; k++) {
        bool open = k == old->lines;
        rest->heat[k] = open ? heated->open_heat : heated->heat[k];
        rest->pending[k] =
            (itr_interval){point_of(solver, X_ZERO * pow(10, open ? old->last_x : old->x[k + 1]),
                                    open ? heated->open_entropy : heated->entropy[k + 1]),
                           open ? old->open_exposure : old->exposure[k],
                           larger(open ? heated->open_lag_after : heated->lag_after[k], 1), false};
    }
    if (old->lines_to_shock > 0 && old->lines_to_shock <= rest->count)
        rest->first_shock = old->lines_to_shock - 1;
}

/* Until itr_tracer_complete has seen a block, an unknown composition is taken for one element. */
static void read_gas(const itr_solver *solver, const itr_first_release *plan, const old_head *old,
                     itr_tracer_head *head)
{
    itr_element_set present = solver->options.fields.mass_fractions;
    itr_gas gas = itr_gas_of((const double[ITR_MAX_Z + 1]){[1] = 1}, 0);
    if (plan->own_gas) {
        const old_gas *own = (const old_gas *)(old + 1);
        gas.electrons_per_gram = own->electrons_per_gram;
        gas.fixed_coupling = own->fixed_coupling;
        gas.all_nuclei = own->all_nuclei;
        memcpy(gas.abundance, own->nuclei, sizeof gas.abundance);
    }
    if (!solver->problem.self_consistent)
        gas.abundance[itr_element_after(present, 0)] = gas.all_nuclei;
    itr_gas_pack(&gas, present, head->packed_gas);
}

static void read_head(const itr_solver *solver, const itr_first_release *plan, const old_head *old,
                      itr_tracer_head *head)
{
    *head = (itr_tracer_head){.time = old->time,
                              .shock_time = old->shock_time,
                              .temperature = old->temperature,
                              .density = old->density,
                              .gas_temperature = old->temperature,
                              .gas_density = old->density,
                              .peak_temperature = old->peak_temperature,
                              .exposure_in_jumps = old->exposure_in_jumps,
                              .samples_outside = old->samples_outside,
                              .started = true,
                              .started_hot = old->started_hot,
                              .incomplete = true};
    if (!solver->problem.common_gas)
        read_gas(solver, plan, old, head);
    float warming = old->temperature / old->lowest_temperature;
    if (warming > 1 && old->density > 0 && old->density_then > 0)
        head->shock.heat =
            larger(logf(warming) - 2.f / 3 * logf(old->density / old->density_then), 0);
    if (solver->problem.coulomb) {
        const old_watch *watch = (const old_watch *)((const char *)old + plan->watch_offset);
        head->watch.excess = (float)(watch->entropy - watch->threshold);
        head->watch.growth = (float)watch->growth;
        head->shock.ahead = watch->first_temperature;
    }
}

/* The electrons keep the temperature that they had. The ions have been levelling since the shock.
 */
static void share_heat(const itr_solver *solver, const itr_gas *gas, double electron_ratio,
                       itr_solved *solved)
{
    itr_start known = {.electron_ratio = electron_ratio};
    double peak = solved->peak_electron_temperature;
    itr_ion_state *ions = solved->ion_temperatures;
    if (solver->problem.self_consistent && solved->at.log_rest < 0) {
        ions->fresh = ions->fresh_in_ions = 1;
        ions->exposure = ions->fresh_exposure = (float)solved->shock_age;
    }
    itr_solved_take_temperatures(solver, gas, &known, solved);
    solved->peak_electron_temperature = peak;
}

static void hand_over(const itr_solver *solver, const itr_gas *gas, const unsolved *rest,
                      itr_tracer_head *head)
{
    const int64_t tag = 0;
    itr_error unheard; /* a state that is lost shows when it is read */
    itr_tile tile = {
        .tracers = 1, .state = {itr_method_state(solver, head)}, .gas = {gas}, .tag = &tag};
    for (int first = 0; first < rest->count; first += ITR_TILE_ROWS) {
        memset(tile.first_shock, -1, sizeof tile.first_shock);
        for (tile.rows = 0; tile.rows < ITR_TILE_ROWS && first + tile.rows < rest->count;
             tile.rows++) {
            for (int i = 0; i < ITR_TILE_TRACERS; i++) {
                itr_tile_put(&tile, tile.rows, i, rest->pending[first + tile.rows]);
                tile.exposure[tile.rows][i] = i == 0 ? tile.exposure[tile.rows][i] : -1;
            }
            if (first + tile.rows == rest->first_shock)
                tile.first_shock[0] = tile.rows;
        }
        solver->backend->advance(solver->method, 0, &tile, &unheard);
    }
    if (solver->backend->flush)
        solver->backend->flush(solver->method, 0, &unheard);
}

void itr_first_release_convert(const itr_solver *solver, const itr_first_release *plan,
                               const void *from, void *to)
{
    const old_head *old = from;
    itr_tracer_head *head = to;
    if (!old->started)
        return;
    read_head(solver, plan, old, head);
    itr_solved_room room;
    itr_solved solved = itr_solved_in(&room);
    unsolved rest = {.first_shock = -1};
    if (plan->cvode)
        read_cvode(solver, (const old_cvode *)((const char *)from + plan->method_offset), &solved,
                   &rest);
    else
        read_fast(solver, plan, from, &solved, &rest);

    bool coulomb = solver->problem.coulomb;
    bool shocked =
        old->started_hot || (!isnan(old->shock_time) && !(coulomb && rest.first_shock >= 0));
    float temperature = coulomb ? solved.at.temperature : old->temperature;
    float log_rest = logf(smaller(shocked ? smaller(USUAL_REST / temperature, 1) : 1,
                                  rest.electron_ratio < 0.999 ? (float)rest.electron_ratio : 1));
    solved.at.log_rest = log_rest;
    for (int k = 0; k < rest.count; k++) { /* that release took a floor's heat for a shock's */
        float warming = logf(rest.pending[k].end.temperature / temperature);
        log_rest -= warming > rest.heat[k] / 2 ? rest.heat[k] : 0;
        rest.pending[k].end.log_rest = log_rest;
        temperature = rest.pending[k].end.temperature;
    }
    head->watch.log_rest = log_rest;
    head->watch.shocked = log_rest < 0;

    itr_gas own;
    const itr_gas *gas = itr_tracer_gas(solver, head, &own);
    if (coulomb)
        share_heat(solver, gas, rest.electron_ratio, &solved);
    solver->backend->start(solver->method, itr_method_state(solver, head), &solved);
    hand_over(solver, gas, &rest, head);
}
