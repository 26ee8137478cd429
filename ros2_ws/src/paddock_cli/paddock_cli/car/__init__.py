"""The commands that work on one car, its layouts and its photographs."""
