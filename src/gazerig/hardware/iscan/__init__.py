"""ISCAN trackers, over a serial port. Written from documents: tried on no real one."""
