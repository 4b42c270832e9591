#include "analysis/view/tracers.h"

#include "analysis/emission/brightness.h"
#include "analysis/view/lookup.h"
#include "analysis/view/selection.h"

#include <iontrace/elements.h>
#include <math.h>
#include <string.h>

#define HEATED_K 1e5

/* Amounts fade to nothing at the edge of the gas, which would use up a longer scale. */
static const itr_scale_defaults column_scale = {.decades = 4, .fades = true};

/* The parts of a request's quantity. Those that it lacks have no values. */
typedef struct {
    itr_quantity top, bottom, weight;
    /* Each tracer's mass fraction of the elements whose ionization the top and bottom describe. */
    double *share[2];
} terms;

static void terms_clear(terms *parts)
{
    itr_quantity_clear(&parts->top);
    itr_quantity_clear(&parts->bottom);
    itr_quantity_clear(&parts->weight);
    g_free(parts->share[0]);
    g_free(parts->share[1]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(terms, terms_clear)

void itr_map_tracers_clear(itr_map_tracers *tracers)
{
    for (int a = 0; a < 3; a++)
        g_free(tracers->position[a]);
    g_free(tracers->value);
    g_free(tracers->divisor);
    g_free(tracers->mass);
    g_free(tracers->grey);
}

static const char *symbol_of(const terms *parts, int side)
{
    return itr_element_symbol(side ? parts->bottom.element : parts->top.element);
}

/* Leaves none where tracers share one composition. */
static itr_status read_shares(const itr_result *result, terms *parts, itr_error *err)
{
    const int elements[] = {parts->top.element, parts->bottom.element};
    for (int side = 0; side < 2; side++) {
        if (!elements[side] || (side && elements[1] == elements[0]))
            continue;
        const itr_result_dataset *own =
            itr_result_find_element(result, "mass_fractions", elements[side]);
        if (own)
            ITR_TRY(itr_stored_read(result, own->name, &parts->share[side], err));
    }
    return ITR_OK;
}

static bool lacks_element(const terms *parts, size_t t)
{
    return (parts->share[0] && parts->share[0][t] <= 0) ||
           (parts->share[1] && parts->share[1][t] <= 0);
}

static itr_status read_terms(const itr_result *result, const itr_map_request *request, terms *parts,
                             itr_error *err)
{
    g_auto(GStrv) names = g_strsplit(request->quantity, ":", 2);
    const itr_observer *observer = &request->observer;
    ITR_TRY(itr_quantity_observe(result, names[0] ? names[0] : "", observer, &parts->top, err));
    bool amount = parts->top.column_units;
    if (names[0] && names[1]) {
        ITR_TRY(itr_quantity_observe(result, names[1], observer, &parts->bottom, err));
        if (amount != (parts->bottom.column_units != NULL))
            return itr_misuse(err, "%s: a ratio takes two amounts, such as column/O/8, or none",
                              request->quantity);
    }
    if (amount && !request->project && request->direction.axis >= 0)
        return itr_misuse(err, "%s: adds up along a line of sight, so it is projected, not sliced",
                          request->quantity);
    if (amount && request->over_mass)
        return itr_misuse(err,
                          "%s: is an amount, and a profile over mass shows means, such as that of "
                          "mass_fractions/Fe",
                          request->quantity);
    bool averaged = !amount && (request->project || request->profile);
    if (request->weight && !averaged)
        return itr_misuse(err,
                          "%s: takes no weight here; only projections and profiles of "
                          "quantities that are not amounts do",
                          request->quantity);
    if (averaged && !request->weight && parts->top.weight) {
        parts->weight.value = g_steal_pointer(&parts->top.weight);
        parts->weight.label = g_strdup(parts->top.weight_label);
        return ITR_OK;
    }
    ITR_TRY(read_shares(result, parts, err));
    int side = parts->share[0] ? 0 : 1;
    g_autofree char *mass =
        g_strjoin("/", "mass", parts->share[side] ? symbol_of(parts, side) : NULL, NULL);
    const char *weight = request->weight ? request->weight : mass;
    return averaged ? itr_weight_read(result, weight, observer, &parts->weight, err) : ITR_OK;
}

static char *ratio_units(const char *top, const char *bottom)
{
    return strcmp(top, bottom) == 0 ? g_strdup("")
           : !*bottom               ? g_strdup(top)
                                    : g_strdup_printf("%s/(%s)", *top ? top : "1", bottom);
}

static void note_observer(const itr_observer *observer, itr_image *image)
{
    GPtrArray *notes = g_ptr_array_new();
    for (char **note = image->notes; note && *note; note++)
        g_ptr_array_add(notes, *note);
    itr_observer_describe(observer, notes);
    g_ptr_array_add(notes, NULL);
    g_free((void *)image->notes);
    image->notes = (char **)g_ptr_array_free(notes, FALSE);
}

static void label(const terms *parts, itr_image *image)
{
    const itr_quantity *top = &parts->top, *bottom = &parts->bottom;
    bool amount = top->column_units;
    const char *words = amount ? top->column_label : top->label;
    const char *units = amount ? top->column_units : top->units;
    if (bottom->value) {
        image->name = g_strconcat(top->name, ":", bottom->name, NULL);
        image->label =
            g_strconcat(words, " / ", amount ? bottom->column_label : bottom->label, NULL);
        image->units = ratio_units(units, amount ? bottom->column_units : bottom->units);
    } else {
        image->name = g_strdup(top->name);
        image->label = g_strdup(words);
        image->units = g_strdup(units);
    }
    if (top->differential && !bottom->value) {
        image->low_meaning = "under-ionized";
        image->high_meaning = "over-ionized";
    }
    image->weight = g_strdup(parts->weight.label);
    itr_brightness_describe(MAX(top->light, bottom->light), image);
}

static itr_status read_positions(const itr_result *result, itr_map_tracers *tracers, itr_error *err)
{
    tracers->axes = itr_result_axes(result, "position");
    if (tracers->axes == 0)
        return itr_fail(err,
                        "%s: has no tracer positions, which a map needs; a histories file gives "
                        "them as position[snapshot, tracer, axis]",
                        result->path);
    return itr_result_read_vector(result, "position", tracers->position, err);
}

/* Why a tracer is grey. */
typedef enum { UNSELECTED, LACKING, UNHEATED, UNDEFINED, WEIGHTLESS, COUNTED } standing;

static char *explain_grey(const terms *parts, const bool seen[COUNTED])
{
    g_autoptr(GString) lack = g_string_new(NULL);
    for (int side = 0; side < 2; side++)
        if (parts->share[side])
            g_string_append_printf(lack, "%sno %s", lack->len ? ", or " : "",
                                   symbol_of(parts, side));
    const char *const meanings[] = {"not selected", lack->str, "never above 10⁵ K", "no value",
                                    "no weight"};
    GString *text = g_string_new(NULL);
    for (standing s = UNSELECTED; s < COUNTED; s++)
        if (seen[s])
            g_string_append_printf(text, "%s%s", text->len ? ", or " : "", meanings[s]);
    return g_string_free(text, false);
}

/* Make row t of the result the next tracer. */
static standing admit(itr_map_tracers *tracers, const terms *parts, size_t t, standing stands)
{
    double weight = parts->weight.value ? parts->weight.value[t] : 1;
    double value = weight * parts->top.value[t];
    double divisor = parts->bottom.value ? weight * parts->bottom.value[t] : weight;
    bool summed = tracers->projected || parts->weight.value;
    if (!summed)
        value /= divisor;
    if (stands == COUNTED)
        stands = !isfinite(value) || !isfinite(divisor) ? UNDEFINED
                 : weight == 0                          ? WEIGHTLESS
                                                        : COUNTED;
    /* A plane keeps the values beneath its grey. */
    bool kept = stands == COUNTED || (stands == UNHEATED && !summed && isfinite(value));
    size_t next = tracers->count++;
    tracers->value[next] = kept ? value : 0;
    if (tracers->divisor)
        tracers->divisor[next] = kept ? divisor : 0;
    if (tracers->mass)
        tracers->mass[next] = tracers->mass[t];
    tracers->grey[next] = stands != COUNTED;
    for (int a = 0; a < tracers->axes; a++)
        tracers->position[a][next] = tracers->position[a][t];
    return stands;
}

/* Pixels are sums over their area in cm^2, which this turns into sums over arcsec^2. */
static void put_on_sky(itr_quantity *amount, size_t tracers)
{
    for (size_t t = 0; amount->unit_area > 0 && t < tracers; t++)
        amount->value[t] *= amount->unit_area;
}

static bool is_present(const itr_map_tracers *tracers, size_t t)
{
    for (int a = 0; a < MIN(tracers->axes, 3); a++)
        if (!isfinite(tracers->position[a][t]))
            return false;
    return true;
}

itr_status itr_map_tracers_read(const itr_result *result, const itr_map_request *request,
                                itr_map_tracers *tracers, itr_image *image, itr_error *err)
{
    g_auto(terms) parts = {0};
    g_autofree bool *chosen = NULL;
    g_autofree double *peak = NULL;
    ITR_TRY(read_terms(result, request, &parts, err));
    ITR_TRY(read_positions(result, tracers, err));
    ITR_TRY(itr_selection_read(result, request->where, &chosen, err));
    if (parts.top.differential && itr_result_find(result, "peak_electron_temperature"))
        ITR_TRY(itr_stored_read(result, "peak_electron_temperature", &peak, err));
    if (request->over_mass) {
        g_auto(itr_quantity) mass = {0};
        ITR_TRY(itr_weight_read(result, "mass", &request->observer, &mass, err));
        tracers->mass = g_steal_pointer(&mass.value);
    }
    label(&parts, image);
    if (parts.top.light || parts.bottom.light || parts.weight.light)
        note_observer(&request->observer, image);

    bool amount = parts.top.column_units, ratio = parts.bottom.value;
    for (size_t t = 0; amount && !ratio && t < result->tracers; t++)
        parts.top.value[t] *= (double)result->thinning;
    put_on_sky(&parts.top, result->tracers);
    put_on_sky(&parts.bottom, result->tracers);
    tracers->projected = request->project || amount;
    tracers->usual_scale = ratio    ? (itr_scale_defaults){.decades = 4}
                           : amount ? column_scale
                                    : parts.top.usual_scale;
    tracers->value = g_new(double, result->tracers);
    tracers->grey = g_new(bool, result->tracers);
    if (parts.weight.value || (amount && ratio))
        tracers->divisor = g_new(double, result->tracers);
    bool seen[COUNTED + 1] = {false};
    for (size_t t = 0; t < result->tracers; t++) {
        standing stands = !chosen[t]                    ? UNSELECTED
                          : lacks_element(&parts, t)    ? LACKING
                          : peak && peak[t] <= HEATED_K ? UNHEATED
                                                        : COUNTED;
        if (is_present(tracers, t))
            seen[admit(tracers, &parts, t, stands)] = true;
    }
    if (!seen[COUNTED] && !seen[UNHEATED])
        return itr_fail(err, "%s: no tracer has both a position and a value of \"%s\"%s",
                        result->path, image->name,
                        seen[WEIGHTLESS] ? " with any weight"
                        : seen[LACKING]  ? "; the gas has none of that element"
                                         : "");
    tracers->lacking = seen[LACKING];
    seen[UNDEFINED] |= ratio; /* where all of the divisor is zero */
    image->grey_meaning = explain_grey(&parts, seen);
    if (!*image->grey_meaning && !peak)
        g_clear_pointer(&tracers->grey, g_free);
    return ITR_OK;
}

itr_status itr_vectors_read(const itr_result *result, const char *name, const char *purpose,
                            itr_map_tracers *vectors, itr_error *err)
{
    vectors->axes = itr_result_axes(result, name);
    if (vectors->axes == 0)
        return itr_fail(err, "%s: has no %s of its tracers, which %s needs", result->path, name,
                        purpose);
    vectors->count = result->tracers;
    return itr_result_read_vector(result, name, vectors->position, err);
}
