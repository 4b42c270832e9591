/* A snapshot of gas particles in GADGET's HDF5 format. yt smooths such particles and gives them
 * velocities along a line of sight, which its projections and pyXSIM's photons need. */
#include "analysis/export/yt_fields.h"
#include "analysis/quantity/quantity.h"

#include <iontrace/constants.h>
#include <iontrace/version.h>
#include <math.h>

/* GADGET's usual units, which yt assumes. */
#define LENGTH_CM (1e3 * ITR_PARSEC_CM)
#define SPEED_CM_S 1e5
#define MASS_G (1e10 * ITR_SOLAR_MASS_G)

/* A kernel of this radius holds the volumes of 48 particles. */
#define KERNEL_PER_SIZE 2.25

enum { PARTICLE_TYPES = 6 };

static const itr_particles_layout layout = {
    .wanted = 200000, .per_group = SIZE_MAX, .group = "PartType0"};

static bool put_header(const itr_particles_file *out, double side, const double lower[3])
{
    g_auto(itr_h5) header = H5Gcreate2(out->file, "Header", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    const struct {
        const char *name;
        double value;
    } numbers[] = {{"BoxSize", side / LENGTH_CM},
                   {"Time", out->what->result->time * SPEED_CM_S / LENGTH_CM},
                   {"Redshift", 0},
                   {"Omega0", 0},
                   {"OmegaLambda", 0},
                   {"HubbleParam", 1}};
    bool written = header >= 0;
    for (size_t n = 0; written && n < G_N_ELEMENTS(numbers); n++)
        written =
            itr_h5_put_numbers(header, numbers[n].name, H5T_NATIVE_DOUBLE, 0, &numbers[n].value);
    const uint32_t counts[PARTICLE_TYPES] = {(uint32_t)out->count};
    return written &&
           itr_h5_put_numbers(header, "NumPart_ThisFile", H5T_NATIVE_UINT32, PARTICLE_TYPES,
                              counts) &&
           itr_h5_put_numbers(header, "NumPart_Total", H5T_NATIVE_UINT32, PARTICLE_TYPES, counts) &&
           itr_h5_put_numbers(header, "MassTable", H5T_NATIVE_DOUBLE, PARTICLE_TYPES,
                              (double[PARTICLE_TYPES]){0}) &&
           itr_h5_put_numbers(header, "NumFilesPerSnapshot", H5T_NATIVE_INT, 0, &(int){1}) &&
           itr_h5_put_numbers(header, "corner_cm", H5T_NATIVE_DOUBLE, 3, lower) &&
           itr_h5_put_text(header, "program_version", ITR_VERSION);
}

/* The box is periodic and starts at zero, so the particles are moved into it, with room for their
 * kernels. */
static itr_status put_places(itr_particles_file *out, itr_error *err)
{
    g_autofree double *radius = NULL;
    ITR_TRY(itr_yt_read_sizes(out, &radius, err));
    double widest = 0, lower[3], extent = itr_yt_domain(out, 0, lower);
    for (size_t t = 0; t < out->tracers; t++) {
        double *own = &radius[out->row[t]];
        *own = fmax(KERNEL_PER_SIZE * *own, 1e-6 * extent);
        widest = fmax(widest, *own);
        *own /= LENGTH_CM;
    }
    if (!put_header(out, itr_yt_domain(out, widest, lower), lower))
        return itr_h5_fail(err, out->path, "cannot be written");
    for (size_t i = 0; i < 3 * out->count; i++) {
        out->position[i] = (out->position[i] - lower[i % 3]) / LENGTH_CM;
        if (out->velocity)
            out->velocity[i] /= SPEED_CM_S;
    }
    ITR_TRY(
        itr_particles_put(out, itr_particles_vectors("Coordinates", "kpc", out->position), err));
    if (!out->velocity) /* pyXSIM needs them, even for gas at rest */
        out->velocity = g_new0(double, 3 * out->count);
    ITR_TRY(
        itr_particles_put(out, itr_particles_vectors("Velocities", "km/s", out->velocity), err));
    return itr_particles_put_doubles(out, "SmoothingLength", "kpc", radius, err);
}

static itr_status put_scaled(itr_particles_file *out, const char *stored, const char *name,
                             const char *units, double factor, itr_error *err)
{
    g_autofree double *values = NULL;
    ITR_TRY(itr_stored_read(out->what->result, stored, &values, err));
    for (size_t t = 0; t < out->what->result->tracers; t++)
        values[t] *= factor;
    return itr_particles_put_doubles(out, name, units, values, err);
}

/* yt makes its own mass, density and temperature, with units, from the capitalized fields. */
static itr_status put_column(itr_particles_file *out, const itr_result_dataset *dataset, int column,
                             itr_field field, void *share, itr_error *err)
{
    if (g_str_equal(field.name, "mass") || g_str_equal(field.name, "density"))
        return ITR_OK;
    if (g_str_equal(field.name, "temperature"))
        field.name = "gas_temperature";
    return itr_yt_put_column(out, dataset, column, field, share, err);
}

itr_status itr_export_gadget(const itr_export *what, const char *path, itr_error *err)
{
    const itr_result *result = what->result;
    if (!itr_result_find(result, "mass") || !itr_result_find(result, "density"))
        return itr_fail(err,
                        "%s: lacks the masses or densities that give particles their sizes; a .h5 "
                        "file of points needs neither",
                        result->path);
    g_auto(itr_particles_file) out = {0};
    g_autofree double *share = NULL;
    ITR_TRY(itr_particles_open(&out, what, layout, path, err));
    ITR_TRY(put_places(&out, err));
    ITR_TRY(put_scaled(&out, "mass", "Masses", "1e10*Msun", 1 / MASS_G / (double)out.copies, err));
    ITR_TRY(put_scaled(&out, "density", "Density", "1e10*Msun/kpc**3", pow(LENGTH_CM, 3) / MASS_G,
                       err));
    ITR_TRY(itr_particles_visit(&out, put_column, (void *)&share, err));
    ITR_TRY(itr_yt_put_emission_measures(&out, err));
    ITR_TRY(itr_yt_alias(&out, "tag", "ParticleIDs", err));
    if (itr_result_find(result, "electron_temperature"))
        ITR_TRY(itr_yt_alias(&out, "electron_temperature", "Temperature", err));
    else if (itr_result_find(result, "temperature"))
        ITR_TRY(itr_yt_alias(&out, "gas_temperature", "Temperature", err));
    return itr_particles_commit(&out, err);
}
