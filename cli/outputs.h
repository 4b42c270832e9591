/** Options that several commands share, above all those that write one file. */
#ifndef ITR_CLI_OUTPUTS_H
#define ITR_CLI_OUTPUTS_H

#include "cli/options.h"

/** An option whose text is taken as a file name is, undecoded, so that UTF-8 also passes in the C
 *  locale. */
#define ITR_TEXT_OPTION(name, target, placeholder, help)                                           \
    {                                                                                              \
        name, 0, 0, G_OPTION_ARG_FILENAME, (void *)(target), help, placeholder                     \
    }
#define ITR_FLAG_OPTION(name, target, help)                                                        \
    {                                                                                              \
        name, 0, 0, G_OPTION_ARG_NONE, target, help, NULL                                          \
    }
#define ITR_FORCE_OPTION(target) ITR_FLAG_OPTION("force", target, "Replace the file if it exists.")
#define ITR_WHERE_OPTION(target)                                                                   \
    ITR_TEXT_OPTION("where", target, "CONDITION",                                                  \
                    "Take only some tracers, as in \"electron_temperature > 1e6 and di/Fe < 0\".")

/** Frees the text that a list of such options has gathered.
 *  `g_auto(itr_option_texts) texts = options;` */
typedef const GOptionEntry *itr_option_texts;
void itr_option_texts_free(itr_option_texts options);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(itr_option_texts, itr_option_texts_free, NULL)

/** Start a command that works alone, and that has an option for each setting in `table` after those
 *  of its usage. Their values are left in arguments->settings. */
itr_status itr_start_with_table(const itr_usage *usage, const itr_setting *table, int argc,
                                char **argv, itr_arguments *arguments, itr_error *err);

/** The frames and the final result that --frames stands for. The caller frees the list, even on
 *  failure. */
itr_status itr_frames_list(const char *directory, GPtrArray **paths, itr_error *err);

/** Refuse an --out that is missing, or that exists without --force. */
itr_status itr_out_check(const char *out, gboolean force, itr_error *err);

#endif
