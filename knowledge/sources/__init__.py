"""Where documents come from: folders and uploads."""
