# The `service` profile: an indoor robot. Every figure is an assumption; what is left out is the default.
/**:
  ros__parameters:
    format_version: 1
    vehicle:
      length_m: 0.6
      width_m: 0.5
      tail_m: 0.1
      wheelbase_m: 0.4
      track_m: 0.42
      wheel_diameter_m: 0.15
      min_radius_m: 0.5
      command_radius_m: 0.5
      top_speed_mps: 0.8
      lock_speed_mps: 0.5
      steer_time_s: 0.5
      accel_mps2: 0.5
      brake_mps2: 1.5
      lateral_mps2: 0.5
    tracker:
      rate_hz: 10.0
      learns_lag: false
      lookahead_m: 0.5
      lock_lookahead_m: 0.4
      creep_mps: 0.08
      goal_tolerance_m: 0.03
      swing_error_m: 0.01
      steer_error: 0.5
      off_path_m: 0.15
      stalled_after_s: 3.0
      pose_jump_m: 0.1
    obstacle_stop:
      scan: true
      all_round: true
      other_speed_mps: 0.8
      gap_m: 0.08
      delay_s: 0.3
      give_up_s: 1.0
    route:
      map_pose: true
    site:
      world: floor
      fix_rate_hz: 2.5
      fix_noise_m: 0.01
      scan_noise_m: 0.01
