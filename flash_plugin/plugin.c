/** The host's calls. A snapshot is held until the next call, which tells whether it is a frame. */
#include "core/region.h"
#include "core/settings.h"
#include "flash_plugin/intake.h"
#include "flash_plugin/steering.h"
#include "mapper/archive.h"

#include <inttypes.h>
#include <math.h>

struct itr_plugin {
    itr_settings *settings;
    itr_mode_setup setup;
    itr_layout layout;
    itr_intake *intake;
    const itr_mode *mode;
    void *carrier; /* the mode's own state */
    itr_host_steering *steering;

    itr_moment last; /* its index is -1 until there is one */
    bool holding;    /* the intake has the last snapshot, and the mode has not */
    itr_request request;

    bool failed;
    itr_error failure;
};

static itr_status read_settings(itr_plugin *plugin, const itr_host *host, itr_error *err)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    g_ptr_array_add(tables, (void *)itr_mode_settings);
    g_ptr_array_add(tables, (void *)itr_archive_settings);
    for (const itr_mode *const *mode = itr_modes; *mode; mode++)
        if ((*mode)->settings)
            g_ptr_array_add(tables, (void *)(*mode)->settings);
    g_ptr_array_add(tables, NULL);
    plugin->setup.settings = plugin->settings =
        itr_settings_create((const itr_setting *const *)tables->pdata);
    if (host->config && *host->config)
        ITR_TRY(itr_settings_load(plugin->settings, host->config, err));
    for (const char *const *each = host->settings; each && *each; each++)
        ITR_TRY(itr_settings_assign(plugin->settings, *each, err));
    for (const itr_mode *const *mode = itr_modes; *mode; mode++)
        if (itr_settings_is(plugin->settings, "plugin.mode", (*mode)->name))
            plugin->mode = *mode;
    return ITR_OK;
}

static itr_status read_geometry(const itr_host *host, itr_geometry *geometry, itr_error *err)
{
    const char *const names[] = {"cartesian", "cylindrical", "spherical", "polar", NULL};
    g_autofree char *name =
        g_ascii_strdown(host->geometry && *host->geometry ? host->geometry : *names, -1);
    if (!g_strv_contains(names, name))
        return itr_fail(err,
                        "the geometry is cartesian, cylindrical, spherical or polar, not \"%s\"",
                        host->geometry);
    g_strlcpy(geometry->name, name, sizeof geometry->name);
    geometry->has_domain = host->upper[0] > host->lower[0];
    memcpy(geometry->lower, host->lower, sizeof geometry->lower);
    memcpy(geometry->upper, host->upper, sizeof geometry->upper);
    return ITR_OK;
}

static itr_status read_host(itr_plugin *plugin, const itr_host *host, itr_error *err)
{
    if (!itr_memory_allows(0))
        return itr_fail(err, ITR_OUT_OF_MEMORY);
    ITR_TRY(read_settings(plugin, host, err));
    ITR_TRY(read_geometry(host, &plugin->setup.geometry, err));
    ITR_TRY(itr_layout_read(host->columns, itr_settings_text(plugin->settings, "filter.keep"),
                            &plugin->layout, err));
    if (!isfinite(host->mu) || host->mu < 0)
        return itr_fail(err, "the mean molecular weight is %g", host->mu);
    plugin->layout.fields.mu = host->mu;
    plugin->setup.fields = plugin->layout.fields;
    plugin->setup.restart = host->restart;
    plugin->setup.restart_step = host->restart_step;
    plugin->setup.restart_time = host->restart_time_s;
    plugin->intake = itr_intake_create(&plugin->layout);
    return itr_host_steering_create(host, &plugin->setup, &plugin->steering, err);
}

/* Let go of the mode and of the tracers' memory. */
static void detach(itr_plugin *plugin)
{
    if (plugin->carrier)
        plugin->mode->free(g_steal_pointer(&plugin->carrier));
    g_clear_pointer(&plugin->intake, itr_intake_free);
    itr_host_steering_close(g_steal_pointer(&plugin->steering),
                            plugin->failed ? plugin->failure.message : NULL);
}

static void free_plugin(itr_plugin *plugin)
{
    detach(plugin);
    itr_settings_free(plugin->settings);
    MPI_Comm_free(&plugin->setup.team.comm);
    g_free(plugin);
}

static itr_status refuse(const itr_plugin *plugin, itr_error *err)
{
    if (err && plugin)
        *err = plugin->failure;
    else if (err)
        itr_error_set(err, "the plugin is not open");
    return ITR_FAILED;
}

/* Ends each of the host's calls, with a status on which the ranks have agreed. */
static itr_status conclude(itr_plugin *plugin, itr_status status, itr_error *err)
{
    if (status == ITR_OK)
        return ITR_OK;
    plugin->failed = true;
    detach(plugin);
    if (!err && plugin->setup.team.rank == 0)
        g_printerr("iontrace: %s; no more tracers are recorded\n", plugin->failure.message);
    return refuse(plugin, err);
}

static itr_status agree(itr_plugin *plugin, itr_status status)
{
    return itr_team_agree(plugin->setup.team, status, &plugin->failure);
}

itr_status itr_plugin_open(MPI_Comm comm, const itr_host *host, itr_plugin **out, itr_error *err)
{
    itr_plugin *plugin = g_new0(itr_plugin, 1);
    plugin->last.index = -1;
    MPI_Comm own;
    MPI_Request request;
    MPI_Comm_idup(comm, &own, &request);
    itr_team_wait(&request);
    plugin->setup.team = itr_team_of(own);
    itr_status status = agree(plugin, read_host(plugin, host, &plugin->failure));
    if (status == ITR_OK)
        status = agree(plugin, plugin->mode->open(&plugin->setup, &plugin->last, &plugin->carrier,
                                                  &plugin->failure));
    if (status == ITR_OK)
        status = itr_host_steering_start(plugin->steering, &plugin->failure);
    status = conclude(plugin, status, err);
    if (status != ITR_OK)
        g_clear_pointer(&plugin, free_plugin);
    *out = plugin;
    return status;
}

itr_status itr_plugin_open_fortran(int comm, const itr_host *host, itr_plugin **out, itr_error *err)
{
    return itr_plugin_open(MPI_Comm_f2c((MPI_Fint)comm), host, out, err);
}

static void pass_warning_on(const itr_plugin *plugin)
{
    if (plugin->mode->warning)
        itr_host_steering_warn(plugin->steering, plugin->mode->warning(plugin->carrier));
}

/* Give the mode the snapshot that is held, if any. Ranks may differ on the outcome. */
static itr_status pass_on(itr_plugin *plugin, bool frame)
{
    if (!plugin->holding)
        return ITR_OK;
    plugin->holding = false;
    int64_t index = plugin->last.index,
            every = itr_settings_integer(plugin->settings, "store.every");
    frame |= index == 0 || (every > 0 && index % every == 0);
    frame |= plugin->mode->wants_frame && plugin->mode->wants_frame(plugin->carrier, index);
    itr_snapshot snapshot = itr_intake_snapshot(plugin->intake, frame);
    return plugin->mode->put(plugin->carrier, &snapshot, &plugin->request, &plugin->failure);
}

static itr_status take(itr_plugin *plugin, itr_moment now, const itr_particles *particles)
{
    const itr_moment *last = &plugin->last;
    itr_error *err = &plugin->failure;
    if (!isfinite(now.time))
        return itr_fail(err, "step %" PRId64 ": the time %s", now.step,
                        itr_filter_objection(now.time));
    if (last->index >= 0 && (now.step <= last->step || now.time <= last->time))
        return itr_fail(
            err, "step %" PRId64 " at %.17g s does not come after step %" PRId64 " at %.17g s",
            now.step, now.time, last->step, last->time);
    return itr_intake_take(plugin->intake, particles, now, err);
}

static itr_status push(itr_plugin *plugin, itr_moment now, const itr_particles *particles,
                       itr_request *request)
{
    itr_status carried = pass_on(plugin, false);
    itr_status taken = carried == ITR_OK ? take(plugin, now, particles) : ITR_OK;
    enum { LOST, REFUSED, CHECKPOINT, STOP, MAIL, ANSWERS };
    int any[ANSWERS] = {[LOST] = carried != ITR_OK,
                        [REFUSED] = taken != ITR_OK,
                        [CHECKPOINT] = plugin->request.checkpoint,
                        [STOP] = plugin->request.stop,
                        [MAIL] = itr_host_steering_has_mail(plugin->steering)};
    itr_team_reduce(plugin->setup.team, any, ANSWERS, MPI_INT, MPI_MAX);
    if (any[LOST])
        return agree(plugin, carried);
    if (any[REFUSED]) {
        itr_error second_failure;
        plugin->mode->finish(plugin->carrier, false, &second_failure);
        return agree(plugin, taken);
    }
    itr_request asked = {.checkpoint = any[CHECKPOINT], .stop = any[STOP]};
    pass_warning_on(plugin);
    itr_host_steering_turn(plugin->steering, now, any[MAIL], &asked);
    if (request)
        *request = asked;
    plugin->request = (itr_request){0};
    plugin->last = now;
    plugin->holding = true;
    return ITR_OK;
}

itr_status itr_plugin_push(itr_plugin *plugin, int64_t step, double time_s,
                           const itr_particles *particles, itr_request *request, itr_error *err)
{
    if (request)
        *request = (itr_request){0};
    if (!plugin || plugin->failed)
        return refuse(plugin, err);
    if (plugin->last.index >= 0 && step == plugin->last.step)
        return ITR_OK;
    itr_moment now = {plugin->last.index + 1, step, time_s};
    return conclude(plugin, push(plugin, now, particles, request), err);
}

itr_status itr_plugin_checkpoint(itr_plugin *plugin, itr_error *err)
{
    if (!plugin || plugin->failed)
        return refuse(plugin, err);
    itr_status status = agree(plugin, pass_on(plugin, true));
    if (status == ITR_OK)
        status = agree(plugin, plugin->mode->checkpoint(plugin->carrier, &plugin->failure));
    return conclude(plugin, status, err);
}

static itr_status finish(itr_plugin *plugin)
{
    ITR_TRY(agree(plugin, pass_on(plugin, true)));
    ITR_TRY(agree(plugin, plugin->mode->finish(plugin->carrier, true, &plugin->failure)));
    pass_warning_on(plugin);
    return ITR_OK;
}

itr_status itr_plugin_close(itr_plugin *plugin, itr_error *err)
{
    if (!plugin)
        return refuse(plugin, err);
    itr_status status =
        plugin->failed ? refuse(plugin, err) : conclude(plugin, finish(plugin), err);
    free_plugin(plugin);
    return status;
}
