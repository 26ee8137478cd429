/* Turns a target into servo counts and wheel speeds. */
#include "steering.h"

#include <math.h>

pd_steering pd_steer(const pd_config *config, float speed_mps, float yaw_rad_s) {
    float lock = 1.0f / config->command_radius_m;
    float curvature = pd_clamp(yaw_rad_s / speed_mps, -lock, lock);

    float travel = atanf(config->wheelbase_m * curvature) / atanf(config->wheelbase_m * lock);
    float side = travel > 0.0f ? PD_SERVO_CENTRE - PD_SERVO_LEFT : PD_SERVO_RIGHT - PD_SERVO_CENTRE;

    /* Both wheels slow down together, so that the top speed does not change the curve. */
    float spread = curvature * config->track_m / 2.0f;
    float limit_mps = config->top_speed_mps / (1.0f + fabsf(spread));
    float axle_mps = pd_clamp(speed_mps, -limit_mps, limit_mps);

    return (pd_steering){
        .servo_counts = (uint16_t)lroundf(PD_SERVO_CENTRE - travel * side),
        .wheel_mps = {axle_mps * (1.0f - spread), axle_mps * (1.0f + spread)},
    };
}
