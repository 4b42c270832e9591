#include "io/columns.h"

#include "core/units.h"
#include "io/column_names.h"
#include "io/species_columns.h"

#include <string.h>

static const char *const setting_of[ITR_QUANTITIES] = {
    [ITR_TEMPERATURE] = "input.temperature_column",
    [ITR_DENSITY] = "input.density_column",
    [ITR_ELECTRON_TEMPERATURE] = "input.electron_temperature_column",
    [ITR_ELECTRON_DENSITY] = "input.electron_density_column",
    [ITR_POSITION] = "input.position_columns",
    [ITR_VELOCITY] = "input.velocity_columns",
    [ITR_MASS] = "input.mass_column",
    [ITR_TIME] = "input.time_column",
    [ITR_TAG] = "input.tag_column",
};

/* The axes are in FLASH's order. Of two systems that fit as well, the first is taken. */
static const struct {
    const char *geometry, *letter[3];
} systems[] = {{NULL, {"x", "y", "z"}},
               {NULL, {"x1", "x2", "x3"}},
               {"spherical", {"r", "theta", "phi"}},
               {"cylindrical", {"r", "z", "phi"}}};
enum { ANY_SYSTEM = 1 }; /* numbered axes go with all others */

static bool is_vector(int quantity)
{
    return quantity >= ITR_POSITION && quantity < ITR_MASS;
}

/* What a setting gives, or NULL for auto. */
static const char *chosen_name(const itr_input *input, int quantity)
{
    const char *setting = setting_of[quantity];
    return setting && !itr_settings_is(input->settings, setting, "auto")
               ? itr_settings_text(input->settings, setting)
               : NULL;
}

/* What is looked for: a chosen name, or else an axis's letter, or else the usual names. */
typedef struct {
    int quantity;
    const char *chosen, *letter;
} wanted_column;

static int rank_of(const char *name, wanted_column wanted)
{
    if (wanted.chosen)
        return g_str_equal(name, wanted.chosen)       ? 0
               : itr_names_agree(name, wanted.chosen) ? 1
                                                      : ITR_UNSUITED;
    return wanted.letter ? itr_name_rank_on_axis(name, wanted.quantity, wanted.letter)
                         : itr_name_rank(name, wanted.quantity);
}

int itr_columns_count_known(const itr_input *input, char **names)
{
    int known = 0;
    for (int quantity = 0; quantity <= ITR_TAG; quantity++) {
        if (is_vector(quantity))
            continue;
        const wanted_column wanted = {quantity, chosen_name(input, quantity), NULL};
        char **name = names;
        while (*name && rank_of(*name, wanted) == ITR_UNSUITED)
            name++;
        known += *name != NULL;
    }
    return known;
}

static itr_status lacks(const char *source, char **names, int quantity, const char *chosen,
                        itr_error *err)
{
    enum { LONGEST_LIST = 1000 };
    g_autofree char *list = g_strjoinv(", ", names);
    g_autofree char *named = chosen ? g_strdup_printf(" \"%s\"", chosen) : g_strdup("");
    bool either = quantity == ITR_DENSITY && !chosen;
    return itr_fail(err, "%s: has no %s column%s, only: %.*s; choose one with --set %s=NAME%s",
                    source, itr_quantity_name(quantity), named, LONGEST_LIST, list,
                    setting_of[quantity], either ? " or input.electron_density_column=NAME" : "");
}

static itr_status find(const char *source, char **names, wanted_column wanted, int *column,
                       itr_error *err)
{
    int best = ITR_UNSUITED, rival = ITR_NO_COLUMN;
    *column = ITR_NO_COLUMN;
    if (wanted.chosen && g_ascii_strcasecmp(wanted.chosen, "none") == 0)
        return ITR_OK;
    for (int i = 0; names[i]; i++) {
        int rank = rank_of(names[i], wanted);
        if (rank < best) {
            best = rank;
            *column = i;
            rival = ITR_NO_COLUMN;
        } else if (rank == best && rank < ITR_UNSUITED) {
            rival = i;
        }
    }
    if (rival != ITR_NO_COLUMN)
        return itr_fail(err, "%s: columns %d and %d are both named \"%s\"", source, *column + 1,
                        rival + 1, names[rival]);
    return wanted.chosen && *column == ITR_NO_COLUMN
               ? lacks(source, names, wanted.quantity, wanted.chosen, err)
               : ITR_OK;
}

int itr_columns_count_axes(const int column[ITR_QUANTITIES], int vector)
{
    int axes = 0;
    while (axes < 3 && column[vector + axes] != ITR_NO_COLUMN)
        axes++;
    return axes;
}

static itr_status find_chosen_axes(const char *source, char **names, int vector, const char *list,
                                   int *column, itr_error *err)
{
    g_auto(GStrv) items = g_strsplit(list, ",", -1);
    if (g_strv_length(items) > 3)
        return itr_fail(err, "%s names more than three axes", setting_of[vector]);
    for (int axis = 0; items[axis]; axis++)
        ITR_TRY(find(source, names, (wanted_column){vector, g_strstrip(items[axis]), NULL},
                     &column[vector + axis], err));
    return ITR_OK;
}

/* A column for each axis, in the system that has the most, or else one for the whole vector.
 * *system is the one that the axes must belong to, and is set by a vector that has several. */
static itr_status find_vector(const itr_input *input, const char *source, char **names, int vector,
                              size_t *system, itr_column_map *map, itr_error *err)
{
    const size_t required = *system;
    int *column = map->column + vector, most = 0;
    column[0] = column[1] = column[2] = ITR_NO_COLUMN;
    const char *chosen = chosen_name(input, vector);
    if (chosen)
        return find_chosen_axes(source, names, vector, chosen, map->column, err);
    ITR_TRY(find(source, names, (wanted_column){.quantity = vector}, column, err));
    for (size_t s = 0; s < G_N_ELEMENTS(systems) && most < 3; s++) {
        if (required != ANY_SYSTEM && s != ANY_SYSTEM && s != required)
            continue;
        int found[3], axes = 0;
        for (; axes < 3; axes++) {
            const wanted_column wanted = {vector, NULL, systems[s].letter[axes]};
            ITR_TRY(find(source, names, wanted, &found[axes], err));
            if (found[axes] == ITR_NO_COLUMN)
                break;
        }
        if (axes > MAX(most, column[0] != ITR_NO_COLUMN)) {
            memcpy(column, found, (size_t)(most = axes) * sizeof *found);
            map->geometry = vector == ITR_POSITION ? systems[s].geometry : map->geometry;
            *system = axes > 1 ? s : required;
        }
    }
    return ITR_OK;
}

itr_status itr_columns_find_kept(const itr_input *input, const char *source, char **names,
                                 int *kept, itr_error *err)
{
    for (int k = 0; k < input->keep.kept; k++) {
        const char *name = input->keep.kept_name[k];
        kept[k] = 0;
        while (names[kept[k]] && g_ascii_strcasecmp(names[kept[k]], name) != 0)
            kept[k]++;
        if (!names[kept[k]])
            return itr_fail(err, "%s: has no column \"%s\", which filter.keep names", source, name);
    }
    return ITR_OK;
}

/* For each name, whether it is one of the quantities. Free the list with g_free. */
static bool *mark_quantities(char **names, const itr_column_map *map)
{
    bool *marks = g_new0(bool, g_strv_length(names) + 1);
    for (int quantity = 0; quantity < ITR_QUANTITIES; quantity++)
        if (map->column[quantity] != ITR_NO_COLUMN)
            marks[map->column[quantity]] = true;
    return marks;
}

static const itr_species_column *species_at(const itr_column_map *map, guint index)
{
    return &g_array_index(map->species, itr_species_column, index);
}

/* Where names are in lower case, as FLASH's are, "ne" may be neon. */
static itr_status tell_neon(const itr_input *input, const char *source, char **names,
                            itr_column_map *map, itr_error *err)
{
    int *column = &map->column[ITR_ELECTRON_DENSITY];
    if (*column == ITR_NO_COLUMN || g_ascii_strcasecmp(names[*column], "ne") != 0 ||
        chosen_name(input, ITR_ELECTRON_DENSITY))
        return ITR_OK;
    const char *element = NULL;
    for (guint s = 0; s < map->species->len; s++) {
        const itr_species_column *each = species_at(map, s);
        const char *name = names[each->column];
        if (each->column == *column) {
            *column = ITR_NO_COLUMN;
            return ITR_OK;
        }
        if (strlen(name) == 2 && each->species.a == 0 &&
            g_ascii_islower(*name) == g_ascii_islower(*names[*column]))
            element = name;
    }
    if (element && itr_settings_is(input->settings, "input.species_columns", "auto"))
        return itr_fail(err,
                        "%s: beside \"%s\", the column \"%s\" may be neon or the electron density; "
                        "name it in input.species_columns, or set input.electron_density_column "
                        "to ne or none",
                        source, element, names[*column]);
    return ITR_OK;
}

static itr_status find_species(const itr_input *input, const char *source, char **names,
                               itr_column_map *map, itr_error *err)
{
    g_autofree bool *is_taken = mark_quantities(names, map);
    ITR_TRY(
        itr_species_columns_choose(input->settings, source, names, is_taken, map->species, err));
    return tell_neon(input, source, names, map, err);
}

void itr_column_map_clear(itr_column_map *map)
{
    g_clear_pointer(&map->species, g_array_unref);
}

itr_fields itr_column_map_species(const itr_column_map *map)
{
    itr_fields held = {0};
    for (guint s = 0; s < map->species->len; s++)
        itr_fields_add_species(&held, species_at(map, s)->species);
    return held;
}

itr_status itr_columns_find(const itr_input *input, const char *source, char **names, int required,
                            itr_column_map *map, itr_error *err)
{
    *map = (itr_column_map){.species = g_array_new(FALSE, FALSE, sizeof(itr_species_column))};
    int *column = map->column;
    for (int quantity = 0; quantity < ITR_QUANTITIES; quantity++) {
        if (is_vector(quantity))
            continue;
        const wanted_column wanted = {quantity, chosen_name(input, quantity), NULL};
        column[quantity] = ITR_NO_COLUMN;
        if (quantity <= ITR_TAG || required == ITR_TAG)
            ITR_TRY(find(source, names, wanted, &column[quantity], err));
        if ((quantity == required || quantity == ITR_TEMPERATURE) &&
            column[quantity] == ITR_NO_COLUMN)
            return lacks(source, names, quantity, wanted.chosen, err);
    }
    size_t system = ANY_SYSTEM;
    ITR_TRY(find_vector(input, source, names, ITR_POSITION, &system, map, err));
    ITR_TRY(find_vector(input, source, names, ITR_VELOCITY, &system, map, err));
    ITR_TRY(find_species(input, source, names, map, err));
    if (column[ITR_DENSITY] == ITR_NO_COLUMN && column[ITR_ELECTRON_DENSITY] == ITR_NO_COLUMN)
        return lacks(source, names, ITR_DENSITY, NULL, err);
    return itr_columns_find_kept(input, source, names, map->kept, err);
}

itr_status itr_columns_match(const char *source, const int *column, const char *other_source,
                             const int *other_column, itr_error *err)
{
    for (int quantity = 0; quantity <= ITR_BIRTH_RANK; quantity++) {
        bool has = column[quantity] != ITR_NO_COLUMN;
        if (has != (other_column[quantity] != ITR_NO_COLUMN))
            return itr_fail(err, "%s: has no %s column, but %s has; all files need the same fields",
                            has ? other_source : source, itr_quantity_name(quantity),
                            has ? source : other_source);
    }
    return ITR_OK;
}

static void adopt_quantities(itr_input *input, char **names, const itr_column_map *map)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (int quantity = 0; quantity <= ITR_TAG; quantity++) {
        if (map->column[quantity] == ITR_NO_COLUMN || quantity == ITR_TIME)
            continue;
        const char *field = itr_quantity_name(quantity), *name = names[map->column[quantity]];
        if (!setting_of[quantity]) {
            g_string_append_printf(list, " \"%s\"", name);
            continue;
        }
        input->info.fields.mass |= quantity == ITR_MASS;
        if (quantity < ITR_HISTORY_FIELDS)
            input->info.fields.history[quantity] = true;
        g_string_append_printf(list, "%s%s", list->len ? ", " : "", field);
        if (!itr_names_agree(name, field))
            g_string_append_printf(list, " from \"%s\"", name);
        g_autofree char *key = g_strconcat("input.columns.", field, NULL);
        itr_report_text(input->report, key, name);
    }
    itr_input_adopt_kept(input);
    for (int k = 0; k < input->keep.kept; k++)
        g_string_append_printf(list, ", %s (filter.keep)", input->keep.kept_name[k]);
    itr_report_say(input->report, ITR_READ, "Columns: %s.", list->str);
}

static void adopt_species(itr_input *input, char **names, const itr_column_map *map)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint s = 0; s < map->species->len; s++) {
        const itr_species_column *each = species_at(map, s);
        int z = itr_species_element(each->species);
        itr_fields_add_species(&input->info.fields, each->species);
        g_string_append_printf(list, "%s%s", s ? ", " : "", names[each->column]);
        if (z != each->species.z)
            g_string_append_printf(list, " (decayed to %s)", itr_element_symbol(z));
    }
    if (list->len > 0)
        itr_report_say(input->report, ITR_READ, "Species: %s.", list->str);
}

static itr_status ask_about(const itr_input *input, const char *source, const char *name,
                            const itr_column_map *map, itr_error *err)
{
    for (int quantity = 0; quantity <= ITR_TAG; quantity++)
        if (map->column[quantity] == ITR_NO_COLUMN && !chosen_name(input, quantity) &&
            itr_name_rank(name, quantity) == ITR_UNSUITED && itr_name_resembles(name, quantity))
            return itr_fail(
                err,
                "%s: the column \"%s\" may be the %s; if so, set %s=%s, and if not, set "
                "that to none",
                source, name, itr_quantity_name(quantity), setting_of[quantity], name);
    if (map->species->len == 0 && itr_name_resembles_composition(name) &&
        itr_settings_is(input->settings, "input.species_columns", "auto"))
        return itr_fail(
            err,
            "%s: the column \"%s\" may be a composition, but names no species; list the "
            "columns of mass fractions in input.species_columns, such as %s:Fe, or set "
            "that to none",
            source, name, name);
    return ITR_OK;
}

void itr_columns_report_unread(const itr_input *input, char **names, const bool *is_read)
{
    g_autofree char *list = itr_names_list_unread(names, is_read);
    if (list)
        itr_report_say(input->report, ITR_READ, "Left unread: %s.", list);
}

itr_status itr_columns_adopt(itr_input *input, const char *source, char **names,
                             const itr_column_map *map, itr_error *err)
{
    g_autofree bool *is_read = mark_quantities(names, map);
    for (guint s = 0; s < map->species->len; s++)
        is_read[species_at(map, s)->column] = true;
    for (int k = 0; k < input->keep.kept; k++)
        is_read[map->kept[k]] = true;
    for (size_t i = 0; names[i]; i++)
        if (!is_read[i])
            ITR_TRY(ask_about(input, source, names[i], map, err));
    adopt_quantities(input, names, map);
    adopt_species(input, names, map);
    itr_columns_report_unread(input, names, is_read);
    itr_geometry *geometry = &input->info.geometry;
    if (map->geometry && !geometry->name[0]) {
        g_strlcpy(geometry->name, map->geometry, sizeof geometry->name);
        itr_report_say(input->report, ITR_ASSUMED,
                       "Going by their names, positions are %s (input.geometry).", map->geometry);
    }
    return ITR_OK;
}

itr_status itr_columns_unit(itr_input *input, const char *source, int quantity, const char *name,
                            const char *stated, double *size, itr_error *err)
{
    if (quantity >= ITR_POSITION && quantity < ITR_VELOCITY &&
        itr_geometry_is_angle(&input->info.geometry, quantity - ITR_POSITION)) {
        *size = 1;
        return g_ascii_strncasecmp(stated, "deg", 3) == 0
                   ? itr_fail(err, "%s: \"%s\" is in degrees; give angles in radians", source, name)
                   : ITR_OK;
    }
    const itr_setting *setting = itr_input_unit_setting(quantity);
    *size = itr_input_given_unit(input, quantity);
    if (*size == 0)
        *size = *stated ? itr_unit_size(setting->unit, stated) : itr_name_unit(name, quantity);
    if (*size == 0 && !*stated) {
        input->info.is_bare[quantity] = true;
        *size = 1;
    }
    if (*size != 0)
        return ITR_OK;
    if (quantity == ITR_DENSITY && itr_unit_size("cm^-3", stated) != 0)
        return itr_fail(
            err,
            "%s: \"%s\" is in %s, so it is no mass density; name it electron_density if it counts "
            "electrons, or give the grams per particle as input.density_unit",
            source, name, stated);
    return itr_fail(err,
                    "%s: \"%s\" has the unknown unit \"%s\"; say what that is with, say, %s=%s",
                    source, name, stated, setting->key, setting->unit);
}
