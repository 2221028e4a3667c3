"""Questions that people ask of the published files: show, history, watch, extract and sql."""
