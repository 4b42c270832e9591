/* The k-d tree against a search of all points. */
#include "core/tree.h"

#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

static int by_value(const void *one, const void *other)
{
    float a = *(const float *)one, b = *(const float *)other;
    return (a > b) - (a < b);
}

static float spacing_of(const itr_point *points, size_t count, size_t point, int neighbour)
{
    g_autofree float *squares = g_new0(float, count);
    for (size_t p = 0; p < count; p++)
        for (int a = 0; a < 3; a++) {
            float offset = points[p].at[a] - points[point].at[a];
            squares[p] += offset * offset;
        }
    qsort(squares, count, sizeof *squares, by_value);
    return squares[neighbour];
}

/* Coarse coordinates give ties, and points in one place. */
static void spacings_are_exact(void **unused G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 60; round++) {
        size_t count = (size_t)g_rand_int_range(random, 1, 6 * round + 2);
        int axes = 1 + round % 3, steps = round % 2 ? 5 : 100000;
        int neighbour = g_rand_int_range(random, 0, MIN((int)count, ITR_MOST_NEIGHBOURS + 1));
        g_autofree itr_point *points = g_new0(itr_point, count);
        for (size_t p = 0; p < count; p++)
            for (int a = 0; a < axes; a++)
                points[p].at[a] = (float)g_rand_int_range(random, 0, steps);
        g_autoptr(itr_tree) tree = itr_tree_create(points, count);
        g_autofree float *found = g_new(float, count);
        itr_tree_spacings(tree, neighbour, found);
        for (size_t p = 0; p < count; p++)
            assert_true(found[p] == spacing_of(points, count, p, neighbour));
    }
}

static void a_guess_changes_no_neighbour(void **unused G_GNUC_UNUSED)
{
    enum { POINTS = 2000, WANTED = 41 };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autofree itr_point *points = g_new0(itr_point, POINTS);
    for (uint32_t p = 0; p < POINTS; p++) {
        points[p].tracer = p;
        for (int a = 0; a < 3; a++)
            points[p].at[a] = (float)g_rand_int_range(random, 0, 12);
    }
    g_autoptr(itr_tree) tree = itr_tree_create(points, POINTS);
    for (int p = 0; p < POINTS; p++) {
        itr_neighbour plain[WANTED], guessed[WANTED];
        itr_tree_nearest(tree, points[p].at, WANTED, plain);
        itr_tree_nearest_within(tree, points[p].at, WANTED, (float)(p % 16), guessed);
        assert_memory_equal(plain, guessed, sizeof plain);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(spacings_are_exact),
                                       cmocka_unit_test(a_guess_changes_no_neighbour)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
