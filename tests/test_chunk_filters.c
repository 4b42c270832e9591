/* Chunks that HDF5's own filters have made, against their faster decoder. */
#include "io/chunk_filters.h"
#include "io/hdf5.h"

#include <setjmp.h>

#include <cmocka.h>

static void check_decoding(hsize_t count)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree uint32_t *values = g_new(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        values[i] = g_rand_int(random);

    g_auto(itr_h5) file = itr_h5_create_in_memory(values);
    g_auto(itr_h5) space = H5Screate_simple(1, &count, NULL);
    g_auto(itr_h5) creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(creation, 1, &count);
    H5Pset_shuffle(creation);
    H5Pset_deflate(creation, 1);
    H5Pset_fletcher32(creation);
    g_auto(itr_h5) dataset =
        H5Dcreate2(file, "values", H5T_NATIVE_UINT32, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    assert_true(H5Dwrite(dataset, H5T_NATIVE_UINT32, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    hsize_t corner = 0, bytes = 0;
    assert_true(H5Dflush(dataset) >= 0 && H5Dget_chunk_storage_size(dataset, &corner, &bytes) >= 0);
    g_autofree char *chunk = g_malloc(bytes);
    assert_true(H5Dread_chunk(dataset, H5P_DEFAULT, &corner, &(uint32_t){0}, chunk) >= 0);

    const itr_chunk_format format = {count, sizeof *values, .shuffled = true, .checksummed = true};
    g_autofree char *spare = g_malloc_n(count, sizeof *values);
    g_autofree char *decoded = g_malloc_n(count, sizeof *values);
    struct libdeflate_decompressor *decoder = libdeflate_alloc_decompressor();
    assert_true(itr_chunk_decode(decoder, format, chunk, bytes, spare, decoded));
    assert_memory_equal(decoded, values, count * sizeof *values);
    chunk[bytes - 1] ^= 1;
    assert_false(itr_chunk_decode(decoder, format, chunk, bytes, spare, decoded));
    libdeflate_free_decompressor(decoder);
}

static void small_chunks_are_decoded(void **unused G_GNUC_UNUSED)
{
    for (hsize_t count = 1; count < 300; count += 7)
        check_decoding(count);
}

/* SWIFT writes such chunks. Their checksum's sums would not fit in 64 bits. */
static void a_chunk_of_many_megabytes_is_decoded(void **unused G_GNUC_UNUSED)
{
    check_decoding(3 << 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(small_chunks_are_decoded),
                                       cmocka_unit_test(a_chunk_of_many_megabytes_is_decoded)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
