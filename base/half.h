/* IEEE 754 binary16, in software so that every host gives the same bits. */
#pragma once

#include <stdint.h>

/* Exact. Every NaN becomes the canonical quiet NaN. */
float half_to_float(uint16_t half);

/* Rounds once, to nearest even, from a double or (exactly widened) a float. */
uint16_t half_from_double(double value);
