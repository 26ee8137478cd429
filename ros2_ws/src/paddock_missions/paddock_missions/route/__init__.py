"""A cart that drives a course of its fleet's map, or a way over several."""
