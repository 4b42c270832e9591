#include "core/text.h"

#include <string.h>

bool itr_parse_number(const char *text, double *value)
{
    char copy[128];
    size_t length = 0;
    for (; text[length]; length++) {
        char lower = g_ascii_tolower(text[length]);
        if (length == sizeof copy - 1 || lower == 'x') /* strtod would take hexadecimal */
            return false;
        copy[length] = (char)(lower == 'd' ? 'e' : lower);
    }
    copy[length] = '\0';
    char *end = NULL;
    *value = g_ascii_strtod(copy, &end);
    /* Fortran drops the letter before an exponent of three digits. */
    if ((*end == '-' || *end == '+') && strlen(end) == 4 && end[1] != '0' && strchr(copy, '.') &&
        length < sizeof copy - 1) {
        memmove(end + 1, end, strlen(end) + 1);
        *end = 'e';
        *value = g_ascii_strtod(copy, &end);
    }
    return length > 0 && *end == '\0';
}

/* Levenshtein distance, ignoring case. */
static size_t edits_between(const char *from, const char *to)
{
    size_t length = strlen(to);
    g_autofree size_t *row = g_new(size_t, length + 1);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *from; from++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replace = diagonal + (g_ascii_tolower(*from) != g_ascii_tolower(to[j - 1]));
            size_t insert_or_delete = MIN(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = MIN(replace, insert_or_delete);
        }
    }
    return row[length];
}

const char *itr_nearest_name(const char *misspelt, const char *const *names)
{
    const char *nearest = NULL;
    size_t fewest = 3 + strlen(misspelt) / 8;
    for (; *names; names++) {
        size_t edits = edits_between(misspelt, *names);
        if (edits < fewest) {
            fewest = edits;
            nearest = *names;
        }
    }
    return nearest;
}

void itr_append_wrapped(GString *out, const char *lead, const char *indent, const char *text,
                        int width)
{
    size_t line_start = out->len;
    g_string_append(out, lead);
    for (const char *word = text; *text; word++) {
        size_t length = strcspn(word, " \r\n");
        if (word != text && out->len - line_start + 1 + length > (size_t)width) {
            line_start = out->len + 1;
            g_string_append(g_string_append_c(out, '\n'), indent);
        } else if (word != text) {
            g_string_append_c(out, ' ');
        }
        g_string_append_len(out, word, (gssize)length);
        word += length;
        if (!*word)
            break;
    }
    g_string_append_c(out, '\n');
}
