"""Launch files, robot.yaml and the paddock command."""
