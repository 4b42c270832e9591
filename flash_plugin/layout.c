#include "flash_plugin/layout.h"

#include <glib.h>
#include <math.h>
#include <string.h>

static int quantity_named(const char *name)
{
    for (int quantity = 0; quantity < ITR_QUANTITIES; quantity++) {
        bool is_vector = quantity >= ITR_POSITION && quantity < ITR_MASS;
        g_autofree char *own = is_vector
                                   ? g_strdup_printf("%s%d", itr_quantity_name(quantity),
                                                     (quantity - ITR_POSITION) % 3 + 1)
                                   : g_strdelimit(g_strdup(itr_quantity_name(quantity)), " ", '_');
        if (quantity != ITR_TIME && g_ascii_strcasecmp(name, own) == 0)
            return quantity;
    }
    return ITR_NO_COLUMN;
}

static double unit_of(const itr_host_column *column)
{
    return column->unit == 0 ? 1 : column->unit;
}

static itr_status add_species(itr_layout *layout, const itr_host_column *column, itr_error *err)
{
    itr_species species;
    if (!itr_species_parse(column->name, &species))
        return itr_fail(err, "the column \"%s\" names no element or isotope from H to Zn",
                        column->name);
    if (layout->species_count == ITR_MOST_SPECIES)
        return itr_fail(err, "the host has more than %d species", ITR_MOST_SPECIES);
    layout->species[layout->species_count++] = (itr_species_column){column->index, species};
    itr_fields_add_species(&layout->fields, species);
    return ITR_OK;
}

static itr_status add_column(itr_layout *layout, const itr_host_column *column, itr_error *err)
{
    layout->last_column = MAX(layout->last_column, column->index);
    if (!isfinite(column->unit) || column->unit < 0)
        return itr_fail(err, "the column \"%s\" has the unit %g", column->name, column->unit);
    if (g_ascii_strncasecmp(column->name, "X_", 2) == 0)
        return add_species(layout, column, err);
    int quantity = quantity_named(column->name);
    if (quantity == ITR_NO_COLUMN)
        return ITR_OK;
    if (layout->column[quantity] != ITR_NO_COLUMN)
        return itr_fail(err, "the host has two columns named \"%s\"", column->name);
    layout->column[quantity] = column->index;
    layout->unit[quantity] = unit_of(column);
    return ITR_OK;
}

static itr_status keep_column(itr_layout *layout, const itr_host_column *columns, int k,
                              itr_error *err)
{
    const char *name = layout->fields.kept_name[k];
    while (columns->name && (columns->index < 0 || g_ascii_strcasecmp(columns->name, name) != 0))
        columns++;
    if (!columns->name)
        return itr_fail(err, "filter.keep: the host has no column \"%s\"", name);
    layout->kept[k] = (itr_kept_column){name, columns->index, unit_of(columns)};
    return ITR_OK;
}

static itr_status count_axes(const itr_layout *layout, int quantity, int *axes, itr_error *err)
{
    const char *name = itr_quantity_name(quantity);
    for (int axis = 0; axis < 3; axis++)
        if (layout->column[quantity + axis] != ITR_NO_COLUMN && (*axes)++ < axis)
            return itr_fail(err, "the host has %s%d, but no %s%d", name, axis + 1, name, *axes);
    return ITR_OK;
}

static itr_status settle_fields(itr_layout *layout, itr_error *err)
{
    itr_fields *fields = &layout->fields;
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++)
        fields->history[field] = layout->column[field] != ITR_NO_COLUMN;
    fields->mass = layout->column[ITR_MASS] != ITR_NO_COLUMN;
    if (layout->column[ITR_TAG] == ITR_NO_COLUMN || !fields->history[ITR_TEMPERATURE] ||
        !(fields->history[ITR_DENSITY] || fields->history[ITR_ELECTRON_DENSITY]))
        return itr_fail(err, "the host must name the columns tag, temperature, and density or "
                             "electron_density");
    ITR_TRY(count_axes(layout, ITR_POSITION, &fields->position_axes, err));
    fields->origin_axes = fields->position_axes;
    return count_axes(layout, ITR_VELOCITY, &fields->velocity_axes, err);
}

itr_status itr_layout_read(const itr_host_column *columns, const char *keep, itr_layout *layout,
                           itr_error *err)
{
    memset(layout, 0, sizeof *layout);
    for (int quantity = 0; quantity < ITR_QUANTITIES; quantity++)
        layout->column[quantity] = ITR_NO_COLUMN;
    for (const itr_host_column *column = columns; column && column->name; column++)
        if (column->index >= 0)
            ITR_TRY(add_column(layout, column, err));
    ITR_TRY(settle_fields(layout, err));
    ITR_TRY(itr_filter_parse_keep(keep, &layout->fields, err));
    for (int k = 0; k < layout->fields.kept; k++)
        ITR_TRY(keep_column(layout, columns, k, err));
    return ITR_OK;
}
