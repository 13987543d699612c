"""Saliency models."""
