/* What the core knows of its vehicle and of the parts on the board. */
#ifndef PD_CONFIG_H
#define PD_CONFIG_H

#define PD_TICK_HZ 100
#define PD_TICK_S (1.0f / PD_TICK_HZ)
#define PD_PI 3.14159265f

#define PD_PWM_PERIOD 1600
#define PD_PWM_LIMIT 1580

#define PD_SERVO_LEFT 101
#define PD_SERVO_CENTRE 143
#define PD_SERVO_RIGHT 206

/* The ICM-20948 gives 131 counts per degree a second in its 250 degree range. */
#define PD_GYRO_RAD_S_PER_COUNT (PD_PI / 180.0f / 131.0f)
/* Half the speed of sound at 20 degrees Celsius: the echo goes there and back. */
#define PD_ECHO_MM_PER_US 0.1715f

/* Every number is positive, except that the last two may be 0. */
typedef struct {
    float wheelbase_m;
    float track_m;
    float metres_per_count;
    float command_radius_m; /* the radius that stands for full lock */
    float top_speed_mps;
    float accel_mps2;
    float brake_mps2;
    float free_speed_mps;       /* of a wheel at full duty, if nothing held it back */
    float friction_duty;        /* the duty that just starts the car rolling */
    float battery_mv_per_count; /* 0 where the battery is not wired */
    const char *settings_line;  /* tells the host what the board was flashed with; may be empty */
} pd_config;

static inline float pd_clamp(float value, float low, float high) {
    return value < low ? low : value > high ? high : value;
}

#endif
