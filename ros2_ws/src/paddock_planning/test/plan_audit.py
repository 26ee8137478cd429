"""Checks plans against the rules in plain Python, with none of the planner's geometry."""

import math
import random

from paddock_core.arena.layout import Arena, Face, Obstacle
from paddock_core.settings import Settings
from paddock_core.settings.change import changed

AT_REST = changed(Settings(), {"perception.near_view_m": 0.15})
"""With these, every card is read from a view at rest."""
NEAR, ON_THE_MOVE = (0.15, 0.40, 35, 20), (0.15, 1.30, 50, 27)
"""The least and the greatest range, and the most degrees off the normal and off the axis."""
NOSE_M, TAIL_M, SIDE_M, CAMERA_M, RADIUS_M = 0.18, 0.03, 0.10, 0.18, 0.28
CARD_M = 0.06
NORMALS = {"N": (0, 1), "E": (1, 0), "S": (0, -1), "W": (-1, 0)}
ROUNDING_M = 1e-6


def random_arena(seed, count, spread=20):
    """Blocks anywhere in a square of `spread` cells, with any face, except on the start."""
    rng = random.Random(seed)
    west, south = rng.randint(0, 20 - spread), rng.randint(0, 20 - spread)
    cells = [(west + x, south + y) for x in range(spread) for y in range(spread)]
    chosen = rng.sample([cell for cell in cells if max(cell) > 4], count)
    return Arena(tuple(Obstacle(i, *c, rng.choice(list(Face))) for i, c in enumerate(chosen, 1)))


def rectangle(pose, back_m, front_m, side_m):
    cos, sin = math.cos(pose.yaw), math.sin(pose.yaw)
    corners = [(front_m, side_m), (back_m, side_m), (back_m, -side_m), (front_m, -side_m)]
    return [(pose.x + a * cos - b * sin, pose.y + a * sin + b * cos) for a, b in corners]


def square(block):
    return [((block.x + a) / 10, (block.y + b) / 10) for a, b in ((0, 0), (1, 0), (1, 1), (0, 1))]


def sides(polygon):
    return list(zip(polygon, polygon[1:] + polygon[:1], strict=True))


def turn(a, b, c):
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def to_segment(point, a, b):
    dx, dy = b[0] - a[0], b[1] - a[1]
    share = ((point[0] - a[0]) * dx + (point[1] - a[1]) * dy) / (dx * dx + dy * dy)
    share = min(max(share, 0), 1)
    return math.dist(point, (a[0] + share * dx, a[1] + share * dy))


def distance(one, other):
    """Between two anticlockwise convex polygons; 0 if they overlap."""
    pairs = ((one, other), (other, one))
    if not any(all(turn(*s, p) < 0 for p in b) for a, b in pairs for s in sides(a)):
        return 0.0
    return min(to_segment(p, *s) for a, b in pairs for s in sides(a) for p in b)


def room(arena, pose, back_m=-TAIL_M, front_m=NOSE_M, side_m=SIDE_M):
    shape = rectangle(pose, back_m, front_m, side_m)
    middle = ((shape[0][0] + shape[2][0]) / 2, (shape[0][1] + shape[2][1]) / 2)
    near = [block for block in arena.obstacles if math.dist(block.centre, middle) < 0.3]
    return min((distance(shape, square(block)) for block in near), default=math.inf)


def overhang(pose):
    return max(abs(v - 1) - 1 for c in rectangle(pose, -TAIL_M, NOSE_M, SIDE_M) for v in c)


def view_faults(arena, view, pose, limits=NEAR, across_deg=62.2):
    block, (nx, ny) = arena.obstacle(view.obstacle), NORMALS[view.face.value]
    face = ((block.x + 0.5 + nx / 2) / 10, (block.y + 0.5 + ny / 2) / 10)
    cos, sin = math.cos(pose.yaw), math.sin(pose.yaw)
    camera = (pose.x + CAMERA_M * cos, pose.y + CAMERA_M * sin)
    range_m = math.dist(face, camera)
    ux, uy = (camera[0] - face[0]) / range_m, (camera[1] - face[1]) / range_m
    card = [(face[0] - side * ny, face[1] + side * nx) for side in (-CARD_M / 2, CARD_M / 2)]
    others = [other for other in arena.obstacles if other != block]
    rules = {
        "range": limits[0] <= range_m <= limits[1],
        "off the normal": ux * nx + uy * ny >= math.cos(math.radians(limits[2])),
        "off the axis": -ux * cos - uy * sin >= math.cos(math.radians(limits[3])),
        "hidden": all(distance([camera, edge], square(o)) for o in others for edge in card),
        "cut by the frame": all(
            (x - camera[0]) * cos + (y - camera[1]) * sin
            >= math.dist((x, y), camera) * math.cos(math.radians(across_deg / 2))
            for x, y in card
        ),
    }
    return [name for name, kept in rules.items() if not kept]


def leg_faults(arena, leg, limits=NEAR):
    faults = set(view_faults(arena, leg.view, leg.path.end, limits))
    if leg.path.end.distance_to(leg.view.pose) > 1e-4:
        faults.add("ends beside its view")
    if any(abs(arc.curvature) * RADIUS_M * 1.1 > 1 + 1e-9 for arc in leg.path.arcs):
        faults.add("too sharp")
    pieces = leg.path.pieces()
    if len(pieces) > 1 and min(piece.length_m for piece in pieces) < 0.03 - ROUNDING_M:
        faults.add("tiny piece")
    most_overhang_m = max(0.10, overhang(leg.path.start) + 0.002)
    for point in leg.path.waypoints(0.005) if pieces else ():
        if room(arena, point.pose) < max(leg.clearance_m - ROUNDING_M, ROUNDING_M):
            faults.add("too near")
        if overhang(point.pose) > most_overhang_m + ROUNDING_M:
            faults.add("outside")
        if point.gear > 0 and not room(arena, point.pose, NOSE_M, NOSE_M + 0.1199, 0.0499):
            faults.add("blocked ahead")
    return sorted(faults)


def plan_faults(request, plan, limits=NEAR):
    faults, pose = [], request.start
    for leg in plan.legs:
        jump_m, swing = (
            leg.path.start.distance_to(pose),
            math.sin((leg.path.start.yaw - pose.yaw) / 2),
        )
        found = leg_faults(request.arena, leg, limits) + ["jumps"] * (
            max(jump_m, abs(swing)) > 1e-4
        )
        faults += [f"leg to {leg.view.obstacle}: {fault}" for fault in found]
        pose = leg.path.end
    named = [leg.view.obstacle for leg in plan.legs] + [u.obstacle for u in plan.unreachable]
    if sorted(named) != sorted(visit.obstacle for visit in request.visits):
        faults.append("not every obstacle is named once")
    return faults
