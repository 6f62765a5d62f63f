"""From predictions to χ²."""
