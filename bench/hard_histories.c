/* Each kind sets log T and the relative density on even times, unless it sets times of its own.
 * Densities and times are then scaled to a random exposure. */
#include "bench/hard_histories.h"

#include <math.h>

#define FOR_SAMPLES(s, h) for (int s = 0; (s) < (h)->samples; (s)++)

static const double ELECTRONS_PER_G = 5e23;

/* splitmix64 (Steele, Lea & Flood 2014) */
double uniform(uint64_t *random, double least, double most)
{
    uint64_t z = *random += 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return least + (most - least) * (double)((z ^ z >> 31) >> 11) * 0x1p-53;
}

static double decades(uint64_t *random, double least, double most)
{
    return pow(10, uniform(random, least, most));
}

static bool chance(uint64_t *random, double probability)
{
    return uniform(random, 0, 1) < probability;
}

static double normal(uint64_t *random)
{
    double radius = sqrt(-2 * log(1 - uniform(random, 0, 1)));
    return radius * cos(uniform(random, 0, 2 * M_PI));
}

static double front(double s, double place, double width)
{
    return 0.5 + 0.5 * tanh((s - place) / width);
}

/* Add waves of unit variance times `size`, whose periods are about `width` samples or more. */
static void add_waves(uint64_t *random, hard_history *h, double size, double width, double density)
{
    for (int wave = 0; wave < 6; wave++) {
        double rate = uniform(random, 0.1, 1) * 2 * M_PI / width, phase = uniform(random, 0, 7);
        FOR_SAMPLES (s, h) {
            double value = size * sin(rate * s + phase) / sqrt(3);
            h->log_t[s] += value;
            h->log_density[s] += density * value;
        }
    }
}

static void set_level(hard_history *h, double log_t)
{
    FOR_SAMPLES (s, h)
        h->log_t[s] = log_t;
}

/* Heat the gas to about `log_t` and compress it, then let it expand adiabatically. */
static void add_shock(uint64_t *random, hard_history *h, double place, double log_t)
{
    double width = decades(random, -1, log10(h->samples / 20. + 0.2));
    double pace = decades(random, -1, 2) / h->samples;
    FOR_SAMPLES (s, h) {
        double behind = front(s, place, width), decay = 1 / (1 + pace * fmax(s - place, 0));
        h->log_t[s] = log10((pow(10, h->log_t[s]) + pow(10, log_t) * behind) * decay);
        h->log_density[s] += log10((1 + 3 * behind) * pow(decay, 1.5));
    }
}

static void shock(uint64_t *random, hard_history *h)
{
    set_level(h, chance(random, 0.3) ? 1 : uniform(random, 1, 4.5));
    add_shock(random, h, uniform(random, 0.05, 0.9) * h->samples, uniform(random, 5, 9.7));
    if (chance(random, 0.5))
        add_waves(random, h, decades(random, -3, -1), decades(random, 0.3, 1.3),
                  uniform(random, 0, 2));
}

static void sawtooth(uint64_t *random, hard_history *h)
{
    double level = uniform(random, 4, 8),
           size = decades(random, -2, 0.2) * (chance(random, 0.5) ? 1 : -1);
    double period = floor(decades(random, 0.31, 1.4)), density = uniform(random, -1, 1.5);
    FOR_SAMPLES (s, h) {
        h->log_t[s] = level + size * fmod(s, period) / period;
        h->log_density[s] = density * (h->log_t[s] - level);
    }
}

static void ripple(uint64_t *random, hard_history *h)
{
    double level = uniform(random, 4, 8), size = decades(random, -3, 0),
           rate = decades(random, -1.5, 0.5);
    double density = uniform(random, 0, 0.4), phase = uniform(random, 0, 7);
    FOR_SAMPLES (s, h) {
        h->log_t[s] = level + size * sin(rate * s);
        h->log_density[s] = density * sin(rate * s + phase);
    }
}

/* One hot or cold sample after a long quiet, at a time when the gas may be much thinner. */
static void spike(uint64_t *random, hard_history *h)
{
    int at = (int)(uniform(random, 0.5, 1) * h->samples);
    double thinning = uniform(random, -7, 0);
    set_level(h, uniform(random, 3, 7.5));
    h->log_t[at] += chance(random, 0.6) ? decades(random, -2, 0.6) : -uniform(random, 0, 2);
    FOR_SAMPLES (s, h)
        h->log_density[s] = s >= at - 2 ? thinning : 0;
}

static void jumps(uint64_t *random, hard_history *h)
{
    double often = decades(random, -2, 0), spread = uniform(random, 0, 2);
    FOR_SAMPLES (s, h) {
        bool jump = s == 0 || chance(random, often);
        h->log_t[s] = jump ? uniform(random, 3.5, 9) : h->log_t[s - 1];
        h->log_density[s] = jump ? spread * normal(random) : h->log_density[s - 1];
    }
}

static void noise(uint64_t *random, hard_history *h)
{
    double level = uniform(random, 4, 8.5), drift = uniform(random, -1, 1) / h->samples;
    double size = decades(random, -5, -0.3), density = decades(random, -3, 0);
    FOR_SAMPLES (s, h) {
        h->log_t[s] = level + drift * s + size * normal(random);
        h->log_density[s] = density * normal(random);
    }
}

static void wander(uint64_t *random, hard_history *h)
{
    set_level(h, uniform(random, 4, 8));
    add_waves(random, h, decades(random, -1.5, 0), decades(random, 0.6, 2.3), -1);
}

static void cold(uint64_t *random, hard_history *h)
{
    set_level(h, chance(random, 0.5) ? uniform(random, 1, 5) : uniform(random, 3.8, 4.8));
    add_waves(random, h, decades(random, -1.5, -0.3), decades(random, 0.6, 2.3), 0);
}

/* Hot gas that cools and either condenses or expands, so that its ions freeze. */
static void cooling(uint64_t *random, hard_history *h)
{
    double place = uniform(random, 0.05, 1) * h->samples, width = decades(random, -1, 1.3);
    double hot = uniform(random, 5, 8.4), cool = uniform(random, 1, 4.5);
    double density = uniform(random, -6, 2);
    FOR_SAMPLES (s, h) {
        h->log_t[s] = hot + (cool - hot) * front(s, place, width);
        h->log_density[s] = density * front(s, place, width);
    }
    add_waves(random, h, decades(random, -3, -0.5), 10, 0);
}

/* Hot, thin gas that is then cooler but denser: the first ions settle while the last freeze. */
static void flash(uint64_t *random, hard_history *h)
{
    double before = uniform(random, 3, 5), warm = uniform(random, 4.5, 7.5);
    double hot = uniform(random, warm, 8.5), density = uniform(random, 0, 5);
    double second = uniform(random, 0, h->samples), first = uniform(random, 0, second);
    double width = decades(random, -1, 0.7);
    FOR_SAMPLES (s, h) {
        h->log_t[s] = s < first ? before : hot + (warm - hot) * front(s, second, width);
        h->log_density[s] = density * front(s, second, width);
    }
}

/* A few temperatures over and over, with stretches in which almost no exposure passes. */
static void repeats(uint64_t *random, hard_history *h)
{
    double level = uniform(random, 4, 8), size = decades(random, -2, 0),
           gaps = uniform(random, 0, 0.5);
    const double levels[] = {size * normal(random), size * normal(random), size * normal(random)};
    int hold = (int)uniform(random, 1, 9), period = (int)uniform(random, 2, 4);
    FOR_SAMPLES (s, h) {
        h->log_t[s] = level + levels[s / hold % period];
        h->time[s] = s == 0 ? 0 : h->time[s - 1] + (chance(random, gaps) ? 1e-11 : 1);
    }
}

/* Ejecta from 100 s and up to 50 g/cm^3, which cool to a floor and may meet the reverse shock. */
static void free_expansion(uint64_t *random, hard_history *h)
{
    double log_end = uniform(random, 6, 11.5), first_t = uniform(random, 5, 9.5);
    double first_density = log10(50) - (chance(random, 0.5) ? 0 : uniform(random, 0, 4));
    double floor = uniform(random, 1, 4), gamma = chance(random, 0.5) ? 4. / 3 : 5. / 3;
    FOR_SAMPLES (s, h) {
        double expansion = (log_end - 2) * s / (h->samples - 1);
        h->time[s] = 100 * pow(10, expansion);
        h->log_density[s] = first_density - 3 * expansion;
        h->log_t[s] = fmax(first_t - 3 * (gamma - 1) * expansion, floor);
    }
    if (chance(random, 0.6))
        add_shock(random, h, uniform(random, 0.6, 0.95) * h->samples, uniform(random, 6, 9.7));
}

static void reshocks(uint64_t *random, hard_history *h)
{
    double log_t = uniform(random, 5, 8.5);
    set_level(h, uniform(random, 1, 4.5));
    for (int shocks = (int)uniform(random, 2, 6); shocks > 0; shocks--)
        add_shock(random, h, uniform(random, 0, h->samples), log_t + uniform(random, -1, 1));
}

static void pulses(uint64_t *random, hard_history *h)
{
    double level = uniform(random, 3, 7), size = decades(random, -1, 0.5),
           density = uniform(random, -1, 1.5);
    double period = decades(random, 0.5, 1.7), width = period * uniform(random, 0.03, 0.3);
    FOR_SAMPLES (s, h) {
        double pulse = size * exp(-pow((fmod(s, period) - period / 2) / width, 2));
        h->log_t[s] = level + pulse;
        h->log_density[s] = density * pulse;
    }
}

/* A walk with long tails, at uneven times. */
static void walk(uint64_t *random, hard_history *h)
{
    double size = decades(random, -3, -0.7), uneven = uniform(random, 0, 2);
    h->log_t[0] = uniform(random, 3.5, 8);
    for (int s = 1; s < h->samples; s++) {
        double change = fmax(fmin(size * tan(uniform(random, -1.57, 1.57)), 3), -3);
        h->log_t[s] = fmax(fmin(h->log_t[s - 1] + change, 9.3), 1);
        h->log_density[s] = h->log_density[s - 1] + change * uniform(random, -0.5, 1);
        h->time[s] = h->time[s - 1] + decades(random, -uneven, uneven);
    }
}

/* A shock whose gas then radiates at constant pressure. */
static void radiative(uint64_t *random, hard_history *h)
{
    double ahead = uniform(random, 1, 4.3), hot = uniform(random, 5, 7.5);
    double place = uniform(random, 0, 0.3) * h->samples,
           lasts = uniform(random, 0.2, 1) * h->samples;
    double floor = uniform(random, 2, 4.2), power = uniform(random, 0.3, 1.5);
    FOR_SAMPLES (s, h) {
        double log_t = fmax(hot + power * log10(fmax(1 - (s - place) / lasts, 1e-20)), floor);
        h->log_t[s] = s <= place ? ahead : log_t;
        h->log_density[s] = s <= place ? 0 : log10(4) + hot - log_t;
    }
}

const history_kind HISTORY_KINDS[KINDS] = {
    {"shock", shock},        {"sawtooth", sawtooth}, {"ripple", ripple},
    {"spike", spike},        {"jumps", jumps},       {"noise", noise},
    {"wander", wander},      {"cold", cold},         {"cooling", cooling},
    {"flash", flash},        {"repeats", repeats},   {"expansion", free_expansion},
    {"reshocks", reshocks},  {"pulses", pulses},     {"walk", walk},
    {"radiative", radiative}};

void make_hard_history(int kind, uint64_t *random, hard_history *h)
{
    FOR_SAMPLES (s, h) {
        h->time[s] = s;
        h->log_t[s] = h->log_density[s] = 0;
    }
    HISTORY_KINDS[kind].make(random, h);
    if (HISTORY_KINDS[kind].make == free_expansion)
        return;
    if (chance(random, 0.4)) /* a neutral start */
        h->log_t[0] = uniform(random, 1, 3.5);

    /* Half of the exposures are those at which ions are furthest from equilibrium. */
    double wanted = chance(random, 0.5) ? decades(random, 8.5, 13) : decades(random, 6, 18);
    double log_scale = uniform(random, -27, -16), exposure = 0;
    FOR_SAMPLES (s, h) {
        h->log_density[s] = fmax(fmin(h->log_density[s], 9), -9) + log_scale;
        exposure += s == 0 ? 0 : pow(10, h->log_density[s]) * (h->time[s] - h->time[s - 1]);
    }
    FOR_SAMPLES (s, h)
        h->time[s] *= wanted / (ELECTRONS_PER_G * exposure);
}
