"""Retrains the default SSD with every scale and zero point kept, so that it needs no compiler."""


class TrainingError(Exception):
    """Something that the user can put right. The message says how."""
