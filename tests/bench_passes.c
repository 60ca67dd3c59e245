/* Prints the time of each pass on a shader and on one ten times its size. Linear growth is 10x,
 * but the small shader fits the CPU's caches: hold each pass against the plain walk. */
#include "ir/dead_code.h"
#include "passes/variant.h"
#include "tests/support/shader.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

#define REPEATS 3
#define GROWTH 10

/* Some work for every pass, which `s` and `v` carry on to the next piece. */
#define PIECE                                                                                      \
    "s = mix(s, pow(s, sin(s * k)), s * k > v.x);"                                                 \
    "v = (v.wzyx * vec4(s, s, s, s)).wzyx; v = mix(v, v + v, lessThan(v, vec4(k)));"               \
    "u = packHalf2x16(unpackHalf2x16(u)) + 1u;\n"

/* A shader is `before`, the piece many times over, `between`, the same again, and `after`. */
static const struct {
    const char *name, *before, *piece, *between, *after;
    unsigned copies;
} shapes[] = {
    {"one block", "", PIECE, "", "", 110},
    {"one if", "if (s > k) {", PIECE, "} else { s = -s;", "}", 110},
    {"many ifs", "", "if (s > v.y) { s = sin(s * k); } else { s = sin(v.z * k); } " PIECE, "", "",
     50},
};

static ir_module *make_shader(size_t shape, unsigned copies)
{
    g_autoptr(GString) half = g_string_new(NULL);
    for (unsigned i = 0; i < copies; i++)
        g_string_append(half, shapes[shape].piece);
    g_autofree char *source =
        g_strconcat("layout(location = 0) in vec4 a; layout(location = 0) out vec4 color;"
                    "layout(binding = 0) uniform U { float k; };"
                    "void main() { vec4 v = a; float s = v.x; uint u = uint(s);\n",
                    shapes[shape].before, half->str, shapes[shape].between, half->str,
                    shapes[shape].after, "color = v + s + float(u); }", NULL);
    return test_shader("frag", source);
}

static unsigned count_instructions(const ir_module *module)
{
    unsigned count = 0;
    ir_foreach_block(block, ir_entry_function(module)) {
        ir_foreach_inst(inst, block)
            count++;
    }
    return count;
}

static double cpu_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Without a variant: of a mark and sweep, which visits each instruction three times. */
static double best_time(const pass_variant *variant, const ir_module *module, bool *changed)
{
    const pass_target target = {.mesa_calls[PASS_MESA_26_1] =
                                    (const char *[]){"limit=8", "limit=0", NULL}};
    double best = INFINITY;
    for (int i = 0; i < REPEATS; i++) {
        g_autoptr(ir_module) copy = ir_module_clone(module);
        double start = cpu_milliseconds();
        if (variant)
            *changed = variant_apply(variant, copy, &target);
        else
            ir_remove_dead_code(ir_entry_function(copy));
        best = fmin(best, cpu_milliseconds() - start);
    }
    return best;
}

static void print_row(const pass_variant *variant, const ir_module *small, const ir_module *large)
{
    bool changed = true;
    double before = best_time(variant, small, &changed);
    double after = best_time(variant, large, &changed);
    printf("  %-13s %8.2f ms %8.2f ms %6.1fx%s\n", variant ? variant->name : "a plain walk", before,
           after, after / before, changed ? "" : "  (nothing to do)");
}

int main(void)
{
    for (size_t shape = 0; shape < G_N_ELEMENTS(shapes); shape++) {
        g_autoptr(ir_module) small = make_shader(shape, shapes[shape].copies);
        g_autoptr(ir_module) large = make_shader(shape, shapes[shape].copies * GROWTH);
        printf("%s: %u to %u instructions, %u to %u branches\n", shapes[shape].name,
               count_instructions(small), count_instructions(large),
               test_count(small, SpvOpBranchConditional),
               test_count(large, SpvOpBranchConditional));
        print_row(NULL, small, large);
        for (const pass_info *const *pass = pass_list; *pass; pass++) {
            g_autoptr(pass_variant) variant = variant_parse((*pass)->name, NULL);
            print_row(variant, small, large);
        }
    }
    return 0;
}
