"""A ray-marched ball and ring over a checked floor: `python ray_march.py picture.png`."""

import math
import sys
from dataclasses import dataclass

import shaderdialect as sd

SUN = sd.normalize(sd.vec3(-0.5, 0.8, -0.4))
SKY = sd.vec3(0.55, 0.7, 0.95)
FAR = 30.0


@dataclass
class Surface:
    distance: float
    color: sd.vec3


@sd.function
def nearest(p: sd.vec3) -> Surface:
    ball = sd.length(p - sd.vec3(0, 1, 0)) - 1
    ring = sd.length(sd.vec2(sd.length(p.xz) - 1.7, p.y - 0.25)) - 0.25
    if ball < min(ring, p.y):
        return Surface(ball, sd.vec3(0.9, 0.15, 0.1))
    if ring < p.y:
        return Surface(ring, sd.vec3(0.95, 0.7, 0.15))
    is_dark = (math.floor(p.x) + math.floor(p.z)) % 2 == 0
    return Surface(p.y, sd.vec3(0.3 if is_dark else 0.8))


@sd.function
def march(origin: sd.vec3, direction: sd.vec3) -> float:
    """How far the ray gets."""
    travelled = 0.0
    for _ in range(128):
        step = nearest(origin + direction * travelled).distance
        travelled += step
        if step < 0.001 or travelled > FAR:
            break
    return travelled


@sd.function
def normal_at(p: sd.vec3) -> sd.vec3:
    slope = sd.vec3(0)
    for axis in range(3):
        nudge = sd.vec3(0)
        nudge[axis] = 0.001
        slope[axis] = nearest(p + nudge).distance - nearest(p - nudge).distance
    unit: sd.vec3 = sd.normalize(slope)
    return unit


@sd.fragment
def scene(eye: sd.vec3, aspect: float) -> sd.vec3:
    forward = sd.normalize(sd.vec3(0, 0.8, 0) - eye)
    right = sd.normalize(sd.cross(sd.vec3(0, 1, 0), forward))
    x, y = sd.uv().x - 0.5, 0.5 - sd.uv().y
    direction = sd.normalize(forward + right * (x * aspect) + sd.cross(forward, right) * y)

    distance = march(eye, direction)
    if distance > FAR:
        return SKY**0.45
    p = eye + direction * distance
    normal = normal_at(p)
    is_lit = march(p + normal * 0.01, SUN) > FAR
    light = 0.15 + (max(sd.dot(normal, SUN), 0) if is_lit else 0)
    color: sd.vec3 = sd.mix(nearest(p).color * light, SKY, sd.smoothstep(8, FAR, distance))
    return color**0.45


if __name__ == "__main__":
    picture = scene.render((320, 240), sd.vec3(0, 2.5, -5), 320 / 240)
    picture.save(sys.argv[1] if len(sys.argv) > 1 else "ray_march.png")
