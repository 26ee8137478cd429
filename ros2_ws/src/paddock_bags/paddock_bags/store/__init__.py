"""What writers and readers share: a run's folder, its bag's files, and the folder of all runs."""
