/* Sorting and finding tags of every spread. */
#include "core/order.h"
#include "core/tag_index.h"

#include <glib.h>
#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

/* Some clusters far apart, of which one holds 0. Each is 2^bits wide. */
static int64_t random_tag(GRand *random, int bits)
{
    const uint64_t wide = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    return (int64_t)((wide >> (64 - bits)) + ((uint64_t)g_rand_int_range(random, 0, 4) << 62));
}

static void tags_sort_as_numbers(void **unused G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int bits = 1; bits <= 64; bits++) {
        const size_t count = (size_t)g_rand_int_range(random, 1, 3000);
        g_autofree int64_t *tags = g_new(int64_t, count);
        g_autofree itr_tag_slot *entries = g_new(itr_tag_slot, count);
        for (uint32_t i = 0; i < count; i++)
            entries[i] = (itr_tag_slot){tags[i] = random_tag(random, bits), i};
        itr_sort_by_tag(entries, count);
        for (size_t i = 0; i < count; i++)
            assert_true(entries[i].tag == tags[entries[i].slot]);
        qsort(tags, count, sizeof *tags, itr_int64_compare);
        for (size_t i = 0; i < count; i++)
            assert_true(entries[i].tag == tags[i]);
    }
}

static void each_tag_keeps_one_slot(void **unused G_GNUC_UNUSED)
{
    enum { BATCH = 1500 };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    itr_tag_index index = {0};
    for (int bits = 1; bits <= 64; bits += 3) {
        int64_t tags[BATCH];
        uint32_t before[BATCH], after[BATCH];
        for (int i = 0; i < BATCH; i++)
            tags[i] = random_tag(random, bits);
        const size_t known = index.count;
        if (!itr_tag_index_find(&index, tags, BATCH, before))
            assert_true(itr_tag_index_admit(&index));
        assert_true(itr_tag_index_look_up(&index, tags, BATCH, after));
        for (int i = 0; i < BATCH; i++) {
            assert_true(index.tag[after[i]] == tags[i]);
            assert_true(before[i] == (after[i] < known ? after[i] : ITR_MAX_SLOTS));
        }
    }
    g_autofree uint32_t *slots = g_new(uint32_t, index.count);
    assert_true(itr_tag_index_look_up(&index, index.tag, index.count, slots));
    for (size_t slot = 0; slot < index.count; slot++)
        assert_int_equal(slots[slot], slot);
    itr_tag_index_clear(&index);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(tags_sort_as_numbers),
                                       cmocka_unit_test(each_tag_keeps_one_slot)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
