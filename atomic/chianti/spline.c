#include "atomic/chianti/spline.h"

#include <math.h>

/* A continuous slope gives a tridiagonal system for the second derivatives, zero at both ends. */
bool itr_spline_fit(itr_spline *spline)
{
    const double *x = spline->x, *y = spline->y;
    double *curvature = spline->curvature, upper[ITR_SPLINE_MAX_NODES] = {0};
    int last = spline->nodes - 1;
    for (int i = 0; i < last; i++)
        if (!(x[i + 1] > x[i]))
            return false;

    curvature[0] = curvature[last] = 0;
    for (int i = 1; i < last; i++) {
        double left = x[i] - x[i - 1], right = x[i + 1] - x[i];
        double bend = (y[i + 1] - y[i]) / right - (y[i] - y[i - 1]) / left;
        double pivot = 2 * (left + right) - left * upper[i - 1];
        upper[i] = right / pivot;
        curvature[i] = (6 * bend - left * curvature[i - 1]) / pivot;
    }
    for (int i = last - 1; i > 0; i--)
        curvature[i] -= upper[i] * curvature[i + 1];
    return true;
}

double itr_spline_at(const itr_spline *spline, double x)
{
    int i = 0;
    while (i < spline->nodes - 2 && x > spline->x[i + 1])
        i++;
    double width = spline->x[i + 1] - spline->x[i], b = (x - spline->x[i]) / width, a = 1 - b;
    double bow =
        (a * a * a - a) * spline->curvature[i] + (b * b * b - b) * spline->curvature[i + 1];
    return a * spline->y[i] + b * spline->y[i + 1] + bow * width * width / 6;
}

double itr_collision_strength(const itr_spline *spline, int type, double scale, double e)
{
    double x = type == 1 || type == 4 ? 1 - log(scale) / log(e + scale) : e / (e + scale);
    double y = itr_spline_at(spline, x);
    y = type == 6 ? pow(10, y) : fmax(y, 0);
    switch (type) {
    case 1:
        return y * log(e + M_E);
    case 2:
    case 6:
        return y;
    case 3:
        return y / (e + 1);
    case 5:
        return y / e;
    default:
        return y * log(e + scale);
    }
}
