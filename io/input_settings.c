/* The settings that say how an input is read. */
#include "core/text.h"
#include "io/reader.h"

#define COLUMN(name, what)                                                                         \
    {                                                                                              \
        .key = "input." name "_column", .type = ITR_TEXT, .fallback = "auto",                      \
        .help = "The column or dataset that holds " what "; auto looks for the usual names."       \
    }
#define AXES(name, what)                                                                           \
    {                                                                                              \
        .key = "input." name "_columns", .type = ITR_TEXT, .fallback = "auto",                     \
        .help = "The columns or datasets that hold " what ", or none; auto looks for the usual "   \
                "names."                                                                           \
    }
#define UNIT(name, cgs, what)                                                                      \
    {                                                                                              \
        .key = "input." name "_unit", .type = ITR_NUMBER, .fallback = "1", .unit = (cgs),          \
        .least = 1e-100, .most = 1e100, .help = "What 1 stands for in the input's " what "."       \
    }

const itr_setting itr_input_settings[] = {
    COLUMN("time", "the time (not for FLASH)"),
    COLUMN("temperature", "the gas temperature"),
    COLUMN("density", "the mass density, or none"),
    COLUMN("electron_temperature", "the electron temperature, or none"),
    COLUMN("electron_density", "the electron density, or none"),
    COLUMN("mass", "each tracer's mass, or none"),
    COLUMN("tag", "each tracer's number"),
    AXES("position", "the position, such as x,y,z"),
    AXES("velocity", "the velocity, such as vx,vy,vz"),
    {.key = "input.species_columns",
     .type = ITR_TEXT,
     .fallback = "auto",
     .help = "The columns that hold mass fractions, such as si,fe,ejec:O, or none; auto takes "
             "those named like species. For Gadget-style snapshots, the species in the order of "
             "their table."},
    {.key = "input.file_tags",
     .type = ITR_CHOICE,
     .fallback = "auto",
     .choices = "auto|order|name",
     .help = "How text files without a tag column get their tags. order numbers them from 1 as "
             "they are given, auto does so after undoing a shell's alphabetical order, and name "
             "takes the number in each file's name."},
    {.key = "input.particle_type",
     .type = ITR_INTEGER,
     .fallback = "0",
     .most = ITR_MOST_PARTICLE_TYPES,
     .help = "Which of FLASH's types of particle are the tracers; 0 takes the type that has no "
             "masses."},
    UNIT("time", "s", "times"),
    UNIT("temperature", "K", "temperatures, also those of electrons"),
    UNIT("electron_temperature", "K", "electron temperatures, if that differs"),
    UNIT("density", "g/cm^3", "mass densities"),
    UNIT("electron_density", "cm^-3", "electron densities"),
    UNIT("length", "cm", "positions, other than angles"),
    UNIT("velocity", "cm/s", "velocities"),
    UNIT("mass", "g", "masses"),
    {.key = "input.code_units",
     .type = ITR_TEXT,
     .fallback = "auto",
     .help = "The units of length, mass and velocity of Gadget-style snapshots as the run's "
             "parameter file has them, such as 1 kpc, 1e10 Msun, 1 km/s; auto is what they state."},
    {.key = "input.gamma",
     .type = ITR_NUMBER,
     .fallback = "0",
     .most = 3,
     .help = "The adiabatic index that turns the internal energies of Gadget-style snapshots or "
             "mesh dumps into temperatures; 0 is what they state, or else 5/3 for the former."},
    {.key = "input.geometry",
     .type = ITR_CHOICE,
     .fallback = "auto",
     .choices = "auto|cartesian|cylindrical|spherical|polar",
     .help = "The coordinates of positions; auto is what the input states, or else cartesian."},
    {.key = "input.mu",
     .type = ITR_TEXT,
     .fallback = "auto",
     .help = "The one mean molecular weight with which the hydro code computed temperatures, or "
             "none; auto is what the input states, or 0.61 for mesh dumps that have no "
             "temperature. A tracer whose own differs by over 10% has its "
             "temperature rescaled."},
    {.key = "filter.keep",
     .type = ITR_TEXT,
     .fallback = "",
     .help = "More columns of the input to keep at every snapshot, such as pres,ye, for reducers "
             "of your own."},
    {0},
};

const itr_setting *itr_input_unit_setting(int quantity)
{
    bool is_length = quantity >= ITR_POSITION && quantity < ITR_VELOCITY;
    g_autofree char *key =
        g_strdup_printf("input.%s_unit", is_length ? "length" : itr_quantity_name(quantity));
    const itr_setting *setting = itr_input_settings;
    while (!g_str_equal(setting->key, key))
        setting++;
    return setting;
}

double itr_input_given_unit(const itr_input *input, int quantity)
{
    const itr_setting *setting = itr_input_unit_setting(quantity);
    if (!itr_settings_is(input->settings, setting->key, setting->fallback))
        return itr_settings_number(input->settings, setting->key);
    return quantity == ITR_ELECTRON_TEMPERATURE ? itr_input_given_unit(input, ITR_TEMPERATURE) : 0;
}

itr_status itr_input_given_mu(const itr_settings *settings, double *mu, itr_error *err)
{
    const char *text = itr_settings_text(settings, "input.mu");
    if (g_ascii_strcasecmp(text, "none") == 0)
        *mu = 0;
    else if (g_ascii_strcasecmp(text, "auto") != 0 &&
             !(itr_parse_number(text, mu) && *mu >= 0.1 && *mu <= 100))
        return itr_fail(err, "input.mu must be auto, none or a number from 0.1 to 100, not \"%s\"",
                        text);
    return ITR_OK;
}
