/* Brings the gyro up without holding the tick, and does so again whenever it is lost. */
#include "imu.h"

#include "i2c.h"
#include "robot.h"

#define FIRST_ADDRESS 0x68u

#define REG_BANK_SEL 0x7Fu
#define BANK(number) ((number) << 4)
/* Bank 0. */
#define WHO_AM_I 0x00u
#define LP_CONFIG 0x05u
#define PWR_MGMT_1 0x06u
#define PWR_MGMT_2 0x07u
#define GYRO_ZOUT_H 0x37u
/* Bank 2. */
#define GYRO_SMPLRT_DIV 0x00u
#define GYRO_CONFIG_1 0x01u

#define IDENTITY 0xEAu
#define AWAKE_ON_BEST_CLOCK 0x01u
#define ALL_AXES_ON 0x00u
#define NO_DUTY_CYCLE 0x00u
#define FULL_RATE 0x00u
/* Filter 3 passes 51 Hz, half the tick rate. Range 0 is 250 degrees a second. */
#define FILTERED_250_DPS (3u << 3 | 0u << 1 | 1u)

#define RETRY_TICKS 2u
#define SETTLE_TICKS 6u /* the gyro needs 35 ms to start */
#define MOST_MISSES 2u

static bool reads(uint8_t device, uint8_t reg, uint32_t first, uint32_t second) {
    uint16_t pair;
    return i2c_read_pair(device, reg, &pair) && pair == (first << 8 | second);
}

static bool wake(uint8_t device) {
    uint16_t pair;
    return i2c_write(device, REG_BANK_SEL, BANK(0u)) && i2c_read_pair(device, WHO_AM_I, &pair) &&
           pair >> 8 == IDENTITY && i2c_write(device, PWR_MGMT_1, AWAKE_ON_BEST_CLOCK);
}

static bool configure(uint8_t device) {
    return i2c_write(device, PWR_MGMT_2, ALL_AXES_ON) &&
           i2c_write(device, LP_CONFIG, NO_DUTY_CYCLE) &&
           i2c_write(device, REG_BANK_SEL, BANK(2u)) &&
           i2c_write(device, GYRO_SMPLRT_DIV, FULL_RATE) &&
           i2c_write(device, GYRO_CONFIG_1, FILTERED_250_DPS) &&
           reads(device, GYRO_SMPLRT_DIV, FULL_RATE, FILTERED_250_DPS) &&
           i2c_write(device, REG_BANK_SEL, BANK(0u));
}

static bool sample(uint8_t device, int16_t *counts) {
    uint16_t pair;
    /* After a dip in its supply the chip still answers, but is asleep and reads zero. */
    if (!i2c_read_pair(device, GYRO_ZOUT_H, &pair) ||
        !reads(device, PWR_MGMT_1, AWAKE_ON_BEST_CLOCK, ALL_AXES_ON)) {
        return false;
    }
    int32_t left = GYRO_SIGN * (pair > INT16_MAX ? pair - 0x10000 : pair);
    *counts = (int16_t)(left > INT16_MAX ? INT16_MAX : left);
    return true;
}

static imu_state next_state(board_imu *imu) {
    uint8_t device = (uint8_t)(FIRST_ADDRESS + imu->second_address);
    switch (imu->state) {
    case IMU_ABSENT:
        if (wake(device)) {
            return IMU_AWAKE;
        }
        imu->second_address = !imu->second_address;
        imu->wait_ticks = RETRY_TICKS;
        break;
    case IMU_AWAKE:
        if (configure(device)) {
            imu->wait_ticks = SETTLE_TICKS;
            return IMU_SETTLING;
        }
        break;
    case IMU_SETTLING:
    case IMU_RUNNING:
        if (sample(device, &imu->counts)) {
            imu->misses = 0u;
            return IMU_RUNNING;
        }
        if (imu->state == IMU_RUNNING && ++imu->misses <= MOST_MISSES) {
            return IMU_RUNNING;
        }
        break;
    }
    return IMU_ABSENT;
}

bool imu_step(board_imu *imu) {
    if (imu->wait_ticks > 0u) {
        imu->wait_ticks--;
    } else {
        imu->state = next_state(imu);
    }
    return imu->state == IMU_RUNNING;
}
