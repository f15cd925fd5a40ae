"""The HTTP doors: DRF views, and the Channels consumer that streams to visitors."""
