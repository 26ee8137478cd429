/* Learns the gyro's bias at rest, and gets by on the encoders after a boot on the move. */
#include "gyro.h"

#include <math.h>

#include "config.h"

#define GYRO_SETTLE_TICKS 5u
#define GYRO_BLOCK_TICKS 12u
#define GYRO_BLOCKS_KEPT 100u /* older ones fade, since the bias moves with temperature */
#define GYRO_BOOT_TICKS 28u
#define GYRO_QUIET_COUNTS 393 /* 3 degrees a second; more spread means that the car is carried */
#define GYRO_NUDGE_TICKS 200u /* a rate that lasts longer at rest is a wrong bias */
#define GYRO_RAD_PER_COUNT (PD_GYRO_RAD_S_PER_COUNT * PD_TICK_S)

static void sample_at_rest(pd_gyro *gyro, int32_t counts) {
    if (gyro->block_ticks == 0u) {
        gyro->block_sum = 0;
        gyro->block_low = gyro->block_high = counts;
    }
    gyro->block_sum += counts;
    gyro->block_low = counts < gyro->block_low ? counts : gyro->block_low;
    gyro->block_high = counts > gyro->block_high ? counts : gyro->block_high;
    if (++gyro->block_ticks < GYRO_BLOCK_TICKS) {
        return;
    }
    gyro->block_ticks = 0u;
    if (gyro->block_high - gyro->block_low <= GYRO_QUIET_COUNTS) {
        gyro->blocks += gyro->blocks < GYRO_BLOCKS_KEPT ? 1u : 0u;
        float mean = (float)gyro->block_sum / GYRO_BLOCK_TICKS;
        gyro->bias_counts += (mean - gyro->bias_counts) / (float)gyro->blocks;
    }
}

/* A braked car can still be turned, by a hand or a knock. That is heading, and no bias. */
static bool is_nudged(pd_gyro *gyro, int16_t counts) {
    if (gyro->blocks == 0u || fabsf((float)counts - gyro->bias_counts) <= GYRO_QUIET_COUNTS) {
        gyro->nudged_ticks = 0u;
        return false;
    }
    gyro->nudged_ticks += gyro->nudged_ticks < GYRO_NUDGE_TICKS ? 1u : 0u;
    return gyro->nudged_ticks < GYRO_NUDGE_TICKS;
}

bool pd_gyro_ready(const pd_gyro *gyro) {
    return gyro->blocks > 0u || gyro->boot_ticks >= GYRO_BOOT_TICKS;
}

float pd_gyro_turn(pd_gyro *gyro, int16_t counts, float wheel_turn_rad, bool standing) {
    /* Braked wheels do not scrub, so they tell the true turn. That gives a rough bias for a car
     * that is still rolling when the hold ends; its first rest replaces it. */
    bool booting = !pd_gyro_ready(gyro);
    if (booting) {
        float excess = (float)counts - wheel_turn_rad / GYRO_RAD_PER_COUNT;
        gyro->bias_counts += (excess - gyro->bias_counts) / (float)++gyro->boot_ticks;
    }

    if (!standing || is_nudged(gyro, counts)) {
        gyro->unsettled_ticks = GYRO_SETTLE_TICKS;
        gyro->block_ticks = 0u;
    } else if (gyro->unsettled_ticks > 0u) {
        gyro->unsettled_ticks--;
    } else {
        sample_at_rest(gyro, counts);
        return 0.0f;
    }
    return booting ? wheel_turn_rad : ((float)counts - gyro->bias_counts) * GYRO_RAD_PER_COUNT;
}
