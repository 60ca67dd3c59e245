/* Instructions that mix the components of vectors and matrices. */
#include "harness/sim/decode.h"

#define MAX_SIDE 4

/* A vector is one column. */
typedef struct {
    uint32_t columns, height;
    sim_number at[MAX_SIDE][MAX_SIDE];
} matrix;

static matrix read_matrix(sim_decoder *decoder, uint32_t operand)
{
    const ir_inst *type = sim_arg_type(decoder, operand);
    bool is_matrix = type->op == SpvOpTypeMatrix;
    matrix value = {.columns = is_matrix ? ir_type_member_count(type) : 1,
                    .height = ir_type_width(is_matrix ? ir_arg(type, 0) : type)};
    for (uint32_t column = 0; column < value.columns; column++) {
        for (uint32_t row = 0; row < value.height; row++)
            value.at[column][row] = sim_arg(decoder, operand, column * value.height + row);
    }
    return value;
}

static matrix transposed(const matrix *value)
{
    matrix result = {.columns = value->height, .height = value->columns};
    for (uint32_t column = 0; column < MAX_SIDE; column++) {
        for (uint32_t row = 0; row < MAX_SIDE; row++)
            result.at[column][row] = value->at[row][column];
    }
    return result;
}

static sim_number dot(sim_decoder *decoder, const sim_number *a, const sim_number *b,
                      uint32_t count)
{
    sim_number sum = MULTIPLY(a[0], b[0]);
    for (uint32_t i = 1; i < count; i++)
        sum = sim_ternary(decoder, SIM_FMAD, a[i], b[i], sum);
    return sum;
}

/* Each column of `rows` is a row of the left factor. */
static void product(sim_decoder *decoder, matrix rows, matrix right)
{
    for (uint32_t column = 0; column < right.columns; column++) {
        for (uint32_t row = 0; row < rows.columns; row++)
            sim_yield(decoder, dot(decoder, rows.at[row], right.at[column], right.height));
    }
}

/* Of the columns and rows whose bits are set, expanded along the first such column. */
static sim_number determinant(sim_decoder *decoder, const matrix *value, uint32_t columns,
                              uint32_t rows)
{
    const sim_number *column = value->at[__builtin_ctz(columns)];
    uint32_t others = columns & (columns - 1);
    if (!others)
        return column[__builtin_ctz(rows)];
    sim_number sum = {0};
    for (uint32_t left = rows, terms = 0; left; left &= left - 1, terms++) {
        int row = __builtin_ctz(left);
        sim_number minor = determinant(decoder, value, others, rows & ~(1u << row));
        sim_number term = MULTIPLY(column[row], minor);
        sum = !terms ? term : terms % 2 ? SUBTRACT(sum, term) : ADD(sum, term);
    }
    return sum;
}

static void invert(sim_decoder *decoder, const matrix *value)
{
    uint32_t all = (1u << value->height) - 1;
    sim_number whole = determinant(decoder, value, all, all);
    sim_number scale = DIVIDE(sim_real(decoder, whole, 1), whole);
    sim_number signed_scale[2] = {scale, UNARY(FNEG, scale)};
    for (uint32_t column = 0; column < value->height; column++) {
        for (uint32_t row = 0; row < value->height; row++) {
            sim_number minor = determinant(decoder, value, all ^ 1u << row, all ^ 1u << column);
            sim_yield(decoder, MULTIPLY(minor, signed_scale[(column + row) % 2]));
        }
    }
}

static sim_number length(sim_decoder *decoder, const sim_number *vector, uint32_t count)
{
    return count == 1 ? UNARY(FABS, vector[0]) : UNARY(SQRT, dot(decoder, vector, vector, count));
}

static void refract(sim_decoder *decoder, const sim_number *incident, const sim_number *normal,
                    uint32_t count)
{
    sim_number cosine = dot(decoder, normal, incident, count), eta = sim_arg(decoder, 2, 0);
    if (cosine.high && !eta.high)
        eta = UNARY(FLOAT_TO_DOUBLE, eta);
    else if (eta.high && !cosine.high)
        eta = NARROW(UNARY(DOUBLE_TO_FLOAT, eta).low);
    sim_number one = sim_real(decoder, cosine, 1), zero = sim_real(decoder, cosine, 0);
    sim_number k =
        SUBTRACT(one, MULTIPLY(MULTIPLY(eta, eta), SUBTRACT(one, MULTIPLY(cosine, cosine))));
    sim_number bend = ADD(MULTIPLY(eta, cosine), UNARY(SQRT, k)), reflects = BINARY(FLT, k, zero);
    for (uint32_t i = 0; i < count; i++)
        sim_yield(decoder,
                  sim_choose(decoder, reflects, zero,
                             SUBTRACT(MULTIPLY(eta, incident[i]), MULTIPLY(bend, normal[i]))));
}

static void decode_vectors(sim_decoder *decoder, sim_number *a, const sim_number *b, uint32_t count)
{
    sim_number factor = a[0];
    switch (decoder->inst->op) {
    case SpvOpAny:
    case SpvOpAll:
        for (uint32_t i = 1; i < count; i++)
            factor =
                sim_binary(decoder, decoder->inst->op == SpvOpAny ? SIM_OR : SIM_AND, factor, a[i]);
        sim_yield(decoder, factor);
        break;
    case IR_GLSL(Distance):
        for (uint32_t i = 0; i < count; i++)
            a[i] = SUBTRACT(a[i], b[i]);
        G_GNUC_FALLTHROUGH;
    case IR_GLSL(Length):
        sim_yield(decoder, length(decoder, a, count));
        break;
    case IR_GLSL(Normalize):
        factor = DIVIDE(sim_real(decoder, factor, 1), length(decoder, a, count));
        for (uint32_t i = 0; i < count; i++)
            sim_yield(decoder, MULTIPLY(a[i], factor));
        break;
    case IR_GLSL(Cross):
        for (uint32_t i = 1; i <= 3; i++)
            sim_yield(decoder, SUBTRACT(MULTIPLY(a[i % 3], b[(i + 1) % 3]),
                                        MULTIPLY(b[i % 3], a[(i + 1) % 3])));
        break;
    case IR_GLSL(FaceForward): {
        matrix reference = read_matrix(decoder, 2);
        factor = BINARY(FLT, dot(decoder, reference.at[0], b, count), sim_real(decoder, factor, 0));
        for (uint32_t i = 0; i < count; i++)
            sim_yield(decoder, sim_choose(decoder, factor, a[i], UNARY(FNEG, a[i])));
        break;
    }
    case IR_GLSL(Reflect):
        factor = MULTIPLY(dot(decoder, b, a, count), sim_real(decoder, factor, -2));
        for (uint32_t i = 0; i < count; i++)
            sim_yield(decoder, ADD(a[i], MULTIPLY(factor, b[i])));
        break;
    case IR_GLSL(Refract):
        refract(decoder, a, b, count);
        break;
    default:
        sim_refuse(decoder, "Op%s", ir_op_name(decoder->inst->op));
    }
}

bool sim_decode_geometry(sim_decoder *decoder)
{
    const ir_inst *inst = decoder->inst;
    if (ir_info(inst)->cost_class != IR_CLASS_GEOMETRIC)
        return false;
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        const ir_inst *type = sim_arg_type(decoder, i);
        if (ir_type_width(type->op == SpvOpTypeMatrix ? ir_arg(type, 0) : type) > MAX_SIDE)
            return false;
    }
    matrix a = read_matrix(decoder, 0), b = inst->operand_count > 1 ? read_matrix(decoder, 1) : a;
    uint32_t all = (1u << a.height) - 1;
    if (inst->op == SpvOpDot || inst->op == SpvOpVectorTimesMatrix)
        product(decoder, a, b);
    else if (inst->op == SpvOpMatrixTimesVector || inst->op == SpvOpMatrixTimesMatrix)
        product(decoder, transposed(&a), b);
    else if (inst->op == SpvOpOuterProduct)
        product(decoder, transposed(&a), transposed(&b));
    else if (inst->op == IR_GLSL(Determinant))
        sim_yield(decoder, determinant(decoder, &a, all, all));
    else if (inst->op == IR_GLSL(MatrixInverse))
        invert(decoder, &a);
    else
        decode_vectors(decoder, a.at[0], b.at[0], a.height);
    return true;
}
