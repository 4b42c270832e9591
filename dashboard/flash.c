#include "dashboard/flash.h"

#include "core/files.h"
#include "core/text.h"
#include "dashboard/json.h"
#include "io/flash/activity.h"

#include <glib/gstdio.h>
#include <math.h>
#include <string.h>

enum { TAIL_BYTES = 1 << 16, SILENCE_S = 1800 };

/* Logfile_stamp's line for a step. The date is month-day-year. */
#define STEP_LINE                                                                                  \
    "^ *\\[ *(\\d+)-(\\d+)-(\\d+) +(\\d+):(\\d+):([\\d.]+) *\\] step: n=(\\d+) t=(\\S+) dt=(\\S+)"
enum { MONTH = 1, DAY, YEAR, HOUR, MINUTE, SECOND, NUMBER, TIME, TIME_STEP, STEP_FIELDS };

typedef struct {
    double number, time, time_step, wall_s;
} step;

static FILE *open_in(const itr_http_request *http, const char *folder, const char *name)
{
    g_autofree char *path = itr_file_in(http, folder, name);
    return path ? itr_file_open(path, &(itr_error){0}) : NULL;
}

/* The newest file with this suffix whose first line holds `mark`. */
static FILE *open_newest(const itr_http_request *http, const char *folder, const char *suffix,
                         const char *mark, GStatBuf *facts)
{
    FILE *newest = NULL;
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        FILE *file = g_str_has_suffix(name, suffix) ? open_in(http, folder, name) : NULL;
        char start[64];
        GStatBuf own;
        if (file && fgets(start, sizeof start, file) && strstr(start, mark) &&
            fstat(fileno(file), &own) == 0 && (!newest || own.st_mtime > facts->st_mtime)) {
            FILE *older = newest;
            newest = file;
            file = older;
            *facts = own;
            fseek(newest, 0, SEEK_SET);
        }
        if (file)
            fclose(file);
    }
    return newest;
}

/* Only whole lines count, since the last may be half written. */
static bool read_line(FILE *file, char **line, size_t *room)
{
    ssize_t length = getline(line, room, file);
    return length > 0 && (*line)[length - 1] == '\n';
}

static bool parse_step(const GRegex *pattern, const char *line, step *found)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, line, 0, &match))
        return false;
    g_auto(GStrv) words = g_match_info_fetch_all(match);
    double value[STEP_FIELDS];
    for (int f = MONTH; f < STEP_FIELDS; f++)
        if (!itr_parse_number(words[f], &value[f]) || (f < NUMBER && value[f] > G_MAXINT16))
            return false;
    g_autoptr(GDateTime) date =
        g_date_time_new_utc((int)value[YEAR], (int)value[MONTH], (int)value[DAY], (int)value[HOUR],
                            (int)value[MINUTE], 0);
    *found = (step){value[NUMBER], value[TIME], value[TIME_STEP],
                    date ? g_date_time_to_unix(date) + value[SECOND] : NAN};
    return true;
}

static json_t *read_parameters(const itr_http_request *http, const char *folder)
{
    json_t *settings = json_object();
    FILE *file = open_in(http, folder, ITR_FLASH_PARAMETERS);
    g_autofree char *line = NULL;
    for (size_t room = 0; file && getline(&line, &room, file) > 0;) {
        line[strcspn(line, "#")] = '\0';
        g_auto(GStrv) sides = g_strsplit(line, "=", 2);
        if (g_strv_length(sides) == 2) {
            g_autofree char *key = g_ascii_strdown(g_strstrip(sides[0]), -1);
            json_object_set_new(settings, key, itr_json_text(g_strstrip(sides[1])));
        }
    }
    if (file)
        fclose(file);
    return settings;
}

static double parameter(const json_t *settings, const char *key)
{
    double value;
    return itr_parse_number(itr_json_string(settings, key), &value) ? value : NAN;
}

void itr_flash_describe(const itr_http_request *http, const char *folder, json_t *run)
{
    json_t *settings = read_parameters(http, folder);
    json_object_set_new(run, "settings", settings);
    GStatBuf facts;
    FILE *log = open_newest(http, folder, ".log", "FLASH log file", &facts);
    json_object_set_new(run, "state", json_string("no log"));
    if (!log)
        return;
    fseek(log, MAX(facts.st_size - TAIL_BYTES, 0), SEEK_SET);
    g_autoptr(GRegex) pattern = g_regex_new(STEP_LINE, G_REGEX_RAW, 0, NULL);
    g_autofree char *line = NULL;
    const step none = {NAN, NAN, NAN, NAN};
    step first = none, last = none;
    bool complete = false;
    for (size_t room = 0; read_line(log, &line, &room);) {
        if (parse_step(pattern, line, &last) && isnan(first.number))
            first = last;
        if (strstr(line, "FLASH log file")) /* a restart */
            first = none;
        complete = strstr(line, ITR_FLASH_LOG_END);
    }
    fclose(log);
    bool running = !complete && time(NULL) < facts.st_mtime + SILENCE_S;
    double end_time = parameter(settings, "tmax"), end_step = parameter(settings, "nend");
    double share_left = fmin((end_time - last.time) / (last.time - first.time),
                             (end_step - last.number) / (last.number - first.number));
    double progress = fmax(last.time / end_time, last.number / end_step);
    json_object_update_new(
        run, json_pack("{ss so so so so so}", "state",
                       complete  ? "finished"
                       : running ? "running"
                                 : "silent",
                       "step", itr_json_number(last.number), "time", itr_json_number(last.time),
                       "time_step", itr_json_number(last.time_step), "progress",
                       itr_json_number(progress), "seconds_left",
                       itr_json_number(running ? share_left * (last.wall_s - first.wall_s) : NAN)));
}

static void add_time_step(FILE *log, GPtrArray *all)
{
    g_autoptr(GRegex) pattern = g_regex_new(STEP_LINE, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    itr_series *series = itr_series_add(all, "time step");
    g_autofree char *line = NULL;
    step found;
    for (size_t room = 0; read_line(log, &line, &room);)
        if (parse_step(pattern, line, &found))
            itr_series_append(series, found.time, found.time_step);
}

/* Headings may hold single spaces. */
static void add_integrals(FILE *table, GPtrArray *all)
{
    g_autofree char *line = NULL;
    size_t room = 0;
    if (!read_line(table, &line, &room))
        return;
    g_auto(GStrv) headings = g_regex_split_simple("\\s\\s+", g_strstrip(line), G_REGEX_RAW, 0);
    guint first = all->len;
    for (char **heading = headings + 1; *heading; heading++)
        itr_series_add(all, *heading);
    while (read_line(table, &line, &room)) {
        const char *word = strtok(line, " \t\r\n");
        double time, value;
        if (!word || !itr_parse_number(word, &time))
            continue;
        for (guint s = first; s < all->len && (word = strtok(NULL, " \t\r\n")); s++)
            itr_series_append(all->pdata[s], time, itr_parse_number(word, &value) ? value : NAN);
    }
}

void itr_flash_add_series(const itr_http_request *http, const char *folder, GPtrArray *all)
{
    FILE *log = open_newest(http, folder, ".log", "FLASH log file", &(GStatBuf){0});
    FILE *table = open_newest(http, folder, ".dat", "#time", &(GStatBuf){0});
    if (log) {
        add_time_step(log, all);
        fclose(log);
    }
    if (table) {
        add_integrals(table, all);
        fclose(table);
    }
}
