#include "pipeline/triggers/figures.h"

#include "core/columns.h"
#include "core/sum.h"
#include "core/text.h"
#include "pipeline/output/means.h"

#include <math.h>
#include <string.h>

/* No power of two, or the datasets would compete for a few sets of the cache. */
enum { ROWS_PER_TURN = 4000 };

typedef enum {
    TIME,
    SNAPSHOT,
    COUNT,
    FRACTION,
    MASS,
    MASS_FRACTION,
    LEAST,
    MOST,
    MEAN,
    KINDS
} kind;

static const char *const KIND_NAMES[KINDS + 1] = {
    "time", "snapshot", "count", "fraction", "mass", "mass_fraction", "min", "max", "mean"};

/* A number in a tracer's rows. */
typedef struct {
    int dataset;
    size_t column;
    int element; /* whose ionization it describes, or 0 */
} cell;

typedef struct {
    char *name;
    kind kind;
    const char *cgs;
    int cell;             /* of a minimum, maximum or mean */
    itr_condition *where; /* or NULL for all tracers */
} figure;

struct itr_figures {
    itr_reducer_set *reducer_set;
    GArray *figures, *cells, *values;
    int datasets; /* the cells are in the first so many */
};

itr_figures *itr_figures_create(itr_reducer_set *reducer_set)
{
    itr_figures *self = g_new(itr_figures, 1);
    *self = (itr_figures){reducer_set, g_array_new(FALSE, FALSE, sizeof(figure)),
                          g_array_new(FALSE, FALSE, sizeof(cell)),
                          g_array_new(FALSE, FALSE, sizeof(double)), 0};
    return self;
}

static figure *figure_at(const itr_figures *self, size_t index)
{
    return &g_array_index(self->figures, figure, index);
}

void itr_figures_free(itr_figures *figures)
{
    if (!figures)
        return;
    for (guint f = 0; f < figures->figures->len; f++) {
        g_free(figure_at(figures, f)->name);
        itr_condition_free(figure_at(figures, f)->where);
    }
    g_array_unref(figures->figures);
    g_array_unref(figures->cells);
    g_array_unref(figures->values);
    g_free(figures);
}

static itr_status refuse_dataset(const itr_result_schema *schema, const char *name, itr_error *err)
{
    g_autofree const char **names = g_new0(const char *, schema->dataset_count + 1);
    for (int d = 0; d < schema->dataset_count; d++)
        names[d] = schema->datasets[d].name;
    const char *near = itr_nearest_name(name, names);
    return itr_fail(err, "this run's result has no dataset \"%s\"%s%s%s", name,
                    near ? "; did you mean " : "; see --elements and --reducers", near ? near : "",
                    near ? "?" : "");
}

itr_status itr_figures_look_up_cell(void *figures, const char *name, itr_variable *variable,
                                    itr_error *err)
{
    itr_figures *self = figures;
    const itr_result_schema *schema = itr_reducer_set_schema(self->reducer_set);
    for (int d = 0; d < schema->dataset_count; d++) {
        const itr_dataset *dataset = &schema->datasets[d];
        size_t length = strlen(dataset->name);
        if (g_ascii_strncasecmp(name, dataset->name, length) != 0 ||
            (name[length] && (name[length] != '/' || !dataset->columns)))
            continue;
        guint64 column = 0;
        if (dataset->columns &&
            !(name[length] &&
              g_ascii_string_to_unsigned(name + length + 1, 10, 0, (guint64)dataset->columns - 1,
                                         &column, NULL)))
            return itr_fail(err, "\"%s\" must be one of %s/0 to %s/%d", name, dataset->name,
                            dataset->name, dataset->columns - 1);
        cell found = {d, column, itr_element_described(dataset->name)};
        *variable = (itr_variable){(int)self->cells->len, dataset->units};
        g_array_append_val(self->cells, found);
        self->datasets = MAX(self->datasets, d + 1);
        return ITR_OK;
    }
    return refuse_dataset(schema, name, err);
}

static itr_status parse_argument(itr_figures *self, figure *made, const char *argument,
                                 itr_error *err)
{
    if (made->kind < LEAST) {
        made->cgs = made->kind == MASS ? "g" : "";
        return *argument ? itr_condition_parse(argument, itr_figures_look_up_cell, self,
                                               &made->where, err)
                         : ITR_OK;
    }
    if (!*argument)
        return itr_fail(err, "%s needs a dataset in its parentheses", KIND_NAMES[made->kind]);
    g_auto(GStrv) sides = g_regex_split_simple("(?i)^(.*?)\\s+where\\s+", argument, G_REGEX_RAW, 0);
    itr_variable of = {0};
    ITR_TRY(itr_figures_look_up_cell(self, sides[sides[1] != NULL], &of, err));
    made->cell = of.index;
    made->cgs = of.cgs;
    return sides[1] && sides[2]
               ? itr_condition_parse(sides[2], itr_figures_look_up_cell, self, &made->where, err)
               : ITR_OK;
}

static itr_status add(itr_figures *self, const char *name, itr_error *err)
{
    const char *opening = strchr(name, '(');
    g_autofree char *word = g_strchomp(g_ascii_strdown(name, (gssize)strcspn(name, "(")));
    kind found = TIME;
    while (found < KINDS && !g_str_equal(word, KIND_NAMES[found]))
        found++;
    if (found == KINDS || (found >= COUNT) != (opening && g_str_has_suffix(name, ")")) ||
        (found < COUNT && opening))
        return itr_fail(err,
                        "\"%s\" is no figure of the whole run; write time, snapshot, count(...), "
                        "fraction(...), mass(...), mass_fraction(...), min(...), max(...) or "
                        "mean(...), as in mass_fraction(di/Fe > 0.5) > 1%%",
                        name);
    if ((found == MASS || found == MASS_FRACTION) &&
        !itr_reducer_set_setup(self->reducer_set)->fields.mass)
        return itr_fail(err, "%s needs masses, and this run has none; give mass.total", word);
    g_array_append_vals(self->figures,
                        &(figure){g_strdup(name), found, found == TIME ? "s" : "", 0, NULL}, 1);
    g_array_append_vals(self->values, &(double){NAN}, 1);
    if (!opening)
        return ITR_OK;
    g_autofree char *argument = g_strstrip(g_strndup(opening + 1, strlen(opening) - 2));
    return parse_argument(self, figure_at(self, self->figures->len - 1), argument, err);
}

itr_status itr_figures_look_up(void *figures, const char *name, itr_variable *variable,
                               itr_error *err)
{
    int index = 0;
    while (itr_figures_name(figures, index) && !g_str_equal(itr_figures_name(figures, index), name))
        index++;
    if (!itr_figures_name(figures, index))
        ITR_TRY(add(figures, name, err));
    *variable = (itr_variable){index, figure_at(figures, index)->cgs};
    return ITR_OK;
}

const char *itr_figures_name(const itr_figures *figures, int index)
{
    return (guint)index < figures->figures->len ? figure_at(figures, index)->name : NULL;
}

const double *itr_figures_values(const itr_figures *figures)
{
    return (const double *)figures->values->data;
}

/* Gas has no ionization of an element that it lacks. */
static double value_of(const itr_result_rows *rows, size_t row, cell at, const itr_block *block,
                       size_t slot)
{
    if (itr_element_share(block, at.element, slot) <= 0)
        return NAN;
    return itr_value_at(itr_result_row(rows, at.dataset, row),
                        rows->schema->datasets[at.dataset].type, at.column);
}

/* A figure is the first sum, its ratio to the second, or the greatest value, perhaps negated. */
typedef struct {
    itr_sum (*sums)[2];
    double *greatest;
} gathering;

static void take_in(const itr_figures *self, const double *cells, const itr_block *block,
                    size_t slot, const gathering *into)
{
    double mass = block->mass ? block->mass[slot] : 1;
    for (guint f = 0; f < self->figures->len; f++) {
        const figure *each = figure_at(self, f);
        bool chosen = !each->where || itr_condition_holds(each->where, cells);
        double weight = each->kind == COUNT || each->kind == FRACTION ? 1 : mass;
        if (each->kind == MEAN)
            weight *= itr_element_share(block, g_array_index(self->cells, cell, each->cell).element,
                                        slot);
        double value = each->kind >= LEAST ? cells[each->cell] : 1;
        chosen &= each->kind >= COUNT && !isnan(value);
        if (each->kind == LEAST || each->kind == MOST) {
            if (chosen)
                into->greatest[f] = fmax(into->greatest[f], each->kind == LEAST ? -value : value);
            continue;
        }
        if (chosen)
            itr_sum_add(&into->sums[f][0], weight * value);
        if (each->kind == MEAN ? chosen : each->kind == FRACTION || each->kind == MASS_FRACTION)
            itr_sum_add(&into->sums[f][1], weight);
    }
}

static itr_status gather(const itr_figures *self, const itr_block *block, const gathering *into,
                         itr_error *err)
{
    const itr_result_schema *schema = itr_reducer_set_schema(self->reducer_set);
    const float *last = itr_block_last_temperatures(block);
    g_autofree char *bytes = g_malloc_n(ROWS_PER_TURN, schema->record_bytes);
    g_autofree itr_tag_slot *present = g_new(itr_tag_slot, ROWS_PER_TURN);
    g_autofree double *cells = g_new(double, self->cells->len + 1);
    for (size_t slot = 0; slot < block->tracers;) {
        size_t count = 0;
        for (; slot < block->tracers && count < ROWS_PER_TURN; slot++)
            if (!isnan(last[slot]))
                present[count++] = (itr_tag_slot){block->tag[slot], (uint32_t)slot};
        const itr_row_request request = {
            block, present, {schema, count, bytes}, .datasets = self->datasets};
        ITR_TRY(itr_reducer_set_emit(self->reducer_set, &request, err));
        for (size_t i = 0; i < count; i++) {
            for (guint c = 0; c < self->cells->len; c++)
                cells[c] = value_of(&request.rows, i, g_array_index(self->cells, cell, c), block,
                                    present[i].slot);
            take_in(self, cells, block, present[i].slot, into);
        }
    }
    return ITR_OK;
}

static double conclude(kind of, const itr_block *block, const itr_sum sums[2], double greatest)
{
    switch (of) {
    case TIME:
        return block->time[block->snapshots - 1];
    case SNAPSHOT:
        return (double)(block->first_snapshot + block->snapshots - 1);
    case COUNT:
    case MASS:
        return itr_sum_value(&sums[0]);
    case LEAST:
    case MOST:
        return isinf(greatest) ? NAN : of == LEAST ? -greatest : greatest;
    default:
        return itr_sum_value(&sums[0]) / itr_sum_value(&sums[1]);
    }
}

itr_status itr_figures_measure(itr_figures *figures, const itr_block *block, itr_team team,
                               itr_error *err)
{
    int count = (int)figures->figures->len;
    g_autofree itr_sum(*sums)[2] = g_malloc0_n((size_t)count, sizeof *sums);
    g_autofree double *greatest = g_new(double, count);
    for (int f = 0; f < count; f++)
        greatest[f] = -INFINITY;
    ITR_TRY(itr_team_agree(team, gather(figures, block, &(gathering){sums, greatest}, err), err));
    itr_sum_ranks(team, *sums, 2 * count);
    itr_team_reduce(team, greatest, count, MPI_DOUBLE, MPI_MAX);
    for (int f = 0; f < count; f++)
        g_array_index(figures->values, double, f) =
            conclude(figure_at(figures, f)->kind, block, sums[f], greatest[f]);
    return ITR_OK;
}
