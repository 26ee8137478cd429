/* Raw readings of the range sensors as millimetres, where 0 means that nothing was seen. */
#ifndef PD_RANGES_H
#define PD_RANGES_H

#include <stdint.h>

#define PD_ULTRASONIC_FAR_MM 4000

typedef struct {
    float counts, range_mm;
} pd_ir_point;

/* Four calibrated points, and the sensor's far end from a least-squares fit of Sharp's curve
 * (range = a / counts + b, with a = 377,500 mm) carried on from the last of them. */
#define PD_IR_POINTS 5
#define PD_IR_CURVE {{3100, 100}, {2250, 150}, {1800, 200}, {1176, 300}, {460, 800}}

/* 100 to 800 mm. A nearer face reads 100. */
int32_t pd_ir_mm(uint16_t counts);
int32_t pd_ultrasonic_mm(uint32_t echo_us);

#endif
