"""The pages that explain the rest."""
