"""What changed between two bundles, and how to replay it."""
