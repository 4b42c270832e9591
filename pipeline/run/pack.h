/** From any input to a store. */
#ifndef ITR_PIPELINE_RUN_PACK_H
#define ITR_PIPELINE_RUN_PACK_H

#include "core/team.h"

#include <iontrace/report.h>
#include <iontrace/settings.h>

typedef struct {
    const char *const *inputs; /* ends with NULL */
    const char *out;           /* the store's directory */
    bool force, quiet;
    const itr_settings *settings;
} itr_pack_request;

/** Every table of settings that packing reads, then NULL. */
extern const itr_setting *const itr_pack_settings[];

/** Collective; ranks agree on the outcome. */
itr_status itr_pack(const itr_pack_request *request, itr_team team, itr_report *report,
                    itr_error *err);

#endif
