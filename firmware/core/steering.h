/* Ackermann kinematics: from a speed and a yaw rate to the servo and the two wheel speeds. */
#ifndef PD_STEERING_H
#define PD_STEERING_H

#include <stdint.h>

#include "config.h"

typedef struct {
    uint16_t servo_counts;
    float wheel_mps[2]; /* left, right */
} pd_steering;

/* `speed_mps` must not be 0: a standing car has no curvature. */
pd_steering pd_steer(const pd_config *config, float speed_mps, float yaw_rad_s);

#endif
