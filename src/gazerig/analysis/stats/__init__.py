"""The statistics of both papers, and the bootstrap that they lacked."""
