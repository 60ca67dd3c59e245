#include "harness/study/validate/statistics.h"

#include "harness/report/paired.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

static int compare_pointed(const void *a, const void *b)
{
    return paired_order(*(const double *const *)a, *(const double *const *)b);
}

double validate_quantile(double *values, size_t count, double share)
{
    if (!count)
        return NAN;
    qsort(values, count, sizeof *values, paired_order);
    double place = share * (double)(count - 1);
    size_t below = (size_t)place, above = MIN(below + 1, count - 1);
    return values[below] + (place - (double)below) * (values[above] - values[below]);
}

/* Less their mean. */
static double *centred_ranks(const double *values, size_t count)
{
    g_autofree const double **order = g_new(const double *, count);
    for (size_t i = 0; i < count; i++)
        order[i] = &values[i];
    qsort(order, count, sizeof *order, compare_pointed);
    double *ranks = g_new0(double, count);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && *order[end] == *order[first];)
            end++;
        for (size_t i = first; i < end; i++)
            ranks[order[i] - values] = ((double)(first + end) - (double)count) / 2;
    }
    return ranks;
}

static double rank_correlation(const double *a, const double *b, size_t count)
{
    g_autofree double *x = centred_ranks(a, count), *y = centred_ranks(b, count);
    double xy = 0, xx = 0, yy = 0;
    for (size_t i = 0; i < count; i++) {
        xy += x[i] * y[i];
        xx += x[i] * x[i];
        yy += y[i] * y[i];
    }
    /* Any two points are in perfect order, one way or the other. */
    return count > 2 && xx > 0 && yy > 0 ? xy / sqrt(xx * yy) : NAN;
}

validate_statistics validate_statistics_of(const double *predicted, const double *measured,
                                           size_t count)
{
    if (!count)
        return (validate_statistics){NAN, NAN, NAN};
    g_autofree double *errors = g_new(double, count);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += errors[i] = 100 * fabs(predicted[i] - measured[i]) / measured[i];
    return (validate_statistics){validate_quantile(errors, count, 0.5), sum / (double)count,
                                 rank_correlation(predicted, measured, count)};
}
