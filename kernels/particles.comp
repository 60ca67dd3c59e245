// A particle step: a bounds check that cannot be flattened, a rare respawn with a long side, and a
// bounce with a short one. Both of those are noisy.
#version 450

layout(local_size_x = 64) in;

struct Particle {
    vec3 position;
    float life;
    vec3 velocity;
    float seed;
};

layout(push_constant) uniform Step {
    vec3 emitter;
    float time;
    uint count;
} frame;
layout(binding = 0) buffer Particles { Particle particles[]; };

void main()
{
    uint i = gl_GlobalInvocationID.x;
    if (i >= frame.count)
        return;
    Particle p = particles[i];
    if (p.life < frame.time) {
        float angle = 6.0 * p.seed - 3.0;
        p.position = frame.emitter;
        p.velocity = vec3(cos(angle), 4.0 + p.seed, sin(angle));
        p.life = 2.0 + p.seed;
    }
    if (p.position.y < 0.0) {
        p.position.y = -p.position.y;
        p.velocity.y = 0.6 * abs(p.velocity.y);
    }
    p.velocity.y -= 9.8 * frame.time;
    p.position += p.velocity * frame.time;
    p.life -= frame.time;
    particles[i] = p;
}
