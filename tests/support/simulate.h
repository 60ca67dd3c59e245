/* Runs a shader in the simulator on data that a test writes out itself. */
#pragma once

#include "harness/sim/sim.h"
#include "tests/support/shader.h"

/* One draw. Binding 0 starts as a writable buffer of TEST_RUN_WORDS zeros. */
typedef struct {
    ir_module *module;
    workload data;
    workload_draw draw;
    sim_options options;
    sim_result *result;
    arena *memory;
} test_simulation;

#define TEST_RUN_WORDS 4096

/* GLSL gets the extensions for all number types and subgroup operations, binding 0 as `uint o[]`,
 * and in a compute shader `id`, its global x. `x` and `y` are workgroups, pixels or vertices. */
test_simulation *test_simulation_new(const char *extension, const char *source, uint32_t x,
                                     uint32_t y);
void test_simulation_free(test_simulation *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(test_simulation, test_simulation_free)

/* Each copies its data, and makes the next element of the binding. */
workload_resource *test_simulation_buffer(test_simulation *run, workload_resource_kind kind,
                                          uint32_t binding, const void *bytes, size_t size);
/* `shape` gives level 0's size, which further levels halve. The first channel of a texel is
 * x + 10 y + 100 (z + layer) + 1000 level; the others are 2, 3 and 4. */
workload_resource *test_simulation_image(test_simulation *run, workload_resource_kind kind,
                                         uint32_t binding, workload_image shape);
/* A float input that is plane[0] + plane[1] x + plane[2] y at the pixel centres. */
void test_simulation_input(test_simulation *run, uint32_t location, uint32_t component,
                           const float plane[3]);

/* Runs on every vector path, fails the test unless all give the same, and returns binding 0. */
const uint32_t *test_simulation_go(test_simulation *run);
/* The words of the output with that key. */
const uint32_t *test_simulation_output(const test_simulation *run, const char *key);
/* Fails the test unless the run is refused as unsupported, with `part` in the reason. */
void test_simulation_refused(test_simulation *run, const char *part);

/* A GLSL expression, and what it should be as a float or an integer. */
typedef struct {
    const char *expression;
    double expected;
} test_case;

/* A shader that stores each case in `o`, after `start`: declarations, and the start of main. */
char *test_cases_source(const char *start, const test_case *cases, size_t count);
/* Runs it. Whole numbers must be exact, and the rest within one part in 100,000. */
void test_cases_check(test_simulation *run, const test_case *cases, size_t count);
