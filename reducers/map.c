/* The map reducer keeps nothing of its own. It draws from each result file once that is whole. */
#include "analysis/map/map.h"
#include "analysis/view/lookup.h"
#include "core/files.h"
#include "reducers/table.h"

#include <string.h>

static const itr_setting settings[] = {
    {.key = "map.quantities",
     .type = ITR_TEXT,
     .fallback = "di/Fe",
     .help = "What the map reducer draws of each frame and of the final state: a list."},
    {.key = "map.format",
     .type = ITR_CHOICE,
     .fallback = "png",
     .choices = "png|pdf|fits",
     .help = "The kind of file."},
    {.key = "map.most_tracers",
     .type = ITR_INTEGER,
     .fallback = "4000000",
     .least = 1000,
     .most = 1e12,
     .help = "One rank draws, so of a larger run it takes a sample of at most so many."},
#include "analysis/view/map_options.def"
    {0},
};

typedef struct {
    const itr_reducer_setup *setup;
    const itr_settings *settings; /* as last read; steering gives the setup new ones */
    itr_map_request request;
    char **quantities;
    const char *format;
    int files, drawn, failed;
    size_t thinning;   /* the most so far */
    itr_error failure; /* the latest */
} map_reducer;

static itr_status read_settings(map_reducer *self, itr_error *err)
{
    const itr_reducer_setup *setup = self->setup;
    self->settings = setup->settings;
    ITR_TRY(itr_map_request_read(setup->settings, "map.", &self->request, err));
    self->request.in_series = true;
    if (setup->fields.position_axes == 0)
        return itr_fail(err, "the map reducer needs tracer positions, which the input lacks");
    g_strfreev(self->quantities);
    self->quantities =
        g_strsplit_set(itr_settings_text(setup->settings, "map.quantities"), ",; \t", -1);
    self->format = itr_settings_text(setup->settings, "map.format");
    return ITR_OK;
}

static itr_status create(const itr_reducer_setup *setup, void **out, itr_reducer_shape *shape,
                         itr_error *err)
{
    g_autofree map_reducer *self = g_new0(map_reducer, 1);
    self->setup = setup;
    ITR_TRY(read_settings(self, err));
    *shape = (itr_reducer_shape){0};
    *out = g_steal_pointer(&self);
    return ITR_OK;
}

static void destroy(void *bytes)
{
    map_reducer *self = bytes;
    g_strfreev(self->quantities);
    g_free(self);
}

static itr_status check_names(const itr_result *result, const itr_map_request *request,
                              itr_error *err)
{
    g_autofree char *all = g_strjoin(":", request->quantity, request->weight, NULL);
    g_auto(GStrv) names = g_strsplit(all, ":", -1);
    for (char **name = names; *name; name++) {
        g_auto(itr_quantity) quantity = {0};
        ITR_TRY(itr_quantity_read(result, *name, &quantity, err));
    }
    return ITR_OK;
}

/* frame_000010.h5 and di/Fe make frame_000010.map.di_Fe.png. */
static char *picture_of(const char *path, const char *quantity, const char *format)
{
    g_autofree char *word = g_strcanon(g_strdelimit(g_strdup(quantity), ":", '-'),
                                       G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-", '_');
    return g_strdup_printf("%.*s" ITR_MAP_INFIX "%s.%s", (int)(strlen(path) - strlen(".h5")), path,
                           word, format);
}

static itr_status draw(const itr_result *result, const itr_map_request *request, const char *out,
                       itr_error *err)
{
    g_auto(itr_image) image = {0};
    ITR_TRY(itr_map_make(result, request, &image, NULL, err));
    return itr_image_write(&image, out, err);
}

/* In place of a picture that cannot be drawn, a file says why. */
static void leave_outcome(const char *path, const char *quantity, const char *picture,
                          const itr_error *failure)
{
    g_autofree char *failure_note = picture_of(path, quantity, ITR_FAILED_MAP);
    (void)remove(failure ? picture : failure_note);
    if (failure) {
        g_autofree char *line = g_strconcat(failure->message, "\n", NULL);
        itr_file_write_text(failure_note, line, &(itr_error){0});
    }
}

/* A mistake in the settings stops a run at its first frame. Later, no picture is worth that. */
static itr_status written(void *bytes, const char *path, bool final, itr_error *err)
{
    map_reducer *self = bytes;
    bool steered = self->settings != self->setup->settings;
    if (steered)
        ITR_TRY(read_settings(self, err));
    bool early = self->files++ == 0 && !final && !steered;
    g_autoptr(itr_result) result = NULL;
    if (itr_result_open(path, &result, &self->failure) != ITR_OK) {
        self->failed++;
        return ITR_OK;
    }
    itr_result_thin(result, (size_t)itr_settings_integer(self->settings, "map.most_tracers"));
    self->thinning = MAX(self->thinning, result->thinning);
    for (char **quantity = self->quantities; *quantity; quantity++) {
        if (!**quantity)
            continue;
        itr_map_request request = self->request;
        request.quantity = *quantity;
        g_autofree char *out = picture_of(path, *quantity, self->format);
        itr_status status = draw(result, &request, out, &self->failure);
        if (early && status == ITR_BAD_USAGE)
            return itr_misuse(err, "[map]: %.2000s", self->failure.message);
        if (early && status != ITR_OK)
            ITR_TRY(itr_error_in("[map]", check_names(result, &request, err), err));
        leave_outcome(path, *quantity, out, status == ITR_OK ? NULL : &self->failure);
        self->drawn += status == ITR_OK;
        self->failed += status != ITR_OK;
    }
    return ITR_OK;
}

static void summarize(void *bytes, const itr_tally *tallies G_GNUC_UNUSED, itr_report *report)
{
    const map_reducer *self = bytes;
    itr_report_number(report, "map.drawn", self->drawn);
    itr_report_number(report, "map.failed", self->failed);
    if (self->drawn > 0)
        itr_report_say(report, ITR_WRITTEN, "Maps: %d, named *.map.*.%s.", self->drawn,
                       self->format);
    if (self->drawn > 0 && self->thinning > 1)
        itr_report_say(
            report, ITR_WARNING,
            "The maps show one tracer in %zu (map.most_tracers); `iontrace map` takes all.",
            self->thinning);
    if (self->failed > 0)
        itr_report_say(report, ITR_WARNING, "Maps that could not be drawn: %d. The last: %s",
                       self->failed, self->failure.message);
}

const itr_reducer itr_map_reducer = {
    .name = "map",
    .help = "pictures of each frame and of the final state",
    .settings = settings,
    .create = create,
    .free = destroy,
    .written = written,
    .summarize = summarize,
};
