#include "harness/report/mean.h"

#include <math.h>

/* Beyond this, t is within 0.2% of its limit. */
#define MOST_FREEDOM 1000

/* West's update (1979), which loses nothing when the values are nearly equal. */
void mean_add(mean *running, double value, double weight)
{
    if (weight <= 0)
        return;
    double step = value - running->value;
    running->weight += weight;
    running->weight_squared += weight * weight;
    running->value += step * (weight / running->weight);
    running->squares += weight * step * (value - running->value);
}

double mean_margin(const mean *running)
{
    /* Kish's effective size: so many equally weighted values would be as precise. */
    double count = running->weight * running->weight / running->weight_squared;
    if (!(count > 1 + 1e-9))
        return NAN;
    double error = sqrt(fmax(running->squares, 0) / running->weight / (count - 1));
    return mean_t_quantile(0.95, count - 1) * error;
}

/* P(|T| < sqrt(freedom) tan(angle)): Abramowitz and Stegun, 26.7.3 and 26.7.4. */
static double t_probability(double angle, int freedom)
{
    double cosine = cos(angle), sum = 0, term = freedom % 2 ? cosine : 1;
    for (int power = freedom % 2; power <= freedom - 2; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return freedom % 2 ? (angle + sin(angle) * sum) * M_2_PI : sin(angle) * sum;
}

double mean_t_quantile(double probability, double freedom)
{
    int whole = (int)fmin(fmax(freedom + 1e-6, 1), MOST_FREEDOM);
    double low = 0, high = M_PI_2;
    for (int step = 0; step < 50; step++) {
        double middle = (low + high) / 2;
        *(t_probability(middle, whole) < probability ? &low : &high) = middle;
    }
    return sqrt(whole) * tan(low);
}

json_t *mean_interval_json(double low, double high)
{
    return isfinite(low) && isfinite(high)
               ? json_pack("[o, o]", json_rounded(low, 3), json_rounded(high, 3))
               : json_null();
}
