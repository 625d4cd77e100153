"""Tracking many objects in a recording, with the frames to come in view."""
