/* Spells out events, edges and telemetry. Millimetres go out as centimetres with one decimal. */
#include "report.h"

/* Telemetry comes again and events do not, so telemetry leaves this much of the queue to them. */
#define REPORT_EVENT_BYTES 128u

static void field(pd_line *line, int32_t tenths) {
    pd_line_tenths(line, tenths);
    pd_line_text(line, ",");
}

void pd_report_event(pd_outbox *outbox, const char *text) {
    pd_line line = {0};
    pd_line_text(&line, text);
    pd_outbox_put(outbox, &line, 0u);
}

void pd_report_settings(pd_outbox *outbox, const char *text) {
    if (text && *text) {
        pd_line line = {0};
        pd_line_text(&line, text);
        pd_outbox_put(outbox, &line, REPORT_EVENT_BYTES);
    }
}

void pd_report_edge(pd_outbox *outbox, int side, pd_edge edge, pd_position position) {
    pd_line line = {0};
    pd_line_text(&line, side == 0 ? "EDG0:" : "EDG1:");
    field(&line, position.x_mm);
    field(&line, position.y_mm);
    pd_line_text(&line, edge == PD_EDGE_OPEN ? "OPEN" : "FACE");
    pd_outbox_put(outbox, &line, 0u);
}

bool pd_report_telemetry(pd_outbox *outbox, const pd_telemetry *telemetry) {
    pd_line line = {0};
    pd_line_text(&line, "TLM:");
    field(&line, telemetry->position.x_mm);
    field(&line, telemetry->position.y_mm);
    field(&line, telemetry->heading_tenths);
    field(&line, telemetry->ultrasonic_mm);
    field(&line, telemetry->ir_mm[0]);
    field(&line, telemetry->ir_mm[1]);
    pd_line_whole(&line, telemetry->battery_mv);
    pd_line_text(&line, telemetry->ultrasonic_fresh ? ",1" : ",0");
    return pd_outbox_put(outbox, &line, REPORT_EVENT_BYTES);
}
