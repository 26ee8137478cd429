/* Integrates the pose once a tick. */
#include "odometry.h"

#include <math.h>

static int32_t counts_between(uint16_t before, uint16_t after) {
    int32_t change = (uint16_t)(after - before);
    return change > INT16_MAX ? change - 0x10000 : change;
}

/* An encoder that rests on an edge flickers by one count, which is not movement. */
static bool wheels_moved(int32_t wander_counts[2]) {
    bool moved = false;
    for (int side = 0; side < 2; side++) {
        moved = moved || wander_counts[side] > 1 || wander_counts[side] < -1;
    }
    if (moved) {
        wander_counts[0] = wander_counts[1] = 0;
    }
    return moved;
}

static void travel(int32_t *whole_mm, float *rest_mm, float step_mm) {
    float carry_mm = roundf(*rest_mm + step_mm);
    *rest_mm += step_mm - carry_mm;
    *whole_mm = (int32_t)((uint32_t)*whole_mm + (uint32_t)(int32_t)carry_mm);
}

void pd_odometry_update(pd_odometry *odometry, const pd_config *config, const uint16_t encoders[2],
                        int16_t gyro_counts, bool braked) {
    float rolled_m[2];
    for (int side = 0; side < 2; side++) {
        int32_t counts =
            odometry->started ? counts_between(odometry->encoders[side], encoders[side]) : 0;
        odometry->encoders[side] = encoders[side];
        odometry->wander_counts[side] += counts;
        rolled_m[side] = (float)counts * config->metres_per_count;
        odometry->wheel_mps[side] = rolled_m[side] / PD_TICK_S;
    }
    if (!odometry->started) {
        odometry->started = true;
        return;
    }

    bool standing = !wheels_moved(odometry->wander_counts) && braked;
    float wheel_turn_rad = (rolled_m[1] - rolled_m[0]) / config->track_m;
    float left_rad = pd_gyro_turn(&odometry->gyro, gyro_counts, wheel_turn_rad, standing);

    float step_mm = (rolled_m[0] + rolled_m[1]) * 500.0f;
    float bearing_rad = odometry->heading_rad - left_rad / 2.0f;
    travel(&odometry->position.x_mm, &odometry->x_rest_mm, step_mm * sinf(bearing_rad));
    travel(&odometry->position.y_mm, &odometry->y_rest_mm, step_mm * cosf(bearing_rad));
    odometry->heading_rad = remainderf(odometry->heading_rad - left_rad, 2.0f * PD_PI);
}

int32_t pd_odometry_heading(const pd_odometry *odometry) {
    return ((int32_t)lroundf(odometry->heading_rad * 1800.0f / PD_PI) + 3600) % 3600;
}
