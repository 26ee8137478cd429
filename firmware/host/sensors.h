/* The simulated car's sensors: the true motion goes in, and the firmware's raw inputs come out. */
#ifndef SIM_SENSORS_H
#define SIM_SENSORS_H

#include "chassis.h"

/* Noise is a standard deviation. */
typedef struct {
    double metres_per_count;
    double gyro_scale, gyro_bias_rad_s, gyro_drift_rad_s, gyro_noise_rad_s;
    double half_cone_rad, off_square_rad, echo_noise_m, spike_chance;
    double ir_ahead_m, ir_noise_counts;
    double battery_counts;
    uint64_t random; /* the generator's state: any value seeds it */
    uint32_t steps;
} sim_sensors;

/* True distances, INFINITY where nothing is seen. Pairs are left, right. */
typedef struct {
    double echo_m, ir_m[2];
} sim_ranges;

/* For ranges that another engine has measured. */
void sim_sensors_sample(sim_sensors *sensors, const sim_chassis *chassis, const sim_ranges *ranges,
                        pd_inputs *inputs);
void sim_sensors_read(sim_sensors *sensors, const sim_chassis *chassis, pd_inputs *inputs);

#endif
