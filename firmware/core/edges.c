/* An edge is a jump to or from a near face that holds for two samples. */
#include "edges.h"

#define EDGE_JUMP_MM 150
#define EDGE_NEAR_MM 600
#define EDGE_NOTHING_MM 10000

static pd_edge jump(int32_t from_mm, int32_t to_mm) {
    if (to_mm < EDGE_NEAR_MM && from_mm - to_mm > EDGE_JUMP_MM) {
        return PD_EDGE_FACE;
    }
    if (from_mm < EDGE_NEAR_MM && to_mm - from_mm > EDGE_JUMP_MM) {
        return PD_EDGE_OPEN;
    }
    return PD_EDGE_NONE;
}

pd_edge pd_edges_sample(pd_edges *edges, int32_t range_mm, pd_position position) {
    int32_t level_mm = range_mm == 0 ? EDGE_NOTHING_MM : range_mm;
    bool first_sample = edges->level_mm == 0;
    pd_edge edge = first_sample ? PD_EDGE_NONE : jump(edges->level_mm, level_mm);
    if (edge != PD_EDGE_NONE && edge != edges->pending) {
        edges->pending = edge;
        edges->position = position;
        return PD_EDGE_NONE;
    }
    edges->pending = PD_EDGE_NONE;
    edges->level_mm = level_mm;
    return edge;
}
