#include "io/tag_table.h"

#include "core/filter.h"
#include "core/order.h"
#include "core/units.h"
#include "io/column_names.h"
#include "io/result_reader.h"
#include "io/slab.h"
#include "io/species_columns.h"
#include "io/text_table.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What a column holds, if not the element of that number. */
enum { OTHER = 0, TAG = -1, MASS = -2 };
enum { BAND_ROWS = 1 << 18 };

/* What the columns or datasets of a table hold. */
typedef struct {
    char **names; /* borrowed */
    int *meaning;
    int tag; /* its column, or ITR_NO_COLUMN */
} headings;

static void clear_headings(headings *all)
{
    g_free(all->meaning);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(headings, clear_headings)

static int find_column(char **names, int quantity)
{
    int column = ITR_NO_COLUMN;
    for (int i = 0, best = ITR_UNSUITED; names[i]; i++)
        if (itr_name_rank(names[i], quantity) < best)
            best = itr_name_rank(names[column = i], quantity);
    return column;
}

static itr_tag_row *row_at(const itr_tag_table *table, size_t row)
{
    return (itr_tag_row *)(table->bytes->data + row * table->row_bytes);
}

static bool is_wanted(const itr_tag_table *table, int64_t tag)
{
    return !table->wanted.test || table->wanted.test(table->wanted.context, tag);
}

/* Add rows of zeros, once the elements are known. */
static itr_status grow(itr_tag_table *table, const char *path, size_t rows, itr_error *err)
{
    size_t fractions = (size_t)(__builtin_popcount(table->elements) + 1) / 2 * 2;
    table->row_bytes = sizeof(itr_tag_row) + fractions * sizeof(float);
    if (!table->elements && !table->has_mass)
        return itr_fail(err, "%s: has neither mass fractions nor masses beside its tags", path);
    if (rows > G_MAXINT / table->row_bytes - table->held)
        return itr_fail(err, "%s: takes over 2 GiB on a rank; use more ranks", path);
    g_byte_array_set_size(table->bytes, (guint)((table->held + rows) * table->row_bytes));
    memset(row_at(table, table->held), 0, rows * table->row_bytes);
    table->held += rows;
    return ITR_OK;
}

static void note(itr_tag_table *table, int meaning)
{
    table->has_mass |= meaning == MASS;
    table->elements |= meaning > 0 ? ITR_ELEMENT(meaning) : 0;
}

static void put(const itr_tag_table *table, size_t row, int meaning, double value)
{
    if (meaning == MASS)
        row_at(table, row)->mass = value;
    else if (meaning > 0)
        row_at(table, row)
            ->mass_fraction[__builtin_popcount(table->elements & (ITR_ELEMENT(meaning) - 1))] +=
            (float)value;
}

static itr_status ask_about(const char *path, const char *name, const itr_tag_table *table,
                            itr_error *err)
{
    if (!table->has_mass && itr_name_resembles(name, ITR_MASS))
        return itr_fail(err, "%s: the column \"%s\" may be the mass; if so, call it mass", path,
                        name);
    if ((!table->elements && itr_name_resembles_composition(name)) ||
        g_regex_match_simple("^(x_.*|[a-z]{2}|[a-z]{1,2}-?\\d+)$", name,
                             G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return itr_fail(err,
                        "%s: the column \"%s\" is no element or isotope from H to Zn; name a mass "
                        "fraction like Fe or ni56, and remove any other such column",
                        path, name);
    return ITR_OK;
}

/* Other columns are left unread, unless they look like a mass or a species. A result has many. */
static itr_status read_headings(const char *path, char **names, bool is_result, headings *all,
                                itr_tag_table *table, itr_error *err)
{
    const size_t count = g_strv_length(names);
    *all = (headings){names, g_new0(int, count), find_column(names, ITR_TAG)};
    g_autofree bool *is_read = g_new0(bool, count);
    const int mass = find_column(names, ITR_MASS);
    for (int c = 0; names[c]; c++) {
        if (mass != ITR_NO_COLUMN && c > mass && itr_names_agree(names[c], names[mass]))
            return itr_fail(err, "%s: two columns are named \"%s\"", path, names[c]);
        all->meaning[c] = c == mass ? MASS : c == all->tag ? TAG : OTHER;
        is_read[c] = all->meaning[c] != OTHER;
    }
    g_autoptr(GArray) species = g_array_new(FALSE, FALSE, sizeof(itr_species_column));
    ITR_TRY(itr_species_columns_find(path, names, is_read, true, species, err));
    for (guint s = 0; s < species->len; s++) {
        const itr_species_column each = g_array_index(species, itr_species_column, s);
        all->meaning[each.column] = itr_species_element(each.species);
        is_read[each.column] = true;
    }
    for (size_t c = 0; c < count; c++)
        note(table, all->meaning[c]);
    for (size_t c = 0; c < count && !is_result; c++)
        if (!is_read[c] && itr_name_rank(names[c], ITR_TAG) == ITR_UNSUITED)
            ITR_TRY(ask_about(path, names[c], table, err));
    table->unread = is_result ? NULL : itr_names_list_unread(names, is_read);
    return ITR_OK;
}

/* `stated` may be empty. */
static itr_status find_unit(const char *path, const char *name, const char *stated, int meaning,
                            itr_tag_table *table, double *unit, itr_error *err)
{
    const double in_name = meaning == MASS && !*stated ? itr_name_unit(name, ITR_MASS) : 0;
    table->mass_is_bare |= meaning == MASS && !*stated && in_name == 0;
    *unit = in_name != 0 ? in_name
            : g_str_equal(stated, "1") || g_str_equal(stated, "-")
                ? 1
                : itr_unit_size(meaning == MASS ? "g" : "", stated);
    return *unit != 0 ? ITR_OK
                      : itr_fail(err, "%s: \"%s\" has the unknown unit \"%s\"", path, name, stated);
}

static bool is_header(const void *context G_GNUC_UNUSED, char **names)
{
    return find_column(names, ITR_TAG) != ITR_NO_COLUMN && names[1];
}

static itr_status read_text(const char *path, itr_tag_table *table, itr_error *err)
{
    g_auto(itr_text_table) text = {0};
    ITR_TRY(itr_text_table_open(path, is_header, NULL, &text, err));
    if (!is_header(NULL, text.names))
        return itr_fail(err, "%s: needs a header that names the columns, such as: tag O Si Fe",
                        path);
    g_auto(headings) all = {0};
    ITR_TRY(read_headings(path, text.names, false, &all, table, err));
    const int columns = (int)g_strv_length(text.names), tag = all.tag, *meaning = all.meaning;
    g_autofree double *unit = g_new(double, columns);
    for (int c = 0; c < columns; c++)
        if (meaning[c] != OTHER && meaning[c] != TAG)
            ITR_TRY(
                find_unit(path, text.names[c], text.units[c], meaning[c], table, &unit[c], err));
    for (;;) {
        bool found;
        ITR_TRY(itr_text_table_next(&text, &found, err));
        if (!found)
            return ITR_OK;
        size_t row = table->held;
        ITR_TRY(grow(table, path, 1, err));
        ITR_TRY(itr_text_table_tag(&text, tag, &row_at(table, row)->tag, err));
        for (int c = 0; c < columns; c++) {
            double value;
            if (meaning[c] == OTHER || meaning[c] == TAG)
                continue;
            ITR_TRY(itr_text_table_number(&text, c, &value, err));
            put(table, row, meaning[c], value * unit[c]);
        }
        table->rows++;
        table->held -= !is_wanted(table, row_at(table, row)->tag);
    }
}

/* The root's names, with the species in place of their group. In a result of burning, the mass
 * fractions are those from before it. */
static itr_status list_datasets(itr_h5 file, const char *path, char ***names, itr_error *err)
{
    const bool is_burnt = itr_h5_has(file, "isotopes");
    g_auto(GStrv) root = NULL;
    ITR_TRY(itr_h5_list(file, path, "/", &root, err));
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    for (char **name = root; *name; name++) {
        const bool is_plain = itr_names_agree(*name, "mass_fractions");
        g_auto(GStrv) members = NULL;
        if (is_burnt ? g_str_equal(*name, "isotopes") || g_str_equal(*name, "inert") : is_plain)
            ITR_TRY(itr_h5_list(file, path, *name, &members, err));
        else if (!is_plain)
            g_strv_builder_add(found, *name);
        for (char **member = members; member && *member; member++) {
            g_autofree char *full = g_strconcat(*name, "/", *member, NULL);
            g_strv_builder_add(found, full);
        }
    }
    *names = g_strv_builder_end(found);
    return ITR_OK;
}

static itr_status open_column(itr_h5 file, const char *path, const char *name, size_t rows,
                              itr_slab *slab, itr_error *err)
{
    ITR_TRY(itr_slab_open(file, path, name, slab, err));
    if (slab->shape.rank != 1 || slab->shape.size[0] == 0 || (rows && slab->shape.size[0] != rows))
        return itr_fail(err, "%s: \"%s\" must hold one number for each tag", path, name);
    return ITR_OK;
}

/* Add the wanted rows of a band, with the common composition if the file states one. */
static itr_status read_band(itr_h5 file, const itr_slab *tags, const headings *all,
                            const double *common, itr_patch band, itr_tag_table *table,
                            itr_error *err)
{
    g_autofree int64_t *tag = g_new(int64_t, band.rows);
    g_autofree double *values = g_new(double, band.rows);
    g_autofree size_t *kept = g_new(size_t, band.rows);
    ITR_TRY(itr_slab_read_tags(tags, band.row, band.rows, tag, err));
    size_t first = table->held, count = 0;
    for (size_t i = 0; i < band.rows; i++)
        if (is_wanted(table, tag[i]))
            kept[count++] = i;
    ITR_TRY(grow(table, tags->path, count, err));
    for (size_t k = 0; k < count; k++) {
        row_at(table, first + k)->tag = tag[kept[k]];
        ITR_FOR_ELEMENTS (z, common ? table->elements : 0)
            put(table, first + k, z, common[z]);
    }
    for (size_t n = 0; all->names[n]; n++) {
        const int meaning = all->meaning[n];
        if (meaning == OTHER || meaning == TAG)
            continue;
        g_auto(itr_slab) slab = {0};
        ITR_TRY(open_column(file, tags->path, all->names[n], table->rows, &slab, err));
        g_autofree char *stated = itr_h5_get_text(slab.dataset, "units");
        double unit = 1;
        ITR_TRY(find_unit(tags->path, slab.name, stated ? stated : "", meaning, table, &unit, err));
        ITR_TRY(itr_slab_read(&slab, band, H5T_NATIVE_DOUBLE, values, err));
        for (size_t k = 0; k < count; k++)
            put(table, first + k, meaning, values[kept[k]] * unit);
        /* A result whose tracers spanned no volume still has compositions. */
        if (meaning == MASS && band.row == 0)
            table->has_mass = !table->elements || !isnan(*values);
    }
    return ITR_OK;
}

static itr_status read_hdf5(const char *path, itr_tag_table *table, itr_error *err)
{
    g_auto(itr_h5) file = H5I_INVALID_HID;
    ITR_TRY(itr_h5_open(path, &file, err));
    g_auto(GStrv) names = NULL;
    g_auto(headings) all = {0};
    ITR_TRY(list_datasets(file, path, &names, err));
    ITR_TRY(read_headings(path, names, itr_result_recognise(path), &all, table, err));
    double common[ITR_MAX_Z + 1] = {0};
    g_autofree char *stated = table->elements ? NULL : itr_h5_get_text(file, "mass_fractions");
    if (stated && itr_composition_parse(stated, common, err) != ITR_OK)
        return itr_error_in(path, ITR_FAILED, err);
    for (int z = 1; z <= ITR_MAX_Z; z++)
        note(table, common[z] > 0 ? z : OTHER);

    g_auto(itr_slab) tags = {0};
    ITR_TRY(
        open_column(file, path, all.tag == ITR_NO_COLUMN ? "tag" : names[all.tag], 0, &tags, err));
    table->rows = tags.shape.size[0];
    for (size_t row = 0; row < table->rows; row += BAND_ROWS)
        ITR_TRY(read_band(file, &tags, &all, stated ? common : NULL,
                          (itr_patch){.row = row, .rows = MIN(BAND_ROWS, table->rows - row)}, table,
                          err));
    return ITR_OK;
}

static bool is_sorted(const itr_tag_table *table)
{
    for (size_t row = 1; row < table->held; row++)
        if (row_at(table, row - 1)->tag > row_at(table, row)->tag)
            return false;
    return true;
}

itr_status itr_tag_table_read(const char *path, itr_tag_choice wanted, itr_tag_table **out,
                              itr_error *err)
{
    itr_tag_table *table = *out = g_new0(itr_tag_table, 1);
    table->wanted = wanted;
    table->bytes = g_byte_array_sized_new(1); /* never NULL */
    g_autofree char *file = itr_result_file(path);
    itr_h5_silence();
    ITR_TRY(H5Fis_hdf5(file) > 0 ? read_hdf5(file, table, err) : read_text(file, table, err));
    if (!is_sorted(table))
        qsort(table->bytes->data, table->held, table->row_bytes, itr_int64_compare);
    for (size_t row = 0; row < table->held; row++) {
        const itr_tag_row *each = row_at(table, row);
        if (row > 0 && each->tag == row_at(table, row - 1)->tag)
            return itr_fail(err, "%s: tag %" PRId64 " has two rows", file, each->tag);
        if (table->has_mass)
            ITR_TRY(itr_filter_mass(file, each->tag, each->mass, err));
    }
    return ITR_OK;
}

void itr_tag_table_free(itr_tag_table *table)
{
    if (!table)
        return;
    g_byte_array_unref(table->bytes);
    g_free(table->unread);
    g_free(table);
}

double itr_tag_table_largest_mass(const itr_tag_table *table)
{
    double most = 0;
    for (size_t row = 0; row < table->held; row++)
        most = fmax(most, row_at(table, row)->mass);
    return most;
}

const itr_tag_row *itr_tag_table_find(const itr_tag_table *table, int64_t tag)
{
    return bsearch(&tag, table->bytes->data, table->held, table->row_bytes, itr_int64_compare);
}
