#include "control/inbox.h"

#include "core/files.h"
#include "core/settings.h"
#include "core/text.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REQUEST ".request"
#define ANSWER ".answer"
#define HEAD "iontrace request 1\n"
#define ACCEPTED "accepted "
#define REFUSED "refused "

static char *path_of(const char *directory, const char *ticket, const char *suffix)
{
    g_autofree char *name = g_strconcat(ITR_INBOX "/", ticket, suffix, NULL);
    return itr_live_path(directory, name);
}

static itr_status check_inbox(const char *directory, itr_error *err)
{
    g_autofree char *folder = itr_live_path(directory, NULL);
    g_autofree char *inbox = itr_live_path(directory, ITR_INBOX);
    ITR_TRY(itr_file_admit(inbox, -1, err));
    struct stat facts;
    if (lstat(inbox, &facts) != 0)
        return itr_fail(err, "%s: %s", inbox, g_strerror(errno));
    if (facts.st_uid != geteuid())
        return itr_fail(err, "%s: only the run's owner can steer it", directory);
    if (!S_ISDIR(facts.st_mode) || (facts.st_mode & (S_IRWXG | S_IRWXO)) ||
        g_file_test(folder, G_FILE_TEST_IS_SYMLINK))
        return itr_fail(err, "%s: must be a folder that only its owner can enter", inbox);
    return ITR_OK;
}

static itr_status read_own(const char *path, char **text, itr_error *err)
{
    struct stat facts;
    if (lstat(path, &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_uid != geteuid())
        return itr_fail(err, "%s: is no file of the run's owner", path);
    return itr_file_read_text(path, ITR_LONGEST_REQUEST + sizeof HEAD, text, err);
}

static itr_status check_action(const itr_run_status *status, const char *word, itr_error *err)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (guint a = 0; a < status->actions->len; a++) {
        if (g_str_equal(word, status->actions->pdata[a]))
            return ITR_OK;
        g_string_append_printf(known, "%s, ", (char *)status->actions->pdata[a]);
    }
    return itr_misuse(err, "\"%s\" is not one of %sor KEY=VALUE", word, known->str);
}

static const itr_setting *setting_of(const itr_run_status *status, const char *key)
{
    for (guint p = 0; p < status->parameters->len; p++) {
        const itr_setting *setting = &g_array_index(status->parameters, itr_steerable, p).setting;
        if (g_pattern_match_simple(setting->key, key))
            return setting;
    }
    return NULL;
}

static itr_status refuse_key(const itr_run_status *status, const char *key, itr_error *err)
{
    g_autofree const char **keys = g_new0(const char *, status->parameters->len + 1);
    for (guint p = 0; p < status->parameters->len; p++)
        keys[p] = g_array_index(status->parameters, itr_steerable, p).setting.key;
    const char *near = itr_nearest_name(key, keys);
    if (strchr(key, '*'))
        return itr_misuse(err, "\"%s\" needs a name of your choice in place of the *", key);
    if (near)
        return itr_misuse(err, "\"%s\" cannot be steered; did you mean \"%s\"?", key, near);
    return itr_misuse(err, "\"%s\" cannot be steered; `iontrace steer DIR` lists what can", key);
}

static itr_status check_change(const itr_run_status *status, const char *key, const char *value,
                               char **order, itr_error *err)
{
    const itr_setting *declared = setting_of(status, key);
    if (!declared || strchr(key, '*'))
        return refuse_key(status, key, err);
    itr_setting table[2] = {*declared};
    table->key = key;
    table->fallback = "";
    if (!*value && table->type != ITR_TEXT)
        return itr_misuse(err, "%s needs a value", key);
    g_autoptr(itr_settings) trial = itr_settings_create((const itr_setting *[]){table, NULL});
    if (itr_settings_set(trial, key, value, NULL, err) != ITR_OK)
        return ITR_BAD_USAGE;
    *order = g_strconcat(key, "=", itr_settings_text(trial, key), NULL);
    return ITR_OK;
}

static itr_status check_order(const itr_run_status *status, const char *typed, char **order,
                              itr_error *err)
{
    if (!g_utf8_validate(typed, -1, NULL) || g_regex_match_simple("[[:cntrl:]]", typed, 0, 0))
        return itr_misuse(err, "an order must be one line of UTF-8 text, without tabs");
    const char *equals = strchr(typed, '=');
    g_autofree char *key = g_strstrip(g_ascii_strdown(typed, (gssize)strcspn(typed, "=")));
    if (equals) {
        g_autofree char *value = g_strstrip(g_strdup(equals + 1));
        return check_change(status, key, value, order, err);
    }
    ITR_TRY(check_action(status, key, err));
    *order = g_steal_pointer(&key);
    return ITR_OK;
}

itr_status itr_steer_check(const itr_run_status *status, const char *const *orders, char ***checked,
                           itr_error *err)
{
    g_autofree char *all = g_strjoinv("\n", (char **)orders);
    if (!*orders || strlen(all) >= ITR_LONGEST_REQUEST)
        return itr_misuse(err, "a request must have an order, and fewer than %d bytes",
                          ITR_LONGEST_REQUEST);
    g_auto(GStrv) list = g_new0(char *, g_strv_length((char **)orders) + 1);
    for (size_t i = 0; orders[i]; i++)
        ITR_TRY(check_order(status, orders[i], &list[i], err));
    *checked = g_steal_pointer(&list);
    return ITR_OK;
}

static itr_status post(const char *directory, const char *const *orders, char **ticket,
                       itr_error *err)
{
    ITR_TRY(check_inbox(directory, err));
    g_autofree char *name = g_strdup_printf("%" PRId64 "-%08x", g_get_real_time(), g_random_int());
    g_autofree char *path = path_of(directory, name, REQUEST),
                    *lines = g_strjoinv("\n", (char **)orders);
    g_autofree char *text = g_strconcat(HEAD, lines, NULL);
    ITR_TRY(itr_file_write_text(path, text, err));
    *ticket = g_steal_pointer(&name);
    return ITR_OK;
}

/* It takes both halves of an in situ run to stop or to checkpoint, and a host that waits for its
 * listener takes no orders at all. */
static itr_status mind_paused_partner(const char *directory, const itr_run_status *status,
                                      const char *const *orders, itr_error *err)
{
    g_autofree char *ticket = NULL;
    if (g_strv_contains(orders, "stop"))
        return post(itr_run_partner(status), (const char *[]){"resume", NULL}, &ticket, err);
    bool host = itr_run_is_host(status);
    if (g_strv_contains(orders, "checkpoint") || (host && status->state == ITR_RUN_WAITING))
        return itr_fail(err, "%s: its %s is paused; resume %s first", directory,
                        host ? "listener" : "host", itr_run_partner(status));
    return ITR_OK;
}

itr_status itr_steer_send(const char *directory, const char *const *orders, char **ticket,
                          itr_error *err)
{
    g_autoptr(itr_run_status) status = NULL;
    ITR_TRY(itr_run_status_read(directory, &status, err));
    if (!itr_run_is_alive(status))
        return itr_fail(err, "%s: the run has %s, and cannot be steered", directory,
                        itr_run_state_names[status->state]);
    ITR_TRY(check_inbox(directory, err));
    g_auto(GStrv) checked = NULL;
    ITR_TRY(itr_steer_check(status, orders, &checked, err));
    if (status->partner_paused)
        ITR_TRY(mind_paused_partner(directory, status, (const char *const *)checked, err));
    return post(directory, (const char *const *)checked, ticket, err);
}

itr_status itr_steer_poll(const char *directory, const char *ticket, itr_steer_answer *answer,
                          itr_error *err)
{
    if (ticket[strspn(ticket, G_CSET_DIGITS "abcdef-")])
        return itr_misuse(err, "that is no ticket of a request");
    ITR_TRY(check_inbox(directory, err));
    /* A run answers before it ends or removes the request, so the answer is looked at last. */
    g_autoptr(itr_run_status) status = NULL;
    ITR_TRY(itr_run_status_read(directory, &status, err));
    g_autofree char *request = path_of(directory, ticket, REQUEST), *text = NULL;
    g_autofree char *path = path_of(directory, ticket, ANSWER);
    bool waits = itr_run_is_alive(status) && g_file_test(request, G_FILE_TEST_EXISTS);
    *answer = (itr_steer_answer){.verdict = waits ? ITR_STEER_PENDING : ITR_STEER_REFUSED,
                                 .why = {"the run ended before it took the request"}};
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return ITR_OK;
    ITR_TRY(read_own(path, &text, err));
    bool accepted = g_str_has_prefix(text, ACCEPTED);
    const char *rest = text + strcspn(text, " ");
    *answer = (itr_steer_answer){.verdict = accepted ? ITR_STEER_ACCEPTED : ITR_STEER_REFUSED,
                                 .step = g_ascii_strtoll(rest, NULL, 10)};
    if (!accepted)
        itr_error_set(&answer->why, "%s", rest + (*rest != '\0'));
    return ITR_OK;
}

itr_status itr_inbox_open(const char *directory, itr_error *err)
{
    g_autofree char *inbox = itr_live_path(directory, ITR_INBOX);
    if (mkdir(inbox, S_IRWXU) != 0 && errno != EEXIST)
        return itr_fail(err, "%s: cannot be made: %s", inbox, g_strerror(errno));
    ITR_TRY(check_inbox(directory, err));
    g_autoptr(GDir) entries = g_dir_open(inbox, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = path_of(directory, name, "");
        if (g_str_has_suffix(name, REQUEST) || g_str_has_suffix(name, ANSWER))
            unlink(path);
    }
    return ITR_OK;
}

char *itr_inbox_next(const char *directory)
{
    g_autofree char *inbox = itr_live_path(directory, ITR_INBOX), *oldest = NULL;
    g_autoptr(GDir) entries = g_dir_open(inbox, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (g_str_has_suffix(name, REQUEST) && (!oldest || strcmp(name, oldest) < 0)) {
            g_free(oldest);
            oldest = g_strdup(name);
        }
    return oldest ? g_strndup(oldest, strlen(oldest) - strlen(REQUEST)) : NULL;
}

itr_status itr_inbox_read(const char *directory, const char *ticket, char ***orders, itr_error *err)
{
    ITR_TRY(check_inbox(directory, err));
    g_autofree char *path = path_of(directory, ticket, REQUEST), *text = NULL;
    ITR_TRY(read_own(path, &text, err));
    if (!g_str_has_prefix(text, HEAD))
        return itr_fail(err, "%s: is no request of this version", path);
    *orders = g_strsplit(g_strchomp(text + strlen(HEAD)), "\n", -1);
    return ITR_OK;
}

void itr_inbox_answer(const char *directory, const char *ticket, const itr_steer_answer *answer)
{
    g_autofree char *path = path_of(directory, ticket, ANSWER);
    g_autofree char *text = answer->verdict == ITR_STEER_ACCEPTED
                                ? g_strdup_printf(ACCEPTED "%" PRId64, answer->step)
                                : g_strconcat(REFUSED, answer->why.message, NULL);
    itr_error unheard;
    if (check_inbox(directory, &unheard) == ITR_OK)
        itr_file_write_text(path, text, &unheard);
    g_autofree char *request = path_of(directory, ticket, REQUEST);
    (void)remove(request);
}
