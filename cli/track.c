/* iontrace track: the full histories of chosen tracers, as a plot or a table. */
#include "pipeline/track/track.h"
#include "analysis/view/selection.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/ranks.h"
#include "core/files.h"
#include "core/order.h"
#include "reducers/ionization/settings.h"

#include <inttypes.h>
#include <string.h>

enum { IRON = 26 };

typedef struct {
    char *tags, *where, *element, *title, *out;
    gboolean force;
} choices;

static itr_status parse_tags(const char *text, GArray *tags, itr_error *err)
{
    g_auto(GStrv) words = g_strsplit_set(text, ",; \t\r\n", -1);
    for (char **word = words; *word; word++) {
        if (!**word)
            continue;
        const char *dash = strchr(*word + 1, '-');
        g_autofree char *start = g_strndup(*word, dash ? (size_t)(dash - *word) : strlen(*word));
        gint64 first, last;
        if (!g_ascii_string_to_signed(start, 10, -G_MAXINT64 / 2, G_MAXINT64, &first, NULL) ||
            !g_ascii_string_to_signed(dash ? dash + 1 : start, 10, first, G_MAXINT64, &last, NULL))
            return itr_misuse(err, "--tags: \"%s\" is no tag, nor a range such as 10-14", *word);
        if ((guint64)last - (guint64)first >= ITR_MOST_TRACKS - tags->len)
            return itr_misuse(err, "--tags: at most %d tracers are tracked at once",
                              ITR_MOST_TRACKS);
        for (gint64 step = 0; step <= last - first; step++)
            g_array_append_vals(tags, &(int64_t){first + step}, 1);
    }
    return tags->len ? ITR_OK : itr_misuse(err, "--tags: the selection is empty");
}

/* Add the tags that `where` selects, or else make sure that the result has those given. */
static itr_status select_from(const itr_result *result, const char *where, GArray *tags,
                              itr_error *err)
{
    g_autofree int64_t *held = NULL;
    ITR_TRY(itr_result_read_tags(result, &held, err));
    for (guint t = 0; t < tags->len; t++) {
        const int64_t *tag = &g_array_index(tags, int64_t, t);
        if (!bsearch(tag, held, result->tracers, sizeof *held, itr_int64_compare))
            return itr_fail(err,
                            "%s: no tracer has the tag %" PRId64 "; its %zu tags lie from %" PRId64
                            " to %" PRId64,
                            result->path, *tag, result->tracers, held[0],
                            held[result->tracers - 1]);
    }
    g_autofree bool *chosen = NULL;
    if (where)
        ITR_TRY(itr_selection_read(result, where, &chosen, err));
    for (size_t t = 0; chosen && t < result->tracers; t++)
        if (chosen[t])
            g_array_append_val(tags, held[t]);
    return ITR_OK;
}

static itr_status choose_tags(const choices *given, const itr_result *result, itr_tracks *tracks,
                              itr_error *err)
{
    g_autoptr(GArray) tags = g_array_new(FALSE, FALSE, sizeof(int64_t));
    if (!given->tags == !given->where)
        return itr_misuse(err, "choose tracers with either --tags or --where");
    if (given->tags)
        ITR_TRY(parse_tags(given->tags, tags, err));
    if (result)
        ITR_TRY(select_from(result, given->where, tags, err));
    else if (given->where)
        return itr_misuse(err, "--where: selects from a result; for inputs, give --tags");
    return itr_tracks_choose(tracks, (const int64_t *)(void *)tags->data, tags->len, err);
}

/* Iron, or else the heaviest element solved, unless one was named. */
static itr_status choose_element(const char *symbol, const itr_settings *settings, int *z,
                                 itr_error *err)
{
    itr_element_set solved;
    const char *key = "nei.elements";
    ITR_TRY(itr_elements_parse(itr_settings_is(settings, key, "auto")
                                   ? ITR_USUAL_ELEMENTS
                                   : itr_settings_text(settings, key),
                               &solved, err));
    *z = symbol ? itr_element_find(symbol) : IRON;
    if (!*z)
        return itr_misuse(err, "--plot: \"%s\" is no element from H to Zn", symbol);
    if (symbol && !(solved & ITR_ELEMENT(*z)))
        return itr_misuse(err, "--plot: %s is not among --elements", itr_element_symbol(*z));
    if (!(solved & ITR_ELEMENT(*z)))
        ITR_FOR_ELEMENTS (each, solved)
            *z = each;
    return ITR_OK;
}

static itr_status track(const choices *given, const itr_result *result, const char *const *inputs,
                        const itr_settings *settings, itr_error *err)
{
    ITR_TRY(itr_out_check(given->out, given->force, err));
    int z;
    g_auto(itr_tracks) tracks = {0};
    ITR_TRY(choose_element(given->element, settings, &z, err));
    ITR_TRY(choose_tags(given, result, &tracks, err));
    ITR_TRY(itr_tracks_check_path(&tracks, given->out, err));
    ITR_TRY(itr_tracks_follow(&tracks, &(itr_run_request){.inputs = inputs, .settings = settings},
                              err));
    ITR_TRY(itr_tracks_write(&tracks, z, given->title, given->out, err));
    printf("Wrote %s\n", given->out);
    return ITR_OK;
}

/* The command line is read again behind the result's config, so that it has the last word. */
static itr_status track_result(const itr_usage *usage, char **words, const char *path,
                               const choices *given, itr_error *err)
{
    g_autoptr(itr_result) result = NULL;
    ITR_TRY(itr_result_open(path, &result, err));
    g_autofree char *folder = g_path_get_dirname(result->path);
    g_autofree char *config = g_build_filename(folder, "config.ini", NULL);
    g_auto(GStrv) inputs = NULL;
    ITR_TRY(itr_run_inputs(config, &inputs, err));
    guint count = g_strv_length(words);
    g_autofree char **line = g_new(char *, count + 3);
    memcpy((void *)line, (char *[]){words[0], "--config", config}, 3 * sizeof *line);
    memcpy((void *)(line + 3), (void *)(words + 1), count * sizeof *line);
    itr_option_texts_free(usage->options);
    g_auto(itr_arguments) arguments = {0};
    ITR_TRY(itr_arguments_parse(usage, (int)count + 2, line, &arguments, err));
    return track(given, result, (const char *const *)inputs, arguments.settings, err);
}

itr_status itr_command_track(int argc, char **argv, itr_error *err)
{
    choices given = {0};
    const GOptionEntry options[] = {
        ITR_TEXT_OPTION("out", &given.out, "FILE", "Write this .png or .pdf plot, or .csv table."),
        ITR_TEXT_OPTION("tags", &given.tags, "LIST", "The tracers, as in 7,120,300-304."),
        ITR_WHERE_OPTION(&given.where),
        ITR_TEXT_OPTION("plot", &given.element, "ELEMENT",
                        "The element in a plot; a table has all. [default: Fe]"),
        ITR_TEXT_OPTION("title", &given.title, "TEXT", "A heading."),
        ITR_FORCE_OPTION(&given.force),
        {0}};
    g_auto(itr_option_texts) texts G_GNUC_UNUSED = options;
    g_autofree const itr_setting **tables = itr_run_settings();
    const itr_usage usage = {
        .synopsis = "RESULT|INPUT... --tags LIST --out FILE [OPTION...]",
        .summary =
            "Follow chosen tracers through every sample: their temperature, density and ion "
            "fractions. Given a result, it reads that run's inputs again, with its settings.",
        .examples = "iontrace track result --tags 120,431 --out two.png\n"
                    "iontrace track result --where 'di/Fe > 2' --out recombining.csv\n"
                    "iontrace track flash_run --tags 120 --plot Si --out si.pdf",
        .least_operands = 1,
        .most_operands = G_MAXINT,
        .options = options,
        .settings = tables};
    g_auto(GStrv) words = g_strdupv(argv); /* parsing takes the options out of argv */
    g_auto(itr_arguments) arguments = {0};
    ITR_TRY(itr_ranks_start_alone(&usage, argc, argv, &arguments, err));
    if (arguments.answered)
        return ITR_OK;
    if (!arguments.operands[1] && itr_result_recognise(arguments.operands[0]))
        return track_result(&usage, words, arguments.operands[0], &given, err);
    return track(&given, NULL, (const char *const *)arguments.operands, arguments.settings, err);
}
