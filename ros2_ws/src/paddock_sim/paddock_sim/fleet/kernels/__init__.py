"""The compiled inner loops. A change in this folder compiles them again."""
