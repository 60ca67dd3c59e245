// What the microbenchmarks share. Each is built at two values of SIZE, and only the difference in
// time counts. Constants come from a uniform, so that a compiler cannot fold the work away.
#extension GL_EXT_control_flow_attributes : require

#ifndef GROUP
#define GROUP 128
#endif
#ifndef SIZE
#define SIZE 4
#endif
#ifndef ROUNDS
#define ROUNDS SIZE
#endif

layout(local_size_x = GROUP) in;

layout(binding = 0) uniform Settings { uint trips; uint zero; uint one; uint ones; float low; float high; };
layout(binding = 1) writeonly restrict buffer Results { float results[]; };

#define ID gl_GlobalInvocationID.x

// WORK(0) WORK(1) ... up to 16 ROUNDS. The conditions are constant, and leave no branch.
#define STEP_IF(WORK, n) if (ROUNDS > (n)) { WORK((n)) }
#define FOUR_IF(WORK, n) STEP_IF(WORK, n) STEP_IF(WORK, n + 1) STEP_IF(WORK, n + 2) STEP_IF(WORK, n + 3)
#define REPEAT(WORK) FOUR_IF(WORK, 0) FOUR_IF(WORK, 4) FOUR_IF(WORK, 8) FOUR_IF(WORK, 12)

// Different in each lane and for each n, between 0 and 1.
float seed(uint n)
{
    return float(ID & 63u) / 256.0 + float(n + 1u) / 1024.0;
}
