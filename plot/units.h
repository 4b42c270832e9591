/** Units of length, time and angle for people. Their names are also those of the FITS standard. */
#ifndef ITR_PLOT_UNITS_H
#define ITR_PLOT_UNITS_H

typedef struct {
    const char *name;
    double size; /* cm, s or radians */
} itr_unit;

/** The unit in which a value of this size is usually quoted. */
itr_unit itr_length_unit(double length_cm);
itr_unit itr_time_unit(double time_s);
itr_unit itr_angle_unit(double angle_radians);

#endif
