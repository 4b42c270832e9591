#include "io/arrays.h"

#include <string.h>

#define ADDRESS "array"

static itr_status add_dataset(itr_h5 file, const itr_array *array, itr_error *err)
{
    if (array->dimensions < 0 || array->dimensions > ITR_MAX_DIMENSIONS)
        return itr_fail(err, ITR_ARRAYS_PATH ": \"%s\" has %d dimensions, and the most is %d",
                        array->name, array->dimensions, ITR_MAX_DIMENSIONS);
    if (!array->values)
        return itr_misuse(err, ITR_ARRAYS_PATH ": \"%s\" has no values", array->name);
    hsize_t shape[ITR_MAX_DIMENSIONS];
    for (int d = 0; d < array->dimensions; d++)
        shape[d] = array->shape[d];
    g_auto(itr_h5) space = H5Screate_simple(array->dimensions, shape, NULL);
    g_auto(itr_h5) linking = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(linking, 1);
    g_auto(itr_h5) made = H5Dcreate2(file, array->name, itr_h5_value_type(array->type), space,
                                     linking, H5P_DEFAULT, H5P_DEFAULT);
    if (made >= 0 && itr_h5_put_text(made, "units", array->units ? array->units : "cgs") &&
        itr_h5_put_numbers(made, ADDRESS, H5T_NATIVE_UCHAR, sizeof(void *), (const void *)&array))
        return ITR_OK;
    g_autofree char *doing = g_strdup_printf("cannot take \"%s\"", array->name);
    return itr_h5_fail(err, ITR_ARRAYS_PATH, doing);
}

itr_status itr_arrays_open(const itr_array *arrays, itr_h5 *file, itr_error *err)
{
    *file = itr_h5_create_in_memory(file);
    for (; arrays->name; arrays++)
        ITR_TRY(add_dataset(*file, arrays, err));
    return ITR_OK;
}

/* An address is believed only in a file that this process has made in memory. */
const itr_array *itr_array_behind(itr_h5 dataset)
{
    g_auto(itr_h5) file = H5Iget_file_id(dataset);
    if (!itr_h5_is_in_memory(file))
        return NULL;
    const itr_array *array = NULL;
    g_auto(itr_h5) address = H5Aopen(dataset, ADDRESS, H5P_DEFAULT);
    H5Aread(address, H5T_NATIVE_UCHAR, (void *)&array);
    return array;
}

static void copy_line(const char *from, ptrdiff_t stride, itr_value_type from_type, size_t count,
                      itr_value_type type, char *to)
{
    if (from_type == type && stride == (ptrdiff_t)itr_value_bytes(type)) {
        memcpy(to, from, count * itr_value_bytes(type));
        return;
    }
    for (size_t i = 0; i < count; i++, from += stride) {
        if (type == ITR_FLOAT32)
            ((float *)to)[i] = (float)itr_value_at(from, from_type, 0);
        else if (type == ITR_FLOAT64)
            ((double *)to)[i] = itr_value_at(from, from_type, 0);
        else
            ((int64_t *)to)[i] = *(const int64_t *)from;
    }
}

void itr_array_copy(const itr_array *array, const hsize_t start[ITR_MAX_DIMENSIONS],
                    const hsize_t count[ITR_MAX_DIMENSIONS], itr_value_type type, void *values)
{
    g_assert(type != ITR_INT64 || array->type == ITR_INT64);
    /* The array's last dimension is made the last of three, so that lines are long. */
    ptrdiff_t stride[] = {0, 0, 0}, dense = (ptrdiff_t)itr_value_bytes(array->type);
    size_t length[] = {1, 1, 1};
    const char *corner = array->values;
    for (int d = array->dimensions - 1, place = 2; d >= 0; d--, place--) {
        stride[place] = array->strides ? array->strides[d] : dense;
        length[place] = count[d];
        corner += (ptrdiff_t)start[d] * stride[place];
        dense *= (ptrdiff_t)array->shape[d];
    }
    char *next = values;
    for (size_t i = 0; i < length[0]; i++)
        for (size_t j = 0; j < length[1]; j++, next += length[2] * itr_value_bytes(type))
            copy_line(corner + (ptrdiff_t)i * stride[0] + (ptrdiff_t)j * stride[1], stride[2],
                      array->type, length[2], type, next);
}
