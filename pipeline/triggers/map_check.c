#include "pipeline/triggers/map_check.h"

#include "analysis/emission/brightness.h"
#include "analysis/quantity/derived.h"
#include "pipeline/triggers/figures.h"
#include "reducers/table.h"

typedef struct {
    itr_figures *figures;
    bool derived; /* the last name is, so that its unit is unknown until there is a frame */
} mapped;

static itr_status look_up_mapped(void *context, const char *name, itr_variable *variable,
                                 itr_error *err)
{
    mapped *names = context;
    itr_status status = itr_figures_look_up_cell(names->figures, name, variable, err);
    names->derived = status != ITR_OK && (itr_derived_knows(name) || itr_brightness_knows(name));
    return status;
}

static itr_status check_map_names(const itr_settings *settings, mapped *names, itr_error *err)
{
    for (const char *const *key = (const char *[]){"map.quantities", "map.weight", NULL}; *key;
         key++) {
        g_auto(GStrv) words = g_strsplit_set(itr_settings_text(settings, *key), ",;: \t", -1);
        itr_variable unused;
        for (char **word = words; *word; word++)
            if (**word && look_up_mapped(names, *word, &unused, err) && !names->derived)
                return itr_error_in(*key, ITR_FAILED, err);
    }
    const char *where = itr_settings_text(settings, "map.where");
    g_autoptr(itr_condition) condition = NULL;
    names->derived = false;
    if (*where && itr_condition_parse(where, look_up_mapped, names, &condition, err) &&
        !names->derived)
        return itr_error_in("map.where", ITR_FAILED, err);
    return ITR_OK;
}

itr_status itr_map_check(itr_reducer_set *reducer_set, itr_error *err)
{
    void *map_reducer;
    itr_reducer_shape shape;
    ITR_TRY(itr_map_reducer.create(itr_reducer_set_setup(reducer_set), &map_reducer, &shape, err));
    itr_map_reducer.free(map_reducer);
    mapped names = {.figures = itr_figures_create(reducer_set)};
    itr_status status = check_map_names(itr_reducer_set_setup(reducer_set)->settings, &names, err);
    itr_figures_free(names.figures);
    return status;
}
