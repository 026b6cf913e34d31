"""Changes to a whole project, which reach into every app."""
