/** Random histories that are hard to integrate, for screen.c. */
#ifndef ITR_BENCH_HARD_HISTORIES_H
#define ITR_BENCH_HARD_HISTORIES_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_SAMPLES = 200 };

typedef struct {
    int samples;
    double time[MAX_SAMPLES];                            /* s */
    double log_t[MAX_SAMPLES], log_density[MAX_SAMPLES]; /* log10 of K and of g/cm^3 */
} hard_history;

typedef struct {
    const char *name;
    void (*make)(uint64_t *random, hard_history *h);
} history_kind;

/* The margins are fitted to the first kinds only, so the others test them afresh. */
enum { FITTED_KINDS = 12, KINDS = 16 };

extern const history_kind HISTORY_KINDS[KINDS];

/** Advances *random. */
double uniform(uint64_t *random, double least, double most);

/** `h` has its number of samples. */
void make_hard_history(int kind, uint64_t *random, hard_history *h);

#endif
