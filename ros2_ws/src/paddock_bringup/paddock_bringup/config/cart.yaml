# The `cart` profile: a golf cart. Every figure is an assumption; what is left out is the default.
/**:
  ros__parameters:
    format_version: 1
    vehicle:
      length_m: 2.4
      width_m: 1.2
      tail_m: 0.35
      wheelbase_m: 1.65
      track_m: 0.95
      wheel_diameter_m: 0.45
      min_radius_m: 3.0
      command_radius_m: 3.0
      top_speed_mps: 5.5
      lock_speed_mps: 2.1
      steer_time_s: 1.5
      accel_mps2: 1.0
      brake_mps2: 2.5
      lateral_mps2: 1.5
    tracker:
      learns_lag: false
      lookahead_m: 4.0
      lock_lookahead_m: 2.5
      creep_mps: 0.3
      goal_tolerance_m: 0.15
      crawl_mps: 0.1
      swing_error_m: 0.05
      off_path_m: 1.0
      stalled_after_s: 3.0
      pose_jump_m: 0.5
    obstacle_stop:
      scan: true
      other_speed_mps: 1.0
      gap_m: 1.0
      delay_s: 0.3
      give_up_s: 10.0
    route:
      corridor_m: 2.5
      fix_jump_m: 2.0
    site:
      world: course
