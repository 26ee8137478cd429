/* Converts IR counts and echo times. */
#include "ranges.h"

#include <math.h>

#include "config.h"

int32_t pd_ir_mm(uint16_t counts) {
    static const pd_ir_point curve[PD_IR_POINTS] = PD_IR_CURVE;
    float level = fminf(counts, curve[0].counts);
    for (int i = 1; i < PD_IR_POINTS; i++) {
        pd_ir_point near = curve[i - 1], far = curve[i];
        if (level >= far.counts) {
            /* Range is linear in 1 / counts. */
            float part = (near.counts - level) / (near.counts - far.counts) * far.counts / level;
            return (int32_t)lroundf(near.range_mm + part * (far.range_mm - near.range_mm));
        }
    }
    return 0;
}

int32_t pd_ultrasonic_mm(uint32_t echo_us) {
    /* The HC-SR04 answers silence with a pulse of 38 ms, which falls beyond the far limit. */
    float range_mm = (float)echo_us * PD_ECHO_MM_PER_US;
    return range_mm > PD_ULTRASONIC_FAR_MM ? 0 : (int32_t)lroundf(range_mm);
}
