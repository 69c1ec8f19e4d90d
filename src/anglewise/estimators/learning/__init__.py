"""From labelled rows to a fitted state: folds, automatic choices, calibration and limits."""
