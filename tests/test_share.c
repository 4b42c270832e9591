/* The scheduler with simulated devices, and which drivers will do. */
#include "nei/gpu/share.h"

#include <glib.h>
#include <setjmp.h>

#include <cmocka.h>

static void ranks_take_devices_by_speed(void **state G_GNUC_UNUSED)
{
    const double speed[] = {1, 3, 2};
    const int of_two[] = {1, 2};
    int sharers, taken[3] = {0};
    for (int rank = 0; rank < 2; rank++) {
        assert_int_equal(itr_share_device(speed, 3, rank, 2, &sharers), of_two[rank]);
        assert_int_equal(sharers, 1);
    }
    for (int rank = 0; rank < 12; rank++) {
        int device = itr_share_device(speed, 3, rank, 12, &sharers);
        assert_int_equal(sharers, 2 * (int)speed[device]);
        taken[device]++;
    }
    assert_memory_equal(taken, ((int[]){2, 6, 4}), sizeof taken);
}

static void a_device_is_filled_and_never_overfilled(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 200; trial++) {
        size_t tiles = g_rand_int_range(random, 0, 3000), room = g_rand_int_range(random, 0, 3000);
        int share = itr_share_within(ITR_ALL_TILES, tiles, room);
        size_t placed = 0;
        for (size_t tile = 0; tile < tiles; tile++)
            if (itr_share_has(share, tile))
                assert_int_equal(itr_share_before(share, tile), placed++);
        assert_true(placed <= room && placed + 1 >= MIN(tiles, room));
    }
}

/* The seconds of a block in which the cores would need 1 to solve everything, and always need
 * `other`. The GPU is `speed` times as fast, and holds `fits` of the tiles. */
static double settled_seconds(double speed, double fits, double other, int *moves)
{
    enum { TILES = 100000, BLOCKS = 40 };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    itr_split split = itr_split_start();
    double seconds = 0;
    for (int block = 0; block < BLOCKS; block++) {
        int share = itr_share_within(split.wanted, TILES, fits * TILES);
        double part = (double)share / ITR_ALL_TILES, noise = g_rand_double_range(random, .97, 1.03);
        seconds = MAX(part / speed, other + 1 - part);
        *moves += itr_split_review(&split, share,
                                   (itr_timing){noise * part / speed, other + 1 - part, 1 - part});
    }
    return seconds;
}

static void shares_follow_speeds_and_sizes(void **state G_GNUC_UNUSED)
{
    const double speeds[] = {0.1, 0.5, 1, 4, 30}, sizes[] = {0.2, 0.7, 1}, other = 0.1;
    for (size_t s = 0; s < G_N_ELEMENTS(speeds); s++)
        for (size_t m = 0; m < G_N_ELEMENTS(sizes); m++) {
            double part = MIN((1 + other) * speeds[s] / (1 + speeds[s]), sizes[m]);
            int moves = 0;
            double seconds = settled_seconds(speeds[s], sizes[m], other, &moves);
            assert_true(seconds <= 1.1 * (other + 1 - part));
            assert_true(moves <= 2);
        }
}

static void only_ptx_needs_a_driver_as_new_as_the_toolkit(void **state G_GNUC_UNUSED)
{
    const int cases[][2] = {{75, 0}, {80, 12000}, {89, 12000}, {90, 12000}, {100, 12080}};
    for (size_t c = 0; c < G_N_ELEMENTS(cases); c++)
        assert_int_equal(itr_oldest_driver(12080, "80 90", cases[c][0]), cases[c][1]);
    assert_int_equal(itr_oldest_driver(12080, "86", 80), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_take_devices_by_speed),
        cmocka_unit_test(a_device_is_filled_and_never_overfilled),
        cmocka_unit_test(shares_follow_speeds_and_sizes),
        cmocka_unit_test(only_ptx_needs_a_driver_as_new_as_the_toolkit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
