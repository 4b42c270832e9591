/** Receiving the report of a run: what it read, assumed and repaired, and its warnings. */
#ifndef IONTRACE_SUMMARY_H
#define IONTRACE_SUMMARY_H

#include <iontrace/report.h>

#ifdef __cplusplus
extern "C" {
#endif

itr_report *itr_report_create(void);
void itr_report_free(itr_report *report);

/** A topic's sentence at `index`, which lives as long as the report, or NULL past the last. */
const char *itr_report_sentence(const itr_report *report, itr_topic topic, int index);

/** The sentences by topic, in lines of at most `width` columns. Free them with free. */
char *itr_report_to_text(const itr_report *report, int width);

/** The recorded values, and the sentences under "messages". Free it with free. */
char *itr_report_to_json(const itr_report *report);

#ifdef __cplusplus
}
#endif
#endif
