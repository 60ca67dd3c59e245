/* Operations that mix the components of vectors and matrices. */
#include "models/scalarise.h"

#define MAX_WIDTH 16

typedef struct {
    graph_value at[MAX_WIDTH];
    uint32_t count;
} vector;

/* Every `stride`th scalar of an operand. */
static vector gather(scalariser *self, const ir_inst *inst, uint32_t operand, uint32_t first,
                     uint32_t stride, uint32_t count)
{
    vector result = {.count = MIN(count, MAX_WIDTH)};
    for (uint32_t i = 0; i < result.count; i++)
        result.at[i] = scalarise_arg(self, inst, operand, first + i * stride);
    return result;
}

static vector operand(scalariser *self, const ir_inst *inst, uint32_t index)
{
    return gather(self, inst, index, 0, 1, ir_type_leaf_count(ir_arg(inst, index)->type));
}

static vector splat(graph_value value, uint32_t count)
{
    vector result = {.count = count};
    for (uint32_t i = 0; i < count; i++)
        result.at[i] = value;
    return result;
}

static vector each(graph_builder *graph,
                   graph_value (*function)(graph_builder *, graph_value, graph_value), vector a,
                   vector b)
{
    graph_begin_vector(graph);
    for (uint32_t i = 0; i < a.count; i++) {
        graph_begin_component(graph);
        a.at[i] = function(graph, a.at[i], b.at[i]);
    }
    graph_begin_vector(graph);
    return a;
}

static vector scaled(graph_builder *graph, vector a, graph_value factor)
{
    return each(graph, expand_multiply, a, splat(factor, a.count));
}

static graph_value dot(graph_builder *graph, vector a, vector b)
{
    graph_value sum = GRAPH_NONE;
    graph_begin_vector(graph);
    for (uint32_t i = 0; i < a.count; i++) {
        graph_begin_component(graph);
        graph_value product = expand_multiply(graph, a.at[i], b.at[i]);
        graph_value next = graph->count;
        sum = sum ? expand_add(graph, sum, product) : product;
        if (i && sum == next && !(graph->nodes[sum].flags & NODE_CONSTANT))
            graph->nodes[sum].flags |= NODE_REDUCTION;
    }
    graph_begin_vector(graph);
    return sum;
}

static graph_value length(graph_builder *graph, vector a)
{
    if (a.count == 1)
        return expand_unary(graph, OP_MODIFIER, IR_GLSL(FAbs), a.at[0]);
    return expand_unary(graph, OP_SQRT, IR_GLSL(Sqrt), dot(graph, a, a));
}

/* A matrix times a column, as a sum of scaled columns. */
static vector transform(scalariser *self, const ir_inst *inst, vector column)
{
    uint32_t rows = ir_type_width(ir_type_member(ir_arg(inst, 0)->type, 0));
    vector sum = {0};
    for (uint32_t i = 0; i < column.count; i++) {
        vector term = scaled(self->graph, gather(self, inst, 0, i * rows, 1, rows), column.at[i]);
        sum = i ? each(self->graph, expand_add, sum, term) : term;
    }
    return sum;
}

static vector multiply_matrices(scalariser *self, const ir_inst *inst)
{
    bool outer = inst->op == SpvOpOuterProduct;
    uint32_t inner = ir_type_member_count(ir_arg(inst, 0)->type);
    vector result = {0};
    for (uint32_t i = 0; i < ir_type_member_count(inst->type); i++) {
        vector column;
        if (inst->op == SpvOpVectorTimesMatrix)
            column = splat(dot(self->graph, operand(self, inst, 0),
                               gather(self, inst, 1, i * inner, 1, inner)),
                           1);
        else if (outer)
            column = scaled(self->graph, operand(self, inst, 0), scalarise_arg(self, inst, 1, i));
        else
            column = transform(self, inst, gather(self, inst, 1, i * inner, 1, inner));
        for (uint32_t row = 0; row < column.count && result.count < MAX_WIDTH; row++)
            result.at[result.count++] = column.at[row];
    }
    return result;
}

/* The determinant of the columns and rows in two masks. Numbering shares the small ones. */
static graph_value minor_of(graph_builder *graph, const vector *matrix, uint32_t size,
                            uint32_t columns, uint32_t rows)
{
    uint32_t column = __builtin_ctz(columns), term = 0;
    graph_value sum = GRAPH_NONE;
    for (uint32_t row = 0; row < size; row++) {
        if (!(rows >> row & 1))
            continue;
        graph_value product = matrix->at[column * size + row];
        if (rows != 1u << row)
            product = expand_multiply(
                graph, product,
                minor_of(graph, matrix, size, columns & (columns - 1), rows & ~(1u << row)));
        sum = !term ? product : (term % 2 ? expand_subtract : expand_add)(graph, sum, product);
        term++;
    }
    return sum;
}

static vector invert(scalariser *self, const ir_inst *inst)
{
    graph_builder *graph = self->graph;
    vector matrix = operand(self, inst, 0), result = {.count = matrix.count};
    uint32_t size = ir_type_member_count(ir_arg(inst, 0)->type), all = (1u << size) - 1;
    graph_value determinant = minor_of(graph, &matrix, size, all, all);
    if (inst->op == IR_GLSL(Determinant))
        return splat(determinant, 1);
    graph_value factor = expand_reciprocal(graph, determinant);
    graph_value factors[] = {factor, expand_negate(graph, factor)};
    graph_begin_vector(graph);
    for (uint32_t i = 0; i < result.count; i++) {
        uint32_t column = i / size, row = i % size;
        graph_begin_component(graph);
        graph_value cofactor = minor_of(graph, &matrix, size, all ^ 1u << row, all ^ 1u << column);
        result.at[i] = expand_multiply(graph, cofactor, factors[(row + column) % 2]);
    }
    return result;
}

static vector rotated(vector a, uint32_t by)
{
    return (vector){{a.at[by % 3], a.at[(by + 1) % 3], a.at[(by + 2) % 3]}, 3};
}

static vector cross(graph_builder *graph, vector a, vector b)
{
    vector left = each(graph, expand_multiply, rotated(a, 1), rotated(b, 2));
    return each(graph, expand_subtract, left,
                each(graph, expand_multiply, rotated(a, 2), rotated(b, 1)));
}

static vector choose(graph_builder *graph, graph_value condition, vector a, vector b)
{
    graph_begin_vector(graph);
    for (uint32_t i = 0; i < a.count; i++) {
        graph_begin_component(graph);
        a.at[i] = expand_select(graph, condition, a.at[i], b.at[i]);
    }
    return a;
}

static vector refract(graph_builder *graph, vector incident, vector normal, graph_value eta)
{
    graph_value zero = graph_float(graph, 0), one = graph_float(graph, 1);
    graph_value cosine = dot(graph, normal, incident);
    graph_value sine = expand_subtract(graph, one, expand_multiply(graph, cosine, cosine));
    graph_value k =
        expand_subtract(graph, one, expand_multiply(graph, expand_multiply(graph, eta, eta), sine));
    graph_value root = expand_unary(graph, OP_SQRT, IR_GLSL(Sqrt), k);
    vector bend =
        scaled(graph, normal, expand_add(graph, expand_multiply(graph, eta, cosine), root));
    vector ray = each(graph, expand_subtract, scaled(graph, incident, eta), bend);
    return choose(graph, expand_less(graph, k, zero), splat(zero, ray.count), ray);
}

static vector face_forward(graph_builder *graph, vector normal, vector incident, vector reference)
{
    graph_value cosine = dot(graph, reference, incident);
    vector flipped = normal;
    for (uint32_t i = 0; i < normal.count; i++)
        flipped.at[i] = expand_negate(graph, normal.at[i]);
    return choose(graph, expand_less(graph, cosine, graph_float(graph, 0)), normal, flipped);
}

/* A run-time index into a vector is a compare and a select for each component. */
static vector index_vector(scalariser *self, const ir_inst *inst)
{
    graph_builder *graph = self->graph;
    bool inserts = inst->op == SpvOpVectorInsertDynamic;
    vector a = operand(self, inst, 0);
    graph_value index = scalarise_arg(self, inst, 1 + inserts, 0);
    for (uint32_t i = !inserts; i < a.count; i++) {
        graph_value hit =
            expand_binary(graph, OP_INT_COMPARE, SpvOpIEqual, index, graph_integer(graph, i));
        if (inserts)
            a.at[i] = expand_select(graph, hit, scalarise_arg(self, inst, 1, 0), a.at[i]);
        else
            a.at[0] = expand_select(graph, hit, a.at[i], a.at[0]);
    }
    return a;
}

static vector expand_geometry(scalariser *self, const ir_inst *inst)
{
    graph_builder *graph = self->graph;
    vector a = operand(self, inst, 0);
    vector b = inst->operand_count > 1 ? operand(self, inst, 1) : a;
    switch (inst->op) {
    case SpvOpDot:
        return splat(dot(graph, a, b), 1);
    case SpvOpMatrixTimesScalar:
        return scaled(graph, a, b.at[0]);
    case SpvOpMatrixTimesVector:
        return transform(self, inst, b);
    case SpvOpAny:
    case SpvOpAll:
        for (uint32_t i = 1; i < a.count; i++)
            a.at[0] = expand_binary(graph, OP_BOOLEAN,
                                    inst->op == SpvOpAny ? SpvOpLogicalOr : SpvOpLogicalAnd,
                                    a.at[0], a.at[i]);
        return a;
    case IR_GLSL(Length):
        return splat(length(graph, a), 1);
    case IR_GLSL(Distance):
        return splat(length(graph, each(graph, expand_subtract, a, b)), 1);
    case IR_GLSL(Normalize):
        return scaled(graph, a,
                      expand_unary(graph, OP_RSQ, IR_GLSL(InverseSqrt), dot(graph, a, a)));
    case IR_GLSL(Cross):
        return cross(graph, a, b);
    case IR_GLSL(Reflect): {
        graph_value cosine = dot(graph, b, a);
        return each(graph, expand_subtract, a, scaled(graph, b, expand_add(graph, cosine, cosine)));
    }
    case IR_GLSL(Refract):
        return refract(graph, a, b, scalarise_arg(self, inst, 2, 0));
    case IR_GLSL(FaceForward):
        return face_forward(graph, a, b, operand(self, inst, 2));
    case IR_GLSL(Determinant):
    case IR_GLSL(MatrixInverse):
        return invert(self, inst);
    case SpvOpVectorExtractDynamic:
    case SpvOpVectorInsertDynamic:
        return index_vector(self, inst);
    default:
        return multiply_matrices(self, inst);
    }
}

bool scalarise_geometry(scalariser *self, const ir_inst *inst)
{
    if (ir_info(inst)->cost_class != IR_CLASS_GEOMETRIC && inst->op != SpvOpVectorExtractDynamic &&
        inst->op != SpvOpVectorInsertDynamic)
        return false;
    vector value = expand_geometry(self, inst);
    uint32_t count;
    graph_value *result = scalarise_define(self, inst, &count);
    memcpy(result, value.at, MIN(count, value.count) * sizeof *result);
    return true;
}
