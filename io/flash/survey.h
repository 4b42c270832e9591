/** What a FLASH run's files hold: its fields, geometry and domain. */
#ifndef ITR_IO_FLASH_SURVEY_H
#define ITR_IO_FLASH_SURVEY_H

#include "io/flash/file.h"

/** Set the input's fields and geometry from one file that has rows, and report them. Columns that
 *  hold no data are struck from the header. Not collective. */
itr_status itr_flash_survey(itr_input *input, const char *path, itr_flash_header *header,
                            itr_error *err);

/** The one mean molecular weight with which a file's temperatures were computed, or 0. */
double itr_flash_molecular_weight(itr_h5 file, bool has_species);

/** Strike from another file's header what the survey struck, and fail if it lacks the rest. */
itr_status itr_flash_conform(const char *path, itr_flash_header *header, const char *surveyed_path,
                             const itr_flash_header *surveyed, itr_error *err);

#endif
