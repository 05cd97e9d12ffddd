"""Admin screens that span the apps below them."""
