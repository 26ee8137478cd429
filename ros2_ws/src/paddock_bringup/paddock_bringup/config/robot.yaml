/**:
  ros__parameters:
    format_version: 1
    vehicle:
      length_m: 0.21                  # Length of the body.
      width_m: 0.2                    # Width of the body.
      tail_m: 0.03                    # From the tail to the rear axle.
      wheelbase_m: 0.143              # Between the axles.
      track_m: 0.15                   # Between the rear wheels.
      wheel_diameter_m: 0.065         # Diameter of a driven wheel.
      encoder_counts: 1527            # Encoder counts in one wheel turn.
      min_radius_m: 0.28              # Least turning radius, at the rear axle.
      left_radius_m: 0.0              # Turning radius at full left lock; 0 stands for min_radius_m.
      right_radius_m: 0.0             # The same, at full right lock.
      steer_trim_deg: 0.0             # The front wheels point this far left with the servo centred.
      backlash_deg: 0.0               # The front wheels' free play.
      slip_deg: 0.0                   # The rear axle's slip angle at 1 m/s² sideways.
      gyro_scale: 1.0                 # The gyro's reading over the true turn.
      wheel_scale: 1.0                # The wheels' true diameter over wheel_diameter_m.
      command_radius_m: 0.25          # The radius that the firmware takes for full lock.
      top_speed_mps: 0.75             # Top speed on a straight.
      lock_speed_mps: 0.35            # Top speed at full lock.
      steer_time_s: 0.4               # Steering from centre to lock.
      accel_mps2: 1.0                 # Speeding up.
      brake_mps2: 1.5                 # Braking.
      lateral_mps2: 1.0               # Most sideways acceleration.
      camera_ahead_m: 0.18            # From the rear axle to the camera.
      camera_height_m: 0.1            # From the floor to the camera.
      ultrasonic_cone_deg: 15.0       # Whole width of the sound cone.
      ir_ahead_m: 0.1                 # From the rear axle to the side IR sensors.
    serial:
      port: "auto"                    # The motor board's port. With auto, or a *, it is found by its answer.
      baud: 115200                    # Its speed.
      rate_hz: 20.0                   # How often a frame goes to the board.
      command_timeout_s: 0.2          # Send zero once /cmd_vel is this old.
      link_timeout_s: 0.4             # The link is down after this silence.
      delay_s: 0.005                  # Age of a telemetry line on arrival.
      stops_file: "auto"              # Keeps local stops through a restart: a path, auto or none.
    board:
      left_motor: "A"                 # The left motor's socket. One of A, B, C, D.
      right_motor: "B"                # The right motor's socket. One of B, A, C, D.
      servo_pin: "PB15"               # The servo's signal. One of PB15, PB14, PC6, PC7, PC8, PC9.
      trigger_pin: "PC10"             # The ultrasonic sensor's trigger. One of PC10, PB14, PB15, PC6, PC7, PC8, PC9, PC11, PC12.
      echo_pin: "PC12"                # The ultrasonic sensor's echo. One of PC12, PB14, PB15, PC6, PC7, PC8, PC9, PC10, PC11.
      left_ir_pin: "PA2"              # The left IR sensor's output. One of PA2, PA3, PA4, PA5, PA6, PA7, PC0, PC1, PC2, PC3, PC4, PC5.
      right_ir_pin: "PA3"             # The right IR sensor's output. One of PA3, PA2, PA4, PA5, PA6, PA7, PC0, PC1, PC2, PC3, PC4, PC5.
      battery_pin: "PB0"              # The battery's divider. One of PB0, PA2, PA3, PA4, PA5, PA6, PA7, PC0, PC1, PC2, PC3, PC4, PC5, none.
      battery_divider: 11.0           # Battery volts over that pin's volts.
      enable_level: "high"            # PD3 while the enable switch is on. One of high, low, none.
      left_motor_sign: 1              # Change it if the left motor works backwards. One of 1, -1.
      right_motor_sign: 1             # Change it if the right motor works backwards. One of 1, -1.
      left_encoder_sign: 1            # Change it if the left encoder works backwards. One of 1, -1.
      right_encoder_sign: -1          # Change it if the right encoder works backwards. One of -1, 1.
      gyro_sign: 1                    # Change it if the gyro works backwards. One of 1, -1.
      servo_left: 101                 # The servo's pulse at full left lock, in steps of 10.06 µs.
      servo_centre: 143               # The servo's pulse for straight ahead, in steps of 10.06 µs.
      servo_right: 206                # The servo's pulse at full right lock, in steps of 10.06 µs.
      free_speed_mps: 1.05            # An unloaded wheel at full duty.
      friction_duty: 0.12             # The duty that just starts the car rolling.
    tablet:
      port: "/dev/rfcomm0"            # The Bluetooth serial port.
      aliases: ""                     # Rules, one on each line, that translate your app's lines.
      rate_hz: 4.0                    # How often pose and ranges go out.
      stale_after_s: 1.0              # An older pose or range is not sent.
      settle_s: 0.1                   # START waits this long after a layout or RESET.
      answer_s: 1.0                   # The mission's time to answer START.
      move_timeout_s: 60.0            # Longest wait for a move's answer.
      photos: true                    # Send each result's photograph.
      photo_bytes_per_s: 8000.0       # Pace of photographs to an app that confirms no chunks.
      resend_after_s: 2.0             # First wait for T1_ACK; it doubles.
      page: true                      # Serve the tablet page.
      page_host: "127.0.0.1"          # Its address; 0.0.0.0 opens it to the network.
      page_port: 8780                 # Its port, or the next free one of ten.
      pairing_file: "~/.config/paddock/pairing.json"  # Holds the page's pairing code.
    camera:
      device: "auto"                  # libcamera, a V4L2 device, a GStreamer pipeline or a video; auto finds a Pi's camera.
      width: 640                      # Width of a frame, before rotate_deg.
      height: 480                     # Height of a frame, before rotate_deg.
      across_deg: 62.2                # Field of view, across that width.
      calibration: ""                 # A camera_info file, which then overrules across_deg.
      rotate_deg: 0                   # Turn each frame clockwise by this; 180 if upside down. One of 0, 90, 180, 270.
      tilt_deg: 0.0                   # How far the camera looks up.
      yaw_deg: 0.0                    # How far it looks to the left.
      roll_deg: 0.0                   # How far its left side is raised.
      left_m: 0.0                     # How far it sits left of the car's middle.
      sensor_mode: "1640x1232"        # For libcamera: the sensor's uncropped mode. Empty lets libcamera choose.
      frozen_after_s: 0.5             # Health fails without a newer frame.
      reopen_every_s: 2.0             # Least time between two openings.
    tracker:
      plugin: "pure_pursuit"          # The tracker, from the entry points paddock.trackers.
      rate_hz: 20.0                   # How often a command goes out.
      lookahead_m: 0.22               # Pure pursuit's lookahead on a straight.
      lock_lookahead_m: 0.18          # The lookahead at full lock.
      creep_mps: 0.09                 # Speed on arrival at a cusp or the goal.
      goal_tolerance_m: 0.01          # How far short a path may end.
      brake_share: 0.8                # Planned share of the vehicle's braking.
      steer_error: 0.35               # Crawl while the steering is this far from its aim.
      crawl_mps: 0.01                 # Speed while the steering catches up.
      swing_error_m: 0.004            # Slow down so that a swing of the steering strays this little.
      command_delay_s: 0.07           # From a command to its first effect.
      servo_response_s: 0.16          # The steering servo's time constant.
      learns_lag: true                # Learn on the move whether the steering is slower than that.
      drive_response_s: 0.08          # The speed loop's time constant.
      off_path_m: 0.08                # Give up this far from the path.
      stalled_after_s: 1.5            # Give up after no progress for this long.
      pose_jump_m: 0.03               # Doubt a pose that jumps this far.
      pose_timeout_s: 0.4             # A pose older than this is unknown.
      teleop_timeout_s: 0.5           # Teleop expires after this long.
      limit_timeout_s: 1.0            # Halt once a speed limit is this old.
      move_radius: 1.1                # Radius of the turns of ExecuteMoves.
    obstacle_stop:
      enabled: true                   # Slow down and stop for what the front sensor sees.
      scan: false                     # The front sensor is a laser scanner on the nose, on /scan.
      other_speed_mps: 0.0            # With a scan, the speed of others.
      need_sensors: true              # Allow no motion while the front sensor is silent.
      gap_m: 0.1                      # Stop this far short of an obstacle.
      delay_s: 0.2                    # Delay of sensor, filter and link together.
      stale_after_s: 0.4              # A range older than this is unknown.
      give_up_s: 0.6                  # End a motion that is held for this long.
      all_round: false                # The scanner sits in the middle of the body and sees all round; guard both gears.
      open_space: false               # A ray with no echo is always free, as in a hall beyond the scanner's reach.
    planner:
      plugin: "quickest"              # Task 1's planner, from the entry points paddock.planners.
      vantages: 20                    # The most candidate views of one face.
      read_s: 0.45                    # A card that is read on the move stays in view this long.
      clearance_m: 0.04               # Margin to obstacles. A half, then a quarter, is used where needed.
      clear_ahead_m: 0.12             # Kept empty ahead of the bumper when driving forwards.
      lane_width_m: 0.1               # The width of that empty strip.
      overhang_m: 0.1                 # How far the body may cross the boundary.
      radius_factor: 1.1              # Radius of planned arcs, over the least: the rest is the tracker's.
      least_piece_m: 0.03             # The shortest drive beside a cusp.
      search_budget: 1000             # Hybrid A* expansions after which detours are presumed 1 s slower.
      reach_m: 0.015                  # The tracker can join a path that starts this far from the car.
      reach_deg: 3.0                  # The same, for the heading.
      begin_s: 0.26                   # Time model: from START to the first leg.
      start_s: 0.1                    # Time model: setting off on a leg.
      cusp_s: 0.0                     # Time model: the pause at a cusp.
      cusp_swing_s: 0.35              # Time model: steering that a cusp hides.
      servo_lag_s: 0.19               # Time model: added to each swing of the servo.
      turn_share: 0.93                # Time model: speed in a turn, of its limit.
      seam_share: 0.5                 # Time model: share lost of a swing between legs.
      look_s: 0.1                     # Time model: reading one card.
    moves:
      forward: "FW"                   # Goes before the centimetres of a straight move forwards.
      backward: "BW"                  # The same, backwards.
      forward_left: "FL"              # Goes before the degrees of a turn forwards, steering left.
      forward_right: "FR"             # The same, steering right.
      backward_left: "BL"             # The same backwards, steering left.
      backward_right: "BR"            # The same backwards, steering right.
      snap: "SNAP{id}_{side}"         # Takes a photograph. {side} may be left out.
      finish: "FIN"                   # Ends the list.
      digits: 0                       # Each number has just this many digits; 0 is any.
      step_cm: 1                      # Each straight move is a multiple of this.
      step_deg: 1                     # Each turn is a multiple of this.
      most_cm: 300                    # The longest straight move.
      most_deg: 360                   # The largest turn.
      bare_turns: false               # Each turn is one step_deg, and has no number.
      radius_m: "auto"                # The rear axle's radius in a turn; auto is that of tracker.move_radius.
      stop_s: 1.5                     # What the stop after each move costs.
      turn_error_deg: 0.5             # Deviation of one turn. With more, lists keep further from blocks.
    perception:
      model: ""                       # A model's folder, or YOLOv8 weights; empty for the shipped one.
      runtime: "onnx"                 # Runs Paddock's own models: onnx or ncnn.
      class_names: ""                 # What a YOLO's unusual names stand for: 99=bullseye,L=left.
      threads: 1                      # Threads that the detector may use.
      confidence: 0.5                 # Least confidence of a vote.
      votes: 2                        # Frames that must agree on a symbol.
      face_gate_m: 0.06               # How far a card may lie from its face.
      range_m: 1.2                    # Vote only on a card that is this near.
      near_view_m: 0.0                # Vote only this near the view; 0 is anywhere.
      bearing_deg: 30.0               # Vote only with the face this near the axis.
      exposure_s: 0.025               # The camera's longest exposure.
      smear: 0.3                      # Vote only below this blur, as a share of a card.
      slow_mps: 1.0                   # Vote only below this speed.
      sighting_range_m: 3.0           # Farthest card that corrects drift.
      pose_wait_s: 0.2                # How long a frame waits for its pose.
      start_error_m: 0.03             # The car may start this far off.
      start_error_deg: 6.0            # And turned by this much.
      push_m: 0.1                     # It may slide this far unnoticed, at any time.
    estimator:
      gyro_scale_sd: 0.012            # Doubt of vehicle.gyro_scale.
      wheel_scale_sd: 0.017           # Doubt of vehicle.wheel_scale.
      slip_sd_deg: 1.1                # Doubt of vehicle.slip_deg.
      tilt_sd_deg: 7.0                # Doubt of camera.tilt_deg.
      turn_sd_deg: 1.8                # Doubt of camera.yaw_deg and roll_deg.
      left_sd_m: 0.009                # Doubt of camera.left_m.
    task1:
      time_limit_s: 360.0             # The run ends as a timeout after this.
      look_s: 2.0                     # Look this long before enlarging the face.
      enlarged_look_s: 1.0            # Then this long, before another view.
      views_per_face: 3               # Views tried before a face is given up.
      replans: 4                      # Failed drives allowed for one obstacle.
      planner_timeout_s: 20.0         # Longest wait for the planner.
      silent_after_s: 0.5             # A node is dead after this silence.
      correct_drift: true             # Correct odometry from sightings of obstacles.
      start_x_m: 0.2                  # The rear axle at the start, from the west.
      start_y_m: 0.2                  # The same, from the south.
      start_deg: 90.0                 # The heading there: 0 is east, 90 north.
      zone_west_m: 0.0                # The start zone's west edge.
      zone_south_m: 0.0               # Its south edge.
      zone_side_m: 0.4                # Its side. The whole car must start inside.
    task2:
      mode: "planned"                 # The quickest route from anywhere, or fixed rails. One of planned, rails.
      measure: "auto"                 # How obstacle 2 is measured. One of auto, bullseyes, sweep.
      time_limit_s: 180.0             # The run ends as a timeout after this.
      margin_m: 0.06                  # Planned gap beside an obstacle.
      votes: 3                        # Frames that must agree on an arrow.
      read_by_m: 0.3                  # Nearest that the camera goes to arrow 1.
      look_s: 3.0                     # Look this long before each back-off.
      back_off_m: 0.05                # Length of one back-off.
      back_offs: 5                    # Back-offs for one card.
      fallback_side: "none"           # The side to take if an arrow stays unread. One of none, left, right.
      sweep_mps: 0.3                  # Speed of the IR sweep.
      sweeps: 3                       # IR sweeps before giving up.
      replans: 4                      # Failed drives allowed before the last approach.
      park_retries: 3                 # Further tries at parking.
      rails_straight_mps: 0.7         # Speed on straight rails.
      rails_turn_mps: 0.35            # Speed in their turns.
      silent_after_s: 0.5             # A node is dead after this silence.
      start_inside_m: 0.25            # From the carpark's mouth back to the rear axle, at the start.
    route:
      mission: "auto"                 # Follow courses, or tour stops; auto tours if tour.stops names any. One of auto, route, tour.
      corridor_m: 0.25                # Plan no further than this from the course.
      fix_timeout_s: 1.0              # An older fix or heading is unknown.
      fix_delay_s: 0.0                # How long after a fix its driver stamps it.
      fix_response_s: 1.0             # Time constant of following the fix.
      fix_jump_m: 0.5                 # Doubt a fix this far from the odometry.
      fix_deviation_m: 0.3            # A fix with more deviation is no fix.
      heading: "enu"                  # /heading runs anticlockwise from east, or clockwise from north. One of enu, compass.
      heading_error_deg: 4.0          # Stop if heading and travel differ by more, beyond the fix's noise.
      heading_jump_deg: 20.0          # Doubt a heading this far from it.
      silent_after_s: 1.0             # Halt once the fleet bridge or the controller is this long silent.
      retries: 3                      # Failed motions in one place before it gives up.
      headway_s: 1.5                  # Slow early, to keep this far behind a cart that the server names; 0 is off.
      map_pose: false                 # The place comes from /map_pose, not from /fix and /heading.
      map_from_tf: false              # Follow another node's map to odom on /tf, such as AMCL's, and publish none.
    fleet:
      broker: ""                      # mqtt://HOST:PORT or mqtts://HOST:PORT; empty is no fleet.
      facility: ""                    # The facility's id.
      cart: ""                        # This vehicle's id.
      dialect: "v2.1"                 # v2.1, v1, or another installed dialect with a cart's side.
      credentials: ""                 # A file with the server's reply to this cart's registration.
      server: ""                      # http(s)://HOST:PORT of its maps; empty is as the credentials say.
      ca_file: ""                     # The certificates to trust; empty is the system's.
      map: ""                         # A map to carry from boot, which a v1 cart needs.
      comms_loss_stop_s: 10.0         # On a course, stop after this long without the server; 0 is off.
      position_period_s: 1.0          # How often a position goes out.
      standstill_mps: 0.05            # Up to this speed the vehicle stands.
      boundary_s: 5.0                 # How long a crossed hole boundary counts.
      battery_empty_v: 10.5           # The voltage reported as 0%.
      battery_full_v: 12.6            # The voltage reported as 100%.
    recorder:
      runs_dir: "runs"                # The folder in which each run gets a folder of its own.
      record_camera: false            # Also record the raw camera frames.
      tail_s: 3.0                     # Go on recording this long after a run's end.
      mode: "task1"                   # What was launched, for run_info.yaml.
      max_gb: 4.0                     # Most that recordings with no task take; the oldest go first.
    sim:
      task: "task1"                   # The mission whose world is simulated.
      arena: ""                       # Its arena file, or for Task 2 its course file.
      seed: 1                         # Draws the symbols, the room and the car's errors.
      world: "default"                # `rough` draws each truth that is `auto`, by the seed. One of default, rough.
      frame_rate_hz: 10.0             # Frames that reach the detector.
      frame_delay_s: 0.08             # Time to read a frame, in `fast`.
      tour_delay_s: 0.2               # Time to plan a tour, in `fast`.
      leg_delay_s: 0.02               # Time to plan a leg again, in `fast`.
      geometric: false                # Report the cards in view, with no pixels and no detector.
      miss_rate: 0.1                  # Cards that geometric perception misses.
      misread_rate: 0.01              # Cards that it reads wrongly.
      gui: false                      # With Gazebo, open its window.
    world:
      command_lag_s: "auto"           # From the firmware to motors and servo, in whole ticks; auto is 0.06.
      servo_response_s: "auto"        # The steering servo's time constant; auto is 0.16.
      motor_response_s: 0.1           # The drive's time constant.
      motor_gain_error: 0.05          # The motors are stronger or weaker by up to this share.
      yaw_gain_error: 0.03            # The turn for a steering angle is off by up to this share.
      wheel_size_error: 0.01          # The wheels' size is off by up to this share.
      gyro_bias_deg_s: 1.0            # The gyro's bias is up to this.
      gyro_drift_deg_s: 0.02          # On the move, the bias shifts by up to this.
      gyro_noise_deg_s: 0.05          # Deviation of one gyro sample.
      start_error_m: 0.01             # The start is off by up to this.
      start_error_deg: 1.0            # The start heading is off by up to this.
      ultrasonic_noise_m: 0.003       # Deviation of one echo.
      ultrasonic_spikes: 0.01         # Share of echoes with a random range.
      echo_limit_deg: 30.0            # A face further off square gives no echo; at 0 every face echoes.
      ir_noise_counts: 8.0            # Deviation of one side IR sample.
      battery_v: 12.0                 # The battery at rest; 0 reads as unknown.
      carpark_bullseyes: true         # Task 2's carpark has its three bullseyes.
    truth:
      gyro_scale: "auto"              # The gyro's reading over the true turn.
      wheel_scale: "auto"             # The wheels' diameter over vehicle.wheel_diameter_m.
      steer_trim_deg: "auto"          # The front wheels point this far left with the servo centred.
      backlash_deg: "auto"            # The front wheels' whole free play.
      left_radius_m: "auto"           # Turning radius at full left lock.
      right_radius_m: "auto"          # The same, at full right lock.
      steer_time_s: "auto"            # The servo from centre to lock.
      slip_deg: "auto"                # The rear axle's slip angle at 1 m/s² sideways.
      free_speed_mps: "auto"          # An unloaded wheel at full duty and 12 V; auto suits the top speed.
      friction_duty: "auto"           # The duty that just starts the car rolling.
      battery_v: "auto"               # The battery at rest. It scales the motors, which are rated at 12 V.
      camera_pitch_deg: "auto"        # How far the camera looks up.
      camera_yaw_deg: "auto"          # How far it looks to the left.
      camera_roll_deg: "auto"         # How far its left side is raised.
      camera_left_m: "auto"           # How far it sits left of the middle.
      exposure_s: "auto"              # The car's motion blurs for this long.
      readout_s: "auto"               # The rolling shutter, from the sensor's first row to its last.
      start_x_m: "auto"               # The car starts this far east of its place.
      start_y_m: "auto"               # And this far north.
      start_deg: "auto"               # And turned this far anticlockwise.
      block_offset_m: "auto"          # Each block stands this far from its place, in a drawn direction.
      block_turn_deg: "auto"          # Each block is turned by this, to a drawn side.
    site:
      world: "auto"                   # Simulate outdoors, or a floor; auto suits the vehicle's scanner. One of auto, course, floor.
      map: ""                         # The map of the simulated site.
      course: ""                      # The course on which the vehicle starts; empty is the first.
      station_m: 0.0                  # How far along it the vehicle starts.
      fix_rate_hz: 5.0                # How often the receiver reports.
      fix_delay_s: 0.05               # How long after a fix it is stamped.
      heading: "enu"                  # What the receiver sends; nmea_navsat_driver is compass. One of enu, compass.
      fix_noise_m: 0.03               # Deviation of a fix, in each axis.
      scan_noise_m: 0.02              # Deviation of a laser range.
      scan_dropout: 0.01              # The share of laser rays that fail.
      heading_noise_deg: 0.5          # Deviation of a heading.
      battery_pct: 100.0              # A `service` robot's charge at the start.
      battery_min: 240.0              # How long its full battery lasts.
      charge_min: 60.0                # How long a charger takes to fill it.
    faults:
      reboot_at_s: -1.0               # The board reboots, seconds after the car first moves; -1 is never.
      cut_uart_at_s: -1.0             # The UART goes dead, seconds after the car first moves; -1 is never.
      freeze_camera_at_s: -1.0        # The camera freezes, seconds after the car first moves; -1 is never.
      lose_fix_at_s: -1.0             # The satellite fix is lost, seconds after the car first moves; -1 is never.
      push_at_s: -1.0                 # The car is pushed, seconds after the car first moves; -1 is never.
      push_m: 0.1                     # How far to its left; odometry does not notice.
      push_deg: 0.0                   # How far anticlockwise; the gyro notices.
      covered_arrow: 0                # The Task 2 arrow that is covered; 0 is none.
      lost_bytes: 0.0                 # Share of the board's bytes that is lost.
      garbled_bytes: 0.0              # Share of them that is garbled.
      wrong_face: -1                  # The obstacle whose symbol is not on the face given; -1 is none.
      drop_tablet_at_s: -1.0          # The tablet drops out for 3 s, seconds after START; -1 is never.
    tour:
      stops: ""                       # Stops to visit in turn, with commas between; * is all.
      dwell_s: 5.0                    # How long it stands at each stop.
      tolerance_m: 0.1                # This near, it stands on a stop.
      margin_m: 0.18                  # Least planned room round the body; it prefers three times that.
      sight_m: 4.0                    # Plan round what the scan shows within this.
      patience_s: 60.0                # Fall back from a place after being blocked this long.
      charge_below_pct: 20.0          # Go and charge below this; 0 is never.
      charged_pct: 90.0               # Leave the charger at this.
      charge_timeout_s: 600.0         # Give up on a charger that adds nothing for this long.
    floor:
      page_host: "127.0.0.1"          # The technician's page; 0.0.0.0 opens it to the network.
      page_port: 8045                 # That page's port; 0 takes any free one.
      state_dir: "~/.local/state/paddock"  # The folder that keeps the boot counter.
    foxglove:
      host: "127.0.0.1"               # The server's IP address; 0.0.0.0 opens it to the network.
      port: 8765                      # Its port, or the next free one of ten.
      control: "loopback"             # Where a viewer with the key may start, reset and drive. One of loopback, network, never.
      image_rate_hz: 5.0              # Most camera frames for viewers.
      jpeg_quality: 70                # Quality of those frames.
    split:
      role: "alone"                   # This machine's part; the launch files set it. One of alone, car, laptop.
      frame_rate_hz: 15.0             # Most frames that go to the laptop.
      jpeg_quality: 85                # Their JPEG quality.
      silent_after_s: 0.5             # The laptop is gone after this silence.
      answer_s: 2.0                   # The laptop's time for a tour or a leg.
      way_home_s: 0.25                # Its time for Task 2's way home.
      laptop: ""                      # The addresses or names whose ROS nodes the car hears.
      car: ""                         # The address or name whose ROS nodes the laptop hears.
