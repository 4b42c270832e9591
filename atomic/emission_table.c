#include "atomic/emission_table.h"

#include <libdeflate.h>
#include <stddef.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "data/emission.bin is little-endian");

/* The path is from the top of the source tree, where make runs. */
__asm__(".pushsection .rodata\n"
        ".balign 4\n"
        "itr_packed_emission: .incbin \"data/emission.bin\"\n"
        ".popsection");
extern const itr_emission_table itr_packed_emission __attribute__((visibility("hidden")));

const itr_emission_table *itr_emission_builtin(void)
{
    g_assert(itr_packed_emission.version == ITR_EMISSION_VERSION);
    return &itr_packed_emission;
}

uint32_t itr_emission_checksum(const itr_emission_table *table, size_t size)
{
    return libdeflate_crc32(0, &table->level_count,
                            size - offsetof(itr_emission_table, level_count));
}

itr_status itr_emission_open(const char *path, GMappedFile **file, const itr_emission_table **table,
                             itr_error *err)
{
    path = path ? path : g_getenv(ITR_EMISSION_VARIABLE);
    if (!path || !*path) {
        *table = itr_emission_builtin();
        return ITR_OK;
    }
    g_autoptr(GError) error = NULL;
    if (!(*file = g_mapped_file_new(path, FALSE, &error)))
        return itr_fail(err, "the emission table: %s", error->message);
    const itr_emission_table *own = (const itr_emission_table *)g_mapped_file_get_contents(*file);
    size_t size = g_mapped_file_get_length(*file);
    if (size < sizeof *own || !memchr(own->source, 0, sizeof own->source) ||
        !g_str_has_prefix(own->source, "CHIANTI"))
        return itr_fail(
            err, "%s: is no emission table; make one with `iontrace rates CHIANTI_DIR --emission`",
            path);
    if (own->version != ITR_EMISSION_VERSION)
        return itr_fail(
            err,
            "%s: is an emission table of format %d, and this iontrace reads %d; import it again",
            path, own->version, ITR_EMISSION_VERSION);
    if (own->checksum != itr_emission_checksum(own, size))
        return itr_fail(err, "%s: the emission table is damaged or cut off; import it again", path);
    *table = own;
    return ITR_OK;
}

char *itr_emission_describe(const itr_emission_table *table)
{
    GString *text = g_string_new(table->source);
    if (table->other_versions)
        g_string_append_printf(text,
                               ", with the lines of %d ions from other versions or conversions",
                               table->other_versions);
    g_string_append_printf(text, ". %d ions have lines scaled along isoelectronic sequences",
                           table->scaled);
    return g_string_free(text, FALSE);
}

itr_yield_place itr_yield_place_of(double kt)
{
    enum { LAST = ITR_YIELD_NODES - 1 };
    double at = (log10(kt / ITR_KEV_PER_K) - ITR_YIELD_FIRST_LOG_T) / ITR_YIELD_DEX;
    if (at < 0)
        return (itr_yield_place){0, {1 - at, at}, 1 / kt};
    if (at > LAST)
        return (itr_yield_place){LAST - 3, {0, 0, LAST - at, 1 + at - LAST}, 1 / kt};
    itr_yield_place place = {CLAMP((int)at - 1, 0, LAST - 3), .per_kev = 1 / kt};
    itr_cubic_weights(at - place.first - 1, place.weight);
    return place;
}

/* Kramers' value, times the Gaunt factor of Karzas & Latter 1961 (ApJS 6, 167). */
itr_power_law itr_cross_section_law(const itr_emission_table *table, const itr_capture_level *level,
                                    double x)
{
    const itr_table_curve *gaunt = &table->bound_free[level->n - 1][level->l];
    int i = 0, last = gaunt->nodes - 2;
    while (i < last && x >= gaunt->x[i + 1])
        i++;
    double slope =
        ((double)gaunt->y[i + 1] - gaunt->y[i]) / ((double)gaunt->x[i + 1] - gaunt->x[i]);
    return (itr_power_law){7.91e-18 * ITR_RYDBERG_KEV / level->n / level->binding,
                           gaunt->y[i] - slope * gaunt->x[i], slope - 3,
                           i < last ? gaunt->x[i + 1] : INFINITY};
}

double itr_cross_section(const itr_emission_table *table, const itr_capture_level *level,
                         double energy)
{
    if (level->n == 0) {
        const itr_ground_fit *fit = &table->ground[level->z - 1][level->charge - 1];
        double y = energy / fit->energy, p = fit->p, yw = fit->yw;
        return fit->cm2 * ((y - 1) * (y - 1) + yw * yw) *
               exp((p / 2 - 5.5 - fit->l) * log(y) - p * log(1 + sqrt(y / fit->ya)));
    }
    double x = log(energy / level->binding);
    itr_power_law law = itr_cross_section_law(table, level, x);
    return law.cm2 * exp(law.log + law.slope * x);
}
