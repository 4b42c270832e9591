#include "cli/outputs.h"

#include "analysis/view/options.h"
#include "cli/ranks.h"
#include "io/result_reader.h"

void itr_option_texts_free(itr_option_texts options)
{
    for (; options->long_name; options++)
        if (options->arg == G_OPTION_ARG_FILENAME)
            g_clear_pointer((char **)options->arg_data, g_free);
}

typedef struct {
    char *name, *help, *text;
    gboolean flag;
} typed_option;

static void typed_option_free(void *bytes)
{
    typed_option *self = bytes;
    g_free(self->name);
    g_free(self->help);
    g_free(self->text);
    g_free(self);
}

static GOptionEntry entry_of(const itr_setting *setting, typed_option *typed)
{
    bool flag = itr_option_is_flag(setting);
    typed->name = g_strdelimit(g_strdup(itr_option_name(setting)), "_", '-');
    typed->help = flag || !*setting->fallback
                      ? g_strdup(setting->help)
                      : g_strdup_printf("%s [default: %s]", setting->help, setting->fallback);
    const char *form = setting->choices               ? setting->choices
                       : setting->type == ITR_PATH    ? "FILE"
                       : setting->type == ITR_INTEGER ? "N"
                                                      : "X";
    return flag ? (GOptionEntry)ITR_FLAG_OPTION(typed->name, &typed->flag, typed->help)
                : (GOptionEntry)ITR_TEXT_OPTION(typed->name, &typed->text, form, typed->help);
}

itr_status itr_start_with_table(const itr_usage *usage, const itr_setting *table, int argc,
                                char **argv, itr_arguments *arguments, itr_error *err)
{
    g_autoptr(GArray) entries = g_array_new(TRUE, FALSE, sizeof(GOptionEntry));
    g_autoptr(GPtrArray) typed = g_ptr_array_new_with_free_func(typed_option_free);
    for (const GOptionEntry *own = usage->options; own->long_name; own++)
        g_array_append_vals(entries, own, 1);
    for (const itr_setting *setting = table; setting->key; setting++) {
        g_ptr_array_add(typed, g_new0(typed_option, 1));
        GOptionEntry entry = entry_of(setting, typed->pdata[typed->len - 1]);
        g_array_append_val(entries, entry);
    }
    itr_usage whole = *usage;
    whole.options = &g_array_index(entries, GOptionEntry, 0);
    ITR_TRY(itr_ranks_start_alone(&whole, argc, argv, arguments, err));
    arguments->settings = itr_options_create(table);
    for (guint o = 0; o < typed->len && !arguments->answered; o++) {
        const typed_option *each = typed->pdata[o];
        g_autofree char *place = g_strconcat("--", each->name, NULL);
        const char *value = each->flag ? "yes" : each->text;
        ITR_TRY(
            itr_error_in(place, itr_option_set(arguments->settings, each->name, value, err), err));
    }
    return ITR_OK;
}

itr_status itr_frames_list(const char *directory, GPtrArray **paths, itr_error *err)
{
    *paths = itr_result_list(directory);
    if ((*paths)->len == 0 || g_str_has_suffix((*paths)->pdata[0], "final.h5"))
        return itr_fail(err,
                        "%s: is no directory with frames; \"iontrace run --every N\" writes them",
                        directory);
    return ITR_OK;
}

itr_status itr_out_check(const char *out, gboolean force, itr_error *err)
{
    if (!out)
        return itr_misuse(err, "--out is missing; name a file to write");
    if (!force && g_file_test(out, G_FILE_TEST_EXISTS))
        return itr_fail(err, "%s: already exists; --force replaces it", out);
    return ITR_OK;
}
