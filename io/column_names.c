#include "io/column_names.h"

#include "core/units.h"

#include <string.h>

enum { MOST_NAMES = 16, LONGEST_NAME = 64 };

/* The usual names are in order of preference. */
static const struct {
    const char *cgs, *usual[MOST_NAMES], *resembling;
} quantities[ITR_QUANTITIES] = {
    [ITR_TEMPERATURE] = {.cgs = "K",
                         .usual = {"temperature", "temp", "ptemp", "T", "temperatures",
                                   "gas_temperature", "t_gas"}},
    [ITR_DENSITY] = {.cgs = "g/cm^3",
                     .usual = {"density", "dens", "pdens", "rho", "densities", "mass_density",
                               "gas_density"}},
    [ITR_ELECTRON_TEMPERATURE] = {.cgs = "K",
                                  .usual = {"electron_temperature", "tele", "ptele", "te", "t_e",
                                            "electron_temperatures", "electron_temp", "t_electron",
                                            "temp_e"},
                                  .resembling = "elec.*temp|temp.*elec|^log_?\\d*_?t_?e$"},
    [ITR_ELECTRON_DENSITY] = {.cgs = "cm^-3",
                              .usual = {"electron_density", "ne", "n_e", "electron_densities",
                                        "electron_number_density", "n_electron"},
                              .resembling = "^(?-i:Ne)$"},
    [ITR_POSITION] = {.cgs = "cm",
                      .usual = {"position", "positions", "pos", "coordinates", "coords", "xyz"},
                      .resembling = "^posi|_posi|coord|(^|_)pos($|_)|^loc($|_|at)"},
    [ITR_VELOCITY] = {.cgs = "cm/s", .usual = {"velocity", "velocities", "vel"}},
    [ITR_MASS] = {.cgs = "g",
                  .usual = {"mass", "masses", "tracer_mass", "particle_mass", "pmass"},
                  .resembling = "^d?m$|mass(es)?$"},
    [ITR_TIME] = {.cgs = "s", .usual = {"time", "t", "times"}},
    [ITR_TAG] = {.usual = {"tag", "tags", "id", "ids", "tracer_id", "tracer_ids", "particle_id",
                           "particle_ids", "particle_tag", "pid", "tracer", "particle",
                           "particle_index"},
                 .resembling = "(^|[_ ])(u?id|tag|ident\\w*)s?($|[_ ])|(?-i:[a-z]I[Dd]s?)$|"
                               "^(tracer|particle|part).?(n[or]|num|number|index)$"},
    [ITR_BIRTH_RANK] = {.usual = {"cpu"}},
    [ITR_MESH_BLOCK] = {.usual = {"blk"}},
    [ITR_PARTICLE_TYPE] = {.usual = {"type"}},
};

static const char *skip_joints(const char *text)
{
    return text + strspn(text, " -._/");
}

bool itr_names_agree(const char *name, const char *wanted)
{
    if (g_ascii_strcasecmp(wanted, "t") == 0 || g_str_equal(name, "Ne"))
        return g_str_equal(name, wanted);
    for (;; name++, wanted++) {
        name = skip_joints(name);
        wanted = skip_joints(wanted);
        if (!*name || g_ascii_tolower(*name) != g_ascii_tolower(*wanted))
            return !*name && !*wanted;
    }
}

/* The length of a name without its unit. A unit may be written "g_cm3" or "km_s". */
static size_t cut_unit(const char *name, int quantity, double *size)
{
    const int like = quantity < ITR_POSITION || quantity >= ITR_MASS ? quantity
                     : quantity < ITR_VELOCITY                       ? ITR_POSITION
                                                                     : ITR_VELOCITY;
    const char *cgs = quantities[like].cgs;
    *size = 0;
    for (const char *joint = name; cgs && (joint = strchr(joint, '_')) && joint[1]; joint++) {
        char unit[LONGEST_NAME];
        g_strlcpy(unit, joint + 1, sizeof unit);
        if ((*size = itr_unit_size(cgs, g_strdelimit(unit, "_", '/'))) != 0)
            return (size_t)(joint - name);
    }
    return strlen(name);
}

double itr_name_unit(const char *name, int quantity)
{
    double size;
    cut_unit(name, quantity, &size);
    return size;
}

/* An exact spelling comes first, which tells "ne" from "n_e" where a file has both. */
static int rank_among(const char *name, int quantity, const char *const *usual)
{
    for (int i = 0; usual[i]; i++)
        if (itr_names_agree(name, usual[i]))
            return 3 * i + (g_ascii_strcasecmp(name, usual[i]) != 0);
    /* Units are slow to parse, and few names get this far. */
    for (int i = 0; usual[i]; i++)
        for (const char *joint = name; (joint = strchr(joint, '_')); joint++) {
            char stem[LONGEST_NAME];
            double size;
            g_strlcpy(stem, name, MIN(sizeof stem, (size_t)(joint - name) + 1));
            if (itr_names_agree(stem, usual[i]) && cut_unit(joint, quantity, &size) == 0)
                return 3 * i + 2;
        }
    return ITR_UNSUITED;
}

int itr_name_rank(const char *name, int quantity)
{
    return rank_among(name, quantity, quantities[quantity].usual);
}

int itr_name_rank_on_axis(const char *name, int vector, const char *letter)
{
    enum { FORMS = 6 };
    static const char *const around[2][FORMS][2] = {
        {{"pos", ""}, {"position", ""}, {"", ""}, {"", "pos"}, {"", "position"}, {"coord", ""}},
        {{"vel", ""}, {"velocity", ""}, {"v", ""}, {"", "vel"}, {"", "velocity"}, {"u", ""}}};
    char spelt[FORMS][LONGEST_NAME];
    const char *usual[FORMS + 2] = {0};
    for (int i = 0; i < FORMS; i++) {
        const char *const *parts = around[vector == ITR_VELOCITY][i];
        g_stpcpy(g_stpcpy(g_stpcpy(spelt[i], parts[0]), letter), parts[1]);
        usual[i] = spelt[i];
    }
    usual[FORMS] = vector == ITR_POSITION && g_str_equal(letter, "r") ? "radius" : NULL;
    return rank_among(name, vector, usual);
}

bool itr_name_resembles(const char *name, int quantity)
{
    const char *pattern = quantities[quantity].resembling;
    return pattern && g_regex_match_simple(pattern, name, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

char *itr_names_list_unread(char **names, const bool *is_read)
{
    enum { LONGEST_LIST = 1000 };
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; names[i]; i++)
        if (!is_read[i] && *names[i])
            g_string_append_printf(list, "%s%s", list->len ? ", " : "", names[i]);
    if (list->len == 0)
        return NULL;
    return g_strdup_printf("%.*s%s", LONGEST_LIST, list->str,
                           list->len > LONGEST_LIST ? " and more" : "");
}
