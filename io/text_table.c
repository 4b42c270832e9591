#include "io/text_table.h"

#include "core/files.h"
#include "core/filter.h"
#include "core/text.h"
#include "core/units.h"

#include <string.h>

/* In the order they are tried. The blank stands for any run of space. */
#define SEPARATORS "\t;|, "
#define COMMENT_MARKS "#%!"
#define NO_BREAK_SPACE "\xC2\xA0"

enum { MOST_BYTES = 1 << 30, MOST_TITLE_LINES = 10000, LONGEST_HEADER = 20000, MOST_WORDS = 1000 };

static char *next_line(itr_text_table *table)
{
    char *line = table->rest;
    if (!*line)
        return NULL;
    char *end = line + strcspn(line, "\r\n");
    table->rest = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    *end = '\0';
    table->line++;
    return line;
}

/* A row that starts with one is bad data, though it looks like a comment. */
static bool is_spreadsheet_error(const char *cell)
{
    static const char *const errors[] = {"#N/A",   "#DIV/0!", "#VALUE!", "#REF!",
                                         "#NAME?", "#NUM!",   "#NULL!"};
    for (size_t i = 0; i < G_N_ELEMENTS(errors); i++)
        if (g_str_has_prefix(cell, errors[i]))
            return true;
    return false;
}

static bool is_comment(const char *line)
{
    line += strspn(line, " \t\"");
    return *line && strchr(COMMENT_MARKS, *line) && !is_spreadsheet_error(line);
}

/* Also an empty row of a spreadsheet, a rule under a header, a Markdown fence, and the end mark of
 * DOS. */
static bool is_blank(const char *line)
{
    return !line[strspn(line, SEPARATORS "\"-=+:`\f\x1a")];
}

static char *cell_end(char *cell, char separator)
{
    bool quoted = false;
    for (; *cell; cell++) {
        quoted ^= *cell == '"';
        if (!quoted && (*cell == separator || (separator == ' ' && *cell == '\t')))
            break;
    }
    return cell;
}

static char *unquoted(char *cell)
{
    size_t length = strlen(g_strstrip(cell));
    if (length < 2 || !strchr("\"'", *cell) || cell[length - 1] != *cell)
        return cell;
    cell[length - 1] = '\0';
    return g_strstrip(cell + 1);
}

/* Cuts `line` up in place. Empty cells at its end are left out, but count in what it returns. */
static guint split(char *line, char separator, GPtrArray *cells)
{
    g_ptr_array_set_size(cells, 0);
    guint filled = 0;
    for (bool more = true; more;) {
        char *cell = separator == ' ' ? line + strspn(line, " \t") : line;
        if ((*cell == '#' || *cell == '!') && separator == ' ' && cells->len > 0)
            break;
        line = cell_end(cell, separator);
        more = *line != '\0';
        *line++ = '\0';
        cell = unquoted(cell);
        g_ptr_array_add(cells, cell);
        filled = *cell ? cells->len : filled;
    }
    const guint all = cells->len;
    g_ptr_array_set_size(cells, (gint)filled);
    return all;
}

static char **cells_of(const char *line, char separator)
{
    g_autofree char *copy = g_strdup(line);
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    split(copy, separator, cells);
    g_ptr_array_add(cells, NULL);
    return g_strdupv((char **)cells->pdata);
}

static const char *uncommented(const char *line)
{
    return line + strspn(line, COMMENT_MARKS " ");
}

/* Cut "(yr)" or "[yr]" off the end of a cell, and give what the brackets held. */
static char *cut_unit(char *cell)
{
    char *opening = strpbrk(cell, "([");
    size_t length = opening ? strlen(opening) : 0;
    if (!opening || !strchr(")]", opening[length - 1]))
        return g_strdup("");
    char *unit = g_strstrip(g_strndup(opening + 1, length - 2));
    *opening = '\0';
    g_strchomp(cell);
    return unit;
}

static void split_header(const char *line, char separator, char ***names, char ***units)
{
    g_autofree char *copy =
        g_strndup(uncommented(line), MIN(strlen(uncommented(line)), LONGEST_HEADER));
    /* So that blanks part no name from its unit. */
    int depth = 0;
    char *out = copy;
    for (const char *in = copy; *in; in++) {
        depth += (*in == '(' || *in == '[') - (*in == ')' || *in == ']');
        char following = in[strspn(in, " ")];
        if (*in != ' ' || (depth <= 0 && following != '(' && following != '['))
            *out++ = *in;
    }
    *out = '\0';
    *names = cells_of(copy, separator);
    *units = g_new0(char *, g_strv_length(*names) + 1);
    for (size_t i = 0; (*names)[i]; i++) {
        char **name = &(*names)[i], *bracketed = (*units)[i] = cut_unit(*name);
        if (g_ascii_strcasecmp(*name, "x") == 0 && itr_unit_size("cm", bracketed) == 0 &&
            g_ascii_isalnum(*bracketed) && strlen(bracketed) <= strlen("Ni-56")) {
            g_free(*name); /* X(Fe) is a mass fraction */
            *name = g_strconcat("X_", bracketed, NULL);
            *bracketed = '\0';
        }
    }
}

static int numbers_in(const char *line)
{
    g_auto(GStrv) words = g_strsplit_set(line, SEPARATORS "\"'", MOST_WORDS);
    int numbers = 0;
    double value = 0;
    for (char **word = words; *word && !is_comment(line); word++)
        numbers += itr_parse_number(*word, &value);
    return numbers;
}

/* The separator that gives a cell for each column, or else the first that the line has. */
static char separator_for(const char *line, size_t columns)
{
    for (const char *separator = SEPARATORS; *separator; separator++) {
        g_auto(GStrv) cells = cells_of(line, *separator);
        if (g_strv_length(cells) == columns)
            return *separator;
    }
    const char *separator = SEPARATORS;
    while (separator[1] && !strchr(line, *separator))
        separator++;
    return *separator;
}

static void adopt_header(itr_text_table *table, const char *line, char separator)
{
    g_strfreev(table->names);
    g_strfreev(table->units);
    table->header = line;
    split_header(line, separator, &table->names, &table->units);
}

/* The separator that makes `line` a header, or 0. */
static char header_separator(const char *line, itr_header_test is_header, const void *context)
{
    for (const char *separator = SEPARATORS; *separator; separator++) {
        g_auto(GStrv) names = NULL;
        g_auto(GStrv) units = NULL;
        split_header(line, *separator, &names, &units);
        if (is_header(context, names))
            return *separator;
    }
    return 0;
}

/* A word for each column, and at least half of them units or in brackets. */
static bool looks_like_units(char **cells, size_t columns)
{
    size_t units = 0;
    for (char **cell = cells; *cell; cell++)
        units +=
            **cell && (strchr("([", **cell) || itr_unit_is_known(*cell) || g_str_equal(*cell, "-"));
    return g_strv_length(cells) == columns && 2 * units >= columns;
}

/* Words under the header are units. A comment there must look the part. */
static void take_units(itr_text_table *table, const char *line)
{
    size_t columns = g_strv_length(table->names);
    g_auto(GStrv) cells = cells_of(uncommented(line), separator_for(uncommented(line), columns));
    if (is_comment(line) && !looks_like_units(cells, columns))
        return;
    for (size_t i = 0; g_strv_length(cells) <= columns && cells[i]; i++) {
        if (*table->units[i])
            continue;
        g_autofree char *bracketed = cut_unit(cells[i]);
        g_free(table->units[i]);
        table->units[i] = g_strdup(*bracketed ? bracketed : cells[i]);
    }
}

/* A line above the first row. */
typedef struct {
    const char *text;
    size_t number;
    char separator; /* if it could be the header */
} title_line;

static bool header_fits(itr_text_table *table, title_line line)
{
    adopt_header(table, line.text, line.separator);
    table->separator = separator_for(table->first_row, g_strv_length(table->names));
    g_auto(GStrv) cells = cells_of(table->first_row, table->separator);
    return g_strv_length(cells) == g_strv_length(table->names);
}

/* Titles and comments may also speak of time and temperature, but not with a word per column. */
static itr_status choose_header(itr_text_table *table, const title_line *lines, int count,
                                itr_error *err)
{
    int last = count - 1;
    while (!lines[last].separator)
        last--;
    int header = last;
    while (header >= 0 && !(lines[header].separator && header_fits(table, lines[header])))
        header--;
    if (header < 0)
        header_fits(table, lines[header = last]);
    for (int i = header + 1; i < count; i++) {
        if (numbers_in(lines[i].text) > 0)
            return itr_fail(err,
                            "%s: line %zu is under the header, but is not a whole row of numbers",
                            table->path, lines[i].number);
        if (!lines[i].separator)
            take_units(table, lines[i].text);
    }
    return ITR_OK;
}

/* Take the words above the first numbers, so that the caller can say which column it lacks. */
static itr_status make_do(itr_text_table *table, const title_line *lines, int count, itr_error *err)
{
    for (int i = 1; i < count; i++) {
        if (numbers_in(lines[i].text) >= 2 && numbers_in(lines[i - 1].text) < 2) {
            adopt_header(table, lines[i - 1].text,
                         separator_for(uncommented(lines[i - 1].text), 0));
            return ITR_OK;
        }
    }
    return itr_fail(err, "%s: is not HDF5, nor text with a header line above rows of numbers",
                    table->path);
}

/* A header such as "r [pc]". */
static bool has_one_name(const char *line)
{
    return g_regex_match_simple("^\\W*\\w+\\s*([[(][^])]*[])]\\s*)?$", line, G_REGEX_RAW, 0);
}

itr_status itr_text_table_open(const char *path, itr_header_test is_header, const void *context,
                               itr_text_table *table, itr_error *err)
{
    *table = (itr_text_table){.path = path, .cells = g_ptr_array_new()};
    ITR_TRY(itr_file_read_text(path, MOST_BYTES, &table->text, err));
    table->rest = table->text;
    for (char *space = table->text; (space = strstr(space, NO_BREAK_SPACE));)
        memset(space, ' ', strlen(NO_BREAK_SPACE));
    g_autoptr(GArray) titles = g_array_new(FALSE, FALSE, sizeof(title_line));
    bool has_header = false, has_one_column = false;
    for (char *text; titles->len < MOST_TITLE_LINES && (text = next_line(table));) {
        if (is_blank(text))
            continue;
        title_line line = {text, table->line, header_separator(text, is_header, context)};
        if (has_header && !line.separator && numbers_in(text) >= (has_one_column ? 1 : 2)) {
            table->first_row = text;
            return choose_header(table, (const title_line *)titles->data, (int)titles->len, err);
        }
        has_header = has_header || line.separator;
        has_one_column = line.separator ? has_one_name(text) : has_one_column;
        g_array_append_val(titles, line);
    }
    if (has_header)
        return itr_fail(err, "%s: has no rows of numbers under its header", path);
    return make_do(table, (const title_line *)titles->data, (int)titles->len, err);
}

void itr_text_table_clear(itr_text_table *table)
{
    g_strfreev(table->names);
    g_strfreev(table->units);
    g_free(table->text);
    g_clear_pointer(&table->cells, g_ptr_array_unref);
}

static itr_status check_commas(const itr_text_table *table, itr_error *err)
{
    if (table->comma_line && table->point_line)
        return itr_fail(err,
                        "%s: line %zu has a comma in a number and line %zu a point; write numbers "
                        "without thousands separators",
                        table->path, table->comma_line, table->point_line);
    if (table->comma_line && !table->comma_is_decimal)
        return itr_fail(err,
                        "%s: line %zu: the comma in a number may mark decimals or thousands; write "
                        "a decimal point, and no thousands separators",
                        table->path, table->comma_line);
    return ITR_OK;
}

/* Where files were joined, a later header may have the names in another order, or other units. */
static bool changes_header(const itr_text_table *table, const char *line)
{
    for (const char *separator = SEPARATORS; *separator; separator++) {
        g_auto(GStrv) names = NULL;
        g_auto(GStrv) units = NULL;
        split_header(line, *separator, &names, &units);
        bool alike = g_strv_length(names) == g_strv_length(table->names), differs = false;
        for (size_t i = 0; alike && names[i] && units[i]; i++) {
            alike = g_strv_contains((const char *const *)table->names, names[i]);
            differs |= !g_str_equal(names[i], table->names[i]) ||
                       (*units[i] && !g_str_equal(units[i], table->units[i]));
        }
        if (alike && differs)
            return true;
    }
    return false;
}

itr_status itr_text_table_next(itr_text_table *table, bool *found, itr_error *err)
{
    char *line = table->first_row ? g_steal_pointer(&table->first_row) : next_line(table);
    while (line && (is_blank(line) || is_comment(line) || g_str_equal(line, table->header))) {
        if (!is_blank(line) && strstr(line, table->names[0]) && changes_header(table, line))
            return itr_fail(err,
                            "%s: line %zu is a header with another order or other units than "
                            "the first; a file has one layout",
                            table->path, table->line);
        line = next_line(table);
    }
    *found = line != NULL;
    if (!line)
        return check_commas(table, err);
    const guint with_empty = split(line, table->separator, table->cells);
    guint columns = g_strv_length(table->names), cells = table->cells->len;
    /* Where blanks separate, a gap would shift the columns. A last row may have been cut off. */
    bool may_be_short = table->separator != ' ' && (*table->rest || with_empty >= columns);
    if (cells > columns || (cells < columns && !may_be_short))
        return itr_fail(err, "%s: line %zu has %u value%s, but the header names %u columns",
                        table->path, table->line, cells, itr_plural(cells), columns);
    return ITR_OK;
}

static const char *cell_at(const itr_text_table *table, int column)
{
    return (guint)column < table->cells->len ? table->cells->pdata[column] : "";
}

bool itr_text_table_is_missing(const itr_text_table *table, int column)
{
    static const char *const marks[] = {"",     "NA",   "N/A",  "#N/A", "--",
                                        "null", "NULL", "None", NULL};
    const char *cell = cell_at(table, column);
    return !g_ascii_isdigit(*cell) && g_strv_contains(marks, cell);
}

/* Such as 12,345, but not 0,345 or 1234,567 or 1,5. */
static bool may_group_thousands(const char *number, const char *comma)
{
    number += strspn(number, "+-");
    return *number != '0' && comma > number && comma - number <= 3 && strlen(comma + 1) == 3 &&
           strspn(comma + 1, "0123456789") == 3;
}

itr_status itr_text_table_number(itr_text_table *table, int column, double *value, itr_error *err)
{
    const char *cell = cell_at(table, column), *comma = strchr(cell, ',');
    g_autofree char *with_point = comma ? g_strdelimit(g_strdup(cell), ",", '.') : NULL;
    if (!itr_parse_number(comma ? with_point : cell, value))
        return itr_fail(err, "%s: line %zu: \"%.60s\" in the column \"%s\" is not a number",
                        table->path, table->line, cell, table->names[column]);
    if (comma) {
        table->comma_line = table->comma_line ? table->comma_line : table->line;
        table->comma_is_decimal |= !may_group_thousands(cell, comma);
    } else if (!table->point_line && strchr(cell, '.')) {
        table->point_line = table->line;
    }
    return ITR_OK;
}

itr_status itr_text_table_tag(itr_text_table *table, int column, int64_t *tag, itr_error *err)
{
    double value;
    if (g_ascii_string_to_signed(cell_at(table, column), 10, INT64_MIN, INT64_MAX, tag, NULL))
        return ITR_OK;
    ITR_TRY(itr_text_table_number(table, column, &value, err));
    g_autofree char *place = g_strdup_printf("%s: line %zu", table->path, table->line);
    return itr_filter_tag(place, value, tag, err);
}
