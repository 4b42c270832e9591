#include "reducers/loader.h"

#include "core/settings.h"
#include "reducers/table.h"

#include <dlfcn.h>
#include <string.h>

const itr_setting itr_loader_settings[] = {
    {.key = "reducer.*.library",
     .type = ITR_PATH,
     .fallback = "",
     .help = "A shared object with a reducer of your own, called NAME. It is loaded and run."},
    {.key = "reducer.*.*",
     .type = ITR_TEXT,
     .fallback = "",
     .help = "Other keys are settings that this reducer declares."},
    {0},
};

/* Shapes and blocks grow at their ends, and the program owns them, so older ones are no harm. */
static bool types_agree(const size_t *sizes)
{
    enum { SHAPE = 2, BLOCK = 3 };
    const size_t own[] = ITR_REDUCER_SIZES;
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        if (i == SHAPE || i == BLOCK ? sizes[i] > own[i] : sizes[i] != own[i])
            return false;
    return true;
}

static itr_status check_export(const itr_reducer_export *found, const char *name, itr_error *err)
{
    if (!found)
        return itr_fail(err, "holds no reducer; its source must use ITR_EXPORT_REDUCER");
    if (found->version != ITR_REDUCER_VERSION)
        return itr_fail(err,
                        "was built for version %d of the reducer interface, but this iontrace has "
                        "version %d; rebuild it with this one's headers",
                        found->version, ITR_REDUCER_VERSION);
    if (!types_agree(found->sizes))
        return itr_fail(err, "was built with the headers of another version of iontrace, whose "
                             "types differ; rebuild it with this one's");
    const itr_reducer *reducer = &found->reducer;
    if (!reducer->name || !reducer->create)
        return itr_fail(err, "its reducer lacks .name or .create");
    if (strcmp(reducer->name, name) != 0)
        return itr_fail(err,
                        "its reducer is called \"%s\", but the section is [reducer.%s]; the "
                        "two must agree, in lower case",
                        reducer->name, name);
    return ITR_OK;
}

static itr_status load(itr_settings *settings, const char *name, const itr_reducer **out,
                       itr_error *err)
{
    for (const itr_reducer *const *built_in = itr_reducers; *built_in; built_in++)
        if (strcmp((*built_in)->name, name) == 0)
            return itr_fail(err, "[reducer.%s]: a built-in reducer has that name", name);
    const char *key = itr_settings_key(settings, "reducer", name, "library");
    const char *path = itr_settings_text(settings, key); /* absolute, so nothing is searched */
    if (!*path)
        return itr_fail(err, "%s is missing; give the shared object of that reducer", key);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return itr_fail(err, "%s: cannot load %s", key, dlerror());
    const itr_reducer_export *found = dlsym(library, "itr_exported_reducer");
    ITR_TRY(itr_error_in(path, check_export(found, name, err), err));
    *out = &found->reducer;
    g_autofree char *prefix = g_strconcat("reducer.", name, ".", NULL);
    ITR_TRY(itr_error_in(path, itr_settings_extend(settings, prefix, (*out)->settings, err), err));
    return itr_settings_settle(settings, prefix, err);
}

itr_status itr_reducers_load(itr_settings *settings, const itr_reducer ***out, itr_error *err)
{
    int count = itr_settings_members(settings, "reducer");
    *out = g_new0(const itr_reducer *, count + 1);
    for (int r = 0; r < count; r++)
        ITR_TRY(load(settings, itr_settings_member(settings, "reducer", r), &(*out)[r], err));
    return ITR_OK;
}
