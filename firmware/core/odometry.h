/* Dead reckoning of the rear axle: distance from the encoders, heading from the gyro. */
#ifndef PD_ODOMETRY_H
#define PD_ODOMETRY_H

#include "config.h"
#include "gyro.h"

/* In the frame of the telemetry: at boot, y is ahead and x to the right. */
typedef struct {
    int32_t x_mm, y_mm;
} pd_position;

/* All zero is the state at boot. */
typedef struct {
    pd_position position;
    float x_rest_mm, y_rest_mm; /* a float alone would lose a crawl some hundred metres out */
    float heading_rad;          /* clockwise, within half a turn of 0 */
    float wheel_mps[2];
    uint16_t encoders[2];
    int32_t wander_counts[2]; /* since the wheels last moved for certain */
    bool started;
    pd_gyro gyro;
} pd_odometry;

void pd_odometry_update(pd_odometry *odometry, const pd_config *config, const uint16_t encoders[2],
                        int16_t gyro_counts, bool braked);
/* Tenths of a degree, 0 to 3599. */
int32_t pd_odometry_heading(const pd_odometry *odometry);

#endif
