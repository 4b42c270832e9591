#include "core/report.h"

#include "core/text.h"

#include <jansson.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

struct itr_report {
    json_t *values;
    json_t *messages; /* an array of sentences under each topic's key */
};

static const struct {
    const char *key, *label;
} topics[ITR_TOPICS] = {
    [ITR_READ] = {"read", "Read"},
    [ITR_ASSUMED] = {"assumed", "Assumed"},
    [ITR_REPAIRED] = {"repaired", "Repaired"},
    [ITR_SOLVED] = {"solved", "Solved"},
    [ITR_WARNING] = {"warnings", "Warning"},
    [ITR_WRITTEN] = {"written", "Written"},
};

itr_report *itr_report_create(void)
{
    itr_report *report = g_new(itr_report, 1);
    *report = (itr_report){.values = json_object(), .messages = json_object()};
    for (int topic = 0; topic < ITR_TOPICS; topic++)
        json_object_set_new(report->messages, topics[topic].key, json_array());
    return report;
}

void itr_report_free(itr_report *report)
{
    if (!report)
        return;
    json_decref(report->values);
    json_decref(report->messages);
    g_free(report);
}

/* File names need not be the UTF-8 that JSON must be. */
static json_t *json_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

void itr_report_say(itr_report *report, itr_topic topic, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_array_append_new(json_object_get(report->messages, topics[topic].key),
                          json_text(sentence));
}

static void record(itr_report *report, const char *key, json_t *value)
{
    g_auto(GStrv) names = g_strsplit(key, ".", -1);
    json_t *parent = report->values;
    char **name = names;
    for (; name[1]; name++) {
        if (!json_is_object(json_object_get(parent, *name)))
            json_object_set_new(parent, *name, json_object());
        parent = json_object_get(parent, *name);
    }
    json_object_set_new(parent, *name, value);
}

static json_t *json_figure(double value)
{
    if (!isfinite(value))
        return json_null();
    return value == rint(value) && fabs(value) <= 0x1p53 ? json_integer((json_int_t)value)
                                                         : json_real(value);
}

void itr_report_number(itr_report *report, const char *key, double value)
{
    record(report, key, json_figure(value));
}

void itr_report_numbers(itr_report *report, const char *key, const double *values, int count)
{
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(list, json_figure(values[i]));
    record(report, key, list);
}

void itr_report_text(itr_report *report, const char *key, const char *value)
{
    record(report, key, json_text(value));
}

const char *itr_report_sentence(const itr_report *report, itr_topic topic, int index)
{
    return json_string_value(
        json_array_get(json_object_get(report->messages, topics[topic].key), (size_t)index));
}

char *itr_report_to_text(const itr_report *report, int width)
{
    const char indent[] = "            ";
    const int label_width = (int)strlen(indent) - 2; /* the rest of a sentence hangs */
    GString *out = g_string_new(NULL);
    for (int topic = 0; topic < ITR_TOPICS; topic++) {
        const json_t *sentences = json_object_get(report->messages, topics[topic].key);
        for (size_t i = 0; i < json_array_size(sentences); i++) {
            g_autofree char *lead =
                g_strdup_printf("%-*s", label_width, i == 0 ? topics[topic].label : "");
            itr_append_wrapped(out, lead, indent, json_string_value(json_array_get(sentences, i)),
                               width);
        }
    }
    return g_string_free(out, FALSE);
}

char *itr_report_to_json(const itr_report *report)
{
    json_auto_t *root = json_copy(report->values);
    json_object_set(root, "messages", report->messages);
    char *dumped = json_dumps(root, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    char *text = g_strconcat(dumped, "\n", NULL);
    free(dumped);
    return text;
}
