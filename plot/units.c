#include "plot/units.h"

#include <glib.h>
#include <iontrace/constants.h>
#include <math.h>

typedef struct {
    itr_unit unit;
    double from; /* the unit is used from this many of it on */
} rung;

static const rung lengths[] = {
    {{"cm", 1}, 0},
    {{"m", 1e2}, 10},
    {{"km", 1e5}, 1},
    {{"Mm", 1e8}, 10},
    {{"AU", ITR_AU_CM}, 0.05},
    {{"pc", ITR_PARSEC_CM}, 0.02},
    {{"kpc", 1e3 * ITR_PARSEC_CM}, 1},
    {{"Mpc", 1e6 * ITR_PARSEC_CM}, 1},
    {{NULL, 0}, 0},
};

static const rung times[] = {
    {{"s", 1}, 0},
    {{"h", 3600}, 2},
    {{"d", 86400}, 2},
    {{"yr", ITR_YEAR_S}, 1},
    {{"kyr", 1e3 * ITR_YEAR_S}, 10},
    {{"Myr", 1e6 * ITR_YEAR_S}, 1},
    {{"Gyr", 1e9 * ITR_YEAR_S}, 1},
    {{NULL, 0}, 0},
};

static const rung angles[] = {
    {{"mas", G_PI / 648e6}, 0},
    {{"arcsec", G_PI / 648e3}, 0.5},
    {{"arcmin", G_PI / 10800}, 1.5},
    {{"deg", G_PI / 180}, 1.5},
    {{NULL, 0}, 0},
};

static itr_unit climb(const rung *ladder, double value)
{
    while (ladder[1].unit.name && fabs(value) >= ladder[1].from * ladder[1].unit.size)
        ladder++;
    return ladder->unit;
}

itr_unit itr_length_unit(double length_cm)
{
    return climb(lengths, length_cm);
}

itr_unit itr_time_unit(double time_s)
{
    return climb(times, time_s);
}

itr_unit itr_angle_unit(double angle_radians)
{
    return climb(angles, angle_radians);
}
