#include "reducers/ionization/initial.h"

#include "core/settings.h"
#include "core/text.h"
#include "io/result_view.h"
#include "reducers/ionization/settings.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define STATES ITR_WITH_FLOORS "|equilibrium|neutral|singly-ionized"

const itr_setting itr_initial_settings[] = {
    {.key = "initial.state",
     .type = ITR_CHOICE,
     .fallback = "auto",
     .choices = "auto|" STATES,
     .help = "How a tracer starts, for the elements that fractions and result leave out. The "
             "floors keep hydrogen-poor gas at least singly ionized, and have any gas enter a "
             "shock faster than 150 km/s so. auto has them if the input has a mass density, and is "
             "otherwise equilibrium."},
    {.key = "initial.temperature",
     .type = ITR_NUMBER,
     .fallback = "",
     .unit = "K",
     .least = 1,
     .most = INFINITY,
     .help = "Of that equilibrium, if not the tracer's first."},
    {.key = "initial.max_temperature",
     .type = ITR_NUMBER,
     .fallback = "3e8",
     .unit = "K",
     .most = INFINITY,
     .help = "A tracer that starts hotter was heated by the set-up of an explosion, and its "
             "equilibrium is that at 1e4 K."},
    {.key = "initial.fractions",
     .type = ITR_TEXT,
     .fallback = "",
     .help = "Ion fractions of some elements, such as Fe+16:0.7, Fe+17:0.3, O VII:1."},
    {.key = "initial.result",
     .type = ITR_PATH,
     .fallback = "",
     .help = "An earlier result or frame, whose ions and temperatures the same tags start from."},
    {.key = "initial.missing_tags",
     .type = ITR_CHOICE,
     .fallback = "refuse",
     .choices = "refuse|allow",
     .help = "Whether a tracer that the earlier result lacks is an error."},
    {.key = "region.*.initial_state",
     .type = ITR_CHOICE,
     .fallback = "",
     .choices = STATES,
     .help = "As initial.state. A region with any of these four keys ignores those of [initial]."},
    {.key = "region.*.initial_temperature",
     .type = ITR_NUMBER,
     .fallback = "",
     .unit = "K",
     .least = 1,
     .most = INFINITY,
     .help = "As initial.temperature."},
    {.key = "region.*.initial_fractions",
     .type = ITR_TEXT,
     .fallback = "",
     .help = "As initial.fractions."},
    {.key = "region.*.initial_result",
     .type = ITR_PATH,
     .fallback = "",
     .help = "As initial.result."},
    {0},
};

enum { STATE, TEMPERATURE, FRACTIONS, RESULT, KEYS };
enum { IN_EQUILIBRIUM = -1 };

typedef struct {
    const char *key[KEYS], *text[KEYS];
    bool stated, floors;
    int charge;         /* of all ions, or IN_EQUILIBRIUM */
    double temperature; /* K, or 0 */
    itr_result_view *result;
    itr_element_set listed;
    double fraction[ITR_MAX_Z + 1][ITR_MAX_Z + 1];
} rule;

struct itr_initial {
    const itr_settings *settings;
    itr_element_set solved;
    bool result_may_lack_tags;
    int count;
    rule rules[]; /* [region] */
};

/* The value of a numeral such as XXVI, or 0. */
static int roman(const char *numeral)
{
    static const char *const units[] = {"", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"};
    size_t tens = strspn(numeral, "Xx");
    for (int unit = 0; unit < 10; unit++)
        if (g_ascii_strcasecmp(numeral + tens, units[unit]) == 0)
            return 10 * (int)tens + unit;
    return 0;
}

/* "Fe+16", "Fe16+" or "Fe XVII". The blank is needed, or SiV could be S IV. */
static itr_status parse_ion(const char *text, int *z, int *charge, itr_error *err)
{
    g_auto(GStrv) parts = g_regex_split_simple(
        "^([a-z]{1,2})(?|\\s*\\+(\\d{1,2})|\\^?(\\d{1,2})\\+|[ _]+([ivx]{1,8}))$", text,
        G_REGEX_CASELESS | G_REGEX_RAW, 0);
    if (g_strv_length(parts) < 3)
        return itr_fail(err, "\"%s\" is not an ion; write Fe+16 or Fe XVII", text);
    *z = itr_element_find(parts[1]);
    if (!*z)
        return itr_fail(err, "\"%s\": %s is no element from H to Zn", text, parts[1]);
    *charge = g_ascii_isdigit(*parts[2]) ? (int)strtol(parts[2], NULL, 10) : roman(parts[2]) - 1;
    if (*charge < 0 || *charge > *z)
        return itr_fail(err, "\"%s\" is not an ion: the charges of %s are 0 to %d", text,
                        itr_element_symbol(*z), *z);
    return ITR_OK;
}

static itr_status parse_fraction(const char *item, rule *into, itr_error *err)
{
    g_auto(GStrv) sides = g_strsplit_set(item, ":=", 2);
    int z, charge;
    double value;
    ITR_TRY(parse_ion(g_strstrip(sides[0]), &z, &charge, err));
    if (!sides[1] || !itr_parse_number(g_strstrip(sides[1]), &value) || !(value >= 0))
        return itr_fail(err, "%s needs a fraction from 0 to 1, as in %s:0.5", sides[0], sides[0]);
    if (into->fraction[z][charge] > 0)
        return itr_fail(err, "%s is given twice", sides[0]);
    into->fraction[z][charge] = value;
    into->listed |= ITR_ELEMENT(z);
    return ITR_OK;
}

/* Scale an element's fractions to a sum of 1, if they are near it. */
static itr_status normalize(double *fraction, int z, itr_error *err)
{
    double sum = 0;
    for (int q = 0; q <= z; q++)
        sum += fraction[q] >= 0 ? fraction[q] : NAN;
    if (!(fabs(sum - 1) <= 0.01 + 1e-12))
        return itr_fail(err, "the ion fractions of %s sum to %g, not 1", itr_element_symbol(z),
                        sum);
    for (int q = 0; q <= z; q++)
        fraction[q] /= sum;
    return ITR_OK;
}

static itr_status parse_fractions(rule *into, itr_error *err)
{
    g_auto(GStrv) items = g_strsplit_set(into->text[FRACTIONS], ",;", -1);
    for (char **item = items; *item; item++)
        if (*g_strstrip(*item))
            ITR_TRY(parse_fraction(*item, into, err));
    ITR_FOR_ELEMENTS (z, into->listed)
        ITR_TRY(normalize(into->fraction[z], z, err));
    return ITR_OK;
}

static itr_status open_result(rule *into, itr_element_set reported, itr_error *err)
{
    ITR_TRY(itr_result_view_open(into->text[RESULT], &into->result, err));
    int z =
        itr_element_after(reported & ~into->listed & ~itr_result_view_elements(into->result), 0);
    return z ? itr_fail(err, "%s has no ions of %s; leave that out of --elements",
                        into->text[RESULT], itr_element_symbol(z))
             : ITR_OK;
}

static itr_status read_rule(const itr_settings *settings, int region,
                            const itr_solver_options *options, rule *into, itr_error *err)
{
    static const char *const common[KEYS] = {"initial.state", "initial.temperature",
                                             "initial.fractions", "initial.result"};
    for (int k = 0; k < KEYS; k++) {
        g_autofree char *member = g_strdelimit(g_strdup(common[k]), ".", '_');
        into->key[k] =
            region ? itr_settings_key(settings, "region",
                                      itr_settings_member(settings, "region", region - 1), member)
                   : common[k];
        into->text[k] = itr_settings_text(settings, into->key[k]);
        into->stated |= *into->text[k] != '\0';
    }
    into->charge = g_str_equal(into->text[STATE], "neutral")          ? 0
                   : g_str_equal(into->text[STATE], "singly-ionized") ? 1
                                                                      : IN_EQUILIBRIUM;
    into->temperature = itr_settings_number(settings, into->key[TEMPERATURE]);
    if (into->temperature > 0 && into->charge != IN_EQUILIBRIUM)
        return itr_fail(err, "%s is that of an equilibrium, but %s is %s", into->key[TEMPERATURE],
                        into->key[STATE], into->text[STATE]);
    ITR_TRY(itr_error_in(into->key[FRACTIONS], parse_fractions(into, err), err));
    into->floors = region && *into->text[STATE] ? g_str_equal(into->text[STATE], ITR_WITH_FLOORS)
                                                : options->floors;
    ITR_FOR_ELEMENTS (z, into->listed) /* who asks for neutral atoms gets them */
        into->floors &= into->fraction[z][0] == 0;
    if (*into->text[RESULT])
        ITR_TRY(itr_error_in(into->key[RESULT], open_result(into, options->elements, err), err));
    return ITR_OK;
}

static void take_temperatures(const itr_result_view *result, size_t row, itr_start *start)
{
    itr_result_temperatures old = itr_result_view_temperatures(result, row);
    if (!(old.gas > 0 && old.electrons > 0 && isfinite(old.gas + old.electrons)))
        return;
    start->electron_ratio = old.electrons / old.gas;
    if (isnan(old.shock_heat)) /* of release 0.1.0, where only a shock left electrons colder */
        old.shock_heat = start->electron_ratio < 0.999 ? 1 - start->electron_ratio / 100 : 0;
    start->shock_heat = CLAMP(old.shock_heat, 0, 1);
    for (int z = 1; z <= ITR_MAX_Z; z++)
        start->ion_ratio[z] = old.ions[z] > 0 ? old.ions[z] / old.gas : 0;
}

static itr_status take_result(const itr_initial *initial, const rule *from, int64_t tag,
                              itr_start *start, itr_error *err)
{
    size_t row;
    if (!itr_result_view_find(from->result, tag, &row))
        return initial->result_may_lack_tags
                   ? ITR_OK
                   : itr_fail(err,
                              "%s: has no tag %" PRId64
                              "; with initial.missing_tags=allow it starts as %s says",
                              from->text[RESULT], tag, from->key[STATE]);
    start->given = initial->solved & itr_result_view_elements(from->result);
    itr_result_view_ions(from->result, row, start->given, start->fraction);
    take_temperatures(from->result, row, start);
    ITR_FOR_ELEMENTS (z, start->given)
        if (normalize(start->fraction[z], z, err) != ITR_OK) {
            g_autofree char *place = g_strdup_printf("%s: tag %" PRId64, from->text[RESULT], tag);
            return itr_error_in(place, ITR_FAILED, err);
        }
    return ITR_OK;
}

static itr_status choose_start(const void *context, const itr_block *block, size_t tracer,
                               itr_start *start, itr_error *err)
{
    const itr_initial *initial = context;
    const rule *own = &initial->rules[block->region ? (int)block->region[tracer] : 0];
    own = own->stated ? own : initial->rules;
    start->temperature = own->temperature;
    start->floors = own->floors;
    if (own->result)
        ITR_TRY(take_result(initial, own, block->tag[tracer], start, err));
    ITR_FOR_ELEMENTS (z, own->listed)
        memcpy(start->fraction[z], own->fraction[z], sizeof own->fraction[z]);
    start->given |= own->listed;
    ITR_FOR_ELEMENTS (z, own->charge == IN_EQUILIBRIUM ? 0 : initial->solved & ~start->given) {
        for (int q = 0; q <= z; q++)
            start->fraction[z][q] = q == own->charge;
        start->given |= ITR_ELEMENT(z);
    }
    return ITR_OK;
}

itr_status itr_initial_create(const itr_settings *settings, itr_solver_options *options,
                              itr_initial **out, itr_error *err)
{
    int count = 1 + itr_settings_members(settings, "region");
    itr_initial *initial = *out = g_malloc0(sizeof *initial + (size_t)count * sizeof(rule));
    initial->settings = settings;
    initial->solved = itr_solver_elements(options);
    initial->result_may_lack_tags = itr_settings_is(settings, "initial.missing_tags", "allow");
    initial->count = count;
    for (int region = 0; region < count; region++)
        ITR_TRY(read_rule(settings, region, options, &initial->rules[region], err));
    options->max_initial_temperature = itr_settings_number(settings, "initial.max_temperature");
    options->choose_start = choose_start;
    options->start_context = initial;
    return ITR_OK;
}

void itr_initial_free(itr_initial *initial)
{
    for (int region = 0; initial && region < initial->count; region++)
        itr_result_view_close(initial->rules[region].result);
    g_free(initial);
}

static char *describe(const itr_initial *initial, const rule *each)
{
    GString *words = g_string_new(NULL);
    itr_element_set others = initial->solved & ~each->listed;
    if (each->listed)
        g_string_append_printf(words, "with %s", each->text[FRACTIONS]);
    if (each->result) {
        g_string_append_printf(words, "%sas in %s", words->len ? ", and else " : "",
                               each->text[RESULT]);
        others &= initial->result_may_lack_tags ? others : ~itr_result_view_elements(each->result);
    }
    if (others)
        g_string_append_printf(words, "%s%s", words->len ? ", and else " : "",
                               each->charge == IN_EQUILIBRIUM ? "in ionization equilibrium"
                               : each->charge == 0            ? "neutral"
                                                              : "singly ionized");
    if (others && each->temperature > 0)
        g_string_append_printf(words, " at %g K", each->temperature);
    return g_string_free(words, FALSE);
}

void itr_initial_summarize(const itr_initial *initial, itr_report *report)
{
    g_autofree char *common = describe(initial, initial->rules);
    itr_report_text(report, "ionization.initial_state", common);
    itr_report_text(report, "ionization.floors", initial->rules->floors ? "yes" : "no");
    itr_report_say(report, ITR_ASSUMED, "Tracers start %s.%s", common,
                   initial->rules->floors ? " Hydrogen-poor gas stays at least singly ionized, and "
                                            "all gas enters a shock faster than 150 km/s so."
                                          : "");
    for (int region = 1; region < initial->count; region++) {
        g_autofree char *own = describe(initial, &initial->rules[region]);
        if (initial->rules[region].stated)
            itr_report_say(report, ITR_ASSUMED, "But those of the region %s start %s%s.",
                           itr_settings_member(initial->settings, "region", region - 1), own,
                           initial->rules[region].floors == initial->rules->floors ? ""
                           : initial->rules[region].floors                         ? ", with floors"
                                                           : ", without floors");
    }
}
