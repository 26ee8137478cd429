/* The lines that the board sends. */
#ifndef PD_REPORT_H
#define PD_REPORT_H

#include "edges.h"
#include "outbox.h"

typedef struct {
    pd_position position;
    int32_t heading_tenths;
    int32_t ultrasonic_mm;
    int32_t ir_mm[2];
    uint32_t battery_mv;
    bool ultrasonic_fresh;
} pd_telemetry;

void pd_report_event(pd_outbox *outbox, const char *text);
void pd_report_settings(pd_outbox *outbox, const char *text);
void pd_report_edge(pd_outbox *outbox, int side, pd_edge edge, pd_position position);
/* False if the line was dropped. */
bool pd_report_telemetry(pd_outbox *outbox, const pd_telemetry *telemetry);

#endif
