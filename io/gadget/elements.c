#include "io/gadget/elements.h"

#include "core/settings.h"
#include "io/slab.h"
#include "io/species_columns.h"

#include <string.h>

static void add(itr_gadget_elements *elements, size_t column, itr_species species)
{
    elements->species[elements->count++] = (itr_species_column){(int)column, species};
}

/* GIZMO's header has an atomic number for each column, with 0 for all metals. */
static void read_keys(itr_h5 file, itr_gadget_elements *elements)
{
    double key[ITR_GADGET_MOST_COLUMNS];
    g_auto(itr_h5) header = H5Gopen2(file, "Header", H5P_DEFAULT);
    if (!itr_h5_get_numbers(header, "Metals_Atomic_Number_Or_Key", (int)elements->columns, key))
        return;
    for (size_t column = 0; column < elements->columns; column++) {
        if (key[column] == 0)
            elements->metals = (int)column;
        else if (key[column] >= 1 && key[column] <= ITR_MAX_Z)
            add(elements, column, (itr_species){.z = (int)key[column]});
    }
}

/* SWIFT names its columns in words. */
static void read_names(itr_h5 file, const char *table, itr_gadget_elements *elements)
{
    char names[ITR_GADGET_MOST_COLUMNS][32];
    g_autofree char *place = g_strconcat("SubgridScheme/NamedColumns/", table, NULL);
    g_auto(itr_h5) dataset = H5I_INVALID_HID;
    g_auto(itr_h5) type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, sizeof *names);
    itr_h5_shape shape;
    itr_error ignored;
    if (itr_h5_open_dataset(file, "", place, &dataset, &shape, &ignored) != ITR_OK ||
        shape.rank != 1 || shape.size[0] != elements->columns ||
        H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, names) < 0)
        return;
    itr_species species;
    for (size_t column = 0; column < elements->columns; column++)
        if (itr_species_parse(names[column], &species))
            add(elements, column, species);
}

/* IllustrisTNG's data specification has these nine, and a tenth column for all other metals. */
static void assume_illustris(itr_gadget_elements *elements)
{
    static const int order[] = {1, 2, 6, 7, 8, 10, 12, 14, 26};
    if (elements->columns == G_N_ELEMENTS(order) || elements->columns == G_N_ELEMENTS(order) + 1)
        for (size_t column = 0; column < G_N_ELEMENTS(order); column++)
            add(elements, column, (itr_species){.z = order[column]});
}

static void find_datasets(const itr_input *input, const itr_gadget_header *header,
                          itr_gadget_elements *elements)
{
    *elements = (itr_gadget_elements){.metals = ITR_NO_COLUMN};
    for (int array = ITR_GADGET_ELEMENT; array < ITR_GADGET_KEPT; array++) {
        const char *name = itr_gadget_array_name(input, header, array);
        itr_species species;
        if (name && itr_species_parse(strchr(name, '/') + 1, &species))
            add(elements, (size_t)array, species);
    }
}

static itr_status parse_list(const char *list, const char *path, const char *table,
                             itr_gadget_elements *elements, itr_error *err)
{
    g_auto(GStrv) items = g_strsplit_set(list, ",; \t", -1);
    size_t column = 0;
    for (char **item = items; *item; item++) {
        itr_species species;
        if (!**item)
            continue;
        if (column == elements->columns)
            return itr_fail(
                err, "%s: \"%s\" has only %zu columns, fewer than input.species_columns lists",
                path, table, elements->columns);
        if (g_ascii_strcasecmp(*item, "metals") == 0)
            elements->metals = (int)column;
        else if (itr_species_parse(*item, &species))
            add(elements, column, species);
        else if (!g_str_equal(*item, "-"))
            return itr_fail(err,
                            "input.species_columns: \"%s\" is no element or isotope from H to Zn, "
                            "nor \"metals\" for their sum, nor \"-\" for a column to skip",
                            *item);
        column++;
    }
    return ITR_OK;
}

static bool has_element(const itr_gadget_elements *elements, int z)
{
    for (size_t s = 0; s < elements->count; s++)
        if (elements->species[s].species.z == z)
            return true;
    return false;
}

static void note(itr_input *input, const char *table, const itr_gadget_elements *elements)
{
    itr_fields *fields = &input->info.fields;
    if (elements->metals != ITR_NO_COLUMN)
        itr_fields_add_species(fields, (itr_species){.z = 1});
    for (size_t s = 0; s < elements->count; s++)
        itr_fields_add_species(fields, elements->species[s].species);
    g_autofree char *list = itr_elements_join(fields->mass_fractions, ", ");
    itr_report_say(input->report, ITR_READ, "Mass fractions from \"%s\": %s.", table, list);
}

static itr_status scale_solar(const itr_input *input, const char *table,
                              itr_gadget_elements *elements, itr_error *err)
{
    ITR_TRY(itr_composition_parse("solar", elements->solar, err));
    for (int z = 1; z <= ITR_MAX_Z; z++)
        if (elements->solar[z] > 0)
            add(elements, (size_t)elements->metals, (itr_species){.z = z});
    elements->metals = ITR_NO_COLUMN;
    itr_report_say(input->report, ITR_ASSUMED,
                   "\"%s\" is the mass fraction of all metals, which are in solar proportions "
                   "(input.species_columns).",
                   table);
    return ITR_OK;
}

itr_status itr_gadget_elements_adopt(itr_input *input, const char *path,
                                     const itr_gadget_header *header, itr_gadget_elements *elements,
                                     itr_error *err)
{
    const char *table = itr_gadget_array_name(input, header, ITR_GADGET_ELEMENTS);
    const char *list = itr_settings_text(input->settings, "input.species_columns");
    bool is_listed = g_ascii_strcasecmp(list, "auto") != 0;
    if (!is_listed && itr_gadget_array_name(input, header, ITR_GADGET_ELEMENT)) {
        find_datasets(input, header, elements);
        note(input, "ElementAbundance", elements);
        return ITR_OK;
    }
    if (g_ascii_strcasecmp(list, "none") == 0 || (!table && !is_listed))
        return ITR_OK;
    if (!table)
        return itr_fail(err, "%s: has no table of mass fractions for input.species_columns", path);
    g_auto(itr_h5) file = H5I_INVALID_HID;
    g_auto(itr_slab) slab = {0};
    g_autofree char *place = g_strconcat("PartType0/", table, NULL);
    ITR_TRY(itr_h5_open(path, &file, err));
    ITR_TRY(itr_slab_open(file, path, place, &slab, err));
    *elements = (itr_gadget_elements){.columns = slab.shape.size[1], .metals = ITR_NO_COLUMN};
    if (elements->columns > ITR_GADGET_MOST_COLUMNS)
        return itr_fail(err, "%s: \"%s\" has over %d columns; set input.species_columns=none", path,
                        table, ITR_GADGET_MOST_COLUMNS);
    if (is_listed)
        ITR_TRY(parse_list(list, path, table, elements, err));
    else if (header->is_swift)
        read_names(file, table, elements);
    else if (g_str_equal(table, "GFM_Metals"))
        assume_illustris(elements);
    else
        read_keys(file, elements);
    if (has_element(elements, 1))
        elements->metals = ITR_NO_COLUMN;
    if (!is_listed && !has_element(elements, 2)) {
        elements->count = 0;
        elements->metals = elements->columns == 1 && strstr(table, "Metal") ? 0 : elements->metals;
        if (elements->metals == ITR_NO_COLUMN)
            return itr_fail(err,
                            "%s: does not say what the columns of \"%s\" are; list them in "
                            "input.species_columns, such as H,He,C,N,O,Ne,Mg,Si,Fe, or set that to "
                            "none",
                            path, table);
        if (itr_composition_is_given(input->settings)) /* it comes before a mere metallicity */
            return ITR_OK;
    }
    if (elements->count == 0 && elements->metals != ITR_NO_COLUMN)
        ITR_TRY(scale_solar(input, table, elements, err));
    if (!has_element(elements, 2) && (elements->count == 0 || elements->metals != ITR_NO_COLUMN))
        return itr_fail(err, "input.species_columns: must list \"metals\" alone, or elements, with "
                             "He among them if it has \"metals\" too");
    note(input, table, elements);
    return ITR_OK;
}
