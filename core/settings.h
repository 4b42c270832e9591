/** Declaring and copying settings. Changing them is in <iontrace/configure.h>. */
#ifndef ITR_CORE_SETTINGS_H
#define ITR_CORE_SETTINGS_H

#include <glib.h>
#include <iontrace/configure.h>

/** The defaults of `tables`, a list that ends with NULL. The tables outlive the settings. */
itr_settings *itr_settings_create(const itr_setting *const *tables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(itr_settings, itr_settings_free)

/** A copy that can be changed, and which the original must outlive. */
itr_settings *itr_settings_copy(const itr_settings *settings);

/** Remove a section such as "trigger.hot", if it is there. */
void itr_settings_remove_member(itr_settings *settings, const char *section);

/** The sections [family.NAME] that have been given, in order of first mention. */
int itr_settings_members(const itr_settings *settings, const char *family);
const char *itr_settings_member(const itr_settings *settings, const char *family, int index);

/** The key "family.member.name", which lives as long as the settings. */
const char *itr_settings_key(const itr_settings *settings, const char *family, const char *member,
                             const char *name);

/** If a setting is `auto`, store what that comes to, unless it is no value of that setting. */
void itr_settings_resolve(itr_settings *settings, const char *key, const char *value);
bool itr_settings_was_auto(const itr_settings *settings, const char *key);

/** Whether they come from the config.ini of a result of release 0.1.0, whose `auto` meant less. */
void itr_settings_mark_first_release(itr_settings *settings);
bool itr_settings_are_of_first_release(const itr_settings *settings);

/** A family that declares "family.*.*" takes any key, and holds it back. Once a section's settings
 *  are known, the first of these declares them, and the second checks and stores what was held.
 *  `prefix` is "family.member.". The table may be NULL, and outlives the settings. */
itr_status itr_settings_extend(itr_settings *settings, const char *prefix, const itr_setting *table,
                               itr_error *err);
itr_status itr_settings_settle(itr_settings *settings, const char *prefix, itr_error *err);

/** The values that a setting accepts, in words, or NULL for any text. Free it with g_free. */
char *itr_setting_range(const itr_setting *setting);

/** What an INI file assigns, unchecked, as "section.key=value". Free the list with g_strfreev. */
itr_status itr_settings_list_file(const char *path, char ***assignments, itr_error *err);

/** The reference tables of docs/settings.md. Free them with g_free. */
char *itr_settings_to_markdown(const itr_settings *settings);

#endif
