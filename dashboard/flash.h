/** What a FLASH run leaves beside its dumps: flash.par, the log and the table of integrals. */
#ifndef ITR_DASHBOARD_FLASH_H
#define ITR_DASHBOARD_FLASH_H

#include "dashboard/series.h"

#define ITR_FLASH_PARAMETERS "flash.par"

/** Give an entry of the list of runs its state, progress and settings. */
void itr_flash_describe(const itr_http_request *http, const char *folder, json_t *run);

/** Add the time step and the integrals, if the folder has them. */
void itr_flash_add_series(const itr_http_request *http, const char *folder, GPtrArray *all);

#endif
