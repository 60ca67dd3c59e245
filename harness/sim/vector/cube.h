/* Between directions and the faces of a cube, which are +X -X +Y -Y +Z -Z. */
#pragma once

#include "harness/sim/vector/vector.h"

typedef struct {
    floats x, y, z;
} triples;

INLINE floats magnitude(floats value)
{
    return (floats)((words)value & 0x7fffffff);
}

INLINE floats negate_where(integers condition, floats value)
{
    return (floats)((words)value ^ ((words)condition & 0x80000000));
}

INLINE integers major_face(triples direction)
{
    floats x = magnitude(direction.x), y = magnitude(direction.y), z = magnitude(direction.z);
    /* A comparison that holds is -1. */
    return choose_integer((z >= x) & (z >= y), 4 - (direction.z < 0),
                          choose_integer(y >= x, 2 - (direction.y < 0), -(direction.x < 0)));
}

/* Turns a vector into s, t and the distance along the face's normal. */
INLINE triples to_face(integers face, triples vector)
{
    integers on_x = face < 2, on_y = face >> 1 == 1;
    floats normal = choose_float(on_x, vector.x, choose_float(on_y, vector.y, vector.z));
    return (triples){
        negate_where((face == 0) | (face == 5), choose_float(on_x, vector.z, vector.x)),
        negate_where(face != 2, choose_float(on_y, vector.z, vector.y)),
        negate_where((face & 1) != 0, normal)};
}

INLINE triples from_face(integers face, triples place)
{
    integers on_x = face < 2, on_y = face >> 1 == 1;
    floats s = negate_where((face == 0) | (face == 5), place.x);
    floats t = negate_where(face != 2, place.y), normal = negate_where((face & 1) != 0, place.z);
    return (triples){choose_float(on_x, normal, s), choose_float(on_y, normal, t),
                     choose_float(on_x, s, choose_float(on_y, t, normal))};
}
