/* Notices where a side IR sensor meets or loses a face. */
#ifndef PD_EDGES_H
#define PD_EDGES_H

#include "odometry.h"

typedef enum { PD_EDGE_NONE, PD_EDGE_OPEN, PD_EDGE_FACE } pd_edge;

/* All zero is the state at boot. */
typedef struct {
    int32_t level_mm;
    pd_edge pending;
    pd_position position; /* of the car at the first sample of the latest jump */
} pd_edges;

pd_edge pd_edges_sample(pd_edges *edges, int32_t range_mm, pd_position position);

#endif
