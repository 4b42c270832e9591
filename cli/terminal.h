/** Text on standard output, wrapped to its width. */
#ifndef ITR_CLI_TERMINAL_H
#define ITR_CLI_TERMINAL_H

#include "core/report.h"

/** In columns. */
int itr_output_width(void);

/** The first line starts with `lead`, padded to `lead_width`; the others with `indent` blanks. */
void itr_print_wrapped(const char *lead, int lead_width, int indent, const char *text);

void itr_print_report(const itr_report *report);

/** Only its warnings, on standard error. */
void itr_print_warnings(const itr_report *report);

#endif
