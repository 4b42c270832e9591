/** The closing summary of a run: sentences for the terminal, and the same with figures for
 *  summary.json. Only the first rank's report is shown. */
#ifndef IONTRACE_REPORT_H
#define IONTRACE_REPORT_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct itr_report itr_report;

typedef enum {
    ITR_READ,
    ITR_ASSUMED,
    ITR_REPAIRED,
    ITR_SOLVED,
    ITR_WARNING,
    ITR_WRITTEN,
    ITR_TOPICS
} itr_topic;

__attribute__((format(printf, 3, 4))) void itr_report_say(itr_report *report, itr_topic topic,
                                                          const char *format, ...);

/** Record a value in summary.json. Dots in the key nest it: "ionization.hot_starts". */
void itr_report_number(itr_report *report, const char *key, double value);
void itr_report_numbers(itr_report *report, const char *key, const double *values, int count);
void itr_report_text(itr_report *report, const char *key, const char *value);

#ifdef __cplusplus
}
#endif
#endif
