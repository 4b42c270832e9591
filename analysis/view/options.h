/** The options of maps and spectra are settings: "map.project", "spectrum.band". The command line,
 *  the dashboard and the library set them by the name after the dot. */
#ifndef ITR_ANALYSIS_VIEW_OPTIONS_H
#define ITR_ANALYSIS_VIEW_OPTIONS_H

#include "core/settings.h"

#include <iontrace/product.h>

/* Declarations for a table. `form` is what the help calls a text's value. */
#define ITR_FLAG_CHOICES "no|yes"
#define ITR_FLAG_SETTING(name, words)                                                              \
    {                                                                                              \
        name, ITR_CHOICE, "no", .choices = ITR_FLAG_CHOICES, .help = (words)                       \
    }
#define ITR_TEXT_SETTING(name, usual, form, words)                                                 \
    {                                                                                              \
        name, ITR_TEXT, usual, .choices = (form), .help = (words)                                  \
    }
#define ITR_PATH_SETTING(name, words)                                                              \
    {                                                                                              \
        name, ITR_PATH, "", .help = (words)                                                        \
    }

#define ITR_WHERE_SETTING(section)                                                                 \
    ITR_TEXT_SETTING(                                                                              \
        section ".where", "", "CONDITION",                                                         \
        "Take only some tracers, as in \"electron_temperature > 1e6 and di/Fe < 0\".")
#define ITR_TITLE_SETTING(section) ITR_TEXT_SETTING(section ".title", "", "TEXT", "A heading.")

/** The defaults of one table, which outlives them. Free them with itr_settings_free. */
itr_settings *itr_options_create(const itr_setting *table);

/** "log_bins" for spectrum.log_bins. */
const char *itr_option_name(const itr_setting *option);

bool itr_option_is_flag(const itr_setting *option);

/** Reads the options of one section, and names them in messages. */
typedef struct {
    const itr_settings *settings;
    const char *section; /* "map" */
    const char *prefix;  /* before a name in messages: "--", "map." or "" */
} itr_option_reader;

/** NULL if the option is empty, or if the section has none of that name. */
const char *itr_option_text(itr_option_reader from, const char *name);
double itr_option_number(itr_option_reader from, const char *name);
bool itr_option_flag(itr_option_reader from, const char *name);

/** Put an option's name before the message of a call that has failed, and give its status. */
itr_status itr_option_blame(itr_option_reader from, const char *name, itr_status status,
                            itr_error *err);

#endif
