"""Telling the format of each file, and cutting it into chunks for the workers."""
