/* A kinematic bicycle with a lagging drive, a slow servo, inertia, and blocks that stop it dead. */
#include "chassis.h"

#include <math.h>

/* The front wheels set the curve. Rear wheels that are driven to another one mostly fail, and
 * scrub by this share of the difference. */
#define SCRUB_SHARE (1.0 / 3)
#define MOST_SLIP_RAD 0.7
#define TOUCH_M 1e-4
#define CLEAR_M 5e-3
#define CONTACT_BISECTIONS 12

static double within(double value, double limit) { return fmax(-limit, fmin(value, limit)); }

/* How much of the way a first-order response goes in one step. */
static double response(double time_s) { return time_s > 0 ? -expm1(-SIM_STEP_S / time_s) : 1; }

static struct sim_command lagged(sim_chassis *chassis, const pd_outputs *outputs) {
    double left = PD_SERVO_CENTRE - outputs->servo_counts;
    double side = left > 0 ? PD_SERVO_CENTRE - PD_SERVO_LEFT : PD_SERVO_RIGHT - PD_SERVO_CENTRE;
    chassis->newest = (chassis->newest + 1) % SIM_LAG_SLOTS;
    chassis->commands[chassis->newest] = (struct sim_command){
        .duty = {(double)outputs->pwm[0] / PD_PWM_PERIOD, (double)outputs->pwm[1] / PD_PWM_PERIOD},
        .travel = left / side,
        .driven = true,
    };
    /* The brake overtakes whatever drive is still on its way. */
    for (int slot = 0; outputs->brake && slot < SIM_LAG_SLOTS; slot++) {
        chassis->commands[slot].driven = false;
    }
    int due = (chassis->newest + SIM_LAG_SLOTS - chassis->build.lag_steps) % SIM_LAG_SLOTS;
    return chassis->commands[due];
}

static double next_speed_mps(const sim_build *build, double speed_mps, double duty, bool driven) {
    double change_mps = -speed_mps;
    if (driven) {
        double share = response(build->motor_response_s);
        double free_mps = speed_mps + (duty * build->free_speed_mps - speed_mps) * share;
        change_mps += free_mps - within(free_mps, build->friction_mps * share);
    }
    double limit_mps2 = change_mps * speed_mps < 0 ? build->brake_mps2 : build->accel_mps2;
    return speed_mps + within(change_mps, limit_mps2 * SIM_STEP_S);
}

/* A car that was put down overlapping a block may still drive out of it. */
static bool blocked(const sim_chassis *chassis, sim_pose pose) {
    for (int i = 0; i < chassis->scene.count; i++) {
        const sim_block *block = &chassis->scene.blocks[i];
        double gap_m = sim_gap_m(&chassis->build.body, pose, block);
        if (gap_m < 0 && gap_m < sim_gap_m(&chassis->build.body, chassis->pose, block) - 1e-12) {
            return true;
        }
    }
    return false;
}

/* Where the car comes to after a distance, with its rear axle sliding out of the curve. */
static sim_pose driven(const sim_chassis *chassis, double distance_m, double slip_rad) {
    sim_pose pose = sim_along_arc(chassis->pose, distance_m, chassis->curvature);
    return slip_rad == 0 ? pose : sim_mounted(pose, 0, -fabs(distance_m) * tan(slip_rad), 0);
}

static double distance_to_contact_m(const sim_chassis *chassis, double beyond_m, double slip_rad) {
    double free_m = 0;
    for (int i = 0; i < CONTACT_BISECTIONS; i++) {
        double middle_m = (free_m + beyond_m) / 2;
        if (blocked(chassis, driven(chassis, middle_m, slip_rad))) {
            beyond_m = middle_m;
        } else {
            free_m = middle_m;
        }
    }
    return free_m;
}

void sim_chassis_count_contacts(sim_chassis *chassis) {
    for (int i = 0; i < chassis->scene.count; i++) {
        sim_block *block = &chassis->scene.blocks[i];
        double gap_m = sim_gap_m(&chassis->build.body, chassis->pose, block);
        bool touched = gap_m < (block->touched ? CLEAR_M : TOUCH_M);
        chassis->contacts += touched && !block->touched;
        block->touched = touched;
    }
}

/* The servo drags the wheels along at the end of their play, so it goes half of that past a lock. */
static void turn_wheels(sim_chassis *chassis, double travel) {
    const sim_build *build = &chassis->build;
    double play_rad = build->backlash_rad / 2;
    double reach_rad = travel > 0 ? build->lock_rad[0] - build->trim_rad
                                  : build->lock_rad[1] + build->trim_rad;
    double linkage_rad = travel * (reach_rad + play_rad);
    chassis->steer_rad = linkage_rad + within(chassis->steer_rad - linkage_rad, play_rad);
    double wheels_rad = build->trim_rad + chassis->steer_rad;
    chassis->curvature = build->yaw_gain[wheels_rad < 0] * tan(wheels_rad) / build->wheelbase_m;
}

struct sim_command sim_chassis_actuate(sim_chassis *chassis, const pd_outputs *outputs) {
    const sim_build *build = &chassis->build;
    struct sim_command command = lagged(chassis, outputs);
    double swing = within((command.travel - chassis->travel) * response(build->servo_response_s),
                          SIM_STEP_S / build->steer_time_s);
    turn_wheels(chassis, chassis->travel + swing / 2);
    chassis->travel += swing;
    chassis->duty = command.driven ? (command.duty[0] + command.duty[1]) / 2 : 0;
    return command;
}

void sim_chassis_step(sim_chassis *chassis, const pd_outputs *outputs) {
    const sim_build *build = &chassis->build;
    struct sim_command command = sim_chassis_actuate(chassis, outputs);
    double curvature = chassis->curvature;
    double speed_mps = next_speed_mps(build, chassis->speed_mps, chassis->duty, command.driven);
    double distance_m = (chassis->speed_mps + speed_mps) / 2 * SIM_STEP_S;
    double slip_rad = within(build->slip_rad * speed_mps * speed_mps * curvature, MOST_SLIP_RAD);
    if (blocked(chassis, driven(chassis, distance_m, slip_rad))) {
        distance_m = distance_to_contact_m(chassis, distance_m, slip_rad);
        speed_mps = 0;
    }
    chassis->pose = driven(chassis, distance_m, slip_rad);
    chassis->speed_mps = speed_mps;
    chassis->yaw_rad_s = distance_m * curvature / SIM_STEP_S;
    sim_chassis_count_contacts(chassis);

    double rolling_mps = chassis->yaw_rad_s * build->track_m / 2;
    double forced_mps = (command.duty[1] - command.duty[0]) / 2 * build->free_speed_mps;
    if (command.driven && speed_mps != 0) {
        double scrub_mps = (forced_mps - rolling_mps) * SCRUB_SHARE;
        chassis->scrub_mps += (scrub_mps - chassis->scrub_mps) * response(build->motor_response_s);
    } else {
        chassis->scrub_mps = 0;
    }
    double spread_m = (rolling_mps + chassis->scrub_mps) * SIM_STEP_S;
    chassis->rolled_m[0] += (distance_m - spread_m) / build->wheel_gain;
    chassis->rolled_m[1] += (distance_m + spread_m) / build->wheel_gain;
}
