/* The simulated car's moving parts: the firmware's outputs go in, and the true motion comes out. */
#ifndef SIM_CHASSIS_H
#define SIM_CHASSIS_H

#include "core.h"
#include "scene.h"

#define SIM_STEP_S (1.0 / PD_TICK_HZ)
#define SIM_LAG_SLOTS 64

typedef struct {
    sim_body body;
    double wheelbase_m, track_m;
    /* Pairs are left, right. */
    double lock_rad[2];  /* of the front wheels at the servo's full travel; both are positive */
    double trim_rad;     /* of the front wheels, to the left, with the servo centred */
    double backlash_rad; /* their whole free play */
    double slip_rad;     /* of the rear axle, for each m/s^2 sideways */
    double steer_time_s, servo_response_s;
    double free_speed_mps, friction_mps, motor_response_s;
    double accel_mps2, brake_mps2;
    double yaw_gain[2], wheel_gain;
    int lag_steps; /* fewer than SIM_LAG_SLOTS */
} sim_build;

struct sim_command {
    double duty[2], travel;
    bool driven;
};

/* Set `build`, `scene` and `pose`, and leave the rest 0. */
typedef struct {
    sim_build build;
    sim_scene scene;
    sim_pose pose;
    double speed_mps, yaw_rad_s;
    double travel;      /* of the servo: 1 is full left and -1 full right */
    double steer_rad;   /* of the front wheels, from the trim */
    double curvature;   /* that the front wheels were set to during the step */
    double scrub_mps;   /* the right tyre slips this much forward, and the left as much back */
    double rolled_m[2]; /* as wheels of the nominal size would have */
    double duty;
    int contacts;
    struct sim_command commands[SIM_LAG_SLOTS];
    int newest;
} sim_chassis;

/* The two parts of a step that stay when another physics engine moves the car. The first delays the
 * outputs, turns the servo, and returns the command that acts now. */
struct sim_command sim_chassis_actuate(sim_chassis *chassis, const pd_outputs *outputs);
void sim_chassis_count_contacts(sim_chassis *chassis);

void sim_chassis_step(sim_chassis *chassis, const pd_outputs *outputs);

#endif
