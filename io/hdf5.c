#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for fallocate and memfd_create */
#include "io/hdf5.h"

#include "core/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

void itr_h5_close(itr_h5 id)
{
    if (id >= 0)
        H5Idec_ref(id);
}

void itr_h5_silence(void)
{
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *entry, void *cause)
{
    if (depth > 0)
        return 0;
    /* The system's own words come amid a dozen details. */
    g_auto(GStrv) parts =
        g_regex_split_simple("error message = '(.+?)'", entry->desc, G_REGEX_RAW, 0);
    *(char **)cause =
        g_strdelimit(g_strdup(g_strv_length(parts) > 1 ? parts[1] : entry->desc), "\n", ' ');
    return 0;
}

itr_status itr_h5_fail(itr_error *err, const char *path, const char *doing)
{
    /* Closing any object clears HDF5's own record. */
    const char *guess =
        errno == ENOSPC || errno == EDQUOT ? g_strerror(errno) : "HDF5 gives no cause";
    g_autofree char *cause = NULL;
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, (void *)&cause);
    return itr_fail(err, "%s: %s: %s", path, doing, cause ? cause : guess);
}

/* A soft link stays in the file, and what it names has a link of its own. */
static herr_t find_elsewhere(hid_t file, const char *name, const H5L_info_t *link, void *found)
{
    bool hard = link->type == H5L_TYPE_HARD;
    g_auto(itr_h5) dataset = hard ? H5Dopen2(file, name, H5P_DEFAULT) : H5I_INVALID_HID;
    g_auto(itr_h5) creation = dataset < 0 ? H5I_INVALID_HID : H5Dget_create_plist(dataset);
    bool elsewhere = dataset < 0 ? !hard && link->type != H5L_TYPE_SOFT
                                 : H5Pget_layout(creation) == H5D_VIRTUAL ||
                                       H5Pget_external_count(creation) != 0;
    if (elsewhere)
        *(char **)found = g_strdup(name);
    return elsewhere;
}

/* HDF5 itself opens the files behind external links, external storage and virtual datasets. */
static itr_status check_self_contained(const char *path, itr_h5 file, itr_error *err)
{
    g_autofree char *name = NULL;
    if (H5Lvisit(file, H5_INDEX_NAME, H5_ITER_NATIVE, find_elsewhere, (void *)&name) == 0)
        return ITR_OK;
    return name ? itr_fail(err, "%s: keeps \"%s\" in another file, which is not served", path, name)
                : itr_h5_fail(err, path, "cannot list its datasets");
}

itr_h5 itr_h5_access(void)
{
    itr_h5 access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true);
    return access;
}

/* Of a file that is known to have the plain driver. */
static int plain_descriptor(itr_h5 file)
{
    int *descriptor = NULL;
    return H5Fget_vfd_handle(file, H5P_DEFAULT, (void **)&descriptor) >= 0 ? *descriptor : -1;
}

/* A program that writes with HDF5 holds the file's lock, where the file system has any. */
static bool is_unlocked(int descriptor)
{
    return flock(descriptor, LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

static itr_status check_unlocked(const char *path, itr_h5 file, itr_error *err)
{
    if (is_unlocked(plain_descriptor(file)))
        return ITR_OK;
    return itr_fail(err, "%s: is open for writing in another program; close it there", path);
}

itr_status itr_h5_open(const char *path, itr_h5 *file, itr_error *err)
{
    ITR_TRY(itr_file_admit(path, -1, err));
    itr_h5_silence();
    if (access(path, R_OK) != 0)
        return itr_fail(err, "%s: %s", path, g_strerror(errno));
    /* By default HDF5 reads 64 KiB for each shorter piece, such as a row of a tile. */
    enum { SIEVE_BYTES = 4096 };
    g_auto(itr_h5) reading = itr_h5_access();
    H5Pset_fapl_sec2(reading);
    H5Pset_sieve_buf_size(reading, SIEVE_BYTES);
    *file = H5Fopen(path, H5F_ACC_RDONLY, reading);
    if (*file < 0)
        return itr_h5_fail(err, path, "cannot be opened as HDF5");
    if (check_unlocked(path, *file, err) == ITR_OK &&
        (!itr_files_are_confined() ||
         (itr_file_admit(path, plain_descriptor(*file), err) == ITR_OK &&
          check_self_contained(path, *file, err) == ITR_OK)))
        return ITR_OK;
    itr_h5_close(*file);
    *file = H5I_INVALID_HID;
    return ITR_FAILED;
}

int itr_h5_open_unchanged(const char *path, uint64_t stamp)
{
    const int descriptor = itr_files_are_confined() ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 || (is_unlocked(descriptor) && itr_file_stamp(path) == stamp))
        return descriptor;
    close(descriptor);
    return -1;
}

/* Without buffers, a full disk fails a write. HDF5 1.10 does not survive its failing a close. */
itr_h5 itr_h5_create(const char *path, itr_h5 access)
{
    itr_h5_silence();
    g_auto(itr_h5) direct = access == H5P_DEFAULT ? itr_h5_access() : H5Pcopy(access);
    H5Pset_sieve_buf_size(direct, 0);
    H5Pset_cache(direct, 0, 0, 0, 0);
    return H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, direct);
}

/* HDF5 tells such files apart by name, and would read one of that name if the disk had it. */
itr_h5 itr_h5_create_in_memory(const void *owner)
{
    enum { GROWTH_BYTES = 1 << 14 };
    itr_h5_silence();
    g_auto(itr_h5) access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(access, GROWTH_BYTES, false);
    g_autofree char *name = g_strdup_printf("/dev/null/%p", owner);
    return H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, access);
}

bool itr_h5_is_in_memory(itr_h5 file)
{
    unsigned intent = 0;
    if (H5Fget_intent(file, &intent) < 0 || !(intent & H5F_ACC_RDWR))
        return false;
    g_auto(itr_h5) access = H5Fget_access_plist(file);
    return H5Pget_driver(access) == H5FD_CORE;
}

int itr_h5_descriptor(itr_h5 file)
{
    g_auto(itr_h5) access = H5Fget_access_plist(file);
    return H5Pget_driver(access) == H5FD_SEC2 ? plain_descriptor(file) : -1;
}

/* Some file systems cannot set room aside, and some metadata get their places only at the end. */
static bool reserve(itr_h5 file, int descriptor)
{
    enum { LATE_BYTES = 1 << 16 };
    hsize_t bytes = 0;
    H5Fget_filesize(file, &bytes);
    return fallocate(descriptor, FALLOC_FL_KEEP_SIZE, 0, (off_t)bytes + LATE_BYTES) == 0 ||
           (errno != ENOSPC && errno != EDQUOT);
}

/* HDF5 1.10 crashes at exit if it has failed to flush a file. So it gets the room first, and a
 * file that is lost anyway is flushed to memory. */
itr_status itr_h5_finish(itr_h5 file, const char *path, itr_status status, itr_error *err)
{
    if (file <= 0)
        return status;
    const int descriptor = itr_h5_descriptor(file);
    if (status == ITR_OK && descriptor >= 0 && !reserve(file, descriptor))
        status = itr_fail_to_write(path, err);
    const int spare = status == ITR_OK ? dup(descriptor) : memfd_create("lost", MFD_CLOEXEC);
    if (status != ITR_OK && descriptor >= 0)
        dup2(spare, descriptor);
    if (H5Fclose(file) < 0 && status == ITR_OK)
        status = itr_h5_fail(err, path, "cannot be written");
    /* This gives back the room that is left. */
    if (spare >= 0 && (ftruncate(spare, lseek(spare, 0, SEEK_END)) | close(spare)) != 0 &&
        status == ITR_OK)
        status = itr_fail_to_write(path, err);
    return status;
}

bool itr_h5_has(itr_h5 parent, const char *name)
{
    return H5Lexists(parent, name, H5P_DEFAULT) > 0;
}

static herr_t add_name(hid_t group G_GNUC_UNUSED, const char *name,
                       const H5L_info_t *link G_GNUC_UNUSED, void *names)
{
    g_strv_builder_add(names, name);
    return 0;
}

/* Not sorted, since HDF5 1.10 crashes when it sorts the names of a damaged group. */
itr_status itr_h5_list(itr_h5 file, const char *path, const char *group, char ***names,
                       itr_error *err)
{
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    herr_t listed = H5Literate_by_name(file, group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, add_name,
                                       found, H5P_DEFAULT);
    *names = g_strv_builder_end(found);
    g_autofree char *doing = g_strdup_printf("cannot list the group \"%s\"", group);
    return listed < 0 ? itr_h5_fail(err, path, doing) : ITR_OK;
}

static itr_status refuse_dataset(itr_h5 file, const char *path, const char *name, itr_error *err)
{
    g_autofree char *doing = g_strdup_printf("cannot open \"%s\"", name);
    itr_h5_fail(err, path, doing);
    if (!itr_h5_has(file, name))
        return itr_fail(err, "%s: has no dataset \"%s\"", path, name);
    if (!strstr(err->message + strlen(path), "version"))
        return ITR_FAILED;
    return itr_fail(err,
                    "%s: \"%s\" is in a newer format than HDF5 %d.%d can read, with which iontrace "
                    "was built; write it without libver=\"latest\"",
                    path, name, H5_VERS_MAJOR, H5_VERS_MINOR);
}

itr_h5 itr_h5_unusual_layout(itr_h5 dataset)
{
    const haddr_t address = H5Dget_offset(dataset);
    return address == HADDR_UNDEF || address == 0 ? H5Dget_create_plist(dataset) : H5I_INVALID_HID;
}

/* HDF5 itself would say only that it cannot open a folder of plug-ins. */
static itr_status check_filters(itr_h5 dataset, const char *path, const char *name, itr_error *err)
{
    g_auto(itr_h5) creation = itr_h5_unusual_layout(dataset);
    for (int i = 0, count = creation < 0 ? 0 : H5Pget_nfilters(creation); i < count; i++) {
        char label[32] = "";
        H5Z_filter_t filter =
            H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, sizeof label, label, NULL);
        if (H5Zfilter_avail(filter) <= 0)
            return itr_fail(err,
                            "%s: \"%s\" is compressed with the filter %d (%s), which this HDF5 "
                            "lacks; write it with gzip or no compression, or set HDF5_PLUGIN_PATH "
                            "to a folder that has the filter",
                            path, name, filter, label);
    }
    return ITR_OK;
}

itr_status itr_h5_open_dataset(itr_h5 file, const char *path, const char *name, itr_h5 *dataset,
                               itr_h5_shape *shape, itr_error *err)
{
    *dataset = H5Dopen2(file, name, H5P_DEFAULT);
    if (*dataset < 0)
        return refuse_dataset(file, path, name, err);
    ITR_TRY(check_filters(*dataset, path, name, err));
    g_auto(itr_h5) space = H5Dget_space(*dataset);
    *shape = (itr_h5_shape){.rank = H5Sget_simple_extent_ndims(space)};
    if (shape->rank < 0 || shape->rank > ITR_H5_MAX_RANK)
        return itr_fail(err, "%s: \"%s\" has %d dimensions", path, name, shape->rank);
    H5Sget_simple_extent_dims(space, shape->size, NULL);
    return ITR_OK;
}

itr_h5 itr_h5_value_type(itr_value_type type)
{
    return type == ITR_INT64     ? H5T_NATIVE_INT64
           : type == ITR_FLOAT32 ? H5T_NATIVE_FLOAT
                                 : H5T_NATIVE_DOUBLE;
}

bool itr_h5_put_numbers(itr_h5 object, const char *name, itr_h5 type, int count, const void *values)
{
    hsize_t size = (hsize_t)count;
    g_auto(itr_h5) space = count ? H5Screate_simple(1, &size, NULL) : H5Screate(H5S_SCALAR);
    g_auto(itr_h5) attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    return attribute >= 0 && H5Awrite(attribute, type, values) >= 0;
}

/* Variable-length UTF-8, which h5py reads as str. */
static itr_h5 text_type(void)
{
    itr_h5 type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return type;
}

bool itr_h5_put_text(itr_h5 object, const char *name, const char *text)
{
    g_auto(itr_h5) type = text_type();
    return itr_h5_put_numbers(object, name, type, 0, (const void *)&text);
}

static itr_h5 open_attribute(itr_h5 object, const char *name, int count)
{
    if (H5Aexists(object, name) <= 0)
        return H5I_INVALID_HID;
    itr_h5 attribute = H5Aopen(object, name, H5P_DEFAULT);
    g_auto(itr_h5) space = H5Aget_space(attribute);
    if (H5Sget_simple_extent_npoints(space) == count)
        return attribute;
    itr_h5_close(attribute);
    return H5I_INVALID_HID;
}

char *itr_h5_get_text(itr_h5 object, const char *name)
{
    g_auto(itr_h5) attribute = open_attribute(object, name, 1);
    g_auto(itr_h5) type = attribute < 0 ? H5I_INVALID_HID : H5Aget_type(attribute);
    if (type < 0 || H5Tget_class(type) != H5T_STRING)
        return NULL;
    if (H5Tis_variable_str(type) <= 0) {
        g_autofree char *fixed = g_malloc0(H5Tget_size(type) + 1);
        return H5Aread(attribute, type, fixed) < 0 ? NULL : g_steal_pointer(&fixed);
    }
    char *stored = NULL;
    H5Aread(attribute, type, (void *)&stored);
    char *text = g_strdup(stored);
    H5free_memory(stored);
    return text;
}

bool itr_h5_get_numbers(itr_h5 object, const char *name, int count, double *values)
{
    g_auto(itr_h5) attribute = open_attribute(object, name, count);
    return attribute >= 0 && H5Aread(attribute, H5T_NATIVE_DOUBLE, values) >= 0;
}

bool itr_h5_put_domain(itr_h5 object, const itr_geometry *geometry)
{
    return !geometry->has_domain ||
           (itr_h5_put_numbers(object, "domain_lower", H5T_NATIVE_DOUBLE, 3, geometry->lower) &&
            itr_h5_put_numbers(object, "domain_upper", H5T_NATIVE_DOUBLE, 3, geometry->upper));
}

void itr_h5_get_geometry(itr_h5 object, itr_geometry *geometry)
{
    g_autofree char *name = itr_h5_get_text(object, "geometry");
    g_strlcpy(geometry->name, name ? name : "cartesian", sizeof geometry->name);
    geometry->has_domain = itr_h5_get_numbers(object, "domain_lower", 3, geometry->lower) &&
                           itr_h5_get_numbers(object, "domain_upper", 3, geometry->upper);
}
