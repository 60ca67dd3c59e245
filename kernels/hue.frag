// RGB to hue, saturation and value: nested ifs on noisy conditions, with a division in each side.
// It shows what `expensive=no` leaves behind.
#version 450

layout(binding = 0) uniform sampler2D scene;

layout(location = 0) out vec4 hsv;

void main()
{
    vec3 c = texelFetch(scene, ivec2(gl_FragCoord.xy), 0).rgb;
    float high = max(c.r, max(c.g, c.b));
    float chroma = high - min(c.r, min(c.g, c.b));
    float hue = 0.0, saturation = 0.0;
    if (chroma > 0.125) {
        if (high == c.r)
            hue = (c.g - c.b) / chroma;
        else if (high == c.g)
            hue = 2.0 + (c.b - c.r) / chroma;
        else
            hue = 4.0 + (c.r - c.g) / chroma;
        if (hue < 0.0)
            hue += 6.0;
        saturation = chroma / high;
    }
    hsv = vec4(hue / 6.0, saturation, high, 1.0);
}
