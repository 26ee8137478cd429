/* The firmware's portable core: all that a board layer, or the emulator, has to call.
 *
 * pd_receive and pd_transmit may interrupt pd_tick at any point; no function may interrupt itself.
 * Call pd_boot before the UART's interrupts are enabled.
 */
#ifndef PD_CORE_H
#define PD_CORE_H

#include "config.h"
#include "inbox.h"
#include "report.h"
#include "wheel.h"

/* Pairs are left, right. */
typedef struct {
    uint16_t encoders[2]; /* free-running, counting up when the car goes forward */
    int16_t gyro_counts;  /* left positive */
    uint16_t ir_counts[2];
    uint16_t battery_counts;
    bool echo_fresh;  /* an ultrasonic measurement has ended since the previous tick */
    uint32_t echo_us; /* its pulse, or 0 for none */
} pd_inputs;

typedef struct {
    int16_t pwm[2]; /* of PD_PWM_PERIOD, forward positive; 0 while braking */
    bool brake;
    uint16_t servo_counts;
} pd_outputs;

typedef struct {
    pd_config config;
    int32_t top_mm_s;
    pd_inbox inbox;
    pd_outbox outbox;
    pd_odometry odometry;
    pd_wheel wheels[2];
    pd_edges edges[2];
    pd_telemetry telemetry;
    pd_outputs outputs;
    uint32_t target_age_ticks;
    uint32_t reminder_wait_ticks;
    uint32_t telemetry_phase;
    uint32_t telemetry_lines;
} pd_core;

void pd_boot(pd_core *core, const pd_config *config);
/* From the receive interrupt, with a free-running clock that may wrap. Brake at once if it
 * returns true, which it does while the stop is latched. */
bool pd_receive(pd_core *core, uint8_t byte, uint32_t now_us);
/* Every 10 ms. */
void pd_tick(pd_core *core, const pd_inputs *inputs, pd_outputs *outputs);
/* A Q may land after pd_tick has decided. So mask the receive interrupt, brake if this is true,
 * write the outputs if it is not, and unmask. */
bool pd_latched(const pd_core *core);
/* Moves up to `capacity` waiting bytes to `bytes`, and says how many. */
uint32_t pd_transmit(pd_core *core, uint8_t *bytes, uint32_t capacity);

uint32_t pd_bad_frames(const pd_core *core);
uint32_t pd_dropped_lines(const pd_core *core);

#endif
