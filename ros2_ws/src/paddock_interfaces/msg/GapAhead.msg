# The server's word on the next cart ahead. It is information, never an order.
string verdict        # ahead, none or unknown
string leader         # empty where the dialect does not name it
float32[<=1] gap_m
float32[<=1] leader_speed_mps
