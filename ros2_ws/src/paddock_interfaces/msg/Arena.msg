Obstacle[] obstacles
