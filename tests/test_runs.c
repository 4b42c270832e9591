/* The store's own deflate blocks, against a library's decoder. */
#include "io/store/runs.h"

#include <glib.h>
#include <libdeflate.h>
#include <setjmp.h>
#include <stdbool.h>

#include <cmocka.h>

/* Returns the size of the blocks. */
static size_t check_round_trip(const GByteArray *bytes)
{
    const char empty_last_block[] = {3, 0};
    const size_t most = bytes->len + 5 * (bytes->len / UINT16_MAX + 2);
    g_autofree char *stream = g_malloc(most + sizeof empty_last_block);
    g_autofree char *decoded = g_malloc(bytes->len + 1);
    const size_t size =
        (size_t)(itr_deflate_runs(stream, (char *)bytes->data, bytes->len) - stream);
    assert_true(size <= most);
    memcpy(stream + size, empty_last_block, sizeof empty_last_block);
    struct libdeflate_decompressor *decoder = libdeflate_alloc_decompressor();
    assert_int_equal(libdeflate_deflate_decompress(decoder, stream, size + sizeof empty_last_block,
                                                   decoded, bytes->len, NULL),
                     LIBDEFLATE_SUCCESS);
    libdeflate_free_decompressor(decoder);
    assert_memory_equal(decoded, bytes->data, bytes->len);
    return size;
}

static void append(GByteArray *bytes, GRand *random, int count, bool is_run)
{
    guint8 value = (guint8)g_rand_int(random);
    for (int i = 0; i < count; i++, value = is_run ? value : (guint8)g_rand_int(random))
        g_byte_array_append(bytes, &value, 1);
}

static void runs_of_every_length_come_back(void **unused G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int length = 1; length < 800; length++) {
        g_autoptr(GByteArray) bytes = g_byte_array_new();
        for (int piece = length % 2; piece < 5 + length % 3; piece++)
            append(bytes, random, piece % 2 ? g_rand_int_range(random, 0, 40) : length,
                   piece % 2 == 0);
        check_round_trip(bytes);
    }
}

static void long_noise_stays_and_long_runs_shrink(void **unused G_GNUC_UNUSED)
{
    enum { LENGTH = 200000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    append(bytes, random, LENGTH, false);
    append(bytes, random, LENGTH, true);
    assert_in_range(check_round_trip(bytes), LENGTH, LENGTH + LENGTH / 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(runs_of_every_length_come_back),
                                       cmocka_unit_test(long_noise_stays_and_long_runs_shrink)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
