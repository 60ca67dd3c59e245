/* Means with confidence intervals, from Student's t distribution. */
#pragma once

#include "base/json.h"

/* A running weighted mean. All zero is empty. */
typedef struct {
    double weight, weight_squared, value, squares;
} mean;

void mean_add(mean *running, double value, double weight);
/* Half the width of the 95% confidence interval; NAN with fewer than two values. */
double mean_margin(const mean *running);

/* The t that |T| stays below with that probability. The degrees of freedom are rounded down, which
 * errs on the wide side. */
double mean_t_quantile(double probability, double freedom);

/* [low, high] to three decimals, or JSON's null unless both are finite. */
json_t *mean_interval_json(double low, double high);
