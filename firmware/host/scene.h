/* Plane geometry of the simulated car among upright blocks. */
#ifndef SIM_SCENE_H
#define SIM_SCENE_H

#include <stdbool.h>

typedef struct {
    double x, y, yaw;
} sim_pose;

typedef struct {
    double west, south, east, north;
    double turn_rad; /* about its middle, from those edges */
    bool touched; /* the body is on it, or has not yet come clear */
} sim_block;

typedef struct {
    sim_block *blocks;
    int count;
} sim_scene;

/* The body's extent from the rear axle. */
typedef struct {
    double nose_m, tail_m, side_m;
} sim_body;

/* Moved within its own frame, and then turned. */
sim_pose sim_mounted(sim_pose pose, double ahead_m, double left_m, double turn_rad);
sim_pose sim_along_arc(sim_pose pose, double distance_m, double curvature);

/* The gap along the axis that best separates the two; negative when they overlap. */
double sim_gap_m(const sim_body *body, sim_pose pose, const sim_block *block);
/* These two give INFINITY where nothing is seen. */
double sim_ray_m(const sim_scene *scene, sim_pose from);
/* The nearest unhidden point inside the cone, on a face at most `off_square_rad` off square. */
double sim_echo_m(const sim_scene *scene, sim_pose sensor, double half_cone_rad,
                  double off_square_rad);

#endif
