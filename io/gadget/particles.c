#include "io/gadget/particles.h"

#include "core/text.h"
#include "core/threads.h"
#include "cpu.h"
#include "io/slab.h"

#include <inttypes.h>
#include <math.h>

/* A call of HDF5 costs as much as some thousand values, so a tile holds several blocks. */
enum { TILE_ROWS = 8 * ITR_FILTER_ROWS, CHUNK_CACHE_BYTES = 512 << 20, ID_BITS = 32 };

static const double HYDROGEN = 0.76; /* by mass, with the rest helium, as in the codes' cooling */

/* What the threads share of a file. Arrays are opened when they are first needed. */
typedef struct {
    itr_h5 gas;
    double unit[ITR_GADGET_ARRAYS]; /* a stored 1 in physical cgs; in K for the energy */
    itr_slab slab[ITR_GADGET_ARRAYS];
    itr_h5 type[ITR_GADGET_ARRAYS];    /* in memory, */
    bool is_narrow[ITR_GADGET_ARRAYS]; /* with 4 bytes a value, not 8 */
} source;

typedef struct {
    int64_t tag[ITR_FILTER_ROWS];
    double wide[ITR_FILTER_ROWS], other[ITR_FILTER_ROWS], mass[ITR_FILTER_ROWS];
    float single[ITR_MASS][ITR_FILTER_ROWS], kept[ITR_MAX_KEPT][ITR_FILTER_ROWS];
} block_room;

/* A thread's way through one tile. */
typedef struct {
    itr_gadget_part part;
    source *file;
    itr_patch tile;
    void *stored[ITR_GADGET_ARRAYS]; /* the tile, or NULL until it is needed */
    size_t first, count;             /* the block's rows in the tile */
    block_room *room;
    itr_species_room *species; /* or NULL until it is needed */
} reading;

/* In proton masses, for so many free electrons per hydrogen nucleus. */
static inline double weight(double electrons)
{
    return 4 / (1 + 3 * HYDROGEN + 4 * HYDROGEN * electrons);
}

static double ionized_weight(void)
{
    return weight(1 + (1 - HYDROGEN) / (2 * HYDROGEN));
}

double itr_gadget_molecular_weight(void)
{
    return ionized_weight() * ITR_PROTON_MASS_G / ITR_ATOMIC_MASS_UNIT_G;
}

/* SWIFT stores peculiar velocities and comoving energies. The others store peculiar velocities over
 * the root of the scale factor, and physical energies. */
static void set_units(const itr_gadget_part *part, double *unit)
{
    const itr_gadget_header *header = part->header;
    double a = part->model->is_comoving ? header->expansion : 1, gamma = part->model->gamma;
    double length = header->length * a;
    unit[ITR_TEMPERATURE] = unit[ITR_ELECTRON_TEMPERATURE] = header->temperature;
    unit[ITR_DENSITY] = header->mass / (length * length * length);
    unit[ITR_ELECTRON_DENSITY] = part->model->electron_unit != 0 ? part->model->electron_unit
                                 : header->is_swift              ? header->electron_density
                                                                 : 1;
    unit[ITR_GADGET_ENERGY] = (gamma - 1) * header->velocity * header->velocity *
                              ITR_PROTON_MASS_G / ITR_BOLTZMANN_ERG_K *
                              (header->is_swift ? pow(a, 3 - 3 * gamma) : 1);
    unit[ITR_GADGET_POSITION] = length;
    unit[ITR_GADGET_VELOCITY] = header->velocity * (header->is_swift ? 1 : sqrt(a));
    unit[ITR_GADGET_MASS] = header->mass;
}

static bool has(const reading *from, int array)
{
    return itr_gadget_array_name(from->part.input, from->part.header, array);
}

static bool is_id(int array)
{
    return array == ITR_GADGET_ID || array == ITR_GADGET_CHILD || array == ITR_GADGET_LINEAGE;
}

/* The usual types are read as they are, since HDF5 converts slowly. */
static itr_h5 type_in_memory(const itr_slab *slab, int array)
{
    if (!is_id(array))
        return slab->is_float && slab->value_bytes <= sizeof(float) ? H5T_NATIVE_FLOAT
                                                                    : H5T_NATIVE_DOUBLE;
    g_auto(itr_h5) type = H5Dget_type(slab->dataset);
    if (H5Tget_sign(type) != H5T_SGN_NONE)
        return H5T_NATIVE_INT64;
    return slab->value_bytes <= sizeof(uint32_t) ? H5T_NATIVE_UINT32 : H5T_NATIVE_UINT64;
}

static itr_status open_array(reading *from, int array, itr_error *err)
{
    itr_slab *slab = &from->file->slab[array];
    itr_slab_close(slab); /* another thread may have failed with it */
    const char *name = itr_gadget_array_name(from->part.input, from->part.header, array);
    ITR_TRY(itr_slab_open(from->file->gas, from->part.path, name, slab, err));
    bool is_vector = array == ITR_GADGET_POSITION || array == ITR_GADGET_VELOCITY;
    hsize_t columns = is_vector                      ? 3
                      : array == ITR_GADGET_ELEMENTS ? from->part.model->elements.columns
                                                     : 1;
    if (slab->shape.rank < 1 || slab->shape.rank > 2 ||
        slab->shape.size[0] != (hsize_t)from->part.header->rows || slab->shape.size[1] != columns)
        return itr_fail(
            err, "%s: \"%s\" must have %d value%s for each of the %" PRId64 " gas particles",
            slab->path, name, (int)columns, itr_plural((int64_t)columns), from->part.header->rows);
    if (is_id(array) && slab->is_float)
        return itr_fail(err, "%s: \"%s\" must hold integers", slab->path, name);
    itr_h5 type = type_in_memory(slab, array);
    itr_slab_cache_rows(slab, from->file->gas, TILE_ROWS, from->part.input->threads, type,
                        CHUNK_CACHE_BYTES);
    itr_slab_bypass(slab, type);
    from->file->is_narrow[array] = H5Tget_size(type) == sizeof(float);
    from->file->type[array] = type;
    return ITR_OK;
}

static itr_status read_tile(reading *from, int array, itr_error *err)
{
    const itr_slab *slab = &from->file->slab[array];
    itr_patch tile = from->tile;
    tile.columns = slab->shape.size[1];
    from->stored[array] = g_malloc_n(tile.rows * tile.columns,
                                     from->file->is_narrow[array] ? sizeof(float) : sizeof(double));
    return itr_slab_read(slab, tile, from->file->type[array], from->stored[array], err);
}

static itr_status load(reading *from, int array, itr_error *err)
{
    if (from->stored[array])
        return ITR_OK;
    itr_status status = ITR_OK;
#pragma omp critical(hdf5)
    {
        itr_h5_silence(); /* in some builds each thread must */
        if (!from->file->type[array])
            status = open_array(from, array, err);
        if (status == ITR_OK && !from->file->slab[array].address)
            status = read_tile(from, array, err);
    }
    return status != ITR_OK || from->stored[array] ? status : read_tile(from, array, err);
}

ITR_FOR_EACH_CPU static void widen(const float *stored, size_t count, double *values)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        values[i] = stored[i];
}

/* The block's values in one column of an array. */
static itr_status take(reading *from, int array, int column, double *values, itr_error *err)
{
    ITR_TRY(load(from, array, err));
    const size_t stride = from->file->slab[array].shape.size[1], count = from->count;
    const size_t first = from->first * stride + (size_t)column;
    const float *narrow = from->stored[array];
    const double *wide = from->stored[array];
    if (from->file->is_narrow[array] && stride == 1)
        widen(narrow + first, count, values);
    else if (from->file->is_narrow[array])
        for (size_t i = 0; i < count; i++)
            values[i] = narrow[first + i * stride];
    else
        for (size_t i = 0; i < count; i++)
            values[i] = wide[first + i * stride];
    return ITR_OK;
}

static itr_status take_ids(reading *from, int array, int64_t *ids, itr_error *err)
{
    ITR_TRY(load(from, array, err));
    const size_t count = from->count;
    if (from->file->is_narrow[array]) {
        const uint32_t *narrow = (const uint32_t *)from->stored[array] + from->first;
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            ids[i] = narrow[i];
        return ITR_OK;
    }
    const uint64_t *wide = (const uint64_t *)from->stored[array] + from->first;
    uint64_t bits = 0;
#pragma omp simd reduction(| : bits)
    for (size_t i = 0; i < count; i++) {
        ids[i] = (int64_t)wide[i];
        bits |= wide[i] | (wide[i] + 1);
    }
    return bits >> 63 ? itr_fail(err, "%s: \"%s\" has a value that is not from 0 to 2^63 - 2",
                                 from->part.path, from->file->slab[array].name)
                      : ITR_OK;
}

/* The halves of a particle that GIZMO splits share its ID, and one gets a new child number. */
static itr_status take_tags(reading *from, itr_error *err)
{
    int64_t *tag = from->room->tag, child[ITR_FILTER_ROWS];
    ITR_TRY(take_ids(from, ITR_GADGET_ID, tag, err));
    if (!has(from, ITR_GADGET_CHILD))
        return ITR_OK;
    ITR_TRY(take_ids(from, ITR_GADGET_CHILD, child, err));
    for (size_t i = 0; i < from->count; i++) {
        if (child[i] > 0 && (tag[i] >> ID_BITS || child[i] >= INT32_MAX))
            return itr_fail(err,
                            "%s: ID %" PRId64 " and child number %" PRId64 " do not fit one tag",
                            from->part.path, tag[i], child[i]);
        tag[i] += child[i] << ID_BITS;
    }
    return ITR_OK;
}

/* Make a field of the block from the room's wide values. */
static itr_status narrow(const reading *from, int quantity, double unit, const float **field,
                         itr_error *err)
{
    block_room *room = from->room;
    float *single = room->single[quantity];
    size_t bad = itr_filter_doubles(quantity, room->wide, from->count, unit, single);
    *field = single;
    return bad == from->count ? ITR_OK
                              : itr_filter_refuse(from->part.path, room->tag[bad], quantity,
                                                  room->wide[bad] * unit, err);
}

static itr_status derive_temperatures(reading *from, itr_block *block, itr_error *err)
{
    double *energy = from->room->wide, *electrons = from->room->other;
    double unit = from->file->unit[ITR_GADGET_ENERGY];
    ITR_TRY(take(from, ITR_GADGET_ENERGY, 0, energy, err));
    if (has(from, ITR_GADGET_ELECTRONS)) {
        ITR_TRY(take(from, ITR_GADGET_ELECTRONS, 0, electrons, err));
#pragma omp simd
        for (size_t i = 0; i < block->tracers; i++)
            energy[i] *= weight(electrons[i]);
    } else {
        unit *= ionized_weight();
    }
    return narrow(from, ITR_TEMPERATURE, unit, &block->history[ITR_TEMPERATURE], err);
}

static itr_status take_vectors(reading *from, int array, int quantity, const float **axes,
                               itr_error *err)
{
    for (int axis = 0; has(from, array) && axis < from->part.header->dimensions; axis++) {
        ITR_TRY(take(from, array, axis, from->room->wide, err));
        ITR_TRY(narrow(from, quantity + axis, from->file->unit[array], &axes[axis], err));
    }
    return ITR_OK;
}

/* A parent keeps its first mass, and so stands for what is split off later. GIZMO gives a split-off
 * particle a child number below 2^generation (merge_split.c). A cell that a sink spawns is new gas,
 * and has the sink's ID for its generation. Without a lineage, the code tells what is likely. */
static itr_status unweigh_split_off(reading *from, itr_error *err)
{
    enum { LAST_GENERATION = 30 };
    int64_t lineage[ITR_FILTER_ROWS];
    const bool has_lineage = has(from, ITR_GADGET_LINEAGE),
               has_children = has(from, ITR_GADGET_CHILD);
    if (has_lineage)
        ITR_TRY(take_ids(from, ITR_GADGET_LINEAGE, lineage, err));
    for (size_t i = 0; i < from->count; i++) {
        const int64_t tag = from->room->tag[i], child = has_children ? tag >> ID_BITS : 0;
        if (!has_lineage ? itr_gadget_only_splits(from->part.header) || child > 0
            : from->part.header->is_swift
                ? lineage[i] != tag
                : child > 0 && lineage[i] <= LAST_GENERATION && child >> lineage[i] == 0)
            from->room->mass[i] = 0;
    }
    return ITR_OK;
}

static itr_status take_masses(reading *from, itr_block *block, itr_error *err)
{
    double *mass = from->room->mass;
    bool are_own = has(from, ITR_GADGET_MASS);
    if (are_own)
        ITR_TRY(take(from, ITR_GADGET_MASS, 0, mass, err));
    for (size_t i = 0; i < block->tracers; i++) {
        mass[i] = (are_own ? mass[i] : from->part.header->common_mass) *
                  from->file->unit[ITR_GADGET_MASS];
        if (!(isfinite(mass[i]) && mass[i] >= 0))
            return itr_filter_mass(from->part.path, block->tag[i], mass[i], err);
    }
    block->mass = mass;
    bool is_later = from->part.snapshot > from->part.model->first_with_gas;
    return is_later ? unweigh_split_off(from, err) : ITR_OK;
}

static itr_status take_fractions(reading *from, itr_block *block, itr_error *err)
{
    const itr_gadget_elements *elements = &from->part.model->elements;
    if (!from->species)
        from->species = g_new(itr_species_room, 1);
    double *fraction = from->room->wide;
    for (const itr_species_column *each = elements->species;
         each < elements->species + elements->count; each++) {
        ITR_TRY(elements->columns > 0 ? take(from, ITR_GADGET_ELEMENTS, each->column, fraction, err)
                                      : take(from, each->column, 0, fraction, err));
        const int z = MIN(each->species.z, ITR_MAX_Z);
        const double *solar = elements->solar, light = solar[1] + solar[2];
        for (size_t i = 0; light > 0 && i < block->tracers; i++)
            fraction[i] =
                solar[z] * (z > 2 ? fraction[i] / (1 - light) : (1 - fraction[i]) / light);
        itr_filter_add_species(from->species, each->species, fraction, block);
    }
    if (elements->metals != ITR_NO_COLUMN) {
        ITR_TRY(take(from, ITR_GADGET_ELEMENTS, elements->metals, fraction, err));
        for (size_t i = 0; i < block->tracers; i++)
            fraction[i] = 1 - fraction[i] - block->mass_fraction[2][i];
        itr_filter_add_species(from->species, (itr_species){.z = 1}, fraction, block);
    }
    return itr_filter_fractions(from->part.path, block, err);
}

static itr_status take_block(reading *from, itr_block *block, itr_error *err)
{
    *block = (itr_block){.tracers = from->count,
                         .snapshots = 1,
                         .first_snapshot = from->part.snapshot,
                         .stride = from->count,
                         .time = from->part.input->time + from->part.snapshot,
                         .tag = from->room->tag};
    ITR_TRY(take_tags(from, err));
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++) {
        if (has(from, field)) {
            ITR_TRY(take(from, field, 0, from->room->wide, err));
            ITR_TRY(narrow(from, field, from->file->unit[field], &block->history[field], err));
        }
    }
    if (has(from, ITR_GADGET_ENERGY))
        ITR_TRY(derive_temperatures(from, block, err));
    for (int k = 0; k < from->part.input->keep.kept; k++) {
        ITR_TRY(take(from, ITR_GADGET_KEPT + k, 0, from->room->wide, err));
        ITR_TRY(itr_filter_kept(from->part.path, from->part.header->kept_name[k], block->tag,
                                from->room->wide, from->count, from->room->kept[k], err));
        block->kept[k] = from->room->kept[k];
    }
    if (from->part.frame) {
        ITR_TRY(take_vectors(from, ITR_GADGET_POSITION, ITR_POSITION, block->position, err));
        ITR_TRY(take_vectors(from, ITR_GADGET_VELOCITY, ITR_VELOCITY, block->velocity, err));
    }
    bool fresh;
#pragma omp critical(walk)
    fresh = itr_dump_walk_meets(from->part.walk, block);
    if (!fresh)
        return ITR_OK;
    ITR_TRY(take_vectors(from, ITR_GADGET_POSITION, ITR_POSITION, block->origin, err));
    if (from->part.input->info.fields.mass)
        ITR_TRY(take_masses(from, block, err));
    return from->part.model->elements.count > 0 ? take_fractions(from, block, err) : ITR_OK;
}

static void clear_reading(reading *from)
{
    for (int array = 0; array < ITR_GADGET_ARRAYS; array++)
        g_free(from->stored[array]);
    g_free(from->species);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reading, clear_reading)

static itr_status deliver_tile(const void *job, int thread G_GNUC_UNUSED, size_t first,
                               size_t count, itr_error *err)
{
    g_auto(reading) from = *(const reading *)job;
    from.tile = (itr_patch){.row = (hsize_t)from.part.rows.begin + first, .rows = count};
    block_room room;
    from.room = &room;
    itr_status status = ITR_OK;
    for (; from.first < count && status == ITR_OK; from.first += from.count) {
        from.count = MIN(ITR_FILTER_ROWS, count - from.first);
        itr_block block;
        ITR_TRY(take_block(&from, &block, err));
#pragma omp critical(sink)
        status = from.part.sink(from.part.context, &block, err);
    }
    return status;
}

itr_status itr_gadget_particles_read(itr_gadget_part part, itr_error *err)
{
    g_auto(itr_h5) file = H5I_INVALID_HID;
    ITR_TRY(itr_h5_open(part.path, &file, err));
    g_auto(itr_h5) gas = H5Gopen2(file, "PartType0", H5P_DEFAULT);
    source shared = {.gas = gas};
    set_units(&part, shared.unit);
    const reading job = {.part = part, .file = &shared};
    itr_status status = itr_share_out(part.input->threads, deliver_tile, &job,
                                      (size_t)(part.rows.end - part.rows.begin), TILE_ROWS, err);
    for (int array = 0; array < ITR_GADGET_ARRAYS; array++)
        itr_slab_close(&shared.slab[array]);
    return status;
}
