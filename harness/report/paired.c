#include "harness/report/paired.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

/* The chance that the interval misses, on each side. */
#define TAIL 0.025

int paired_order(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double sort_for_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, paired_order);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

double paired_median(const double *values, size_t count)
{
    g_autofree double *copy = g_memdup2(values, count * sizeof *values);
    return sort_for_median(copy, count);
}

/* How many of the lowest rank sums have a chance of at most TAIL together, when each of the ranks
 * from 1 to `count` is in the sum with a chance of one half. */
static size_t unlikely_sums(size_t count)
{
    size_t middle = count * (count + 1) / 4;
    g_autofree double *chance = g_new0(double, middle + 1);
    chance[0] = 1;
    for (size_t rank = 1; rank <= count; rank++) {
        for (size_t sum = MIN(middle, rank * (rank + 1) / 2) + 1; sum-- > 0;)
            chance[sum] = (chance[sum] + (sum >= rank ? chance[sum - rank] : 0)) / 2;
    }
    size_t sums = 0;
    double total = chance[0];
    while (total <= TAIL)
        total += chance[++sums];
    return sums;
}

paired_ratio paired_compare(const double *base, const double *variant, size_t count)
{
    size_t total = count * (count + 1) / 2, next = 0;
    g_autofree double *logs = g_new(double, count), *averages = g_new(double, total);
    for (size_t i = 0; i < count; i++) {
        logs[i] = log(variant[i] / base[i]);
        for (size_t j = 0; j <= i; j++)
            averages[next++] = (logs[i] + logs[j]) / 2;
    }
    paired_ratio found = {exp(sort_for_median(averages, total)), 0, INFINITY};
    size_t outside = unlikely_sums(count);
    if (outside) {
        found.low = exp(averages[outside - 1]);
        found.high = exp(averages[total - outside]);
    }
    return found;
}

bool paired_differs(const paired_ratio *found)
{
    return found->low > 1 || found->high < 1;
}
