#include "io/flash/survey.h"

#include "io/flash/contents.h"
#include "io/flash/tables.h"

#include <math.h>
#include <string.h>

static itr_status read_geometry(itr_input *input, itr_h5 file, const char *path, itr_error *err)
{
    itr_geometry *geometry = &input->info.geometry;
    const int axes = input->info.fields.position_axes;
    g_auto(itr_flash_table) scalars = itr_flash_table_read(file, "string scalars");
    g_auto(itr_flash_table) strings = itr_flash_table_read(file, "string runtime parameters");
    const itr_flash_entry *stated = itr_flash_find(&scalars, "geometry");
    stated = stated ? stated : itr_flash_find(&strings, "geometry");
    ITR_TRY(itr_input_state_geometry(input, path, stated ? stated->text : "", err));

    g_auto(itr_flash_table) reals = itr_flash_table_read(file, "real runtime parameters");
    for (int axis = 0; axis < MIN(axes, 3); axis++) {
        static const char *const least[] = {"xmin", "ymin", "zmin"}, *const most[] = {
                                                                         "xmax", "ymax", "zmax"};
        const itr_flash_entry *lower = itr_flash_find(&reals, least[axis]);
        const itr_flash_entry *upper = itr_flash_find(&reals, most[axis]);
        geometry->has_domain = lower && upper && lower->number < upper->number &&
                               isfinite(upper->number - lower->number);
        if (!geometry->has_domain)
            break;
        geometry->lower[axis] = lower->number;
        geometry->upper[axis] = upper->number;
    }
    return ITR_OK;
}

/* All three axes always have columns, but only those in use are kept up to date. */
static int keep_axes_in_use(itr_flash_header *header, int quantity)
{
    int *column = header->column + quantity, axes = 0;
    while (axes < (header->dimensions ? header->dimensions : 3) && column[axes] != ITR_NO_COLUMN)
        axes++;
    if (axes < header->dimensions)
        axes = 0;
    for (int axis = axes; axis < 3; axis++)
        column[axis] = ITR_NO_COLUMN;
    return axes;
}

/* FLASH refreshes only the properties that its parameters list. True if there is no such list. */
static bool is_refreshed(const itr_flash_table *strings, const char *name)
{
    bool has_list = false;
    for (size_t i = 0; i < strings->count; i++) {
        if (!g_str_has_prefix(strings->entries[i].name, "particle_attribute_"))
            continue;
        has_list = true;
        if (g_ascii_strcasecmp(strings->entries[i].text, name) == 0)
            return true;
    }
    return !has_list;
}

static itr_status check_refreshed(const itr_input *input, itr_h5 file, const char *path,
                                  char **names, const bool *is_set, int *column, itr_error *err)
{
    g_auto(itr_flash_table) strings = itr_flash_table_read(file, "string runtime parameters");
    if (!is_set[ITR_TEMPERATURE] && !is_set[ITR_DENSITY] && !is_set[ITR_ELECTRON_DENSITY] &&
        itr_flash_find(&strings, "particle_attribute_1") &&
        is_refreshed(&strings, names[column[ITR_TEMPERATURE]]))
        return itr_fail(err,
                        "%s: has no temperatures or densities, as when FLASH is set up without the "
                        "unit of its particles' map method (meshWeighting/CIC for weighted)",
                        path);
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++) {
        if (column[field] == ITR_NO_COLUMN || is_refreshed(&strings, names[column[field]]))
            continue;
        const char *name = names[column[field]];
        bool optional = field == ITR_ELECTRON_TEMPERATURE ||
                        (field == ITR_ELECTRON_DENSITY && column[ITR_DENSITY] != ITR_NO_COLUMN);
        if (!is_set[field] && !optional)
            return itr_fail(err,
                            "%s: FLASH never filled the column \"%s\"; name it in "
                            "particle_attribute_1 to _10 in flash.par",
                            path, name);
        g_autofree char *key = g_strdup_printf("input.%s_column", itr_quantity_name(field));
        if (is_set[field] && itr_settings_is(input->settings, key, "auto"))
            return itr_fail(
                err,
                "%s: \"%s\" is not among FLASH's particle_attribute_1 to _10, so it may "
                "still hold its first values; if your own code refreshes it, set %s=%s",
                path, name, key, name);
        if (!is_set[field])
            itr_report_say(
                input->report, ITR_WARNING,
                "\"%s\" is not among FLASH's particle_attribute_1 to _10, so it is empty "
                "and left out.",
                name);
        if (!is_set[field])
            column[field] = ITR_NO_COLUMN;
    }
    return ITR_OK;
}

/* Every equation of state declares this weight, as 1, but only the ideal gas of one species uses
 * it. Multigamma has no parameter of its own, so the setup call must tell. */
double itr_flash_molecular_weight(itr_h5 file, bool has_species)
{
    enum { LONGEST_CALL = 401 };
    char call[LONGEST_CALL];
    itr_flash_sim_info(file, "setup call", call, sizeof call);
    g_auto(itr_flash_table) reals = itr_flash_table_read(file, "real runtime parameters");
    const itr_flash_entry *weight = itr_flash_find(&reals, "eos_singlespeciesa");
    bool is_mixture = itr_flash_find(&reals, "eos_coulombmult") || /* Helmholtz's */
                      g_regex_match_simple("multigamma|\\+mg\\b|helmholtz|\\+mtmmmt\\b", call,
                                           G_REGEX_CASELESS | G_REGEX_RAW, 0);
    bool applies = weight && !is_mixture && !(has_species && weight->number == 1);
    return applies && isnormal(weight->number) && weight->number > 0 ? weight->number : 0;
}

/* The tracers' own pressures show whether one weight holds, except where shocks blur them. */
static void settle_weight(itr_input *input, const itr_flash_contents *contents)
{
    const double blurred_share = 0.25;
    double *mu = &input->info.fields.mu;
    if (contents->weighed == 0 || contents->off_weight <= blurred_share * contents->weighed)
        return;
    itr_report_say(input->report, ITR_ASSUMED,
                   "The tracers' pressures do not fit eos_singleSpeciesA = %g, so FLASH's equation "
                   "of state has allowed for the composition (input.mu).",
                   *mu);
    *mu = 0;
}

/* This parameter sets the units of FLASH's physical constants, and so of the whole run. */
static itr_status adopt_units(itr_input *input, itr_h5 file, const char *path, itr_error *err)
{
    static const char *const mks[ITR_TIME + 1] = {[ITR_TEMPERATURE] = "K",
                                                  [ITR_DENSITY] = "kg/m^3",
                                                  [ITR_ELECTRON_TEMPERATURE] = "K",
                                                  [ITR_ELECTRON_DENSITY] = "m^-3",
                                                  [ITR_POSITION] = "m",
                                                  "m",
                                                  "m",
                                                  [ITR_VELOCITY] = "m/s",
                                                  "m/s",
                                                  "m/s",
                                                  [ITR_MASS] = "kg",
                                                  [ITR_TIME] = "s"};
    g_auto(itr_flash_table) strings = itr_flash_table_read(file, "string runtime parameters");
    const itr_flash_entry *base = itr_flash_find(&strings, "pc_unitsbase");
    const bool is_mks = base && g_ascii_strcasecmp(base->text, "mks") == 0;
    if (is_mks)
        itr_report_say(input->report, ITR_READ,
                       "Units are MKS (pc_unitsBase), unless [input] gives others.");
    for (int quantity = 0; quantity <= ITR_TIME; quantity++)
        ITR_TRY(itr_columns_unit(input, path, quantity, "", is_mks ? mks[quantity] : "",
                                 &input->unit[quantity], err));
    return ITR_OK;
}

static void strike_placeholder(const itr_input *input, char **names, bool is_set, int *column)
{
    if (*column == ITR_NO_COLUMN || is_set ||
        !itr_settings_is(input->settings, "input.mass_column", "auto"))
        return;
    itr_report_say(input->report, ITR_ASSUMED,
                   "The column \"%s\" holds FLASH's placeholder, not masses.", names[*column]);
    *column = ITR_NO_COLUMN;
}

itr_status itr_flash_survey(itr_input *input, const char *path, itr_flash_header *header,
                            itr_error *err)
{
    g_auto(itr_h5) file = H5I_INVALID_HID;
    g_auto(GStrv) names = NULL;
    g_auto(itr_column_map) map = {0};
    ITR_TRY(itr_h5_open(path, &file, err));
    ITR_TRY(itr_flash_column_names(file, path, &names, err));
    if (g_strv_length(names) != (guint)header->columns)
        return itr_fail(err, "%s: has changed since the run began", path);
    ITR_TRY(itr_columns_find(input, path, names, ITR_TAG, &map, err));
    ITR_TRY(adopt_units(input, file, path, err));
    itr_fields *fields = &input->info.fields;
    fields->mu = itr_flash_molecular_weight(file, header->elements != 0);

    itr_flash_contents contents;
    ITR_TRY(itr_flash_contents_find(input, path, names, header, &contents, err));
    settle_weight(input, &contents);
    int *column = header->column;
    ITR_TRY(check_refreshed(input, file, path, names, contents.is_set, column, err));
    strike_placeholder(input, names, contents.is_set[ITR_MASS], &column[ITR_MASS]);
    if (column[ITR_BIRTH_RANK] != ITR_NO_COLUMN)
        itr_report_say(input->report, ITR_ASSUMED,
                       "Tags are unique only with \"cpu\", so each becomes tag + cpu * %g.",
                       (double)ITR_TAGS_PER_RANK);
    fields->origin_axes = fields->position_axes = keep_axes_in_use(header, ITR_POSITION);
    fields->velocity_axes = keep_axes_in_use(header, ITR_VELOCITY);
    memcpy(map.column, column, sizeof map.column);
    ITR_TRY(itr_columns_adopt(input, path, names, &map, err));
    return read_geometry(input, file, path, err);
}

itr_status itr_flash_conform(const char *path, itr_flash_header *header, const char *surveyed_path,
                             const itr_flash_header *surveyed, itr_error *err)
{
    if (header->dimensions != surveyed->dimensions)
        return itr_fail(err, "%s: has %d dimensions, but %s has %d; they are not one run", path,
                        header->dimensions, surveyed_path, surveyed->dimensions);
    if (header->elements != surveyed->elements || header->isotopes != surveyed->isotopes)
        return itr_fail(err, "%s: has other species than %s; all files need the same fields", path,
                        surveyed_path);
    for (int quantity = 0; quantity < ITR_QUANTITIES; quantity++)
        if (surveyed->column[quantity] == ITR_NO_COLUMN && quantity <= ITR_MASS)
            header->column[quantity] = ITR_NO_COLUMN;
    header->type = header->column[ITR_PARTICLE_TYPE] == ITR_NO_COLUMN ? 0 : surveyed->type;
    return itr_columns_match(path, header->column, surveyed_path, surveyed->column, err);
}
