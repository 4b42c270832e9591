#include <iontrace/elements.h>

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char SEPARATORS[] = ",; \t\r\n";

/* IUPAC's standard atomic weights. */
static const struct {
    const char *symbol;
    double weight;
} ELEMENTS[ITR_MAX_Z + 1] = {
    {"", 0},        {"H", 1.008},   {"He", 4.0026}, {"Li", 6.94},   {"Be", 9.0122}, {"B", 10.81},
    {"C", 12.011},  {"N", 14.007},  {"O", 15.999},  {"F", 18.998},  {"Ne", 20.180}, {"Na", 22.990},
    {"Mg", 24.305}, {"Al", 26.982}, {"Si", 28.085}, {"P", 30.974},  {"S", 32.06},   {"Cl", 35.45},
    {"Ar", 39.95},  {"K", 39.098},  {"Ca", 40.078}, {"Sc", 44.956}, {"Ti", 47.867}, {"V", 50.942},
    {"Cr", 51.996}, {"Mn", 54.938}, {"Fe", 55.845}, {"Co", 58.933}, {"Ni", 58.693}, {"Cu", 63.546},
    {"Zn", 65.38},
};

/* log10(N / N_H) + 12 from Asplund, Grevesse, Sauval & Scott 2009 (ARA&A 47, 481), Asplund, Amarsi
 * & Grevesse 2021 (A&A 653, A141), Anders & Grevesse 1989 (GeCoA 53, 197), and for the interstellar
 * gas from Wilms, Allen & McCray 2000 (ApJ 542, 914). The short names are XSPEC's. */
enum { SOLAR_ELEMENTS = 13, SOLAR_NAMES = 3, SOLAR_SETS = 4 };
static const int SOLAR_Z[SOLAR_ELEMENTS] = {1, 2, 6, 7, 8, 10, 12, 14, 16, 18, 20, 26, 28};
static const struct {
    const char *names[SOLAR_NAMES];
    double abundance[SOLAR_ELEMENTS];
} SOLAR[SOLAR_SETS] = {
    {{"solar", "asplund2009", "aspl"},
     {12, 10.93, 8.43, 7.83, 8.69, 7.93, 7.60, 7.51, 7.12, 6.40, 6.34, 7.50, 6.22}},
    {{"asplund2021"},
     {12, 10.914, 8.46, 7.83, 8.69, 8.06, 7.55, 7.51, 7.12, 6.38, 6.30, 7.46, 6.20}},
    {{"anders1989", "angr"},
     {12, 10.99, 8.56, 8.05, 8.93, 8.09, 7.58, 7.55, 7.21, 6.56, 6.36, 7.67, 6.25}},
    {{"wilms2000", "wilm"},
     {12, 10.99, 8.38, 7.88, 8.69, 7.94, 7.40, 7.27, 7.09, 6.41, 6.20, 7.43, 6.05}},
};

const char *itr_element_symbol(int z)
{
    return ELEMENTS[z].symbol;
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && strncasecmp(text, word, length) == 0;
}

static int find(const char *text, size_t length)
{
    for (int z = 1; z <= ITR_MAX_Z; z++)
        if (is_word(text, length, ELEMENTS[z].symbol))
            return z;
    return 0;
}

int itr_element_find(const char *symbol)
{
    return find(symbol, strlen(symbol));
}

double itr_element_mass_g(int z)
{
    return ELEMENTS[z].weight * ITR_ATOMIC_MASS_UNIT_G;
}

static const char *next_item(const char *text)
{
    return text + strspn(text, SEPARATORS);
}

static bool holds_only(const char *text, const char *word)
{
    const char *item = next_item(text);
    size_t length = strcspn(item, SEPARATORS);
    return is_word(item, length, word) && !*next_item(item + length);
}

/* Read the symbol at *cursor, a place in `text`, and step past it. */
static itr_status take_symbol(const char *text, const char **cursor, int *z, itr_error *err)
{
    size_t length = strcspn(*cursor, ",; \t\r\n:=");
    *z = find(*cursor, length);
    if (!*z)
        return itr_misuse(err,
                          "\"%.200s\": expected the symbol of an element from H to Zn at \"%.*s\"",
                          text, length && length < 20 ? (int)length : 20, *cursor);
    *cursor += length;
    return ITR_OK;
}

itr_status itr_elements_parse(const char *text, itr_element_set *set, itr_error *err)
{
    *set = holds_only(text, "all") ? ITR_ALL_ELEMENTS : 0;
    if (*set)
        return ITR_OK;
    for (const char *cursor = next_item(text); *cursor; cursor = next_item(cursor)) {
        int z;
        ITR_TRY(take_symbol(text, &cursor, &z, err));
        *set |= ITR_ELEMENT(z);
    }
    return *set ? ITR_OK : itr_misuse(err, "no element is named; write \"O,Si,Fe\" or \"all\"");
}

/* Read the ":0.6" that follows a symbol, and step past it. */
static bool take_fraction(const char **cursor, double *fraction)
{
    const char *colon = *cursor + strspn(*cursor, " \t");
    if (*colon != ':' && *colon != '=')
        return false;
    char number[64], *end;
    snprintf(number, sizeof number, "%.63s", colon + 1);
    char *exponent = strpbrk(number, "dD"); /* as Fortran writes it */
    if (exponent)
        *exponent = 'e';
    *fraction = strtod(number, &end);
    *cursor = colon + 1 + (end - number);
    return end > number && isfinite(*fraction) && *fraction >= 0;
}

static itr_status parse_fractions(const char *text, double *mass_fraction, itr_error *err)
{
    itr_element_set seen = 0;
    for (const char *cursor = next_item(text); *cursor; cursor = next_item(cursor)) {
        int z;
        ITR_TRY(take_symbol(text, &cursor, &z, err));
        if (seen & ITR_ELEMENT(z))
            return itr_misuse(err, "\"%.200s\": %s is given twice", text, ELEMENTS[z].symbol);
        seen |= ITR_ELEMENT(z);
        if (!take_fraction(&cursor, &mass_fraction[z]))
            return itr_misuse(err,
                              "\"%.200s\": %s needs a mass fraction of 0 or more, as in %s:0.6",
                              text, ELEMENTS[z].symbol, ELEMENTS[z].symbol);
    }
    return ITR_OK;
}

static const double *find_solar_set(const char *text)
{
    for (int set = 0; set < SOLAR_SETS; set++)
        for (int n = 0; n < SOLAR_NAMES && SOLAR[set].names[n]; n++)
            if (holds_only(text, SOLAR[set].names[n]))
                return SOLAR[set].abundance;
    return NULL;
}

itr_status itr_composition_parse(const char *text, double mass_fraction[ITR_MAX_Z + 1],
                                 itr_error *err)
{
    memset(mass_fraction, 0, (ITR_MAX_Z + 1) * sizeof *mass_fraction);
    const double *solar = find_solar_set(text);
    for (int i = 0; solar && i < SOLAR_ELEMENTS; i++)
        mass_fraction[SOLAR_Z[i]] = ELEMENTS[SOLAR_Z[i]].weight * pow(10, solar[i]);
    if (!solar && !strpbrk(text, ":=") && strcspn(next_item(text), SEPARATORS) > 2)
        return itr_misuse(err,
                          "\"%.200s\" is neither a list such as O:0.6,Si:0.4 nor one of solar, "
                          "asplund2021, anders1989 and wilms2000",
                          text);
    if (!solar)
        ITR_TRY(parse_fractions(text, mass_fraction, err));

    double sum = 0;
    for (int z = 1; z <= ITR_MAX_Z; z++)
        sum += mass_fraction[z];
    if (!solar && fabs(sum - 1) > 0.01 + 1e-12)
        return itr_misuse(err, "\"%.200s\": the mass fractions sum to %g, not 1", text, sum);
    for (int z = 1; z <= ITR_MAX_Z; z++)
        mass_fraction[z] /= sum;
    return ITR_OK;
}
