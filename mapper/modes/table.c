#include "mapper/mode.h"

const itr_mode *const itr_modes[] = {
    &itr_serial_mode, &itr_parallel_mode, &itr_direct_mode, &itr_insitu_mode, NULL,
};

const itr_setting itr_mode_settings[] = {
    {.key = "plugin.mode",
     .type = ITR_CHOICE,
     .fallback = "serial",
     .choices = "serial|parallel|direct|insitu",
     .help = "How snapshots leave the host."},
    {.key = "plugin.out",
     .type = ITR_PATH,
     .fallback = "tracers",
     .help = "The directory of the store."},
    {.key = "plugin.overwrite",
     .type = ITR_CHOICE,
     .fallback = "no",
     .choices = "no|yes",
     .help = "Whether a run that is not a restart replaces a store that is there."},
    {.key = "plugin.replay",
     .type = ITR_PATH,
     .fallback = "",
     .help = "The steering.log of an earlier run, whose orders are obeyed at the same steps."},
    {.key = "plugin.ranks_per_writer",
     .type = ITR_INTEGER,
     .fallback = "0",
     .most = 1e6,
     .help = "In direct mode, treat this many ranks of a node as a node of their own; 0 is all."},
    {.key = "filter.keep",
     .type = ITR_TEXT,
     .fallback = "",
     .help = "More columns of the host to keep at every snapshot, such as pres,ye."},
    {0},
};
