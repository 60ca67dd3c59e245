/* Statistics of timings that were taken in pairs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* For qsort on doubles. */
int paired_order(const void *left, const void *right);
/* Of at least one value. */
double paired_median(const double *values, size_t count);

typedef struct {
    double ratio;     /* variant / base */
    double low, high; /* its 95% interval; 0 and infinity with fewer than 6 pairs */
} paired_ratio;

/* The Hodges-Lehmann estimate over the logarithms of the pairs' ratios, with the interval that
 * inverts Wilcoxon's signed-rank test (Hollander, Wolfe and Chicken, Nonparametric Statistical
 * Methods, sections 3.2 and 3.3). It assumes only that the noise is as likely to reach either
 * member of a pair, which shuffling their order ensures, and a few wild samples barely move it.
 * All times are above 0. */
paired_ratio paired_compare(const double *base, const double *variant, size_t count);

/* Whether the interval excludes 1. */
bool paired_differs(const paired_ratio *found);
