/* Settings as files: INI in and out, and the Markdown reference. */
#include "core/files.h"
#include "core/settings.h"
#include "core/text.h"

#include <string.h>

enum { LONGEST_CONFIG_BYTES = 1 << 20, INI_WIDTH = 80 };

/* The sections in order of first mention. */
static GStrv sections_of(const itr_settings *settings)
{
    GPtrArray *sections = g_ptr_array_new();
    const itr_setting *setting = NULL;
    for (size_t i = 0; (setting = itr_settings_declared(settings, i)); i++) {
        g_autofree char *section =
            g_strndup(setting->key, (size_t)(strrchr(setting->key, '.') - setting->key));
        if (!g_ptr_array_find_with_equal_func(sections, section, g_str_equal, NULL))
            g_ptr_array_add(sections, g_steal_pointer(&section));
    }
    g_ptr_array_add(sections, NULL);
    return (GStrv)g_ptr_array_free(sections, FALSE);
}

/* The setting's name within `section`, or NULL if it is in another. */
static const char *name_within(const itr_setting *setting, const char *section)
{
    size_t length = strlen(section);
    bool within = strncmp(setting->key, section, length) == 0 && setting->key[length] == '.';
    return within ? setting->key + length + 1 : NULL;
}

#define QUOTED_VALUE "=[ \\t]*(?:\"[^\"\\r\\n]*\"|'[^'\\r\\n]*'|\\\\')+"

static char *replaced(const char *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex =
        g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW | G_REGEX_NEWLINE_ANYCRLF, 0, NULL);
    return g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
}

/* GKeyFile knows no no-break spaces, no "key: value", and only whole lines of # comments. A quoted
 * value is kept whatever it holds. */
static char *tidied(const char *text)
{
    g_autofree char *assigned = replaced(text, "^([ \\t]*[\\w.]+[ \\t]*):", "\\1=");
    g_autofree char *spaced = replaced(assigned, QUOTED_VALUE "(*SKIP)(*FAIL)|\\xC2\\xA0", " ");
    return g_strdelimit(replaced(spaced, "(" QUOTED_VALUE ")|(?:^|[ \\t])[#;].*", "\\1"), "\r",
                        '\n');
}

/* Lines above the first section are a title, unless they assign something. */
static const char *below_title(const char *text)
{
    const char *line = text;
    while (line && line[strspn(line, " \t")] != '[')
        line = strchr(line, '\n') ? strchr(line, '\n') + 1 : NULL;
    return line && !memchr(text, '=', (size_t)(line - text)) ? line : text;
}

/* The caller frees the key and the value even on failure. */
static itr_status read_key(GKeyFile *ini, const char *section, const char *name, char **key,
                           char **value, itr_error *err)
{
    *key = g_strconcat(section, ".", name, NULL);
    g_strdelimit(*key, " ", '.'); /* [region ejecta] is [region.ejecta] */
    g_autofree char *typed = g_strstrip(g_key_file_get_value(ini, section, name, NULL));
    bool quoted = *typed == '"' || *typed == '\'';
    *value = quoted ? g_shell_unquote(typed, NULL) : g_strdup(typed);
    return *value ? ITR_OK : itr_fail(err, "%s has no closing quote", *key);
}

static itr_status apply_section(itr_settings *settings, GKeyFile *ini, const char *typed,
                                const char *folder, itr_error *err)
{
    g_auto(GStrv) names = g_key_file_get_keys(ini, typed, NULL, NULL);
    g_autofree char *section = g_strdelimit(g_strstrip(g_ascii_strdown(typed, -1)), " ", '.');
    for (char **name = names; *name; name++) {
        g_autofree char *key = NULL, *value = NULL;
        ITR_TRY(read_key(ini, typed, *name, &key, &value, err));
        ITR_TRY(itr_settings_set(settings, key, value, folder, err));
    }

    g_auto(GStrv) sections = sections_of(settings);
    if (g_strv_contains((const char *const *)sections, section))
        return ITR_OK;
    g_autofree char *known = g_strjoinv(", ", sections);
    return itr_fail(err, "unknown section [%s]; the sections are %s", typed, known);
}

static itr_status read_ini(const char *path, GKeyFile *ini, itr_error *err)
{
    g_autofree char *text = NULL;
    ITR_TRY(itr_file_read_text(path, LONGEST_CONFIG_BYTES, &text, err));
    g_autofree char *bare = tidied(text);
    const char *body = below_title(bare);
    g_autoptr(GError) error = NULL;
    if (!g_key_file_load_from_data(ini, body, strlen(body), G_KEY_FILE_KEEP_TRANSLATIONS, &error))
        return itr_fail(err, "%s: expected \"[section]\", then lines of \"key = value\": %s", path,
                        error->message);
    return ITR_OK;
}

itr_status itr_settings_list_file(const char *path, char ***assignments, itr_error *err)
{
    g_autoptr(GKeyFile) ini = g_key_file_new();
    ITR_TRY(read_ini(path, ini, err));
    g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) sections = g_key_file_get_groups(ini, NULL);
    for (char **section = sections; *section; section++) {
        g_auto(GStrv) names = g_key_file_get_keys(ini, *section, NULL, NULL);
        for (char **name = names; *name; name++) {
            g_autofree char *key = NULL, *value = NULL;
            ITR_TRY(itr_error_in(path, read_key(ini, *section, *name, &key, &value, err), err));
            g_ptr_array_add(list, g_strconcat(key, "=", value, NULL));
        }
    }
    g_ptr_array_add(list, NULL);
    *assignments = (char **)g_ptr_array_free(g_steal_pointer(&list), FALSE);
    return ITR_OK;
}

static bool is_result_of_first_release(GKeyFile *ini, const char *path)
{
    g_autofree char *text = NULL;
    return g_key_file_has_key(ini, "nei", "instructions", NULL) &&
           !g_key_file_has_key(ini, "input", "between", NULL) &&
           g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
           g_file_get_contents(path, &text, NULL, NULL) &&
           strstr(text, "\n# To repeat it: iontrace ");
}

itr_status itr_settings_load(itr_settings *settings, const char *path, itr_error *err)
{
    g_autoptr(GKeyFile) ini = g_key_file_new();
    ITR_TRY(read_ini(path, ini, err));
    g_autofree char *folder = g_path_get_dirname(path);
    g_auto(GStrv) sections = g_key_file_get_groups(ini, NULL);
    itr_error cause;
    for (char **section = sections; *section; section++)
        if (apply_section(settings, ini, *section, folder, &cause) != ITR_OK)
            return itr_fail(err, "%s: %s", path, cause.message);
    if (is_result_of_first_release(ini, path))
        itr_settings_mark_first_release(settings);
    return ITR_OK;
}

static void append_assignment(GString *out, const itr_setting *setting, const char *name,
                              const char *value)
{
    itr_append_wrapped(out, "# ", "# ", setting->help, INI_WIDTH);
    g_autofree char *range = itr_setting_range(setting);
    if (range)
        itr_append_wrapped(out, "# Takes ", "# ", range, INI_WIDTH);
    bool plain = !strpbrk(value, "#;\"' \t\xA0");
    g_autofree char *written = plain ? g_strdup(value) : g_shell_quote(value);
    g_string_append_printf(out, "%s%s =%s%s\n\n", strchr(setting->key, '*') ? "# " : "", name,
                           *value ? " " : "", written);
}

static char *title_of(const char *section)
{
    GString *title = g_string_new(section);
    g_string_replace(title, "*", "NAME", 1);
    return g_string_free(title, FALSE);
}

char *itr_settings_to_ini(const itr_settings *settings)
{
    GString *out = g_string_new(NULL);
    g_auto(GStrv) sections = sections_of(settings);
    for (char **section = sections; *section; section++) {
        g_autofree char *title = title_of(*section);
        g_string_append_printf(out, "%s[%s]\n", strchr(*section, '*') ? "# " : "", title);
        const itr_setting *setting = NULL;
        for (size_t i = 0; (setting = itr_settings_declared(settings, i)); i++) {
            const char *name = name_within(setting, *section);
            if (name)
                append_assignment(out, setting, name, itr_settings_text(settings, setting->key));
        }
    }
    return g_string_free(g_string_truncate(out, out->len - 1), FALSE); /* no blank last line */
}

static void append_cell(GString *out, const char *before, const char *text, const char *after)
{
    g_auto(GStrv) pieces = g_strsplit(text ? text : "", "|", -1);
    g_autofree char *escaped = g_strjoinv("\\|", pieces);
    if (*escaped)
        g_string_append_printf(out, " %s%s%s", before, escaped, after);
    g_string_append(out, " |");
}

static void append_row(GString *out, const itr_setting *setting, const char *name)
{
    g_autofree char *range = itr_setting_range(setting);
    g_string_append_c(out, '|');
    append_cell(out, "`", name, "`");
    append_cell(out, "`--", setting->option, "`");
    append_cell(out, "`", setting->fallback, "`");
    append_cell(out, "", range ? range : setting->type == ITR_PATH ? "a path" : "text", "");
    append_cell(out, "", setting->help, "");
    g_string_append_c(out, '\n');
}

char *itr_settings_to_markdown(const itr_settings *settings)
{
    GString *out = g_string_new(NULL);
    g_auto(GStrv) sections = sections_of(settings);
    for (char **section = sections; *section; section++) {
        g_autofree char *title = title_of(*section);
        g_string_append_printf(out, "\n### `[%s]`\n\n", title);
        g_string_append(out, "| Key | Short form | Default | Takes | Meaning |\n"
                             "|---|---|---|---|---|\n");
        const itr_setting *setting = NULL;
        for (size_t i = 0; (setting = itr_settings_declared(settings, i)); i++)
            if (name_within(setting, *section))
                append_row(out, setting, name_within(setting, *section));
    }
    return g_string_free(out, FALSE);
}
