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

void itr_means_add(itr_means *means, const itr_tag_slot *tracers, const itr_result_rows *rows)
{
    const itr_block *block = means->block;
    const float *last = itr_block_last_temperatures(block);
    for (int m = 0; m < means->count; m++) {
        const void *values = itr_result_row(rows, means->datasets[m], 0);
        const itr_value_type type = means->schema->datasets[means->datasets[m]].type;
        double weighted = 0, weights = 0;
        for (size_t i = 0; i < rows->count; i++) {
            const size_t slot = tracers[i].slot;
            const double value = itr_value_at(values, type, i);
            if (isnan(last[slot]) || isnan(value))
                continue;
            const double weight = (block->mass ? block->mass[slot] : 1) *
                                  itr_element_share(block, means->elements[m], slot);
            weighted += weight * value;
            weights += weight;
        }
        means->sums[m][0] += weighted;
        means->sums[m][1] += weights;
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
