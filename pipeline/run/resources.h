/** The threads and devices that a rank works with. */
#ifndef ITR_PIPELINE_RUN_RESOURCES_H
#define ITR_PIPELINE_RUN_RESOURCES_H

#include "core/team.h"

#include <iontrace/placement.h>
#include <iontrace/report.h>
#include <iontrace/settings.h>

extern const itr_setting itr_resources_settings[];

typedef struct {
    int threads;
    const char *device;
    itr_placement placement;
} itr_resources;

/** Collective. Warns `report` if MPI allows fewer threads than are wanted. */
itr_resources itr_resources_choose(const itr_settings *settings, itr_team team, itr_report *report);

#endif
