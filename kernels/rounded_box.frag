// A user-interface panel with round corners and a border. The conditions are coherent and the
// sides are short, one of them with a square root.
#version 450

layout(push_constant) uniform Panel {
    vec4 fill;
    vec4 border;
    vec2 halfSize;
    float radius;
    float borderWidth;
} panel;

layout(location = 0) in vec2 local;
layout(location = 0) out vec4 colour;

void main()
{
    vec2 q = abs(local) - panel.halfSize + panel.radius;
    float edge;
    if (min(q.x, q.y) > 0.0)
        edge = length(q);
    else
        edge = max(q.x, q.y);
    edge -= panel.radius;
    vec4 paint = panel.fill;
    if (edge > -panel.borderWidth)
        paint = mix(paint, panel.border, min(edge + panel.borderWidth, 1.0));
    colour = paint * clamp(0.5 - edge, 0.0, 1.0);
}
