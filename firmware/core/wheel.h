/* The speed loop of one driven wheel. */
#ifndef PD_WHEEL_H
#define PD_WHEEL_H

#include <stdint.h>

#include "config.h"

/* All zero is a wheel at rest. Efforts are in m/s: the speed they would give a free wheel. */
typedef struct {
    float feed_forward_mps;
    float integral_mps;
    float ramp_mps;     /* the target, limited to the vehicle's acceleration and braking */
    float expected_mps; /* the ramp, as late as a healthy wheel may be */
} pd_wheel;

/* Forgets the integrator, and takes up from the wheel's present speed. */
void pd_wheel_clear(pd_wheel *wheel, float measured_mps);
/* The signed PWM for this tick. */
int16_t pd_wheel_drive(pd_wheel *wheel, const pd_config *config, float target_mps,
                       float measured_mps);

#endif
