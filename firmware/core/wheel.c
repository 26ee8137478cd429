/* PI with feed-forward. The gains are low enough to stay damped with 0.1 s of lag in the drive. */
#include "wheel.h"

#include <math.h>
#include <stdbool.h>

#define WHEEL_KP 0.35f
#define WHEEL_KI_PER_S 3.5f
#define WHEEL_RESPONSE_S 0.12f
#define WHEEL_SETTLED 0.08f /* of the target */
/* Friction takes many times the duty of a crawl, so a slightly strong motor would lurch on all. */
#define WHEEL_FRICTION_SHARE 0.95f

/* Whether the wheel has had time to reach its target. The error before then is inertia, and to
 * integrate it would only overshoot. */
static bool had_time(pd_wheel *wheel, const pd_config *config, float target_mps) {
    float change_mps = target_mps - wheel->ramp_mps;
    float rate_mps2 = change_mps * wheel->ramp_mps < 0.0f ? config->brake_mps2 : config->accel_mps2;
    wheel->ramp_mps += pd_clamp(change_mps, -rate_mps2 * PD_TICK_S, rate_mps2 * PD_TICK_S);
    wheel->expected_mps += (wheel->ramp_mps - wheel->expected_mps) * PD_TICK_S / WHEEL_RESPONSE_S;
    return fabsf(target_mps - wheel->expected_mps) <= WHEEL_SETTLED * fabsf(target_mps);
}

static void set_feed_forward(pd_wheel *wheel, const pd_config *config, float target_mps) {
    float friction_mps = WHEEL_FRICTION_SHARE * config->friction_duty * config->free_speed_mps;
    float effort_mps = target_mps + copysignf(friction_mps, target_mps);
    /* A correction learnt at speed would swamp a crawl, so it shrinks with the effort. */
    if (fabsf(effort_mps) < fabsf(wheel->feed_forward_mps)) {
        wheel->integral_mps *= fabsf(effort_mps / wheel->feed_forward_mps);
    }
    if (effort_mps * wheel->feed_forward_mps < 0.0f) {
        wheel->integral_mps = 0.0f;
    }
    wheel->feed_forward_mps = effort_mps;
}

void pd_wheel_clear(pd_wheel *wheel, float measured_mps) {
    *wheel = (pd_wheel){.ramp_mps = measured_mps, .expected_mps = measured_mps};
}

int16_t pd_wheel_drive(pd_wheel *wheel, const pd_config *config, float target_mps,
                       float measured_mps) {
    set_feed_forward(wheel, config, target_mps);
    float error_mps = target_mps - measured_mps;
    float effort_mps = wheel->feed_forward_mps + WHEEL_KP * error_mps + wheel->integral_mps;
    float pwm = effort_mps / config->free_speed_mps * PD_PWM_PERIOD;

    bool saturated = fabsf(pwm) >= PD_PWM_LIMIT && pwm * error_mps > 0.0f;
    if (had_time(wheel, config, target_mps) && !saturated) {
        wheel->integral_mps += WHEEL_KI_PER_S * PD_TICK_S * error_mps;
    }
    return (int16_t)lroundf(pd_clamp(pwm, -PD_PWM_LIMIT, PD_PWM_LIMIT));
}
