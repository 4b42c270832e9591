/* Holds the fast solver to a reference on random hard histories, and fits the margins of its error
 * estimate. docs/solver.md says how to run it.
 *
 * A round is one random choice of elements and options, and HISTORIES histories solved with it. */
#include "bench/hard_histories.h"
#include "nei/fast/fast.h"
#include "nei/solver_private.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum { HISTORIES = 256, FRAMES = 6, MARGINS = sizeof(itr_margins) / sizeof(float) };

/* The fast solver is its own reference at its tightest tolerance, and this much stricter still. */
static const double TIGHTEST = 1e-5, STRICTER = 4;
static const double CVODE_TOLERANCE = 1e-6, ELECTRONS_PER_G = 5e23;

typedef enum { GIVEN, GAS, COULOMB, MODELS } model;
static const char *const MODEL_NAMES[] = {"given", "gas", "coulomb"};

#define NAME_OF_MARGIN(name, value) #name,
static const char *const MARGIN_NAMES[] = {ITR_MARGINS(NAME_OF_MARGIN)};

/* Without a composition, each tracer has a random one of its own. */
static const struct {
    const char *elements, *composition;
} GASES[] = {{"Si", "Si:1"},
             {"O", "O:1"},
             {"Fe", "Fe:1"},
             {"H", "H:1"},
             {"H,He,O", "H:0.73,He:0.26,O:0.01"},
             {"H,He,C,Si", NULL},
             {"O,Si,Fe", NULL},
             {"H,He,C,N,O,Ne,Mg,Si,S,Ar,Ca,Fe,Ni", "solar"}};

typedef struct {
    const itr_rates *rates;
    const char *instructions;
    uint64_t seed;
    double tolerance, shown; /* errors above so many tolerances are described */
    int kinds;
    int rounds, first_round, cvode; /* CVODE checks the worst history and so many less one others */
    itr_margins margins;
    int attempts; /* at one segment before the reference takes it, or 0 for the usual number */
} plan;

typedef struct {
    int number, gas, samples, ions, frame_end[FRAMES];
    model model;
    itr_solver_options options;
    double time[MAX_SAMPLES][HISTORIES];
    float temperature[MAX_SAMPLES][HISTORIES], density[MAX_SAMPLES][HISTORIES];
    float mass_fraction[ITR_MAX_Z + 1][HISTORIES];
    int64_t tag[HISTORIES];
    float *truth; /* [history][frame][ion] */
} round_of_histories;

/* Errors are in tolerances. */
typedef struct {
    int64_t histories, over, rescued, checked;
    double worst[KINDS], tail, worst_by_cvode, reference_by_cvode;
    itr_effort effort;
} tally;

static itr_error err;

static void check(itr_status status)
{
    if (status != ITR_OK) {
        fprintf(stderr, "solver-screen: %s\n", err.message);
        exit(status);
    }
}

static void *zeros(size_t count, size_t size)
{
    void *bytes = calloc(count, size);
    check(bytes ? ITR_OK : itr_fail(&err, "out of memory"));
    return bytes;
}

static int pick(uint64_t *random, int count)
{
    return (int)uniform(random, 0, count);
}

static void choose_options(const plan *p, uint64_t *random, round_of_histories *r)
{
    const double shock_ratios[] = {ITR_GHAVAMIAN, ITR_GHAVAMIAN, 0, 0.05};
    itr_solver_options *o = &r->options;
    *o = (itr_solver_options){.rates = p->rates,
                              .instructions = p->instructions,
                              .max_initial_temperature = 3e8,
                              .self_consistent = r->model != COULOMB || pick(random, 8) > 0,
                              .electron_temperature =
                                  r->model == COULOMB ? ITR_TE_COULOMB : ITR_TE_GAS};
    o->shock_ratio = shock_ratios[pick(random, 4)];
    o->floors = pick(random, 2);
    o->between = pick(random, 2) ? ITR_BETWEEN_SHOCKS : ITR_BETWEEN_LINEAR;
    o->fields.history[ITR_TEMPERATURE] = true;
    o->fields.history[r->model == GIVEN ? ITR_ELECTRON_DENSITY : ITR_DENSITY] = true;
    check(itr_elements_parse(GASES[r->gas].elements, &o->elements, &err));
    if (GASES[r->gas].composition)
        check(itr_composition_parse(GASES[r->gas].composition, o->mass_fraction, &err));
    else
        o->fields.mass_fractions = o->elements;
    ITR_FOR_ELEMENTS (z, o->elements)
        r->ions += z + 1;
}

static round_of_histories *make_round(const plan *p, model m, int number)
{
    uint64_t random = (p->seed * MODELS + m) * 1000003 + number;
    random = (uint64_t)uniform(&random, 0, 0x1p63);
    round_of_histories *r = zeros(1, sizeof *r);
    r->number = number;
    r->model = m;
    r->gas = number % (int)(sizeof GASES / sizeof *GASES);
    r->samples = (int)exp(uniform(&random, log(2 * FRAMES), log(MAX_SAMPLES)));
    for (int f = 0; f < FRAMES; f++)
        r->frame_end[f] = r->samples * (f + 1) / FRAMES - (f < FRAMES - 1) * pick(&random, 2);
    choose_options(p, &random, r);
    for (int i = 0; i < HISTORIES; i++) {
        hard_history h = {.samples = r->samples};
        make_hard_history(i % p->kinds, &random, &h);
        for (int s = 0; s < r->samples; s++) {
            r->time[s][i] = h.time[s];
            r->temperature[s][i] = pow(10, h.log_t[s]);
            r->density[s][i] = pow(10, h.log_density[s]) * (m == GIVEN ? ELECTRONS_PER_G : 1);
        }
        double sum = 0;
        ITR_FOR_ELEMENTS (z, r->options.elements)
            sum += r->mass_fraction[z][i] = pow(uniform(&random, 0.01, 1), 4);
        ITR_FOR_ELEMENTS (z, r->options.elements)
            r->mass_fraction[z][i] /= sum;
        r->tag[i] = i;
    }
    return r;
}

static itr_block block_of(const round_of_histories *r, int from, int to, int first, int count)
{
    itr_block block = {.tracers = count,
                       .snapshots = to - from,
                       .stride = HISTORIES,
                       .tracer_time = &r->time[from][first],
                       .history = {[ITR_TEMPERATURE] = &r->temperature[from][first]},
                       .tag = &r->tag[first]};
    block.history[r->model == GIVEN ? ITR_ELECTRON_DENSITY : ITR_DENSITY] =
        &r->density[from][first];
    ITR_FOR_ELEMENTS (z, r->options.fields.mass_fractions)
        block.mass_fraction[z] = &r->mass_fraction[z][first];
    return block;
}

/* Returns the fractions of `count` histories, to be freed. Without a plan, CVODE solves them. */
static float *solve(const round_of_histories *r, double tolerance, const plan *fast_plan,
                    double stricter, int first, int count, tally *sums)
{
    itr_solver_options options = r->options;
    options.tolerance = tolerance;
    options.method = fast_plan ? ITR_SOLVER_FAST : ITR_SOLVER_CVODE;
    itr_solver *solver;
    check(itr_solver_create(&options, &solver, &err));
    itr_fast *fast = solver->method;
    if (fast_plan) {
        fast->margins = fast_plan->margins;
        fast->most_attempts = fast_plan->attempts ? fast_plan->attempts : fast->most_attempts;
        fast->tolerance /= (float)stricter;
    }
    size_t bytes = itr_solver_state_bytes(solver);
    char *states = zeros(2 * count, bytes), *copies = states + count * bytes;
    float *fractions = zeros((size_t)count * FRAMES * r->ions, sizeof *fractions);
    for (int f = 0; f < FRAMES; f++) {
        itr_block block = block_of(r, f ? r->frame_end[f - 1] : 0, r->frame_end[f], first, count);
        check(itr_solver_advance(solver, 0, &block, states, &err));
        check(itr_solver_finish(solver, 0, memcpy(copies, states, count * bytes), count, &err));
        for (int i = 0; i < count; i++) {
            itr_ionization ions;
            check(itr_solver_read(solver, copies + i * bytes, &ions, &err));
            float *next = fractions + ((size_t)i * FRAMES + f) * r->ions;
            ITR_FOR_ELEMENTS (z, options.elements)
                for (int q = 0; q <= z; q++)
                    *next++ = (float)ions.fraction[z][q];
            if (sums && f == FRAMES - 1)
                sums->rescued += ions.rescued;
        }
    }
    for (size_t k = 0; sums && k < sizeof(itr_effort) / sizeof(int64_t); k++)
        ((int64_t *)&sums->effort)[k] += ((int64_t *)&fast->queues->effort)[k];
    free(states);
    itr_solver_free(solver);
    return fractions;
}

static double difference(const round_of_histories *r, const float *a, const float *b)
{
    double largest = 0;
    for (int k = 0; k < FRAMES * r->ions; k++)
        largest = fmax(largest, fabsf(a[k] - b[k]));
    return largest;
}

static void find_truth(round_of_histories *r)
{
    const plan usual = {.margins = {ITR_MARGINS(ITR_SET_MARGIN)}};
    r->truth = solve(r, TIGHTEST, &usual, STRICTER, 0, HISTORIES, NULL);
}

/* Name the margins that would halve the error if they were ten times as safe. */
static void describe(const plan *p, const round_of_histories *r, int i, const char *against,
                     const float *truth, double error)
{
    printf("  %.2f tolerances from %s: %s, round %d, history %d (%s, %s%s%s); mended by", error,
           against, MODEL_NAMES[r->model], r->number, i, HISTORY_KINDS[i % p->kinds].name,
           GASES[r->gas].elements, r->options.floors ? "" : ", no floors",
           r->model == COULOMB && r->options.shock_ratio == 0 ? ", shock_ratio 0" : "");
    for (int k = 0; k < MARGINS; k++) {
        plan safer = *p;
        ((float *)&safer.margins)[k] *= k < MARGINS - ITR_LENIENT_MARGINS ? 10 : 0.1f;
        float *found = solve(r, p->tolerance, &safer, 1, i, 1, NULL);
        if (difference(r, found, truth) < error * p->tolerance / 2)
            printf(" %s", MARGIN_NAMES[k]);
        free(found);
    }
    printf("\n");
}

static void screen_round(const plan *p, const round_of_histories *r, bool quiet, tally *sums)
{
    float *found = solve(r, p->tolerance, p, 1, 0, HISTORIES, sums);
    size_t stride = (size_t)FRAMES * r->ions;
    double worst = -1;
    int checked = 0;
    for (int i = 0; i < HISTORIES; i++) {
        double error = difference(r, found + i * stride, r->truth + i * stride) / p->tolerance;
        sums->worst[i % p->kinds] = fmax(sums->worst[i % p->kinds], error);
        sums->tail += pow(error, 6);
        sums->over += error > 1;
        checked = error > worst ? i : checked;
        worst = fmax(worst, error);
        if (error > p->shown && !quiet)
            describe(p, r, i, "the reference", r->truth + i * stride, error);
    }
    sums->histories += HISTORIES;
    for (int k = 0; k < p->cvode; k++, checked = (checked + 1) % HISTORIES) {
        float *exact = solve(r, CVODE_TOLERANCE, NULL, 1, checked, 1, NULL);
        double error = difference(r, found + checked * stride, exact) / p->tolerance;
        sums->worst_by_cvode = fmax(sums->worst_by_cvode, error);
        sums->reference_by_cvode =
            fmax(sums->reference_by_cvode,
                 difference(r, r->truth + checked * stride, exact) / p->tolerance);
        sums->checked++;
        sums->over += error > 1;
        if (error > 1)
            describe(p, r, checked, "CVODE", exact, error);
        free(exact);
    }
    free(found);
}

static void free_round(round_of_histories *r)
{
    free(r->truth);
    free(r);
}

static double worst_of(const tally *sums)
{
    double worst = 0;
    for (int kind = 0; kind < KINDS; kind++)
        worst = fmax(worst, sums->worst[kind]);
    return worst;
}

/* Returns whether every history is within the tolerance. */
static bool screen(const plan *p, model m)
{
    tally sums = {0};
    for (int number = p->first_round; number < p->first_round + p->rounds; number++) {
        round_of_histories *r = make_round(p, m, number);
        find_truth(r);
        screen_round(p, r, false, &sums);
        free_round(r);
    }
    double each = 1. / (double)sums.histories;
    printf("%s: %lld histories, %lld over the tolerance, the worst at %.2f of it; %lld rescued\n",
           MODEL_NAMES[m], (long long)sums.histories, (long long)sums.over, worst_of(&sums),
           (long long)sums.rescued);
    for (int kind = 0; kind < p->kinds; kind++)
        printf("  %s %.2f%s", HISTORY_KINDS[kind].name, sums.worst[kind],
               kind % 8 == 7 || kind == p->kinds - 1 ? "\n" : "");
    printf(
        "  for each: %.1f attempts, %.1f sweeps, of which %.1f were repeated and %.1f accepted\n",
        each * sums.effort.attempts, each * sums.effort.sweeps, each * sums.effort.repeats,
        each * sums.effort.steps);
    if (sums.checked)
        printf("  CVODE checked %lld: the worst is at %.2f, and the reference at %.3f\n",
               (long long)sums.checked, sums.worst_by_cvode, sums.reference_by_cvode);
    fflush(stdout);
    return sums.over == 0;
}

/* The work that these margins would need if all were scaled to give the same large errors. Steps
 * grow in number as the fifth root of the accuracy. */
static double price(const plan *p, round_of_histories *const *rounds, int count, const char *name)
{
    tally sums = {0};
    for (int k = 0; k < count; k++)
        screen_round(p, rounds[k], true, &sums);
    double tail = pow(sums.tail / (double)sums.histories, 1. / 6);
    double sweeps = (double)sums.effort.sweeps / (double)sums.histories;
    printf("%-12s", name);
    for (int k = 0; k < MARGINS; k++)
        printf(" %8.3g", ((const float *)&p->margins)[k]);
    printf(" %8.2f %8.3f %8.1f %8.1f\n", worst_of(&sums), tail, sweeps, sweeps * pow(tail, 0.2));
    fflush(stdout);
    return sweeps * pow(tail, 0.2);
}

/* Try each margin larger and smaller in turn, and keep what lowers the price. */
static void calibrate(plan p, model first, model end)
{
    int count = 0;
    round_of_histories **rounds = zeros(MODELS * p.rounds, sizeof(round_of_histories *));
    for (model m = first; m < end; m++)
        for (int k = 0; k < p.rounds; k++)
            find_truth(rounds[count++] = make_round(&p, m, p.first_round + k));
    printf("%-12s", "changed");
    for (int k = 0; k < MARGINS; k++)
        printf(" %8.8s", MARGIN_NAMES[k]);
    printf(" %8s %8s %8s %8s\n", "worst", "tail", "sweeps", "price");
    double best = price(&p, rounds, count, "none");
    for (int k = 0; k < MARGINS; k++)
        for (int direction = 0; direction < 2; direction++) {
            plan trial = p;
            ((float *)&trial.margins)[k] *= direction ? 0.6f : 1 / 0.6f;
            double cost = price(&trial, rounds, count, MARGIN_NAMES[k]);
            if (cost < 0.997 * best) {
                p = trial;
                best = cost;
                break;
            }
        }
    price(&p, rounds, count, "best");
    while (count > 0)
        free_round(rounds[--count]);
    free((void *)rounds);
}

static bool set_margin(const char *text, itr_margins *margins)
{
    for (int k = 0; k < MARGINS; k++) {
        size_t length = strlen(MARGIN_NAMES[k]);
        if (strncmp(text, MARGIN_NAMES[k], length) == 0 && text[length] == '=')
            return (((float *)margins)[k] = strtof(text + length + 1, NULL)) > 0;
    }
    return false;
}

int main(int count, char **arguments)
{
    static const struct option known[] = {{"histories", required_argument, NULL, 'n'},
                                          {"first-round", required_argument, NULL, 'r'},
                                          {"seed", required_argument, NULL, 's'},
                                          {"tolerance", required_argument, NULL, 't'},
                                          {"electrons", required_argument, NULL, 'e'},
                                          {"instructions", required_argument, NULL, 'i'},
                                          {"show", required_argument, NULL, 'w'},
                                          {"attempts", required_argument, NULL, 'a'},
                                          {"cvode", required_argument, NULL, 'v'},
                                          {"margin", required_argument, NULL, 'm'},
                                          {"fitted-kinds", no_argument, NULL, 'f'},
                                          {"calibrate", no_argument, NULL, 'c'},
                                          {0}};
    plan p = {.seed = 1,
              .tolerance = 1e-4,
              .shown = 1,
              .kinds = KINDS,
              .rounds = 40,
              .margins = {ITR_MARGINS(ITR_SET_MARGIN)}};
    model first = 0, end = MODELS;
    bool calibrating = false, valid = true;
    for (int option; (option = getopt_long(count, arguments, "", known, NULL)) != -1;) {
        double number = optarg ? strtod(optarg, NULL) : 0;
        valid &= option != '?' && number >= 0 && number <= 1e9;
        number = valid ? number : 0;
        p.rounds = option == 'n' ? (int)ceil(number / HISTORIES) : p.rounds;
        p.first_round = option == 'r' ? (int)number : p.first_round;
        p.seed = option == 's' ? (uint64_t)number : p.seed;
        p.tolerance = option == 't' ? number : p.tolerance;
        p.shown = option == 'w' ? number : p.shown;
        p.attempts = option == 'a' ? (int)number : p.attempts;
        p.cvode = option == 'v' ? (int)number : p.cvode;
        p.instructions = option == 'i' ? optarg : p.instructions;
        p.kinds = option == 'f' || option == 'c' ? FITTED_KINDS : p.kinds;
        calibrating |= option == 'c';
        valid &= option != 'm' || (optarg && set_margin(optarg, &p.margins));
        for (; option == 'e' && optarg && first < MODELS; end = ++first)
            if (strcmp(optarg, MODEL_NAMES[first]) == 0) {
                end = first + 1;
                break;
            }
    }
    if (!valid || optind < count || first == MODELS || p.rounds < 1) {
        fprintf(stderr,
                "usage: solver-screen [--histories 10240] [--electrons given|gas|coulomb]\n"
                "    [--tolerance 1e-4] [--seed 1] [--first-round 0] [--cvode 0] [--show 1] "
                "[--attempts 4000]\n"
                "    [--instructions auto] [--margin NAME=VALUE] [--fitted-kinds] [--calibrate]\n");
        return ITR_BAD_USAGE;
    }
    itr_rates *rates;
    check(itr_rates_builtin(&rates, &err));
    p.rates = rates;
    bool passed = true;
    if (calibrating)
        calibrate(p, first, end);
    for (model m = first; !calibrating && m < end; m++)
        passed &= screen(&p, m);
    itr_rates_free(rates);
    return passed ? ITR_OK : ITR_FAILED;
}
