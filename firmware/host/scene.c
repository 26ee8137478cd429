/* Ray casts, the ultrasonic cone and the separating-axis test. */
#include "scene.h"

#include <math.h>

#define SCENE_TAU 6.283185307179586
#define SCENE_EPSILON 1e-9

typedef struct {
    double from, to;
} span;

sim_pose sim_mounted(sim_pose pose, double ahead_m, double left_m, double turn_rad) {
    double c = cos(pose.yaw), s = sin(pose.yaw);
    return (sim_pose){pose.x + c * ahead_m - s * left_m, pose.y + s * ahead_m + c * left_m,
                      pose.yaw + turn_rad};
}

sim_pose sim_along_arc(sim_pose pose, double distance_m, double curvature) {
    double half_turn = distance_m * curvature / 2;
    double chord_m = half_turn == 0 ? distance_m : distance_m * sin(half_turn) / half_turn;
    double bearing = pose.yaw + half_turn;
    return (sim_pose){pose.x + chord_m * cos(bearing), pose.y + chord_m * sin(bearing),
                      remainder(bearing + half_turn, SCENE_TAU)};
}

static double larger(double a, double b) { return a > b ? a : b; }

/* The pose as it would stand to the block, were that not turned. */
static sim_pose squared_to(const sim_block *block, sim_pose pose) {
    if (block->turn_rad == 0) {
        return pose;
    }
    sim_pose middle = {(block->west + block->east) / 2, (block->south + block->north) / 2,
                       -block->turn_rad};
    return sim_mounted(middle, pose.x - middle.x, pose.y - middle.y, pose.yaw);
}

double sim_gap_m(const sim_body *body, sim_pose pose, const sim_block *block) {
    pose = squared_to(block, pose);
    double c = cos(pose.yaw), s = sin(pose.yaw);
    double half_length = (body->nose_m + body->tail_m) / 2, middle = body->nose_m - half_length;
    double half_x = (block->east - block->west) / 2, half_y = (block->north - block->south) / 2;
    double dx = block->west + half_x - pose.x - c * middle;
    double dy = block->south + half_y - pose.y - s * middle;
    double along_x = fabs(dx) - half_x - half_length * fabs(c) - body->side_m * fabs(s);
    double along_y = fabs(dy) - half_y - half_length * fabs(s) - body->side_m * fabs(c);
    double ahead = fabs(c * dx + s * dy) - half_length - half_x * fabs(c) - half_y * fabs(s);
    double across = fabs(c * dy - s * dx) - body->side_m - half_x * fabs(s) - half_y * fabs(c);
    return larger(larger(along_x, along_y), larger(ahead, across));
}

/* Keeps the part of a span where `value + slope * t` is not negative. */
static void keep_positive(span *part, double value, double slope) {
    if (slope == 0) {
        part->to = value < 0 ? -HUGE_VAL : part->to;
        return;
    }
    double zero = -value / slope;
    if (slope > 0 && zero > part->from) {
        part->from = zero;
    } else if (slope < 0 && zero < part->to) {
        part->to = zero;
    }
}

double sim_ray_m(const sim_scene *scene, sim_pose from) {
    double nearest_m = INFINITY;
    for (int i = 0; i < scene->count; i++) {
        const sim_block *block = &scene->blocks[i];
        sim_pose ray = squared_to(block, from);
        double c = cos(ray.yaw), s = sin(ray.yaw);
        span inside = {0, nearest_m};
        keep_positive(&inside, ray.x - block->west, c);
        keep_positive(&inside, block->east - ray.x, -c);
        keep_positive(&inside, ray.y - block->south, s);
        keep_positive(&inside, block->north - ray.y, -s);
        nearest_m = inside.from <= inside.to ? inside.from : nearest_m;
    }
    return nearest_m;
}

double sim_echo_m(const sim_scene *scene, sim_pose sensor, double half_cone_rad,
                  double off_square_rad) {
    double widening = tan(half_cone_rad);
    double least_facing = cos(off_square_rad), nearest_m = INFINITY;
    for (int i = 0; i < scene->count; i++) {
        const sim_block *b = &scene->blocks[i];
        sim_pose squared = squared_to(b, sensor);
        double c = cos(squared.yaw), s = sin(squared.yaw);
        double width = b->east - b->west, depth = b->north - b->south;
        /* Each face anticlockwise: its start, its direction and its length. */
        const double faces[4][5] = {{b->west, b->south, 1, 0, width},
                                    {b->east, b->south, 0, 1, depth},
                                    {b->east, b->north, -1, 0, width},
                                    {b->west, b->north, 0, -1, depth}};
        for (int f = 0; f < 4; f++) {
            const double *face = faces[f];
            double dx = face[0] - squared.x, dy = face[1] - squared.y;
            double ahead = c * dx + s * dy, left = c * dy - s * dx;
            double run_ahead = c * face[2] + s * face[3], run_left = c * face[3] - s * face[2];
            if (-run_left < least_facing) {
                continue;
            }
            span heard = {0, face[4]};
            keep_positive(&heard, ahead * widening - left, run_ahead * widening - run_left);
            keep_positive(&heard, ahead * widening + left, run_ahead * widening + run_left);
            if (heard.from > heard.to) {
                continue;
            }
            double t = fmin(fmax(-ahead * run_ahead - left * run_left, heard.from), heard.to);
            ahead += t * run_ahead;
            left += t * run_left;
            double range_m = hypot(ahead, left);
            sim_pose ray = {sensor.x, sensor.y, sensor.yaw + atan2(left, ahead)};
            if (range_m < nearest_m && sim_ray_m(scene, ray) > range_m - SCENE_EPSILON) {
                nearest_m = range_m;
            }
        }
    }
    return nearest_m;
}
