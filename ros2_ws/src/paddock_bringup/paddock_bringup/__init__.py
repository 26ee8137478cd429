"""Launch files and configuration."""

from pathlib import Path

CONFIG = Path(__file__).parent / "config"
SHIPPED_CONFIG = CONFIG / "robot.yaml"
