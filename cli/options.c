#include "cli/options.h"

#include "cli/ranks.h"
#include "cli/terminal.h"
#include "core/text.h"

#include <string.h>

/* What the options that all commands share have gathered. */
typedef struct {
    gboolean help, list, reference;
    char **configs;
    GPtrArray *changes; /* an option's name, then its value, and so on, in the order typed */
} gathered;

static void gathered_clear(gathered *given)
{
    g_strfreev(given->configs);
    g_ptr_array_unref(given->changes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gathered, gathered_clear)

void itr_arguments_clear(itr_arguments *arguments)
{
    g_strfreev(arguments->operands);
    g_free(arguments->config);
    itr_settings_free(arguments->settings);
    g_free((void *)arguments->loaded);
}

static gboolean gather_change(const char *option, const char *value, gathered *given,
                              G_GNUC_UNUSED GError **error)
{
    g_ptr_array_add(given->changes, g_strdup(option));
    g_ptr_array_add(given->changes, g_strdup(value));
    return TRUE;
}

static void add_settings_options(GArray *options, const itr_settings *settings, gathered *given)
{
    static const char *const placeholders[] = {
        [ITR_TEXT] = "TEXT", [ITR_PATH] = "FILE", [ITR_NUMBER] = "X", [ITR_INTEGER] = "N"};
    const itr_setting *setting = NULL;
    for (size_t i = 0; (setting = itr_settings_declared(settings, i)); i++) {
        const char *value =
            setting->type == ITR_CHOICE ? setting->choices : placeholders[setting->type];
        GOptionEntry option = {
            setting->option, 0,    G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, gather_change,
            setting->help,   value};
        if (setting->option)
            g_array_append_val(options, option);
    }
    const GOptionEntry general[] = {
        {"config", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&given->configs,
         "Read settings from an INI file, such as the config.ini of a result.", "FILE"},
        {"set", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, gather_change,
         "Change any setting, after --config. May be repeated.", "SECTION.KEY=VALUE"},
        {"list-settings", 0, 0, G_OPTION_ARG_NONE, &given->list,
         "Print every setting with its value and meaning, as an INI file, and stop.", NULL},
        {"settings-reference", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &given->reference,
         "Print the tables of docs/settings.md.", NULL},
    };
    g_array_append_vals(options, general, G_N_ELEMENTS(general));
}

static GArray *all_options(const itr_usage *usage, const itr_settings *settings, gathered *given)
{
    GArray *options = g_array_new(TRUE, FALSE, sizeof(GOptionEntry));
    for (const GOptionEntry *own = usage->options; own && own->long_name; own++)
        g_array_append_vals(options, own, 1);
    if (settings)
        add_settings_options(options, settings, given);
    GOptionEntry help = {"help", 'h', 0, G_OPTION_ARG_NONE, &given->help, "Show this help.", NULL};
    return g_array_append_val(options, help);
}

static const itr_setting *setting_of_option(const itr_settings *settings, const char *option)
{
    const itr_setting *setting = NULL;
    for (size_t i = 0; settings && (setting = itr_settings_declared(settings, i)); i++)
        if (g_strcmp0(setting->option, option) == 0)
            break;
    return setting;
}

static void append_option_help(GString *out, const GOptionEntry *option, const itr_setting *setting)
{
    const char indent[] = "                        ";
    g_autoptr(GString) lead = g_string_new("  ");
    if (option->short_name)
        g_string_append_printf(lead, "-%c, ", option->short_name);
    g_string_append_printf(lead, "--%s", option->long_name);
    if (option->arg_description)
        g_string_append_printf(lead, " %s", option->arg_description);
    if (lead->len + 2 > strlen(indent)) {
        g_string_append_printf(out, "%s\n", lead->str);
        g_string_truncate(lead, 0);
    }
    g_string_append(lead, indent + lead->len);

    g_autoptr(GString) meaning = g_string_new(option->description);
    if (setting && *setting->fallback)
        g_string_append_printf(meaning, " [default: %s]", setting->fallback);
    itr_append_wrapped(out, lead->str, indent, meaning->str, itr_output_width());
}

/* GOption's own help is not wrapped, and exits from every rank. */
static char *help_text(const char *command, const itr_usage *usage, const GOptionEntry *options,
                       const itr_settings *settings)
{
    GString *out = g_string_new(NULL);
    g_string_append_printf(out, "Usage: iontrace %s %s\n\n", command, usage->synopsis);
    itr_append_wrapped(out, "", "", usage->summary, itr_output_width());
    g_string_append(out, "\nOptions:\n");
    for (; options->long_name; options++)
        if (!(options->flags & G_OPTION_FLAG_HIDDEN))
            append_option_help(out, options, setting_of_option(settings, options->long_name));
    g_string_append(out, "\nExamples:\n");
    g_auto(GStrv) examples = g_strsplit(usage->examples, "\n", -1);
    for (char **example = examples; *example && **example; example++)
        g_string_append_printf(out, "  %s\n", g_strchug(*example));
    return g_string_free(out, FALSE);
}

static itr_status apply_change(itr_settings *settings, const char *option, const char *value,
                               itr_error *err)
{
    const itr_setting *setting = setting_of_option(settings, option + strlen("--"));
    if (setting)
        return itr_settings_set(settings, setting->key, value, NULL, err);
    return itr_settings_assign(settings, value, err);
}

static itr_status apply_settings(itr_settings *settings, const gathered *given, itr_error *err)
{
    for (char **config = given->configs; config && *config; config++)
        ITR_TRY(itr_settings_load(settings, *config, err));
    itr_error cause;
    for (guint i = 0; i < given->changes->len; i += 2) {
        const char *option = given->changes->pdata[i];
        if (apply_change(settings, option, given->changes->pdata[i + 1], &cause) != ITR_OK)
            return itr_misuse(err, "%s: %s", option, cause.message);
    }
    return ITR_OK;
}

static itr_status gather(int argc, char **argv, const GOptionEntry *options, gathered *given,
                         char ***operands, itr_error *err)
{
    const GOptionEntry rest[] = {
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)operands, NULL, NULL}, {0}};
    GOptionGroup *group = g_option_group_new(argv[0], "", "", given, NULL);
    g_option_group_add_entries(group, options);
    g_option_group_add_entries(group, rest);
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_set_main_group(context, group);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &error))
        return itr_misuse(err, "%s; see \"iontrace %s --help\"", error->message, argv[0]);
    if (!*operands)
        *operands = g_new0(char *, 1);
    return ITR_OK;
}

static itr_status answer(char *text, itr_arguments *arguments)
{
    if (itr_ranks_prints())
        fputs(text, stdout);
    g_free(text);
    arguments->answered = true;
    return ITR_OK;
}

itr_status itr_arguments_parse(const itr_usage *usage, int argc, char **argv, itr_arguments *out,
                               itr_error *err)
{
    out->settings = usage->settings ? itr_settings_create(usage->settings) : NULL;
    g_auto(gathered) given = {.changes = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GArray) array = all_options(usage, out->settings, &given);
    const GOptionEntry *options = &g_array_index(array, GOptionEntry, 0);
    ITR_TRY(gather(argc, argv, options, &given, &out->operands, err));
    if (given.help)
        return answer(help_text(argv[0], usage, options, out->settings), out);
    ITR_TRY(apply_settings(out->settings, &given, err));
    if (usage->loads_reducers)
        ITR_TRY(itr_reducers_load(out->settings, &out->loaded, err));
    if (given.configs)
        out->config = g_strdup(given.configs[g_strv_length(given.configs) - 1]);
    if (given.list)
        return answer(itr_settings_to_ini(out->settings), out);
    if (given.reference)
        return answer(itr_settings_to_markdown(out->settings), out);

    int count = (int)g_strv_length(out->operands);
    if (count > usage->most_operands)
        return itr_misuse(err, "unexpected argument \"%s\"; usage: iontrace %s %s",
                          out->operands[usage->most_operands], argv[0], usage->synopsis);
    if (count < usage->least_operands)
        return itr_misuse(err, "missing argument; usage: iontrace %s %s", argv[0], usage->synopsis);
    return ITR_OK;
}
