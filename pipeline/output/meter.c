#include "pipeline/output/meter.h"

#include <glib.h>
#include <omp.h>
#include <string.h>
#include <sys/stat.h>

itr_meter itr_meter_start(void)
{
    double now = omp_get_wtime();
    return (itr_meter){.started = now, .lap_started = now};
}

double itr_meter_lap(itr_meter *meter, itr_stage stage)
{
    double now = omp_get_wtime(), seconds = now - meter->lap_started;
    meter->seconds[stage] += seconds;
    meter->lap_started = now;
    return seconds;
}

double itr_kernel_figure(const char *path, const char *label)
{
    g_autofree char *text = NULL;
    const char *found = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;
    return found ? g_ascii_strtod(found + strlen(label), NULL) : 0;
}

/* The kernel's count holds for every format, and shows what HDF5 reads twice. */
static double bytes_read_so_far(void)
{
    return itr_kernel_figure("/proc/self/io", "rchar:");
}

void itr_meter_begin_reading(itr_meter *meter)
{
    if (!meter->reads_memory)
        meter->bytes_read -= bytes_read_so_far();
}

void itr_meter_end_reading(itr_meter *meter)
{
    if (!meter->reads_memory)
        meter->bytes_read += bytes_read_so_far();
}

void itr_meter_count_file(itr_meter *meter, const char *path)
{
    struct stat found;
    if (stat(path, &found) == 0)
        meter->bytes_written += (double)found.st_size;
}

static void record(itr_report *report, const char *group, const char *name, double value)
{
    g_autofree char *key = g_strconcat(group, ".", name, NULL);
    itr_report_number(report, key, value);
}

typedef struct {
    double sum, most;
} spread;

/* Collective: list a figure of every rank. */
static spread record_by_rank(itr_report *report, const char *group, const char *name, itr_team team,
                             double value)
{
    g_autofree double *values = itr_team_collect(team, value);
    g_autofree char *key = g_strconcat(group, "_by_rank.", name, NULL);
    itr_report_numbers(report, key, values, team.size);
    spread all = {0};
    for (int rank = 0; rank < team.size; rank++)
        all = (spread){all.sum + values[rank], MAX(all.most, values[rank])};
    return all;
}

double itr_meter_summarize(const itr_meter *meter, itr_team team, itr_report *report)
{
    for (int stage = 0; stage < ITR_STAGES; stage++) {
        const char *name = itr_stage_name(stage);
        spread all = record_by_rank(report, "seconds", name, team, meter->seconds[stage]);
        double mean = all.sum / team.size;
        record(report, "seconds", name, mean);
        record(report, "imbalance", name, mean > 0 ? all.most / mean : 1);
    }
    const struct {
        const char *name;
        double bytes;
    } amounts[] = {{"read", meter->bytes_read},
                   {"scattered", meter->bytes_scattered},
                   {"sent", meter->bytes_sent},
                   {"memory", 1024 * itr_kernel_figure("/proc/self/status", "VmHWM:")}};
    for (size_t i = 0; i < G_N_ELEMENTS(amounts); i++)
        record(report, "bytes", amounts[i].name,
               record_by_rank(report, "bytes", amounts[i].name, team, amounts[i].bytes).sum);
    record(report, "bytes", "written", meter->bytes_written);
    double seconds = omp_get_wtime() - meter->started;
    record(report, "seconds", "total", seconds);
    return seconds;
}
