/* Tables that are read again from their places, without HDF5. */
#include "core/files.h"
#include "io/slab.h"

#include <fcntl.h>
#include <setjmp.h>
#include <sys/file.h>
#include <unistd.h>

#include <cmocka.h>

enum { ROWS = 50, COLUMNS = 3 };

typedef struct {
    hsize_t chunk[2], user_block;
    bool single, may_widen;
} storage;

static char *write_table(storage how)
{
    char *path = NULL;
    close(g_file_open_tmp("slab-XXXXXX", &path, NULL));
    double values[ROWS * COLUMNS];
    for (int i = 0; i < ROWS * COLUMNS; i++)
        values[i] = i;
    g_auto(itr_h5) header = H5Pcreate(H5P_FILE_CREATE), creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_userblock(header, how.user_block);
    if (how.chunk[0]) {
        H5Pset_chunk(creation, 2, how.chunk);
        H5Pset_deflate(creation, 1);
    }
    g_auto(itr_h5) access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_libver_bounds(access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST);
    g_auto(itr_h5) file = H5Fcreate(path, H5F_ACC_TRUNC, header, access);
    g_auto(itr_h5) space = H5Screate_simple(
        2, (hsize_t[]){ROWS, COLUMNS}, (hsize_t[]){ROWS, how.may_widen ? H5S_UNLIMITED : COLUMNS});
    g_auto(itr_h5) table =
        H5Dcreate2(file, "table", how.single ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE, space,
                   H5P_DEFAULT, creation, H5P_DEFAULT);
    assert_true(H5Dwrite(table, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    return path;
}

static itr_slab_place place_in(const char *path)
{
    itr_error err;
    g_auto(itr_h5) file = H5I_INVALID_HID;
    g_auto(itr_slab) slab = {0};
    assert_int_equal(itr_h5_open(path, &file, &err), ITR_OK);
    assert_int_equal(itr_slab_open(file, path, "table", &slab, &err), ITR_OK);
    return itr_slab_locate(&slab, file, itr_file_stamp(path));
}

/* False if the table cannot be opened at that place. */
static bool reads_right(const char *path, const itr_slab_place *place)
{
    enum { SKIPPED = 7 };
    g_auto(itr_slab) slab = {0};
    if (!itr_slab_reopen(path, "table", place, ROWS, COLUMNS, &slab))
        return false;
    double values[(ROWS - SKIPPED) * COLUMNS];
    const itr_patch tile = {SKIPPED, ROWS - SKIPPED, 0, COLUMNS};
    assert_int_equal(itr_slab_read(&slab, tile, H5T_NATIVE_DOUBLE, values, &(itr_error){0}),
                     ITR_OK);
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        assert_true(values[i] == (double)(i + (size_t)SKIPPED * COLUMNS));
    return true;
}

static void only_simple_tables_have_places(void **state G_GNUC_UNUSED)
{
    const struct {
        storage how;
        bool has_place;
    } cases[] = {{{.single = false}, true},
                 {{.user_block = 512}, true},
                 {{.chunk = {20, 2}}, true},
                 {{.chunk = {ROWS, 1}, .single = true}, true},
                 {{.single = true}, false},
                 {{.chunk = {2, 2}}, false},
                 {{.chunk = {20, 2}, .may_widen = true}, false},
                 {{.chunk = {20, 2}, .user_block = 512}, false}};
    for (size_t c = 0; c < G_N_ELEMENTS(cases); c++) {
        g_autofree char *path = write_table(cases[c].how);
        const itr_slab_place place = place_in(path);
        assert_int_equal(reads_right(path, &place), cases[c].has_place);
        unlink(path);
    }
}

static void a_locked_or_changed_file_is_left_to_hdf5(void **state G_GNUC_UNUSED)
{
    g_autofree char *path = write_table((storage){0});
    const itr_slab_place place = place_in(path);
    const int writer = open(path, O_WRONLY | O_APPEND);
    assert_int_equal(flock(writer, LOCK_EX), 0);
    assert_false(reads_right(path, &place));
    assert_int_equal(flock(writer, LOCK_UN), 0);
    assert_true(reads_right(path, &place));
    assert_int_equal(write(writer, "", 1), 1);
    assert_false(reads_right(path, &place));
    close(writer);
    unlink(path);
}

static void hdf5_judges_a_chunk_that_does_not_decode(void **state G_GNUC_UNUSED)
{
    g_autofree char *path = write_table((storage){.chunk = {20, 2}});
    itr_slab_place place = place_in(path);
    place.stored[3].address++;
    assert_true(reads_right(path, &place));
    unlink(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_simple_tables_have_places),
                                       cmocka_unit_test(a_locked_or_changed_file_is_left_to_hdf5),
                                       cmocka_unit_test(hdf5_judges_a_chunk_that_does_not_decode)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
