#include "core/settings.h"

#include "core/text.h"
#include "core/units.h"

#include <math.h>
#include <string.h>

enum { MOST_MEMBERS = 256, LONGEST_MEMBER = 64 };

typedef struct {
    const itr_setting *declared;
    char *text;
    double number;
    bool was_auto;
} entry;

typedef struct {
    char *key, *value, *folder;
} held_back;

struct itr_settings {
    GArray *entries;
    GPtrArray *members; /* of "family.member" */
    GPtrArray *owned;   /* their keys and declarations, and what is held back */
    GArray *held;
    bool of_first_release;
};

static entry *entry_at(const itr_settings *settings, size_t index)
{
    return index < settings->entries->len ? &g_array_index(settings->entries, entry, index) : NULL;
}

static entry *find(const itr_settings *settings, const char *key)
{
    entry *each = NULL;
    for (size_t i = 0; (each = entry_at(settings, i)); i++)
        if (g_ascii_strcasecmp(each->declared->key, key) == 0)
            break;
    return each;
}

static const entry *declared_entry(const itr_settings *settings, const char *key)
{
    const entry *found = find(settings, key);
    if (!found)
        g_error("the setting %s is not declared", key);
    return found;
}

static itr_status assign(entry *target, const char *value, const char *folder, itr_error *err);

static itr_status declare(itr_settings *settings, const itr_setting *setting, itr_error *err)
{
    entry added = {.declared = setting};
    ITR_TRY(assign(&added, setting->fallback, NULL, err));
    g_array_append_val(settings->entries, added);
    return ITR_OK;
}

itr_settings *itr_settings_create(const itr_setting *const *tables)
{
    itr_settings *settings = g_new0(itr_settings, 1);
    settings->entries = g_array_new(FALSE, FALSE, sizeof(entry));
    settings->members = g_ptr_array_new_with_free_func(g_free);
    settings->owned = g_ptr_array_new_with_free_func(g_free);
    settings->held = g_array_new(FALSE, FALSE, sizeof(held_back));
    itr_error err;
    for (; *tables; tables++)
        for (const itr_setting *setting = *tables; setting->key; setting++)
            if (declare(settings, setting, &err) != ITR_OK)
                g_error("a default is wrong: %s", err.message);
    return settings;
}

void itr_settings_free(itr_settings *settings)
{
    if (!settings)
        return;
    for (size_t i = 0; i < settings->entries->len; i++)
        g_free(entry_at(settings, i)->text);
    g_array_unref(settings->entries);
    g_ptr_array_unref(settings->members);
    g_ptr_array_unref(settings->owned);
    g_array_unref(settings->held);
    g_free(settings);
}

itr_settings *itr_settings_copy(const itr_settings *settings)
{
    itr_settings *copy = itr_settings_create((const itr_setting *[]){NULL});
    copy->of_first_release = settings->of_first_release;
    g_array_append_vals(copy->entries, settings->entries->data, settings->entries->len);
    for (size_t i = 0; i < copy->entries->len; i++)
        entry_at(copy, i)->text = g_strdup(entry_at(copy, i)->text);
    g_array_append_vals(copy->held, settings->held->data, settings->held->len);
    for (guint m = 0; m < settings->members->len; m++)
        g_ptr_array_add(copy->members, g_strdup(settings->members->pdata[m]));
    return copy;
}

void itr_settings_remove_member(itr_settings *settings, const char *section)
{
    guint place;
    if (!g_ptr_array_find_with_equal_func(settings->members, section, g_str_equal, &place))
        return;
    g_ptr_array_remove_index(settings->members, place);
    g_autofree char *prefix = g_strconcat(section, ".", NULL);
    for (guint i = settings->entries->len; i-- > 0;)
        if (g_str_has_prefix(entry_at(settings, i)->declared->key, prefix)) {
            g_free(entry_at(settings, i)->text);
            g_array_remove_index(settings->entries, i);
        }
}

void itr_settings_resolve(itr_settings *settings, const char *key, const char *value)
{
    entry *found = find(settings, key);
    itr_error unfit;
    if (itr_settings_is(settings, key, "auto") && assign(found, value, NULL, &unfit) == ITR_OK)
        found->was_auto = true;
}

void itr_settings_mark_first_release(itr_settings *settings)
{
    settings->of_first_release = true;
}

bool itr_settings_are_of_first_release(const itr_settings *settings)
{
    return settings->of_first_release;
}

bool itr_settings_was_auto(const itr_settings *settings, const char *key)
{
    return declared_entry(settings, key)->was_auto;
}

bool itr_settings_has(const itr_settings *settings, const char *key)
{
    return find(settings, key);
}

const itr_setting *itr_settings_declared(const itr_settings *settings, size_t index)
{
    const entry *found = entry_at(settings, index);
    return found ? found->declared : NULL;
}

const char *itr_settings_member(const itr_settings *settings, const char *family, int index)
{
    size_t length = strlen(family);
    for (guint m = 0; m < settings->members->len; m++) {
        const char *section = settings->members->pdata[m];
        if (strncmp(section, family, length) == 0 && section[length] == '.' && index-- == 0)
            return section + length + 1;
    }
    return NULL;
}

int itr_settings_members(const itr_settings *settings, const char *family)
{
    int count = 0;
    while (itr_settings_member(settings, family, count))
        count++;
    return count;
}

const char *itr_settings_key(const itr_settings *settings, const char *family, const char *member,
                             const char *name)
{
    g_autofree char *key = g_strjoin(".", family, member, name, NULL);
    return declared_entry(settings, key)->declared->key;
}

const char *itr_settings_text(const itr_settings *settings, const char *key)
{
    return declared_entry(settings, key)->text;
}

double itr_settings_number(const itr_settings *settings, const char *key)
{
    return declared_entry(settings, key)->number;
}

int64_t itr_settings_integer(const itr_settings *settings, const char *key)
{
    return (int64_t)itr_settings_number(settings, key);
}

bool itr_settings_is(const itr_settings *settings, const char *key, const char *choice)
{
    return g_ascii_strcasecmp(itr_settings_text(settings, key), choice) == 0;
}

char *itr_setting_range(const itr_setting *setting)
{
    if (setting->type == ITR_CHOICE) {
        g_auto(GStrv) choices = g_strsplit(setting->choices, "|", -1);
        GString *list = g_string_new(*choices);
        for (char **choice = choices + 1; *choice; choice++)
            g_string_append_printf(list, "%s%s", choice[1] ? ", " : " or ", *choice);
        return g_string_free(list, FALSE);
    }
    if (setting->type != ITR_NUMBER && setting->type != ITR_INTEGER)
        return NULL;
    GString *range = g_string_new(setting->type == ITR_INTEGER ? "a whole number" : "a number");
    if (isfinite(setting->most))
        g_string_append_printf(range, " from %g to %g", setting->least, setting->most);
    else if (isfinite(setting->least))
        g_string_append_printf(range, " from %g up", setting->least);
    if (setting->unit)
        g_string_append_printf(range, " (%s)", setting->unit);
    return g_string_free(range, FALSE);
}

/* The key that was probably meant: a similar one, or the same name in another section. */
static const char *likely_key(const itr_settings *settings, const char *key)
{
    size_t count = settings->entries->len;
    g_autofree const char **keys = g_new0(const char *, count + 1);
    g_autofree const char **names = g_new0(const char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        keys[i] = entry_at(settings, i)->declared->key;
        names[i] = strrchr(keys[i], '.') + 1;
    }
    const char *similar = itr_nearest_name(key, keys), *dot = strrchr(key, '.');
    const char *name = itr_nearest_name(dot ? dot + 1 : key, names);
    for (size_t i = 0; i < count && !similar; i++)
        if (names[i] == name)
            similar = keys[i];
    return similar;
}

static itr_status refuse_key(const itr_settings *settings, const char *key, itr_error *err)
{
    const char *likely = likely_key(settings, key);
    if (likely)
        return itr_fail(err, "unknown setting \"%s\"; did you mean \"%s\"?", key, likely);
    return itr_fail(err, "unknown setting \"%s\"; --list-settings shows them all", key);
}

static char *absolute_path(const char *path, const char *folder)
{
    if (g_path_is_absolute(path))
        return g_strdup(path);
    if (g_str_has_prefix(path, "~/"))
        return g_build_filename(g_get_home_dir(), path + 2, NULL);
    if (folder && g_path_is_absolute(folder))
        return g_build_filename(folder, path, NULL);
    g_autofree char *here = g_get_current_dir();
    return g_build_filename(here, folder && strcmp(folder, ".") != 0 ? folder : "", path, NULL);
}

static char *matching_choice(const itr_setting *setting, const char *value)
{
    g_auto(GStrv) choices = g_strsplit(setting->choices, "|", -1);
    for (char **choice = choices; *choice; choice++)
        if (g_ascii_strcasecmp(*choice, value) == 0)
            return g_strdup(*choice);
    return NULL;
}

static bool is_in_range(const itr_setting *setting, double number)
{
    if (setting->type == ITR_INTEGER && (number != rint(number) || fabs(number) > 0x1p53))
        return false;
    return isfinite(number) && number >= setting->least && number <= setting->most;
}

/* "1e4", or where the setting has a unit also "2 keV" and "keV". */
static bool parse_amount(const itr_setting *setting, const char *value, double *number)
{
    itr_error ignored;
    if (itr_parse_number(value, number))
        return true;
    if (!setting->unit)
        return false;
    *number = g_ascii_isalpha(*value) ? itr_unit_size(setting->unit, value) : 0;
    return *number > 0 || itr_amount_parse(value, setting->unit, number, &ignored) == ITR_OK;
}

/* The value as it is stored, or NULL if the setting does not accept it. */
static char *accepted(const itr_setting *setting, const char *value, const char *folder,
                      double *number)
{
    if (!*value)
        return *setting->fallback ? NULL : g_strdup("");
    switch (setting->type) {
    case ITR_TEXT:
        return g_strdup(value);
    case ITR_PATH:
        return absolute_path(value, folder);
    case ITR_CHOICE:
        return matching_choice(setting, value);
    default:
        return parse_amount(setting, value, number) && is_in_range(setting, *number)
                   ? g_strdup(value)
                   : NULL;
    }
}

static itr_status assign(entry *target, const char *value, const char *folder, itr_error *err)
{
    const itr_setting *setting = target->declared;
    if (strpbrk(value, "\r\n"))
        return itr_fail(err, "%s must be on one line", setting->key);
    double number = 0;
    char *text = accepted(setting, value, folder, &number);
    if (!text) {
        g_autofree char *range = itr_setting_range(setting);
        if (!range)
            return itr_fail(err, "%s needs a value, such as %s", setting->key, setting->fallback);
        return itr_fail(err, "%s must be %s, not \"%s\"", setting->key, range, value);
    }
    g_free(target->text);
    *target = (entry){.declared = setting, .text = text, .number = number};
    return ITR_OK;
}

/* Whether `key` is in a named section of a family that takes any key. */
static bool is_open(const itr_settings *settings, const char *key)
{
    g_auto(GStrv) parts = g_strsplit(key, ".", -1);
    g_autofree char *any = g_strv_length(parts) == 3 ? g_strconcat(parts[0], ".*.*", NULL) : NULL;
    return any && find(settings, any);
}

/* If `key` is "family.member.name" with a new member, declare all the family's keys for it. */
static itr_status add_member(itr_settings *settings, const char *key, itr_error *err)
{
    g_autofree char *lower = g_ascii_strdown(key, -1);
    g_auto(GStrv) parts = g_strsplit(lower, ".", -1);
    if (g_strv_length(parts) != 3)
        return ITR_OK;
    g_autofree char *pattern = g_strconcat(parts[0], ".*.", NULL);
    g_autofree char *section = g_strjoin(".", parts[0], parts[1], NULL);
    g_autofree char *general = g_strconcat(pattern, parts[2], NULL);
    if (!(find(settings, general) || is_open(settings, key)) ||
        g_ptr_array_find_with_equal_func(settings->members, section, g_str_equal, NULL))
        return ITR_OK;
    size_t length = strspn(parts[1], G_CSET_a_2_z G_CSET_DIGITS "_-");
    if (length == 0 || length > LONGEST_MEMBER || parts[1][length])
        return itr_fail(err, "[%s]: name a %s with up to %d letters, digits, _ and -", section,
                        parts[0], LONGEST_MEMBER);
    if (settings->members->len == MOST_MEMBERS)
        return itr_fail(err, "[%s]: at most %d sections can have names", section, MOST_MEMBERS);
    for (size_t i = 0; i < settings->entries->len; i++) {
        const itr_setting *model = entry_at(settings, i)->declared;
        if (!g_str_has_prefix(model->key, pattern) || g_str_has_suffix(model->key, "*"))
            continue;
        itr_setting *copy = g_memdup2(model, sizeof *model);
        copy->key = g_strjoin(".", section, model->key + strlen(pattern), NULL);
        g_ptr_array_add(settings->owned, copy);
        g_ptr_array_add(settings->owned, (char *)copy->key);
        ITR_TRY(declare(settings, copy, err));
    }
    g_ptr_array_add(settings->members, g_steal_pointer(&section));
    return ITR_OK;
}

static char *own(itr_settings *settings, char *text)
{
    g_ptr_array_add(settings->owned, text);
    return text;
}

static itr_status store(itr_settings *settings, const char *key, const char *value,
                        const char *folder, itr_error *err)
{
    entry *target = find(settings, key);
    return target ? assign(target, value, folder, err) : refuse_key(settings, key, err);
}

itr_status itr_settings_set(itr_settings *settings, const char *key, const char *value,
                            const char *folder, itr_error *err)
{
    ITR_TRY(add_member(settings, key, err));
    if (find(settings, key) || !is_open(settings, key))
        return store(settings, key, value, folder, err);
    held_back held = {own(settings, g_ascii_strdown(key, -1)), own(settings, g_strdup(value)),
                      own(settings, g_strdup(folder))};
    g_array_append_val(settings->held, held);
    return ITR_OK;
}

itr_status itr_settings_extend(itr_settings *settings, const char *prefix, const itr_setting *table,
                               itr_error *err)
{
    for (const itr_setting *setting = table; setting && setting->key; setting++) {
        const char *key = setting->key;
        const char *name = g_str_has_prefix(key, prefix) ? key + strlen(prefix) : "";
        if (!*name || name[strspn(name, G_CSET_a_2_z G_CSET_DIGITS "_")] || find(settings, key))
            return itr_fail(err, "the setting \"%s\" must be new, and named like %smy_key", key,
                            prefix);
        if (!setting->fallback || !setting->help || setting->option ||
            (setting->type == ITR_CHOICE && !setting->choices))
            return itr_fail(
                err, "%s needs .fallback, .help, .choices if it is a choice, and no .option", key);
        ITR_TRY(itr_error_in("a default is wrong", declare(settings, setting, err), err));
    }
    return ITR_OK;
}

itr_status itr_settings_settle(itr_settings *settings, const char *prefix, itr_error *err)
{
    for (guint h = 0; h < settings->held->len; h++) {
        const held_back *held = &g_array_index(settings->held, held_back, h);
        if (g_str_has_prefix(held->key, prefix))
            ITR_TRY(store(settings, held->key, held->value, held->folder, err));
    }
    return ITR_OK;
}

itr_status itr_settings_assign(itr_settings *settings, const char *assignment, itr_error *err)
{
    g_auto(GStrv) sides = g_strsplit(assignment, "=", 2);
    if (g_strv_length(sides) != 2)
        return itr_fail(err, "expected SECTION.KEY=VALUE, not \"%s\"", assignment);
    return itr_settings_set(settings, g_strstrip(sides[0]), g_strstrip(sides[1]), NULL, err);
}
