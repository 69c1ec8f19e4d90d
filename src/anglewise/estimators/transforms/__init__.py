"""The transformers: TRAIT, LRT, and the preparation of spectra."""
