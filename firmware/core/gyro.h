/* The turn in each tick, from a gyro whose bias is learnt whenever the car stands. */
#ifndef PD_GYRO_H
#define PD_GYRO_H

#include <stdbool.h>
#include <stdint.h>

/* All zero is the state at boot. */
typedef struct {
    float bias_counts;
    uint32_t boot_ticks;
    uint32_t unsettled_ticks; /* counts down once the car stands */
    uint32_t blocks;          /* of samples at rest, in the bias */
    uint32_t block_ticks;
    uint32_t nudged_ticks;
    int32_t block_sum, block_low, block_high;
} pd_gyro;

/* False for the first 0.12 to 0.28 s after boot, when the car must be held on the brake. */
bool pd_gyro_ready(const pd_gyro *gyro);
/* In radians, left positive. `wheel_turn_rad` is what the encoders make of the same tick. */
float pd_gyro_turn(pd_gyro *gyro, int16_t counts, float wheel_turn_rad, bool standing);

#endif
