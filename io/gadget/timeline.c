#include "io/gadget/timeline.h"

#include "io/dumps.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Files that were copied together have dates in any order. */
static const double COPYING_S = 60;

static const itr_gadget_name *name_of(itr_gadget_files files, const itr_gadget_header *header)
{
    return &files.names[header - files.headers];
}

static const itr_gadget_header *header_of(const itr_dump_moment *moment)
{
    return moment->dump;
}

static itr_status check_pieces(itr_gadget_files files, const itr_gadget_header *first,
                               itr_error *err)
{
    const itr_gadget_name *name = name_of(files, first);
    int64_t listed = files.headers + files.count - first;
    double rows = 0;
    for (int piece = 0; piece < first->files; piece++) {
        if (first->files > 1 && (piece == listed || name[piece].piece != piece ||
                                 !itr_gadget_same_snapshot(name, &name[piece])))
            return itr_fail(err,
                            "%s: is one of its snapshot's %d files, of which number %d is missing",
                            name->path, first->files, piece);
        if (first[piece].time != first->time || first[piece].files != first->files)
            return itr_fail(
                err,
                "%s: has another time or number of files than %s, a piece of the same snapshot",
                name[piece].path, name->path);
        rows += (double)first[piece].rows;
    }
    if (rows != (double)first->total)
        return itr_fail(
            err, "%s: counts %" PRId64 " gas particles in its snapshot, but the files hold %.0f",
            name->path, first->total, rows);
    return ITR_OK;
}

static itr_status add_moment(itr_gadget_files files, const itr_gadget_header *header,
                             GArray *moments, itr_error *err)
{
    const char *path = name_of(files, header)->path;
    itr_dump_moment moment = {path, header->time * header->length / header->velocity, header};
    if (files.is_comoving && !isfinite(moment.time = header->age))
        return itr_fail(err,
                        "%s: is cosmological, but its age cannot be told: that takes Omega0, "
                        "OmegaLambda, HubbleParam and a constant dark energy",
                        path);
    if (!isfinite(moment.time))
        return itr_fail(err, "%s: the time %s", path, itr_filter_objection(moment.time));
    g_array_append_val(moments, moment);
    return ITR_OK;
}

/* What a file does not state is 0. */
static bool differ(double one, double other)
{
    return one != 0 && other != 0 && fabs(one / other - 1) > 1e-5;
}

/* What no restart changes and these two have differently, or NULL. */
static const char *find_difference(const itr_gadget_header *one, const itr_gadget_header *other)
{
    if (one->origin && other->origin && one->origin != other->origin)
        return "initial conditions";
    if (differ(one->common_mass * one->mass, other->common_mass * other->mass))
        return "particle masses";
    if (differ(one->box * one->length, other->box * other->length))
        return "bounds of its box";
    return differ(one->h, other->h) || differ(one->omega, other->omega) ? "cosmological parameters"
                                                                        : NULL;
}

/* The odd file is the one that fewer agree with. */
static itr_status check_one_simulation(const GArray *moments, itr_error *err)
{
    const itr_dump_moment *moment = (const itr_dump_moment *)moments->data, *odd = NULL;
    const itr_dump_moment *example = moment; /* the first that names its initial conditions */
    for (guint i = moments->len; i-- > 0;)
        example = header_of(&moment[i])->origin ? &moment[i] : example;
    guint unlike = 0;
    for (guint i = 0; i < moments->len; i++)
        if (find_difference(header_of(&moment[i]), header_of(example)) && unlike++ == 0)
            odd = &moment[i];
    if (!odd)
        return ITR_OK;
    guint unlike_odd = 0;
    for (guint i = 0; i < moments->len; i++)
        unlike_odd += find_difference(header_of(&moment[i]), header_of(odd)) != NULL;
    const bool is_outvoted = unlike > unlike_odd;
    return itr_fail(err,
                    "%s: has other %s than %s, so it is from another simulation; move it away, or "
                    "name the files of one",
                    (is_outvoted ? example : odd)->path,
                    find_difference(header_of(odd), header_of(example)),
                    (is_outvoted ? odd : example)->path);
}

/* Files such as cutouts are numbered by something else than time. */
static void keep_given_order(itr_gadget_files files, itr_dump_moment *moment, size_t count)
{
    g_autofree itr_dump_moment *given = g_new(itr_dump_moment, count);
    for (size_t i = 0; i < count; i++) {
        const size_t own = name_of(files, header_of(&moment[i]))->place;
        size_t place = i;
        for (; place > 0 && name_of(files, header_of(&given[place - 1]))->place > own; place--)
            given[place] = given[place - 1];
        given[place] = moment[i];
    }
    for (size_t i = 1; i < count; i++)
        if (given[i].time <= given[i - 1].time)
            return;
    memcpy(moment, given, count * sizeof *moment);
}

/* Whether a restart has overwritten the files before moment[first], and not reached that one. It is
 * then older than the last of them, but dates also come from copying, so more must speak for it. */
static bool is_stale(const itr_dump_moment *moment, size_t first, size_t count)
{
    const itr_gadget_header *before = header_of(&moment[first - 1]),
                            *own = header_of(&moment[first]);
    if (!(own->written < before->written))
        return false;
    double newest = 0;
    for (size_t i = first; i < count; i++)
        newest = fmax(newest, header_of(&moment[i])->written);
    const bool has_changed = own->parameters != before->parameters;
    bool was_interrupted = false;
    for (size_t i = 0; i < first && has_changed; i++)
        was_interrupted |= header_of(&moment[i])->parameters == own->parameters;
    if (was_interrupted)
        return newest < before->written;
    return (has_changed || moment[first].time <= moment[first - 1].time) &&
           newest < before->written - COPYING_S;
}

/* Of one series of numbers. Sets *count to those that are not stale. */
static itr_status drop_stale(const itr_dump_moment *moment, size_t *count, itr_report *report,
                             itr_error *err)
{
    for (size_t i = 1; i < *count; i++) {
        if (is_stale(moment, i, *count)) {
            itr_report_say(report, ITR_ASSUMED,
                           "The files from %s to %s are stale: they are left from an earlier run "
                           "than those numbered before them, and are not read.",
                           moment[i].path, moment[*count - 1].path);
            *count = i;
        } else if (moment[i].time < moment[i - 1].time) {
            return itr_fail(err,
                            "%s: is at an earlier time than %s; if a restart has left stale files, "
                            "move them away, and if the numbers do not follow time, give the files "
                            "in the order of time",
                            moment[i].path, moment[i - 1].path);
        }
    }
    return ITR_OK;
}

/* A restart with the same parameters leaves no other sign, but nor has it changed the physics. */
static void warn_of_dates(const itr_dump_moment *moment, size_t count, itr_report *report)
{
    double newest = 0;
    for (size_t i = count - 1; i > 0; i--) {
        newest = fmax(newest, header_of(&moment[i])->written);
        if (newest < header_of(&moment[i - 1])->written - COPYING_S) {
            itr_report_say(report, ITR_WARNING,
                           "The files from %s on are older than %s. They state the same "
                           "parameters, and are read; if they are stale files of an abandoned run, "
                           "move them away.",
                           moment[i].path, moment[i - 1].path);
            return;
        }
    }
}

itr_status itr_gadget_timeline(itr_gadget_files files, itr_report *report, GArray *timeline,
                               itr_error *err)
{
    g_autoptr(GArray) moments = g_array_new(FALSE, FALSE, sizeof(itr_dump_moment));
    for (size_t file = 0; file < files.count; file += (size_t)files.headers[file].files) {
        ITR_TRY(check_pieces(files, &files.headers[file], err));
        ITR_TRY(add_moment(files, &files.headers[file], moments, err));
    }
    ITR_TRY(check_one_simulation(moments, err));
    itr_dump_moment *moment = (itr_dump_moment *)moments->data;
    for (size_t begin = 0, end = 1; begin < moments->len; begin = end++) {
        const char *series = name_of(files, header_of(&moment[begin]))->series;
        while (end < moments->len &&
               g_str_equal(name_of(files, header_of(&moment[end]))->series, series))
            end++;
        size_t count = end - begin;
        keep_given_order(files, moment + begin, count);
        ITR_TRY(drop_stale(moment + begin, &count, report, err));
        warn_of_dates(moment + begin, count, report);
        g_array_append_vals(timeline, moment + begin, (guint)count);
    }
    itr_dumps_supersede(timeline, report);
    return ITR_OK;
}
