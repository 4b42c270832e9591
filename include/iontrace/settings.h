/** Settings. Each is declared once, in a table beside the code that uses it; parsing, checks,
 *  --help, the resolved config and the reference page all follow from that table. */
#ifndef IONTRACE_SETTINGS_H
#define IONTRACE_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { ITR_TEXT, ITR_PATH, ITR_CHOICE, ITR_NUMBER, ITR_INTEGER } itr_setting_type;

/** A table of these ends with one whose key is NULL. */
typedef struct {
    const char *key; /* "section.name", or "family.*.name" for sections that users name */
    itr_setting_type type;
    const char *fallback; /* the default, as a user would write it; "" for none */
    const char *unit;     /* or NULL */
    const char *choices;  /* ITR_CHOICE: "fast|cvode". ITR_TEXT: its form, "LO:HI", or NULL */
    double least, most;   /* ITR_NUMBER and ITR_INTEGER, inclusive */
    const char *option;   /* its short form on the command line, without dashes, or NULL */
    const char *help;
} itr_setting;

/** Checked values of declared settings. Asking for an undeclared key is a bug, and aborts. */
typedef struct itr_settings itr_settings;

/** The value lives as long as the settings. */
const char *itr_settings_text(const itr_settings *settings, const char *key);
double itr_settings_number(const itr_settings *settings, const char *key);
int64_t itr_settings_integer(const itr_settings *settings, const char *key);
/** Whether the value is this word, in any letter case. */
bool itr_settings_is(const itr_settings *settings, const char *key, const char *choice);

#ifdef __cplusplus
}
#endif
#endif
