/* Encoders, gyro, ultrasonic, side IR and battery, each with its own way of being wrong. */
#include "sensors.h"

#include <math.h>

#include "ranges.h"

#define SENSORS_PI 3.141592653589793
#define ADC_FULL_SCALE 4095
#define ECHO_EVERY_STEPS 5u
#define ECHO_NEAR_M 0.02
#define ECHO_FAR_M (PD_ULTRASONIC_FAR_MM / 1000.0)
#define BATTERY_SAG 0.04 /* at full duty */

/* Above 0 and below 1, from the top bits of a 64-bit linear congruential generator. */
static double uniform(sim_sensors *sensors) {
    sensors->random = sensors->random * 6364136223846793005u + 1442695040888963407u;
    return ((double)(sensors->random >> 32) + 0.5) / 4294967296.0;
}

static double gaussian(sim_sensors *sensors, double deviation) {
    double radius = sqrt(-2 * log(uniform(sensors)));
    return deviation * radius * cos(2 * SENSORS_PI * uniform(sensors));
}

static long quantised(double value, double low, double high) {
    return lround(fmax(low, fmin(value, high)));
}

static int16_t gyro_counts(sim_sensors *sensors, const sim_chassis *chassis) {
    /* Drift comes with the motors' vibration, so no calibration at rest can remove it. */
    double drift_rad_s = chassis->speed_mps != 0 ? sensors->gyro_drift_rad_s : 0;
    double rate_rad_s = sensors->gyro_scale * chassis->yaw_rad_s + sensors->gyro_bias_rad_s +
                        drift_rad_s + gaussian(sensors, sensors->gyro_noise_rad_s);
    return (int16_t)quantised(rate_rad_s / (double)PD_GYRO_RAD_S_PER_COUNT, INT16_MIN, INT16_MAX);
}

static uint32_t echo_us(sim_sensors *sensors, double true_m) {
    double range_m = true_m + gaussian(sensors, sensors->echo_noise_m);
    double spike_m = ECHO_FAR_M * uniform(sensors);
    if (uniform(sensors) < sensors->spike_chance) {
        range_m = spike_m;
    }
    if (range_m > ECHO_FAR_M) {
        return 0;
    }
    return (uint32_t)lround(fmax(range_m, ECHO_NEAR_M) * 1000 / (double)PD_ECHO_MM_PER_US);
}

/* The calibrated curve, carried on past both its ends. */
static double sharp_counts(double range_mm) {
    static const pd_ir_point curve[PD_IR_POINTS] = PD_IR_CURVE;
    int i = 1;
    while (i < PD_IR_POINTS - 1 && range_mm > (double)curve[i].range_mm) {
        i++;
    }
    pd_ir_point near = curve[i - 1], far = curve[i];
    double part = (range_mm - (double)near.range_mm) / (double)(far.range_mm - near.range_mm);
    return 1 / (1 / (double)near.counts + part * (double)(1 / far.counts - 1 / near.counts));
}

static uint16_t ir_counts(sim_sensors *sensors, double true_m) {
    double counts = sharp_counts(1000 * true_m) + gaussian(sensors, sensors->ir_noise_counts);
    return (uint16_t)quantised(counts, 0, ADC_FULL_SCALE);
}

void sim_sensors_sample(sim_sensors *sensors, const sim_chassis *chassis, const sim_ranges *ranges,
                        pd_inputs *inputs) {
    for (int side = 0; side < 2; side++) {
        double counts = chassis->rolled_m[side] / sensors->metres_per_count;
        inputs->encoders[side] = (uint16_t)llround(counts);
        inputs->ir_counts[side] = ir_counts(sensors, ranges->ir_m[side]);
    }
    inputs->gyro_counts = gyro_counts(sensors, chassis);
    double battery = sensors->battery_counts * (1 - BATTERY_SAG * fabs(chassis->duty));
    inputs->battery_counts = (uint16_t)quantised(battery, 0, ADC_FULL_SCALE);
    inputs->echo_fresh = sensors->steps++ % ECHO_EVERY_STEPS == 0;
    if (inputs->echo_fresh) {
        inputs->echo_us = echo_us(sensors, ranges->echo_m);
    }
}

void sim_sensors_read(sim_sensors *sensors, const sim_chassis *chassis, pd_inputs *inputs) {
    const sim_body *body = &chassis->build.body;
    sim_ranges ranges = {.echo_m = INFINITY};
    for (int side = 0; side < 2; side++) {
        double leftward = side == 0 ? 1 : -1;
        sim_pose ray = sim_mounted(chassis->pose, sensors->ir_ahead_m, leftward * body->side_m,
                                   leftward * SENSORS_PI / 2);
        ranges.ir_m[side] = sim_ray_m(&chassis->scene, ray);
    }
    if (sensors->steps % ECHO_EVERY_STEPS == 0) {
        ranges.echo_m = sim_echo_m(&chassis->scene, sim_mounted(chassis->pose, body->nose_m, 0, 0),
                                   sensors->half_cone_rad, sensors->off_square_rad);
    }
    sim_sensors_sample(sensors, chassis, &ranges, inputs);
}
