/* The names are those in the writers: io.c of Gadget-2, AREPO and GIZMO, snap_io.cc of Gadget-4,
 * and distributed_io.c and common_io.c of SWIFT. */
#include "io/gadget/header.h"

#include "core/units.h"
#include "io/columns.h"
#include "io/slab.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_NAMES = 6, MOST_TYPES = 64, LACKING = -1, CHOSEN = MOST_NAMES };

#define ELEMENT(word)                                                                              \
    {                                                                                              \
        "mass fractions", NULL,                                                                    \
        {                                                                                          \
            "ElementAbundance/" word                                                               \
        }                                                                                          \
    }

static const struct {
    const char *what, *setting, *usual[MOST_NAMES];
} arrays[ITR_GADGET_ARRAYS] = {
    [ITR_TEMPERATURE] = {"temperatures",
                         "input.temperature_column",
                         {"Temperature", "Temperatures"}},
    [ITR_DENSITY] = {"densities", "input.density_column", {"Density", "Densities"}},
    [ITR_ELECTRON_TEMPERATURE] = {"electron temperatures",
                                  "input.electron_temperature_column",
                                  {0}},
    [ITR_ELECTRON_DENSITY] = {"electron densities",
                              "input.electron_density_column",
                              {"ElectronNumberDensities"}},
    [ITR_GADGET_ENERGY] = {"internal energies", NULL, {"InternalEnergy", "InternalEnergies"}},
    [ITR_GADGET_ELECTRONS] = {"electron abundances", NULL, {"ElectronAbundance"}},
    [ITR_GADGET_POSITION] = {"coordinates", "input.position_columns", {"Coordinates"}},
    [ITR_GADGET_VELOCITY] = {"velocities", "input.velocity_columns", {"Velocities", "Velocity"}},
    [ITR_GADGET_MASS] = {"masses", "input.mass_column", {"Masses", "Mass"}},
    [ITR_GADGET_ID] = {"particle IDs", "input.tag_column", {"ParticleIDs"}},
    [ITR_GADGET_CHILD] = {"child IDs", NULL, {"ParticleChildIDsNumber"}},
    [ITR_GADGET_ELEMENTS] = {"mass fractions",
                             NULL,
                             {"ElementMassFractions", "GFM_Metals", "PassiveScalars", "Metallicity",
                              "GFM_Metallicity", "MetalMassFractions"}},
    [ITR_GADGET_ELEMENT] = ELEMENT("Hydrogen"),
    ELEMENT("Helium"),
    ELEMENT("Carbon"),
    ELEMENT("Nitrogen"),
    ELEMENT("Oxygen"),
    ELEMENT("Neon"),
    ELEMENT("Magnesium"),
    ELEMENT("Silicon"),
    ELEMENT("Iron"),
    [ITR_GADGET_LINEAGE] = {"lineage",
                            NULL,
                            {"ParticleIDGenerationNumber", "ProgenitorParticleIDs"}},
};

/* Those that the file lacks are invalid, and seem empty. */
typedef struct {
    itr_h5 header, parameters, config, units, cosmology, hydro, gas;
} groups;

static void close_groups(groups *in)
{
    const itr_h5 all[] = {in->header,    in->parameters, in->config, in->units,
                          in->cosmology, in->hydro,      in->gas};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        itr_h5_close(all[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(groups, close_groups)

static itr_h5 open_group(itr_h5 file, const char *name)
{
    return itr_h5_has(file, name) ? H5Gopen2(file, name, H5P_DEFAULT) : H5I_INVALID_HID;
}

static bool states(itr_h5 group, const char *name)
{
    return group >= 0 && H5Aexists(group, name) > 0;
}

/* The first number of an attribute. Those with one for each type of particle have gas first. */
static double number(itr_h5 group, const char *name, double otherwise)
{
    if (!states(group, name))
        return otherwise;
    g_auto(itr_h5) attribute = H5Aopen(group, name, H5P_DEFAULT);
    g_auto(itr_h5) space = H5Aget_space(attribute);
    hssize_t count = H5Sget_simple_extent_npoints(space);
    double values[MOST_TYPES];
    return count >= 1 && count <= MOST_TYPES && H5Aread(attribute, H5T_NATIVE_DOUBLE, values) >= 0
               ? values[0]
               : NAN;
}

/* Gadget-4 has among its parameters what the others have in the header. */
static double parameter(const groups *in, const char *name, double otherwise)
{
    return number(states(in->header, name) ? in->header : in->parameters, name, otherwise);
}

static itr_status parse_units(const char *text, itr_gadget_header *header, itr_error *err)
{
    g_auto(GStrv) parts = g_strsplit_set(text, ",;", -1);
    if (g_strv_length(parts) != 3)
        return itr_fail(err, "must be auto, or a length, a mass and a velocity, such as "
                             "\"1 kpc, 1e10 Msun, 1 km/s\"");
    ITR_TRY(itr_amount_parse(parts[0], "cm", &header->length, err));
    ITR_TRY(itr_amount_parse(parts[1], "g", &header->mass, err));
    return itr_amount_parse(parts[2], "cm/s", &header->velocity, err);
}

static bool is_positive(double value)
{
    return isnormal(value) && value > 0;
}

/* Gadget, AREPO and GIZMO count lengths and masses in units over h, even in a static run. */
static itr_status read_units(const itr_input *input, const char *path, const groups *in,
                             itr_gadget_header *header, itr_error *err)
{
    const char *given = itr_settings_text(input->settings, "input.code_units");
    double h = header->is_swift ? 1 : parameter(in, "HubbleParam", 1);
    header->h = h = h == 0 ? 1 : h;
    header->temperature = number(in->units, "Unit temperature in cgs (U_T)", 1);
    if (g_ascii_strcasecmp(given, "auto") != 0) {
        ITR_TRY(itr_error_in("input.code_units", parse_units(given, header, err), err));
    } else if (header->is_swift) {
        header->length = number(in->units, "Unit length in cgs (U_L)", 0);
        header->mass = number(in->units, "Unit mass in cgs (U_M)", 0);
        header->velocity = header->length / number(in->units, "Unit time in cgs (U_t)", 0);
    } else if (states(in->header, "UnitLength_In_CGS")) { /* GIZMO has divided by h already */
        header->length = h * number(in->header, "UnitLength_In_CGS", 0);
        header->mass = h * number(in->header, "UnitMass_In_CGS", 0);
        header->velocity = number(in->header, "UnitVelocity_In_CGS", 0);
    } else {
        itr_h5 group = states(in->header, "UnitLength_in_cm")       ? in->header
                       : states(in->parameters, "UnitLength_in_cm") ? in->parameters
                                                                    : in->units;
        header->length = number(group, "UnitLength_in_cm", 0);
        header->mass = number(group, "UnitMass_in_g", 0);
        header->velocity = number(group, "UnitVelocity_in_cm_per_s", 0);
    }
    if (!is_positive(h))
        return itr_fail(err, "%s: has a HubbleParam of %g", path, h);
    if (!is_positive(header->length /= h) || !is_positive(header->mass /= h) ||
        !is_positive(header->velocity) || !is_positive(header->temperature))
        return itr_fail(
            err,
            "%s: states no units that can be used; give UnitLength_in_cm, UnitMass_in_g "
            "and UnitVelocity_in_cm_per_s of the run's parameter file, as in --set "
            "input.code_units=3.085678e21,1.989e43,1e5",
            path);
    return ITR_OK;
}

/* The integral of da / (a H), by Simpson's rule in the root of a, in which it is smooth. */
static double age_s(const groups *in, const itr_gadget_header *header)
{
    enum { STEPS = 2048 };
    const double hubble_100_per_s =
        100 * itr_unit_size("cm/s", "km/s") / (1e3 * itr_unit_size("cm", "kpc"));
    double hubble = states(in->parameters, "Hubble")
                        ? number(in->parameters, "Hubble", 0) * header->velocity / header->length
                        : hubble_100_per_s * parameter(in, "HubbleParam", NAN);
    double matter = parameter(in, "Omega0", parameter(in, "Omega_Matter", NAN));
    double lambda = parameter(in, "OmegaLambda", parameter(in, "Omega_Lambda", NAN));
    double radiation = parameter(in, "Omega_Radiation", 0),
           curvature = 1 - matter - lambda - radiation;
    if (!(matter > 0) || states(in->header, "DarkEnergyConstantW"))
        return NAN;
    double step = sqrt(header->expansion) / STEPS, sum = 0;
    for (int i = 1; i <= STEPS; i++) {
        double root = i * step, a = root * root, weight = i == STEPS ? 1 : i % 2 ? 4 : 2;
        sum += weight * 2 * a * root /
               sqrt(radiation + a * (matter + a * (curvature + a * a * lambda)));
    }
    return sum * step / 3 / hubble;
}

/* Without a flag the redshift tells: 0 in a static run, and 1 / Time - 1 in a comoving one. */
static itr_status read_time(const char *path, const groups *in, itr_gadget_header *header,
                            itr_error *err)
{
    header->time = number(in->header, "Time", NAN);
    if (!isfinite(header->time))
        return itr_fail(err, "%s: has no Time in its header that is a number", path);
    header->expansion = header->is_swift ? number(in->header, "Scale-factor", 1) : header->time;
    double redshift = number(in->header, "Redshift", 0);
    double flag = header->is_swift ? number(in->cosmology, "Cosmological run", -1)
                                   : parameter(in, "ComovingIntegrationOn", -1);
    if (flag < 0 && redshift == 0)
        header->space = header->expansion == 1 ? ITR_GADGET_EITHER : ITR_GADGET_STATIC;
    else
        header->space = flag == 0 ? ITR_GADGET_STATIC : ITR_GADGET_COMOVING;
    if (header->space == ITR_GADGET_STATIC)
        return ITR_OK;
    if (!(header->expansion > 0 && fabs(header->expansion * (1 + redshift) - 1) < 1e-3))
        return itr_fail(err, "%s: has a redshift of %g, but %g for its scale factor", path,
                        redshift, header->expansion);
    header->age =
        header->is_swift ? header->time * header->length / header->velocity : age_s(in, header);
    return ITR_OK;
}

static itr_status find_array(const itr_input *input, const char *path, itr_h5 gas, int array,
                             signed char *name, itr_error *err)
{
    const char *setting = arrays[array].setting;
    const char *chosen = setting ? itr_settings_text(input->settings, setting) : "auto";
    *name = LACKING;
    if (g_ascii_strcasecmp(chosen, "auto") == 0) {
        for (int i = 0; i < MOST_NAMES && arrays[array].usual[i] && *name == LACKING; i++)
            if (itr_h5_has(gas, arrays[array].usual[i]))
                *name = (signed char)i;
    } else if (g_ascii_strcasecmp(chosen, "none") != 0) {
        if (!itr_h5_has(gas, chosen))
            return itr_fail(err, "%s: has no dataset PartType0/%s, which %s names", path, chosen,
                            setting);
        *name = CHOSEN;
    }
    return ITR_OK;
}

const char *itr_gadget_array_name(const itr_input *input, const itr_gadget_header *header,
                                  int array)
{
    if (header->name[array] == CHOSEN && !arrays[array].setting)
        return header->kept_name[array - ITR_GADGET_KEPT];
    if (header->name[array] == CHOSEN)
        return itr_settings_text(input->settings, arrays[array].setting);
    return header->name[array] == LACKING ? NULL : arrays[array].usual[header->name[array]];
}

static itr_status find_kept(const itr_input *input, const char *path, itr_h5 gas,
                            itr_gadget_header *header, itr_error *err)
{
    g_auto(GStrv) names = NULL;
    int column[ITR_MAX_KEPT];
    ITR_TRY(itr_h5_list(gas, path, ".", &names, err));
    ITR_TRY(itr_columns_find_kept(input, path, names, column, err));
    for (int k = 0; k < input->keep.kept; k++) {
        g_strlcpy(header->kept_name[k], names[column[k]], sizeof header->kept_name[k]);
        header->name[ITR_GADGET_KEPT + k] = CHOSEN;
    }
    return ITR_OK;
}

/* SWIFT's are physical, in its unit of length, and each dataset also states its factor to cgs. */
static void read_electron_unit(const itr_input *input, itr_h5 gas, itr_gadget_header *header)
{
    const char *name = itr_gadget_array_name(input, header, ITR_ELECTRON_DENSITY);
    if (!name || !header->is_swift)
        return;
    g_auto(itr_h5) dataset = H5Dopen2(gas, name, H5P_DEFAULT);
    header->electron_density =
        number(dataset, "Conversion factor to physical CGS (including cosmological corrections)",
               pow(header->length, -3));
}

static itr_status find_arrays(const itr_input *input, const char *path, itr_h5 gas,
                              itr_gadget_header *header, itr_error *err)
{
    signed char *name = header->name;
    for (int array = 0; array < ITR_GADGET_ARRAYS; array++)
        ITR_TRY(find_array(input, path, gas, array, &name[array], err));
    if (input->keep.kept > 0)
        ITR_TRY(find_kept(input, path, gas, header, err));
    read_electron_unit(input, gas, header);
    if (name[ITR_TEMPERATURE] != LACKING)
        name[ITR_GADGET_ENERGY] = name[ITR_GADGET_ELECTRONS] = LACKING;
    const int needed[] = {
        ITR_GADGET_ID, name[ITR_TEMPERATURE] == LACKING ? ITR_GADGET_ENERGY : ITR_TEMPERATURE,
        name[ITR_ELECTRON_DENSITY] == LACKING ? ITR_DENSITY : ITR_ELECTRON_DENSITY};
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++)
        if (name[needed[i]] == LACKING)
            return itr_fail(err, "%s: has no %s of gas (PartType0/%s)", path,
                            arrays[needed[i]].what, arrays[needed[i]].usual[0]);
    /* The count is taken for the size of things, so it must be true. */
    g_auto(itr_slab) ids = {0};
    ITR_TRY(
        itr_slab_open(gas, path, itr_gadget_array_name(input, header, ITR_GADGET_ID), &ids, err));
    if (ids.shape.size[0] != (hsize_t)header->rows)
        return itr_fail(err, "%s: counts %.0f gas particles, but holds %.0f", path,
                        (double)header->rows, (double)ids.shape.size[0]);
    return ITR_OK;
}

static itr_status read_counts(const char *path, const groups *in, itr_gadget_header *header,
                              itr_error *err)
{
    double rows = number(in->header, "NumPart_ThisFile", NAN);
    double total = number(in->header, "NumPart_Total", rows);
    if (total < 0x1p32)
        total += 0x1p32 * number(in->header, "NumPart_Total_HighWord", 0);
    double files = number(in->header, "NumFilesPerSnapshot", 1);
    if (!(rows >= 0 && rows <= 0x1p53 && total >= 0 && total <= 0x1p53 && files >= 0 &&
          files < 1e9))
        return itr_fail(err, "%s: has no Gadget-style header with counts of particles and files",
                        path);
    header->rows = (int64_t)rows;
    header->total = (int64_t)total;
    header->files = MAX((int)files, 1);
    return ITR_OK;
}

static itr_status read_scheme(const char *path, const groups *in, itr_gadget_header *header,
                              itr_error *err)
{
    if (states(in->config, "ISOTHERM_EQS"))
        return itr_fail(err, "%s: is from an isothermal run, which has no temperatures to follow",
                        path);
    header->gamma = number(in->config, "GAMMA", number(in->hydro, "Adiabatic index", 0));
    header->has_cells = states(in->header, "Composition_vector_length") ||
                        states(in->parameters, "CellShapingSpeed");
    header->is_spherical = states(in->config, "ONEDIMS_SPHERICAL");
    double dimensions = states(in->config, "ONEDIMS")   ? 1
                        : states(in->config, "TWODIMS") ? 2
                                                        : number(in->header, "Dimension", 3);
    header->dimensions = dimensions == 1 ? 1 : dimensions == 2 ? 2 : 3;
    return ITR_OK;
}

static herr_t add_to_hash(hid_t group, const char *name, const H5A_info_t *info G_GNUC_UNUSED,
                          void *hash)
{
    g_autofree char *text = itr_h5_get_text(group, name);
    g_autofree char *entry = text ? g_strconcat(name, "=", text, NULL)
                                  : g_strdup_printf("%s=%a", name, number(group, name, 0));
    const unsigned own = g_str_hash(entry);
    *(unsigned *)hash += own * (own | 1); /* so that two changes do not cancel */
    return 0;
}

/* A run that is restarted from a snapshot has that for its initial conditions. */
static unsigned hash_origin(const groups *in, const itr_gadget_name *name)
{
    const char *key =
        states(in->parameters, "InitCondFile") ? "InitCondFile" : "InitialConditions:file_name";
    g_autofree char *stated =
        states(in->parameters, key) ? itr_h5_get_text(in->parameters, key) : NULL;
    if (!stated)
        return 0;
    g_autofree char *file = g_path_get_basename(g_strstrip(stated));
    g_autofree char *series = g_path_get_basename(name->series);
    file[strcspn(file, ".")] = '\0';
    return strstr(file, "snap") || g_str_has_prefix(file, series) ? 0 : g_str_hash(file);
}

static void read_identity(const itr_gadget_name *name, const groups *in, itr_gadget_header *header)
{
    header->box = parameter(in, "BoxSize", 0);
    header->omega = parameter(in, "Omega0", parameter(in, "Omega_Matter", 0));
    header->origin = hash_origin(in, name);
    if (name->piece <= 0 && in->parameters >= 0)
        H5Aiterate2(in->parameters, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, add_to_hash,
                    &header->parameters);
    struct stat found;
    if (stat(name->path, &found) == 0)
        header->written = (double)found.st_mtim.tv_sec + 1e-9 * (double)found.st_mtim.tv_nsec;
}

itr_status itr_gadget_header_read(const itr_input *input, const itr_gadget_name *name,
                                  itr_gadget_header *header, itr_error *err)
{
    const char *path = name->path;
    g_auto(itr_h5) file = H5I_INVALID_HID;
    ITR_TRY(itr_h5_open(path, &file, err));
    g_auto(groups) in = {open_group(file, "Header"),    open_group(file, "Parameters"),
                         open_group(file, "Config"),    open_group(file, "Units"),
                         open_group(file, "Cosmology"), open_group(file, "HydroScheme"),
                         open_group(file, "PartType0")};
    ITR_TRY(read_counts(path, &in, header, err));
    if (number(in.header, "Virtual", 0) != 0)
        return itr_fail(
            err, "%s: is a virtual file, and its pieces (*.0.hdf5 and on) are not beside it", path);
    header->is_swift = states(in.units, "Unit length in cgs (U_L)");
    if (!itr_settings_is(input->settings, "input.mass_column", "none"))
        header->common_mass = number(in.header, "MassTable", 0);
    read_identity(name, &in, header);
    ITR_TRY(read_scheme(path, &in, header, err));
    ITR_TRY(read_units(input, path, &in, header, err));
    ITR_TRY(read_time(path, &in, header, err));
    return header->rows > 0 ? find_arrays(input, path, in.gas, header, err) : ITR_OK;
}

static bool has(const itr_gadget_header *header, int array)
{
    return header->name[array] != LACKING || (array == ITR_GADGET_MASS && header->common_mass != 0);
}

itr_status itr_gadget_conform(const char *path, const itr_gadget_header *header,
                              const char *other_path, const itr_gadget_header *other,
                              itr_error *err)
{
    for (int array = 0; array < ITR_GADGET_KEPT; array++) {
        bool here = has(header, array);
        if (here != has(other, array))
            return itr_fail(err, "%s: has no %s, but %s has; all files need the same fields",
                            here ? other_path : path, arrays[array].what, here ? path : other_path);
    }
    if (header->dimensions != other->dimensions || header->gamma != other->gamma)
        return itr_fail(
            err,
            "%s: has other dimensions or another adiabatic index than %s; they are not one run",
            path, other_path);
    return ITR_OK;
}
