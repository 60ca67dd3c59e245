/* How well predictions match measurements, whatever they are of. */
#pragma once

#include <stddef.h>

typedef struct {
    /* Of |predicted - measured| / measured. */
    double median_error_pct, mean_error_pct;
    /* Spearman's, with tied values at their mean rank. */
    double rank_correlation;
} validate_statistics;

/* A figure that so few values do not define is NAN. */
validate_statistics validate_statistics_of(const double *predicted, const double *measured,
                                           size_t count);

/* The value that `share` of them lie below, interpolated. It sorts them. NAN for none. */
double validate_quantile(double *values, size_t count, double share);
