"""Plug-ins that extend Paddock from outside its workspace."""
