"""A user's torch model: building, seeding and evaluating it."""
