/** Changing the settings of a run, or the options of a map or a spectrum. */
#ifndef IONTRACE_CONFIGURE_H
#define IONTRACE_CONFIGURE_H

#include <iontrace/error.h>
#include <iontrace/settings.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

void itr_settings_free(itr_settings *settings);

bool itr_settings_has(const itr_settings *settings, const char *key);

/** The declarations in order, then those of named sections, and NULL after the last. */
const itr_setting *itr_settings_declared(const itr_settings *settings, size_t index);

/** Check and store a value. Keys and choices may be in any letter case. A relative path is taken
 *  from `folder`, or from the working directory if that is NULL, and stored as an absolute one. */
itr_status itr_settings_set(itr_settings *settings, const char *key, const char *value,
                            const char *folder, itr_error *err);

/** The same, from "section.key=value". */
itr_status itr_settings_assign(itr_settings *settings, const char *assignment, itr_error *err);

/** Apply an INI file. Its relative paths are taken from its own folder. */
itr_status itr_settings_load(itr_settings *settings, const char *path, itr_error *err);

/** Every value with its help, as an INI file that reproduces them. Free it with free. */
char *itr_settings_to_ini(const itr_settings *settings);

#ifdef __cplusplus
}
#endif
#endif
