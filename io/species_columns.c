#include "io/species_columns.h"

#include "core/settings.h"
#include "io/column_names.h"

#include <string.h>

enum { LONGEST_NAME = 64, ALUMINIUM = 13 };

typedef enum { NO_SPECIES, SYMBOL, ELEMENT, ISOTOPE } name_kind;

typedef struct {
    name_kind kind; /* SYMBOL if it may be something else */
    itr_species species;
    bool has_label;
    char core[LONGEST_NAME]; /* "Fe" of "Fe_fraction" */
} parsed_name;

static bool is_among(const char *name, const char *const *words)
{
    for (; *words; words++)
        if (itr_names_agree(name, *words))
            return true;
    return false;
}

/* Find the species in "X_Fe", "XFe", "mass_fractions/Fe" or "Fe_fraction". */
static bool parse_with_label(const char *name, parsed_name *parsed)
{
    static const char *const labels[] = {
        "mass_fractions", "mass_fraction", "mass_frac",   "fractions", "fraction", "frac",
        "isotopes",       "species",       "composition", "inert",     NULL};
    const size_t length = strlen(name);
    for (size_t cut = 1; cut < length && length < LONGEST_NAME; cut++) {
        char front[LONGEST_NAME];
        g_strlcpy(front, name, cut + 1);
        const char *back = name + cut + strspn(name + cut, "/_ -.");
        bool is_x =
            cut == 1 && g_ascii_tolower(*name) == 'x' &&
            (back > name + 1 || g_ascii_isupper(*back) || g_ascii_isdigit(name[length - 1]));
        const char *core = is_x || is_among(front, labels) ? back
                           : is_among(back, labels)        ? front
                                                           : "";
        g_strlcpy(parsed->core, core, sizeof parsed->core);
        if (itr_species_parse(core, &parsed->species))
            return true;
    }
    return false;
}

static parsed_name parse(const char *name, bool in_table)
{
    static const char *const never_else[] = {"he", "o",  "mg", "si", "ar",
                                             "ca", "mn", "fe", "zn", NULL};
    parsed_name parsed = {0};
    bool is_sure = parsed.has_label = parse_with_label(name, &parsed);
    if (!is_sure) {
        if (!itr_species_parse(name, &parsed.species))
            return (parsed_name){0};
        g_strlcpy(parsed.core, name, sizeof parsed.core);
        is_sure = in_table || strlen(name) > 2 || is_among(name, never_else);
    }
    parsed.kind = parsed.species.a > 0 ? ISOTOPE : is_sure ? ELEMENT : SYMBOL;
    return parsed;
}

static bool is_letter_among(const parsed_name *parsed, const char *letters)
{
    return parsed->kind != NO_SPECIES && !parsed->core[1] && strchr(letters, *parsed->core);
}

/* What stands beside a name. */
typedef struct {
    bool isotopes, elements, aluminium;
    int nucleons; /* columns called n or p */
} neighbours;

static neighbours look_around(const parsed_name *parsed, size_t count)
{
    neighbours found = {0};
    for (const parsed_name *each = parsed; each < parsed + count; each++) {
        found.isotopes |= each->kind == ISOTOPE;
        found.elements |= each->kind == ELEMENT && !is_letter_among(each, "npNP");
        found.aluminium |= each->kind != NO_SPECIES && each->species.z == ALUMINIUM;
        found.nucleons += is_letter_among(each, "np");
    }
    return found;
}

/* Reaction networks list n and p among their isotopes. P, V, K, B and F are more often pressure,
 * velocity and the like, unless the list is so full that it has aluminium. */
static itr_status settle(const char *source, const char *name, neighbours around,
                         parsed_name *parsed, itr_error *err)
{
    bool is_meant = parsed->kind == ELEMENT || around.nucleons == 2;
    if (around.isotopes && is_meant &&
        is_letter_among(parsed, around.elements || parsed->has_label ? "np" : "npNP")) {
        bool is_neutron = g_ascii_tolower(*parsed->core) == 'n';
        if (around.elements || g_ascii_isupper(*parsed->core))
            return itr_fail(err, "%s: beside isotopes, \"%s\" may be %s; call it %s", source, name,
                            is_neutron ? "neutrons or nitrogen" : "protons or phosphorus",
                            is_neutron ? "neut or n14" : "prot or p31");
        *parsed = (parsed_name){.kind = ISOTOPE, .species = {!is_neutron, 1}};
    }
    if (parsed->kind == SYMBOL &&
        (!around.elements || (is_letter_among(parsed, "pvkbfPVKBF") && !around.aluminium)))
        parsed->kind = NO_SPECIES;
    return ITR_OK;
}

itr_status itr_species_columns_find(const char *source, char **names, const bool *is_taken,
                                    bool in_table, GArray *columns, itr_error *err)
{
    const size_t count = g_strv_length(names);
    g_autofree parsed_name *parsed = g_new0(parsed_name, count);
    for (size_t i = 0; i < count; i++)
        if (!is_taken || !is_taken[i])
            parsed[i] = parse(names[i], in_table);
    const neighbours around = look_around(parsed, count);
    for (size_t i = 0; i < count; i++) {
        ITR_TRY(settle(source, names[i], around, &parsed[i], err));
        if (parsed[i].kind == NO_SPECIES)
            continue;
        const itr_species_column found = {(int)i, parsed[i].species};
        for (guint s = 0; s < columns->len; s++) {
            const itr_species_column *other = &g_array_index(columns, itr_species_column, s);
            /* Networks keep free protons, "prot", apart from "h1". */
            if (other->species.z == found.species.z && other->species.a == found.species.a &&
                found.species.a != 1)
                return itr_fail(err, "%s: two columns hold one species: \"%s\" repeats \"%s\"",
                                source, names[i], names[other->column]);
        }
        g_array_append_val(columns, found);
    }
    return ITR_OK;
}

/* An item of the setting is "column", or "column:species" if the name does not tell. */
static itr_status find_item(const char *source, char **names, char *item, itr_species_column *found,
                            itr_error *err)
{
    char *colon = strchr(item, ':');
    if (colon)
        *colon = '\0';
    const parsed_name parsed = parse(colon ? colon + 1 : item, true);
    if (parsed.kind == NO_SPECIES)
        return itr_fail(err,
                        "input.species_columns: \"%s\" is no element or isotope from H to Zn; "
                        "write, say, %s:Fe",
                        colon ? colon + 1 : item, item);
    *found = (itr_species_column){ITR_NO_COLUMN, parsed.species};
    for (int i = 0; names[i]; i++)
        if (g_str_equal(names[i], item) ||
            (found->column == ITR_NO_COLUMN && g_ascii_strcasecmp(names[i], item) == 0))
            found->column = i;
    if (found->column == ITR_NO_COLUMN)
        return itr_fail(err, "%s: has no column \"%s\", which input.species_columns names", source,
                        item);
    return ITR_OK;
}

itr_status itr_species_columns_choose(const itr_settings *settings, const char *source,
                                      char **names, const bool *is_taken, GArray *columns,
                                      itr_error *err)
{
    const char *list = itr_settings_text(settings, "input.species_columns");
    if (g_ascii_strcasecmp(list, "auto") == 0)
        return itr_species_columns_find(source, names, is_taken, false, columns, err);
    if (g_ascii_strcasecmp(list, "none") == 0)
        return ITR_OK;
    g_auto(GStrv) items = g_strsplit_set(list, ",; \t", -1);
    for (char **item = items; *item; item++)
        if (**item) {
            itr_species_column found;
            ITR_TRY(find_item(source, names, *item, &found, err));
            g_array_append_val(columns, found);
        }
    return ITR_OK;
}

bool itr_name_resembles_composition(const char *name)
{
    return g_regex_match_simple("abund|mass.?frac|composition|metallicit|species|isotope|yield|"
                                "(^|[^a-z/])(he|mg|si|fe|iron|oxygen|ni56)([^a-z]|$)|"
                                "^(?-i:H|C|S|Ni|Na|Al|Ti|Cr|Co)$",
                                name, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

bool itr_composition_is_given(const itr_settings *settings)
{
    return itr_settings_has(settings, "composition.metallicity") &&
           (itr_settings_number(settings, "composition.metallicity") != 1 ||
            !itr_settings_is(settings, "composition.mass_fractions", "solar"));
}
