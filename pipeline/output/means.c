#include "pipeline/output/means.h"

#include "core/columns.h"

#include <math.h>
#include <string.h>

struct itr_means {
    const itr_result_schema *schema;
    const itr_block *block;
    int count, datasets[ITR_MAX_Z], elements[ITR_MAX_Z];
    double sums[ITR_MAX_Z][2]; /* of weighted values, and of weights */
};

int itr_element_described(const char *dataset)
{
    const char *const groups[] = {"ions/", "mean_charge/", "di/", "ionization_temperature/"};
    for (size_t g = 0; g < G_N_ELEMENTS(groups); g++)
        if (g_str_has_prefix(dataset, groups[g]))
            return itr_element_find(dataset + strlen(groups[g]));
    return 0;
}

itr_means *itr_means_create(const itr_result_schema *schema, const itr_block *block)
{
    itr_means *means = g_new(itr_means, 1);
    *means = (itr_means){.schema = schema, .block = block};
    for (int d = 0; d < schema->dataset_count && means->count < ITR_MAX_Z; d++)
        if (g_str_has_prefix(schema->datasets[d].name, "mean_charge/")) {
            means->elements[means->count] = itr_element_described(schema->datasets[d].name);
            means->datasets[means->count++] = d;
        }
    return means;
}

void itr_means_free(itr_means *means)
{
    g_free(means);
}

void itr_means_add(itr_means *means, const itr_tag_slot *tracers, size_t count, const char *records)
{
    const itr_block *block = means->block;
    const itr_result_schema *schema = means->schema;
    const float *last = itr_block_last_temperatures(block);
    for (size_t i = 0; i < count && means->count > 0; i++) {
        if (isnan(last[tracers[i].slot]))
            continue;
        double mass = block->mass ? block->mass[tracers[i].slot] : 1;
        for (int m = 0; m < means->count; m++) {
            int d = means->datasets[m];
            const void *cell = records + i * schema->record_bytes + schema->offsets[d];
            double value = itr_value_at(cell, schema->datasets[d].type, 0);
            if (isnan(value))
                continue;
            double weight = mass * itr_element_share(block, means->elements[m], tracers[i].slot);
            means->sums[m][0] += weight * value;
            means->sums[m][1] += weight;
        }
    }
}

void itr_means_plot(itr_means *means, itr_team team, itr_status_writer *writer)
{
    itr_team_reduce(team, means->sums, 2 * ITR_MAX_Z, MPI_DOUBLE, MPI_SUM);
    const itr_block *block = means->block;
    for (int m = 0; m < means->count; m++) {
        g_autofree char *name =
            g_strdup_printf("mean(%s)", means->schema->datasets[means->datasets[m]].name);
        itr_status_writer_plot(writer, name,
                               (itr_curve_point){block->first_snapshot + block->snapshots - 1,
                                                 block->time[block->snapshots - 1],
                                                 means->sums[m][0] / means->sums[m][1]});
    }
}
