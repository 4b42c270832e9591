/** Reports that free themselves: `g_autoptr(itr_report) report = itr_report_create();` */
#ifndef ITR_CORE_REPORT_H
#define ITR_CORE_REPORT_H

#include <glib.h>
#include <iontrace/summary.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(itr_report, itr_report_free)

#endif
