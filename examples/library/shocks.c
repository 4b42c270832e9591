/* Two tracers that are shocked to different temperatures: their iron, and their spectrum.
 *     cc shocks.c $(pkg-config --cflags --libs iontrace) -o shocks */
#include <iontrace/run.h>
#include <iontrace/spectrum.h>
#include <stdio.h>

enum { SAMPLES = 4, TRACERS = 2 };

static const double time_yr[SAMPLES] = {0, 100, 101, 1000};
static const double temperature[SAMPLES][TRACERS] = {
    {1e4, 1e4}, {1e4, 1e4}, {5e6, 4e7}, {5e6, 4e7}};
static const double electron_density[SAMPLES][TRACERS] = {{1, 1}, {1, 1}, {4, 4}, {4, 4}};
static const double mass[TRACERS] = {1, 1};

static itr_status solve(itr_settings *settings, itr_result **result, itr_error *err)
{
    const itr_array arrays[] = {
        {"time", ITR_FLOAT64, time_yr, 1, {SAMPLES}, .units = "yr"},
        {"temperature", ITR_FLOAT64, temperature, 2, {SAMPLES, TRACERS}, .units = "K"},
        {"electron_density",
         ITR_FLOAT64,
         electron_density,
         2,
         {SAMPLES, TRACERS},
         .units = "cm^-3"},
        {"mass", ITR_FLOAT64, mass, 1, {TRACERS}, .units = "Msun"},
        {0}};
    ITR_TRY(itr_settings_assign(settings, "nei.elements=O,Si,Fe", err));
    const itr_run_request request = {.arrays = arrays, .settings = settings};
    return itr_run(&request, NULL, result, err);
}

static itr_status print_iron(const itr_result *result, itr_error *err)
{
    float charge[TRACERS];
    ITR_TRY(itr_result_copy(result, "mean_charge/Fe", charge, sizeof charge, err));
    for (int t = 0; t < TRACERS; t++)
        printf("At %g K, iron has lost %.9g electrons\n", temperature[SAMPLES - 1][t], charge[t]);
    return ITR_OK;
}

static itr_status print_light(const itr_result *result, itr_settings *options, itr_error *err)
{
    ITR_TRY(itr_option_set(options, "band", "1.7:2.1", err));
    itr_product *spectrum;
    ITR_TRY(itr_result_spectrum(result, options, &spectrum, err));
    const itr_array *data = itr_product_find(spectrum, "data");
    double sum = 0;
    for (size_t bin = 0; bin < data->shape[0]; bin++)
        sum += ((const double *)data->values)[bin];
    printf("Around silicon's lines they give %.6g %s\n", sum, data->units);
    itr_product_free(spectrum);
    return ITR_OK;
}

int main(void)
{
    itr_error err;
    itr_settings *settings = itr_run_settings_create(), *options = itr_spectrum_options_create();
    itr_result *result = NULL;
    bool done = solve(settings, &result, &err) == ITR_OK && print_iron(result, &err) == ITR_OK &&
                print_light(result, options, &err) == ITR_OK;
    if (!done)
        fprintf(stderr, "shocks: %s\n", err.message);
    itr_result_close(result);
    itr_settings_free(options);
    itr_settings_free(settings);
    return !done;
}
