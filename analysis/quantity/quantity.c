#include "analysis/quantity/quantity.h"

#include "analysis/quantity/derived.h"
#include "core/text.h"

#include <iontrace/elements.h>
#include <math.h>
#include <string.h>

typedef struct {
    const char *prefix; /* of the dataset's name; the element follows */
    const char *words;  /* after the element */
    itr_scale_defaults usual_scale;
    bool charge_columns; /* a column for each ion */
    bool differential;
} family;

/* Fractions are accurate to about 1e-4, so smaller ones get no colours of their own. */
static const family families[] = {
    {"di/",
     "differential ionization",
     {4, .linear = true, .diverging = true},
     .differential = true},
    {"mean_charge/", "mean charge", .usual_scale = {4, .linear = true}},
    {"ionization_temperature/", "ionization temperature", .usual_scale = {.decades = 8}},
    {"ions/", "fraction", {.decades = 4}, .charge_columns = true},
    {"", NULL, .usual_scale = {.decades = 8}},
};

typedef struct {
    const itr_result_dataset *dataset;
    int column;
    const family *family;
} stored;

/* Names the datasets of a group together: "di/{O,Fe}". */
static void append_names(GString *text, const char *const *names)
{
    for (const char *const *name = names; *name; name++) {
        const char *slash = strrchr(*name, '/');
        int group = slash ? (int)(slash + 1 - *name) : 0;
        bool follows = group && name > names && strncmp(name[-1], *name, group) == 0;
        bool leads = group && name[1] && strncmp(name[1], *name, group) == 0;
        if (!follows)
            g_string_append_printf(text, "%s%.*s%s", name > names ? ", " : "", group, *name,
                                   leads ? "{" : "");
        g_string_append_printf(text, "%s%s", *name + group, leads ? "," : follows ? "}" : "");
    }
}

/* The element that a name such as "ions/Ti/20" asks for, if the result was solved without it. */
static int missing_element(const itr_result *result, const char *name)
{
    g_auto(GStrv) parts = g_strsplit(name, "/", 3);
    int z = g_strv_length(parts) > 1 ? itr_element_find(parts[1]) : 0;
    for (int d = 0; z && d < result->dataset_count; d++) {
        const char *slash = strrchr(result->datasets[d].name, '/');
        if (slash && itr_element_find(slash + 1) == z)
            return 0;
    }
    return z;
}

static char *advise(const itr_result *result, const char *name)
{
    g_autofree const char **names = g_new0(const char *, result->dataset_count + 1);
    for (int d = 0; d < result->dataset_count; d++)
        names[d] = result->datasets[d].name;
    GString *advice = g_string_new(NULL);
    int z = missing_element(result, name);
    const char *nearest = itr_nearest_name(name, names);
    g_auto(GStrv) parts = g_strsplit(name, "/", 3);
    bool elemental = false;
    for (const family *f = families; f->words; f++)
        elemental |= g_ascii_strncasecmp(name, f->prefix, strlen(f->prefix)) == 0;
    if (elemental && !itr_element_find(parts[1]))
        g_string_printf(advice, "\"%s\" is no element from H to Zn. It has ", parts[1]);
    else if (z)
        g_string_printf(advice, "ionization must be solved with %s among --elements. It has ",
                        itr_element_symbol(z));
    else if (nearest)
        g_string_printf(advice, "did you mean \"%s\"? It has ", nearest);
    else
        g_string_assign(advice, "choose from ");
    append_names(advice, names);
    g_string_append(advice, "; and derived from those, ");
    itr_derived_list(advice);
    g_string_append(advice, ", " ITR_BRIGHTNESS_NAMES);
    return g_string_free(advice, false);
}

static itr_status find_stored(const itr_result *result, const char *name, stored *found,
                              itr_error *err)
{
    const itr_result_dataset *dataset = itr_result_find(result, name);
    bool settled = dataset && dataset->columns <= 1;
    gint64 column = 0;
    if (!dataset) {
        g_autofree char *parent = g_path_get_dirname(name), *last = g_path_get_basename(name);
        dataset = itr_result_find(result, parent);
        if (!dataset || !dataset->columns) {
            g_autofree char *advice = advise(result, name);
            return itr_fail(err, "%s: has no quantity \"%s\"; %s", result->path, name, advice);
        }
        settled = g_ascii_string_to_signed(last, 10, 0, dataset->columns - 1, &column, NULL);
    }
    if (!settled)
        return itr_fail(err, "%s: \"%s\" names no single column; choose from %s/0 to %s/%d",
                        result->path, name, dataset->name, dataset->name, dataset->columns - 1);
    *found = (stored){dataset, (int)column, families};
    while (!g_str_has_prefix(dataset->name, found->family->prefix))
        found->family++;
    return ITR_OK;
}

char *itr_ion_label(int z, int charge)
{
    return charge < 0
               ? g_strdup(itr_element_symbol(z))
               : g_strdup_printf("%s^%d%s", itr_element_symbol(z), charge, charge ? "+" : "");
}

static void describe(stored found, itr_quantity *quantity)
{
    const itr_result_dataset *dataset = found.dataset;
    int z = itr_element_find(dataset->name + strlen(found.family->prefix));
    quantity->name = dataset->columns ? g_strdup_printf("%s/%d", dataset->name, found.column)
                                      : g_strdup(dataset->name);
    quantity->units = strcmp(dataset->units, "1") == 0 ? "" : dataset->units;
    quantity->usual_scale = found.family->usual_scale;
    quantity->differential = found.family->differential;
    if (found.family->words && z) {
        quantity->element = z;
        g_autofree char *ion = itr_ion_label(z, found.family->charge_columns ? found.column : -1);
        quantity->label = g_strdup_printf("%s %s", ion, found.family->words);
    } else {
        quantity->label = g_strdelimit(g_strdup(quantity->name), "_", ' ');
    }
}

static itr_status read_values(const itr_result *result, stored found, double **values,
                              itr_error *err)
{
    *values = result->tracers <= UINT32_MAX ? g_try_new(double, result->tracers + 1) : NULL;
    if (!*values)
        return itr_fail(err, "%s: %zu tracers are too many to hold", result->path, result->tracers);
    return itr_result_read(result, found.dataset, found.column, *values, err);
}

itr_status itr_stored_read(const itr_result *result, const char *name, double **values,
                           itr_error *err)
{
    stored found;
    ITR_TRY(find_stored(result, name, &found, err));
    return read_values(result, found, values, err);
}

itr_status itr_stored_quantity_read(const itr_result *result, const char *name,
                                    itr_quantity *quantity, itr_error *err)
{
    stored found;
    ITR_TRY(find_stored(result, name, &found, err));
    describe(found, quantity);
    return read_values(result, found, &quantity->value, err);
}

void itr_quantity_clear(itr_quantity *quantity)
{
    g_free(quantity->name);
    g_free(quantity->label);
    g_free(quantity->column_label);
    g_free(quantity->value);
    g_free(quantity->weight);
}
