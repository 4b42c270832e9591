/** How far a FLASH run that may still be going has come. */
#ifndef ITR_IO_FLASH_ACTIVITY_H
#define ITR_IO_FLASH_ACTIVITY_H

#include "io/flash/listing.h"

/** How the last line that Logfile_close writes ends. */
#define ITR_FLASH_LOG_END "run complete."

typedef struct {
    bool begun; /* it has a particle file or a checkpoint */
    bool ended; /* its log says so, or `path` is no directory */
} itr_flash_activity;

/** Collective. */
itr_flash_activity itr_flash_activity_in(const char *path, itr_team team);

/** Collective: take the newest dump, which may not be whole, out of a list of names. */
void itr_flash_drop_newest(GArray *names, itr_team team);

#endif
