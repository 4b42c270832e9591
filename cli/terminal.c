#include "cli/terminal.h"

#include "core/text.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

int itr_output_width(void)
{
    enum { NARROWEST = 50, WIDEST = 100 };
    struct winsize terminal;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal) != 0 || terminal.ws_col == 0)
        return WIDEST;
    return CLAMP(terminal.ws_col, NARROWEST, WIDEST);
}

void itr_print_wrapped(const char *lead, int lead_width, int indent, const char *text)
{
    g_autofree char *padded = g_strdup_printf("%-*s", lead_width, lead);
    g_autofree char *blanks = g_strnfill((size_t)indent, ' ');
    g_autoptr(GString) lines = g_string_new(NULL);
    itr_append_wrapped(lines, padded, blanks, text, itr_output_width());
    fputs(lines->str, stdout);
}

void itr_print_warnings(const itr_report *report)
{
    const char *sentence;
    for (int i = 0; (sentence = itr_report_sentence(report, ITR_WARNING, i)); i++)
        fprintf(stderr, "iontrace: warning: %s\n", sentence);
}

void itr_print_report(const itr_report *report)
{
    g_autofree char *text = itr_report_to_text(report, itr_output_width());
    fputs(text, stdout);
}
