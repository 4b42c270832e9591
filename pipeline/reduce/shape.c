#include "pipeline/reduce/shape.h"

#include <glib.h>
#include <string.h>

enum { MOST_STATE_BYTES = 1 << 24, MOST_ITEMS = 1 << 16 };

/* Whether they are the same, or one is a group above the other. */
static bool collide(const char *one, const char *other)
{
    size_t common = MIN(strlen(one), strlen(other));
    return strncmp(one, other, common) == 0 && strchr("/", one[common]) &&
           strchr("/", other[common]);
}

static itr_status check_free(const char *name, const itr_dataset *taken, int count, itr_error *err)
{
    for (int d = 0; d < count; d++)
        if (collide(name, taken[d].name))
            return itr_fail(err,
                            "its dataset \"%s\" collides with \"%s\", which the result already has",
                            name, taken[d].name);
    return ITR_OK;
}

static bool is_count(int count)
{
    return count >= 0 && count <= MOST_ITEMS;
}

itr_status itr_shape_check(const itr_reducer *reducer, const itr_reducer_shape *shape,
                           const itr_result_schema *schema, itr_error *err)
{
    if (shape->state_bytes % 8 != 0 || shape->state_bytes > MOST_STATE_BYTES)
        return itr_fail(err, "its state_bytes must be a multiple of 8 up to %d, not %zu",
                        MOST_STATE_BYTES, shape->state_bytes);
    if (!is_count(shape->dataset_count) || !is_count(shape->attribute_count) ||
        !is_count(shape->tally_count))
        return itr_fail(err, "its counts of datasets, attributes and tallies must be from 0 to %d",
                        MOST_ITEMS);
    if (shape->dataset_count > 0 && !(shape->datasets && reducer->emit))
        return itr_fail(err, "it counts datasets, but lacks their list or .emit");
    for (int d = 0; d < shape->dataset_count; d++) {
        const itr_dataset *each = &shape->datasets[d];
        if (!each->name || !*each->name || !each->units || !each->description ||
            !is_count(each->columns))
            return itr_fail(err,
                            "its dataset %d needs a name, units, a description and 0 to %d columns",
                            d, MOST_ITEMS);
        ITR_TRY(check_free(each->name, schema->datasets, schema->dataset_count, err));
        ITR_TRY(check_free(each->name, shape->datasets, d, err));
    }
    return ITR_OK;
}
