/** What the settings and the input say about tracers' composition and mass, parsed and checked. */
#ifndef ITR_PIPELINE_SETUP_RULES_H
#define ITR_PIPELINE_SETUP_RULES_H

#include "core/condition.h"
#include "io/coordinates.h"
#include "io/tag_table.h"
#include "pipeline/setup/tracer_setup.h"

/** What a region's condition may ask of a tracer's first sample. */
enum {
    ITR_AT_X, /* then y and z */
    ITR_AT_RADIUS = 3,
    ITR_AT_AXIS_DISTANCE,
    ITR_AT_TAG,
    ITR_AT_TIME,
    ITR_AT_TEMPERATURE,
    ITR_AT_DENSITY,
    ITR_AT_VARIABLES
};

/** Region 0 holds the tracers that no other does. */
typedef struct {
    const char *name;
    itr_condition *where;
    double centre[3]; /* cm */
    bool may_start_empty;
    itr_element_set elements; /* none if it states no composition */
    double mass_fraction[ITR_MAX_Z + 1];
    double mass; /* g, or 0 if not stated; for region 0, what the total leaves */
} itr_tracer_setup_region;

typedef enum { ITR_NO_MASS, ITR_GIVEN_MASS, ITR_MASS_BY_VOLUME, ITR_EQUAL_MASS } itr_mass_source;

typedef struct {
    const itr_settings *settings;
    itr_fields input, fields; /* before and after this stage */
    itr_geometry geometry;
    itr_coordinates coordinates;
    itr_tracer_setup_region *regions;
    int region_count; /* with region 0 */
    itr_tag_table *table;
    const char *table_path;
    bool table_may_lack_tags;
    char *common_composition;
    itr_mass_source mass_source;
    bool lacks_geometry;  /* so that no volumes can be found */
    double sampled_share; /* of the input's tracers; each one's mass stands for the others too */
    double injected_mass; /* g */
    double mu;            /* or 0 to leave temperatures alone */
    float common_scale;   /* of temperatures, for the common composition */
} itr_setup_rules;

/** The rules are to be cleared even after a failure. */
itr_status itr_setup_rules_read(const itr_reducer_setup *setup, const itr_geometry *geometry,
                                itr_tag_choice own, itr_setup_rules *rules, itr_error *err);
void itr_setup_rules_clear(itr_setup_rules *rules);

/** What the input's temperatures are multiplied by, for gas made of these elements. */
float itr_setup_rules_temperature_scale(const itr_setup_rules *rules, itr_element_set elements,
                                        const double *mass_fraction);

#endif
