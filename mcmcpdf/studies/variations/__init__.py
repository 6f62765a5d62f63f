"""Model, parametrisation and theory errors from fits that vary a central one, as in HERAPDF2.0."""
