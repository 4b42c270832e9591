/** The atomic data behind spectra, in the form in which they are built into the program. They are
 *  used where they lie, so they cost nothing until a spectrum touches them. Energies are in keV. */
#ifndef ITR_ATOMIC_EMISSION_TABLE_H
#define ITR_ATOMIC_EMISSION_TABLE_H

#include <glib.h>
#include <iontrace/elements.h>
#include <math.h>
#include <stdbool.h>

enum { ITR_EMISSION_VERSION = 2, ITR_GAUNT_SHELLS = 6, ITR_MOST_CURVE_NODES = 48 };

typedef struct {
    int32_t nodes;
    float x[ITR_MOST_CURVE_NODES], y[ITR_MOST_CURVE_NODES];
} itr_table_curve;

/** A level that captures electrons. A ground level has n = 0, and its ion's fit. */
typedef struct {
    uint8_t z, charge; /* of the ion before the capture */
    uint8_t n, l;
    float binding, weight; /* its statistical weight over that ion's */
} itr_capture_level;

/** Photoionization from a ground level (Verner & Yakovlev 1995, A&AS 109, 125). */
typedef struct {
    float energy, cm2, ya, p, yw, l;
} itr_ground_fit;

/** The decays that have names. The four of He alpha are those of Gabriel 1972. */
typedef enum {
    ITR_UNNAMED,
    ITR_LYMAN_ALPHA,
    ITR_LYMAN_BETA,
    ITR_LINE_W,
    ITR_LINE_X,
    ITR_LINE_Y,
    ITR_LINE_Z,
    ITR_HELIUM_BETA,
    ITR_K_ALPHA, /* these two are of ions with three or more electrons */
    ITR_K_BETA,
    ITR_TWO_PHOTON
} itr_decay_name;

/** Boltzmann factors are followed about as far as double precision goes. */
#define ITR_ALL_FOLDS 600.0

enum { ITR_YIELD_NODES = 49 };
#define ITR_YIELD_FIRST_LOG_T 3.0
#define ITR_YIELD_DEX 0.125

/** How often one process leads to one line, or to several weak ones that were merged. They are in
 *  order of element and driver. A driver's two-photon decays come first, and then its lines by
 *  rising energy. */
typedef struct {
    uint8_t z, electrons; /* of the ion that emits */
    uint8_t driver;       /* the charge of the ion that the electron meets */
    uint8_t name;         /* an itr_decay_name */
    float energy, threshold;
    float log_rate[ITR_YIELD_NODES]; /* ln(cm^3/s), without the factor exp(-threshold / kT) */
} itr_yield;

/** Free-free Gaunt factors run from 1e-4 to 1e4 in gamma^2 = q^2 Ry / kT and in u = E / kT. */
enum { ITR_GAMMA_NODES = 41, ITR_U_NODES = 81, ITR_GAUNT_DECADES = 4 };

enum { ITR_ORIGIN_BYTES = 96 };

typedef struct {
    char source[60];
    int32_t version;
    uint32_t checksum; /* the CRC-32 of all that follows */
    int32_t level_count, yield_count;
    int32_t other_versions, scaled;                      /* how many ions have such lines */
    int32_t first_yield[ITR_MAX_Z][ITR_MAX_Z + 2];       /* [z - 1][driver] */
    char origin[ITR_MAX_Z][ITR_MAX_Z][ITR_ORIGIN_BYTES]; /* [z - 1][charge], of its level model */
    float free_free[ITR_GAMMA_NODES][ITR_U_NODES];
    /* [n - 1][l]: ln of the bound-free Gaunt factor against ln(E / binding) */
    itr_table_curve bound_free[ITR_GAUNT_SHELLS][ITR_GAUNT_SHELLS];
    itr_table_curve two_photon[2][ITR_MAX_Z];    /* [electrons - 1][z - 1], against E / energy */
    itr_ground_fit ground[ITR_MAX_Z][ITR_MAX_Z]; /* [z - 1][charge - 1] */
    itr_capture_level levels[];                  /* by element and charge; the yields follow */
} itr_emission_table;

const itr_emission_table *itr_emission_builtin(void);

/** The variable of the environment that may name a user's own table. */
#define ITR_EMISSION_VARIABLE "IONTRACE_EMISSION"

/** Map the table in a file, or without a path the one that the environment names. If there is none,
 *  *file is NULL and *table the built-in one. The table lives as long as *file. */
itr_status itr_emission_open(const char *path, GMappedFile **file, const itr_emission_table **table,
                             itr_error *err);

/** Of a table that takes `size` bytes. */
uint32_t itr_emission_checksum(const itr_emission_table *table, size_t size);

/** Where a table's data come from, in a sentence. Free it with g_free. */
char *itr_emission_describe(const itr_emission_table *table);

static inline const itr_yield *itr_emission_yields(const itr_emission_table *table)
{
    return (const itr_yield *)(table->levels + table->level_count);
}

/** The yields of a driver run up to those of the next, so those of z + 1 mark the element's end. */
static inline const itr_yield *itr_yields_of(const itr_emission_table *table, int z, int driver)
{
    return itr_emission_yields(table) + table->first_yield[z - 1][driver];
}

/** A temperature among the nodes of yields. Beyond them, the tabulated part is a power law. */
typedef struct {
    int first;
    double weight[4], per_kev;
} itr_yield_place;

itr_yield_place itr_yield_place_of(double kt);

/** In cm^3/s. */
static inline double itr_yield_at(const itr_yield *yield, const itr_yield_place *place)
{
    const float *y = yield->log_rate + place->first;
    const double *w = place->weight, folds = yield->threshold * place->per_kev;
    return folds > ITR_ALL_FOLDS
               ? 0
               : exp(w[0] * y[0] + w[1] * y[1] + w[2] * y[2] + w[3] * y[3] - folds);
}

/** A level's photoionization cross section in cm^2, at or above its binding energy. */
double itr_cross_section(const itr_emission_table *table, const itr_capture_level *level,
                         double energy);

/** cm2 exp(log + slope x), for x = ln(E / binding) up to `end`. */
typedef struct {
    double cm2, log, slope, end;
} itr_power_law;

/** An excited level's cross section from x to its next kink. */
itr_power_law itr_cross_section_law(const itr_emission_table *table, const itr_capture_level *level,
                                    double x);

/** The Milne relation: captures give ITR_MILNE weight E^2 sigma kT^-1.5 exp((binding - E) / kT)
 *  photons cm^3/s/keV. This is sqrt(2 / pi) c (m_e c^2)^-1.5. */
#define ITR_MILNE (0.7978845608 * ITR_LIGHT_CM_S / 11551.27735)

/** The weights of four evenly spaced nodes, at `x` steps beyond the second. */
static inline void itr_cubic_weights(double x, double weight[4])
{
    weight[0] = -x * (x - 1) * (x - 2) / 6;
    weight[1] = (x + 1) * (x - 1) * (x - 2) / 2;
    weight[2] = -(x + 1) * x * (x - 2) / 2;
    weight[3] = (x + 1) * x * (x - 1) / 6;
}

#endif
