"""The quality report: is a session usable, and if not, why?"""
