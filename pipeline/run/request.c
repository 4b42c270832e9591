#include "pipeline/run/request.h"

#include "core/settings.h"

/* What needs a directory, in words, or NULL. */
static const char *need_of_directory(const itr_run_request *request, itr_team team)
{
    const itr_settings *settings = request->settings;
    if (team.size > 1)
        return "a run on several ranks";
    if (request->resume)
        return "resuming";
    if (request->follow)
        return "following an input";
    if (itr_settings_integer(settings, "output.every") > 0)
        return "output.every";
    if (itr_settings_members(settings, "trigger") > 0)
        return "a trigger";
    return *itr_settings_text(settings, "run.replay") ? "run.replay" : NULL;
}

itr_status itr_request_check(const itr_run_request *request, const itr_reducer *const *reducers,
                             itr_team team, itr_error *err)
{
    if (request->inputs && request->arrays)
        return itr_misuse(err, "a run takes inputs or arrays, not both");
    if (request->inputs ? !*request->inputs : !request->arrays && !request->out)
        return itr_misuse(err, "the run has no input");
    /* A checkpoint notices a changed input by its files' times. */
    if (request->arrays && (request->resume || request->follow))
        return itr_misuse(err, "a run on arrays can neither resume nor follow them");
    if (request->out)
        return *request->out ? ITR_OK : itr_misuse(err, "\"out\" is empty");
    const char *need = need_of_directory(request, team);
    if (need)
        return itr_misuse(err, "%s needs a directory for the result; give one as \"out\"", need);
    for (; *reducers; reducers++)
        if ((*reducers)->written)
            return itr_misuse(
                err,
                "the reducer %s works on a result's files; give a directory for them as \"out\"",
                (*reducers)->name);
    return ITR_OK;
}
