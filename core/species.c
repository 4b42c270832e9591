#include "core/species.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ISOTOPES = 8, CALCIUM = 20, SCANDIUM = 21, COBALT = 27, LONGEST_NAME = 16 };

/* The mass numbers that are stable, or have half-lives above 1000 years. */
static const unsigned char LASTING[ITR_MAX_Z + 1][MOST_ISOTOPES] = {
    {0},
    {1, 2},
    {3, 4},
    {6, 7},
    {9, 10},
    {10, 11},
    {12, 13, 14},
    {14, 15},
    {16, 17, 18},
    {19},
    {20, 21, 22},
    {23},
    {24, 25, 26},
    {26, 27},
    {28, 29, 30},
    {31},
    {32, 33, 34, 36},
    {35, 36, 37},
    {36, 38, 40},
    {39, 40, 41},
    {40, 41, 42, 43, 44, 46, 48},
    {45},
    {46, 47, 48, 49, 50},
    {50, 51},
    {50, 52, 53, 54},
    {53, 55},
    {54, 56, 57, 58, 60},
    {59},
    {58, 59, 60, 61, 62, 64},
    {63, 65},
    {64, 66, 67, 68, 70},
};

/* Networks reach a little beyond zinc, and their nuclei there mostly decay back to it. */
static int atomic_number(const char *symbol)
{
    if (g_ascii_strcasecmp(symbol, "ga") == 0)
        return ITR_MAX_Z + 1;
    return g_ascii_strcasecmp(symbol, "ge") == 0 ? ITR_MAX_Z + 2 : itr_element_find(symbol);
}

bool itr_species_parse(const char *name, itr_species *species)
{
    static const struct {
        const char *name;
        itr_species species;
    } words[] = {
        {"neut", {0, 1}},      {"neutron", {0, 1}},    {"neutrons", {0, 1}}, {"prot", {1, 1}},
        {"proton", {1, 1}},    {"protons", {1, 1}},    {"deut", {1, 2}},     {"hydrogen", {1, 0}},
        {"helium", {2, 0}},    {"carbon", {6, 0}},     {"nitrogen", {7, 0}}, {"oxygen", {8, 0}},
        {"neon", {10, 0}},     {"magnesium", {12, 0}}, {"silicon", {14, 0}}, {"sulfur", {16, 0}},
        {"sulphur", {16, 0}},  {"argon", {18, 0}},     {"calcium", {20, 0}}, {"titanium", {22, 0}},
        {"chromium", {24, 0}}, {"manganese", {25, 0}}, {"iron", {26, 0}},    {"nickel", {28, 0}}};
    name += g_ascii_strncasecmp(name, "x_", 2) == 0 ? 2 : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (g_ascii_strcasecmp(name, words[i].name) == 0) {
            *species = words[i].species;
            return true;
        }
    char symbol[LONGEST_NAME] = "", digits[LONGEST_NAME] = "";
    int end = 0;
    if (sscanf(name, "%3[0-9]%2[A-Za-z]%n", digits, symbol, &end) < 2 &&
        sscanf(name, "%2[A-Za-z]%n%3[0-9]%n", symbol, &end, digits, &end) < 2)
        sscanf(name, "%2[A-Za-z]%*1[-_]%3[0-9]%n", symbol, digits, &end);
    int z = atomic_number(symbol), a = (int)strtol(digits, NULL, 10);
    *species = (itr_species){z, a};
    /* Nuclei lie near A = 2Z, which tells them from names such as "v1" and "b0". */
    bool plausible = *digits ? 2 * a >= 3 * z - 1 && a <= 3 * z + 2 : z <= ITR_MAX_Z;
    return z > 0 && !name[end] && plausible;
}

static bool lasts(int z, int a)
{
    return memchr(LASTING[z], a, MOST_ISOTOPES) != NULL;
}

/* Beta decays keep the mass number, and end at the first lasting nucleus. */
int itr_species_element(itr_species species)
{
    int z = MIN(species.z, ITR_MAX_Z), a = species.a;
    if (a == 0 || lasts(z, a))
        return z;
    /* These lie between two lasting nuclei, and decay to the upper one. */
    bool rises = (z == SCANDIUM && a >= 46) || (z == COBALT && a == 60);
    for (int lower = z - 1; lower >= 1 && !rises; lower--)
        if (lasts(lower, a))
            return lower;
    for (int upper = z + 1; upper <= ITR_MAX_Z; upper++)
        if (lasts(upper, a))
            return upper;
    return a <= 8 ? 2 : ITR_MAX_Z; /* nothing of mass 5 or 8 is bound */
}

const char *const itr_isotope_names[ITR_ISOTOPES] = {"he4",  "c12",  "o16",  "ne20", "mg24",
                                                     "si28", "s32",  "ar36", "ca40", "ti44",
                                                     "cr48", "fe52", "ni56"};

int itr_species_isotope(itr_species species)
{
    int a = species.a == 0 && species.z <= CALCIUM ? 2 * species.z : species.a;
    for (int i = 0; i < ITR_ISOTOPES; i++)
        if (itr_isotope_species(i).z == species.z && itr_isotope_species(i).a == a)
            return i;
    return -1;
}

char *itr_elements_join(itr_element_set set, const char *separator)
{
    GString *list = g_string_new(NULL);
    ITR_FOR_ELEMENTS (z, set)
        g_string_append_printf(list, "%s%s", list->len ? separator : "", itr_element_symbol(z));
    return g_string_free(list, FALSE);
}

void itr_fields_add_species(itr_fields *fields, itr_species species)
{
    int isotope = itr_species_isotope(species);
    fields->mass_fractions |= ITR_ELEMENT(itr_species_element(species));
    fields->isotopes |= isotope < 0 ? 0 : 1U << isotope;
}
