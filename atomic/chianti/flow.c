#include "atomic/chianti/flow.h"

#include <glib.h>
#include <math.h>

/* Smaller Boltzmann factors count as zero, so that products of them do not underflow. */
#define NEGLIGIBLE_FOLDS 300.0

const double *itr_flow_temperatures(void)
{
    static double t_k[ITR_YIELD_NODES];
    static gsize known;
    if (g_once_init_enter(&known)) {
        for (int node = 0; node < ITR_YIELD_NODES; node++)
            t_k[node] = pow(10, ITR_YIELD_FIRST_LOG_T + node * ITR_YIELD_DEX);
        g_once_init_leave(&known, 1);
    }
    return t_k;
}

static double boltzmann_factor(double kev, double t_k)
{
    double folds = kev / (ITR_KEV_PER_K * t_k);
    return folds == 0 ? 1 : folds < NEGLIGIBLE_FOLDS ? exp(-folds) : 0;
}

double itr_flow_at(const itr_flow *flow, int node)
{
    return flow->cm3_s[node] * boltzmann_factor(flow->threshold, itr_flow_temperatures()[node]);
}

void itr_flow_add(itr_flow *sum, double share, const itr_flow *part)
{
    if (!part->flows || share <= 0)
        return;
    const double *t_k = itr_flow_temperatures();
    double threshold = sum->flows ? fmin(sum->threshold, part->threshold) : part->threshold;
    for (int node = 0; node < ITR_YIELD_NODES; node++) {
        sum->cm3_s[node] *=
            sum->flows ? boltzmann_factor(sum->threshold - threshold, t_k[node]) : 0;
        sum->cm3_s[node] +=
            share * part->cm3_s[node] * boltzmann_factor(part->threshold - threshold, t_k[node]);
    }
    sum->flows = true;
    sum->threshold = threshold;
}

/* Where a fit falls to zero, the last rate before it stays. */
bool itr_flow_store(const itr_flow *flow, itr_yield *yield)
{
    double rate = 0;
    for (int node = ITR_YIELD_NODES - 1; node >= 0; node--)
        rate = flow->cm3_s[node] > 0 ? flow->cm3_s[node] : rate;
    for (int node = 0; node < ITR_YIELD_NODES && rate > 0; node++) {
        rate = flow->cm3_s[node] > 0 ? flow->cm3_s[node] : rate;
        yield->log_rate[node] = (float)log(rate);
    }
    yield->threshold = (float)flow->threshold;
    return rate > 0;
}

/* The trapezoid rule in ln x. Its step is that of the nodes, so all share one list of energies. */
void itr_maxwellian_means(double (*f)(const void *context, double kev), const void *context,
                          double mean[ITR_YIELD_NODES])
{
    enum { BELOW = 80, POINTS = BELOW + 14 };
    const double step = G_LN10 * ITR_YIELD_DEX,
                 coldest = ITR_KEV_PER_K * itr_flow_temperatures()[0];
    double value[ITR_YIELD_NODES + POINTS], weight[POINTS];
    for (int i = 0; i < ITR_YIELD_NODES + POINTS; i++) {
        double x = exp(step * (i - BELOW));
        value[i] = f(context, x * coldest);
        if (i < POINTS)
            weight[i] = step * x * exp(-x);
    }
    for (int node = 0; node < ITR_YIELD_NODES; node++) {
        mean[node] = 0;
        for (int i = 0; i < POINTS; i++)
            mean[node] += weight[i] * value[node + i];
    }
}
